"""The Python that runs the jobs."""

import sys
from importlib import import_module
from pathlib import Path


def python_command(store: Path, in_conda: bool) -> list[str]:
    """Snakemake's own, or else that of `environment.yaml`. That has only our libraries, and is shown the code here."""
    if not in_conda:
        return [sys.executable]
    code = store.resolve() / "code"
    for package in ("model", "pipeline", "workflow"):
        link, source = code / "superseg" / package, Path(import_module(f"superseg.{package}").__path__[0])
        if link.resolve() != source.resolve():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(source)
    return ["env", f"PYTHONPATH={code}", "python"]
