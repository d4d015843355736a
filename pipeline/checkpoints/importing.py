"""Tells the releases apart, and turns a checkpoint into a model's folder."""

import zipfile
from pathlib import Path
from typing import Any

from superseg.model.settings import ModelInference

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


def import_checkpoint(source: Path, folder: Path, heads: int | None = None) -> None:
    """Writes `inference.json`, and last `model.safetensors`."""
    details, inference = describe_checkpoint(source)
    with reading(source, *DAMAGE):
        if checkpoint := _open_mask3d(source):
            state, settings = mask3d.convert(checkpoint, mask3d.identify(checkpoint), heads)
        else:
            state, settings = spformer.convert(source, heads or 8)
    details |= settings | {"source": {"file": source.name, "sha256": file_hash(source)}}
    write_json(folder / "inference.json", inference.model_dump())
    write_tensors(folder / "model.safetensors", state, "model", **details)


def describe_checkpoint(source: Path) -> tuple[dict[str, Any], ModelInference]:
    """What is known of the model without reading its tensors: some of its file's details, and its test settings."""
    with reading(source, *DAMAGE):
        if not (checkpoint := _open_mask3d(source)):
            kinds = {"backbone": {"kind": "unet"}, "decoder": {"kind": "spformer"}}
            return _details(spformer.RELEASE, MeshSuperpointSettings()) | kinds, ModelInference()
        return describe_mask3d(mask3d.identify(checkpoint), checkpoint)


def describe_mask3d(release: Release, checkpoint: Checkpoint | None = None) -> tuple[dict[str, Any], ModelInference]:
    superpoints = CloudSuperpointSettings() if release.dataset == "s3dis" else MeshSuperpointSettings(from_dataset=True)
    kinds = {"backbone": {"kind": "res16unet"}, "decoder": {"kind": "queryformer"}}
    return _details(release, superpoints) | kinds, mask3d.inference_of(release, checkpoint)


def _open_mask3d(source: Path) -> Checkpoint | None:
    checkpoint = Checkpoint(source) if zipfile.is_zipfile(source) else None
    return checkpoint if checkpoint and mask3d.CLASS_HEAD in checkpoint.stored else None


def _details(release: Release, superpoints: MeshSuperpointSettings | CloudSuperpointSettings) -> dict[str, Any]:
    dataset = dataset_of(release.dataset)
    return {
        "data": dataset.title,
        "class_ids": list(dataset.classes),
        "superpoints": superpoints.model_dump(),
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
