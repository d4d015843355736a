"""The benchmarks take too long to run here, but a rename must not break them unseen."""

from importlib import import_module
from pathlib import Path

import pytest

NAMES = sorted(path.stem for path in Path(__file__).parents[1].glob("benchmarks/[a-z]*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_each_benchmark_can_be_imported(name):
    assert import_module(f"benchmarks.{name}").__doc__
