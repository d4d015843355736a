"""Brings a finished model into the store: one with a name, a released checkpoint, or a model's folder."""

import tempfile
from pathlib import Path

from ..checkpoints.importing import import_checkpoint
from ..data.split import Split, with_colours_of
from ..errors import InputError
from ..inference.model_folder import ModelFolder
from ..io.files import file_hash
from ..io.weights import read_tensors, write_tensors
from ..jobs.store import Work
from ..settings import InputSettings


def run(work: Work, name: str | None = None, raw: str | None = None, heads: int | None = None) -> dict[str, float]:
    """`raw` is the hash of the user's file. Any scenes are the model's training scans, for its colour constants."""
    source = Path(work.job.paths.get("raw", ""))
    if raw and file_hash(source) != raw:
        raise InputError(f"{source}: it changed after this run was planned. Run the command again.")
    with tempfile.TemporaryDirectory() as converted:
        if raw and source.suffix != ".safetensors":
            import_checkpoint(source, Path(converted), heads)
            source = Path(converted)
        tensors, details = read_tensors(ModelFolder.open(name or source).weights, "model")
        if scenes := work.inputs("scenes"):
            details["input"] = with_colours_of(Split(scenes), InputSettings(**details["input"])).model_dump()
        write_tensors(work.folder / "model.safetensors", tensors, "model", **details)
    original = details.get("source") or {"file": source.name, "sha256": raw}
    work.facts["raw_files"] = {original["file"]: original["sha256"]}
    return {}
