"""Networks and losses. Nothing here reads a file or knows of the workflow."""

from .kernel_cache import find_kernel_cache

find_kernel_cache()
