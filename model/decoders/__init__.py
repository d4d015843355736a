"""The decoders, which turn a backbone's features into masks and classes."""
