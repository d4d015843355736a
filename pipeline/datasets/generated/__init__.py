"""Generated rooms and offices, for the demo and the tests."""
