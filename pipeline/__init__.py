"""The stages that take raw scans to tables, and the command line."""
