"""Tables: their layout, their figures and verdicts, and their files."""
