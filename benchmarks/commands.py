"""Commands from a cold start."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from superseg.pipeline.io.weights import write_tensors

from .inputs import Scan
from .models import Ours
from .timing import Measurement, race


def commands(scan: Scan) -> Iterator[Measurement]:
    ours, model = Ours("spformer", scan.scene), scan.root / "model"
    write_tensors(model / "model.safetensors", ours.network.state_dict(), "model", **ours.setup.model_dump())
    (model / "inference.json").write_text("{}")
    for arguments in (
        ["--help"],
        ["superpoints", scan.mesh, "-o", scan.root / "out.parquet"],
        ["predict", scan.mesh, "--model", model, "-o", scan.root / "out"],
    ):
        command = [Path(sys.executable).with_name("superseg"), *arguments]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        yield Measurement(f"superseg {arguments[0]}", scan.title, *race(run))
