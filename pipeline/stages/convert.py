"""Imports SSTNet's backbone, for trainings to start from."""

from pathlib import Path

from superseg.model.backbones.unet import UNetSettings

from ..checkpoints.sstnet import import_backbone
from ..errors import InputError
from ..io.files import file_hash
from ..jobs.store import Work


def run(work: Work, raw: str, backbone: UNetSettings) -> dict[str, float]:
    """The backbone must have the given sizes."""
    source = Path(work.job.paths["raw"])
    if file_hash(source) != raw:
        raise InputError(f"{source}: it changed after this run was planned. Run the command again.")
    if (found := import_backbone(source, work.folder)) != backbone:
        raise InputError(f"{source}: its backbone has {found}, but the recipe's has {backbone}")
    work.facts["raw_files"] = {source.name: raw}
    return {}
