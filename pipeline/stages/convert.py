"""Imports a released checkpoint."""

from pathlib import Path

from superseg.model.backbones.unet import UNetSettings

from ..checkpoints.spformer import import_backbone, import_model
from ..errors import InputError
from ..io.files import file_hash
from ..jobs.store import Work


def run(work: Work, raw: str, heads: int | None = None, backbone: UNetSettings | None = None) -> dict[str, float]:
    """The whole model, given its `heads`; or only a backbone, which must have the given sizes."""
    source = Path(work.job.paths["raw"])
    if file_hash(source) != raw:
        raise InputError(f"{source}: it changed after this run was planned. Run the command again.")
    if heads:
        import_model(source, work.folder, heads)
    elif (found := import_backbone(source, work.folder)) != backbone:
        raise InputError(f"{source}: its backbone has {found}, but the recipe's has {backbone}")
    work.facts["raw_files"] = {source.name: raw}
    return {}
