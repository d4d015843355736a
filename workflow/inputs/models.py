"""What the planner must know of a finished model, without downloading or converting it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from superseg.model.settings import ModelInference
from superseg.pipeline.checkpoints.catalogue import RELEASES, Release
from superseg.pipeline.checkpoints.importing import describe_checkpoint, describe_mask3d
from superseg.pipeline.datasets.spec import dataset_of
from superseg.pipeline.errors import InputError, reading, some
from superseg.pipeline.inference.model_folder import ModelFolder, is_name
from superseg.pipeline.io.files import value_hash
from superseg.pipeline.training.recipe import Recipe

from .hashes import content_hashes
from .locations import NotConfigured


@dataclass(frozen=True)
class OutsideModel:
    """One that this study does not train."""

    label: str
    source: dict[str, Any]  # the settings of the job that imports it
    path: Path | None
    details: dict[str, Any]  # as in a model's file
    inference: ModelInference
    classes: dict[int, str]

    @property
    def release(self) -> Release | None:
        return Release(**self.details["release"]) if "release" in self.details else None

    @property
    def kinds(self) -> dict[str, str]:
        return {role: self.details[role]["kind"] for role in ("backbone", "decoder")}

    def places_of(self, classes: dict[int, str]) -> list[int | None]:
        """Each class's place among the model's. They are matched by name, or by id if the model's have no names."""
        places = {name.casefold(): place for place, name in enumerate(self.classes.values())}
        unnamed = all(name == str(label) for label, name in self.classes.items())
        return [places.get(str(label) if unnamed else name.casefold()) for label, name in classes.items()]

    def check_knows(self, classes: dict[int, str]) -> None:
        ids = list(self.classes)
        places = zip(classes, self.places_of(classes))
        if unknown := [classes[label] for label, place in places if place is None or ids[place] != label]:
            raise InputError(
                f"{self.label} does not know {some(unknown)} by the same name and id. "
                "`superseg evaluate --classes` scores a model under other ids."
            )

    def check_start(self, recipe: Recipe) -> None:
        """Only the targets that ask for the impossible are stopped, since `overrides` reach all."""
        own = Recipe(backbone=self.details["backbone"], input=self.details["input"])
        if (recipe.backbone, recipe.input.features) != (own.backbone, own.input.features):
            raise NotConfigured(
                f"training.start: a recipe cannot change the backbone or input.features of {self.label}"
            )


def find_model(given: str | Path, store: Path, heads: int | None = None) -> OutsideModel:
    """From a name, a released checkpoint or a model's folder."""
    if is_name(given) and str(given) in RELEASES:
        details, inference = describe_mask3d(release := RELEASES[str(given)])
        return OutsideModel(
            str(given), {"name": str(given)}, None, details, inference, dataset_of(release.dataset).classes
        )
    path = Path(given).expanduser()
    label = path.parent.name if path.name == "model.safetensors" else path.name if path.is_dir() else path.stem
    if path.is_file() and path.suffix != ".safetensors":
        details, inference = describe_checkpoint(path, heads)
        classes = dataset_of(details["release"]["dataset"]).classes
    else:
        folder = ModelFolder.open(path)
        path, details, inference, classes = folder.weights, folder.details, folder.inference, folder.classes
    with reading(path):
        raw = content_hashes([path], store / "checkpoint-hashes.json")[path]
    return OutsideModel(label, {"raw": raw, "heads": heads}, path, details, inference, classes)


def predictions_hash(path: Path, store: Path) -> str:
    """Of a zip or a folder in the benchmark's format."""
    with reading(path):
        files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
        hashes = content_hashes(files, store / "prediction-hashes.json")
    return value_hash({file.relative_to(path).as_posix(): digest for file, digest in hashes.items()})
