"""The stages that take raw scans to tables, and the command line."""

import superseg.model  # noqa: F401  # It finds a place for the kernels that both packages compile.
