"""Tells the releases apart, and turns a checkpoint into a model's folder."""

import zipfile
from pathlib import Path
from typing import Any

from superseg.model.settings import ModelInference, Settings

from ..datasets.rooms import room_of
from ..datasets.s3dis import area_of
from ..datasets.spec import dataset_of, official_names
from ..errors import reading
from ..io.files import file_hash, write_json
from ..io.weights import write_tensors
from ..settings import CloudSuperpointSettings, MeshSuperpointSettings
from . import mask3d, spformer
from .catalogue import Release
from .lightning import DAMAGE, Checkpoint
from .sstnet import load_state


def import_checkpoint(source: Path, folder: Path, heads: int | None = None) -> None:
    """Writes `inference.json`, and last `model.safetensors`."""
    details, inference = describe_checkpoint(source, heads)
    with reading(source, *DAMAGE):
        checkpoint = _open_mask3d(source)
        state = mask3d.convert(checkpoint, heads) if checkpoint else spformer.convert(source, heads)
    details["source"] = {"file": source.name, "sha256": file_hash(source)}
    write_json(folder / "inference.json", inference.model_dump())
    write_tensors(folder / "model.safetensors", state, "model", **details)


def describe_checkpoint(source: Path, heads: int | None = None) -> tuple[dict[str, Any], ModelInference]:
    """The details of the model's file, and its test settings."""
    with reading(source, *DAMAGE):
        if checkpoint := _open_mask3d(source):
            return describe_mask3d(mask3d.identify(checkpoint), checkpoint, heads)
        networks = spformer.settings_of(spformer.our_layout(load_state(source)), heads)
        return _details(spformer.RELEASE, MeshSuperpointSettings(), *networks), ModelInference()


def describe_mask3d(
    release: Release, checkpoint: Checkpoint | None = None, heads: int | None = None
) -> tuple[dict[str, Any], ModelInference]:
    """Without the file, it is taken to be as released."""
    superpoints = CloudSuperpointSettings() if release.dataset == "s3dis" else MeshSuperpointSettings(from_dataset=True)
    details = _details(release, superpoints, *mask3d.settings_of(release, checkpoint, heads))
    return details, mask3d.inference_of(release, checkpoint)


def _open_mask3d(source: Path) -> Checkpoint | None:
    checkpoint = Checkpoint(source) if zipfile.is_zipfile(source) else None
    return checkpoint if checkpoint and mask3d.CLASS_HEAD in checkpoint.stored else None


def _details(release: Release, *sections: Settings) -> dict[str, Any]:
    dataset = dataset_of(release.dataset)
    return {
        "data": dataset.title,
        "class_ids": list(dataset.classes),
        **{name: own.model_dump() for name, own in zip(("superpoints", "input", "backbone", "decoder"), sections)},
        "release": release._asdict(),
        "trained_rooms": training_rooms(release),
    }


def training_rooms(release: Release) -> list[str]:
    if release.dataset == "s3dis":
        return [name for name in official_names("s3dis_rooms") if area_of(name) != release.area]
    names = official_names("scannetv2_train")
    if release.for_benchmark:
        names += official_names("scannetv2_val")
    return sorted(set(map(room_of, names)))
