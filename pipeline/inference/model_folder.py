"""A model's folder: its weights, its test settings, and perhaps its scores, which name its classes."""

from dataclasses import dataclass
from difflib import get_close_matches
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, Self

import orjson

from superseg.model.settings import ModelInference

from ..checkpoints.catalogue import NAMES
from ..checkpoints.named import named_model
from ..datasets.spec import dataset_of
from ..errors import InputError, reading
from ..io.weights import read_details
from ..jobs.store import LATEST, RECORD, STARTED, id_of, read_record, records_behind
from ..settings import SuperpointSettings

GENERATED = "This model was trained only on generated rooms, so expect poor results on real scans."
OTHER_COLOURS = (
    "This model's colour constants were never published, so ScanNet's stand in. `snakemake released` writes it with "
    "those of your copy of S3DIS."
)


def is_name(model: str | PathLike[str]) -> bool:
    """A model's folder of the same name comes first."""
    return str(model) in NAMES and not Path(model, "model.safetensors").exists()


@dataclass(frozen=True)
class ModelFolder:
    weights: Path
    details: dict[str, Any]  # from the weights' file
    inference: ModelInference
    classes: dict[int, str]

    @classmethod
    def open(cls, model: str | PathLike[str]) -> Self:
        """From a name, a folder, or the model.safetensors in one."""
        path = named_model(str(model)) if is_name(model) else Path(model).expanduser()
        if not path.exists():
            close = "".join(f" Did you mean {name}?" for name in get_close_matches(str(model), NAMES, 1))
            raise InputError(f"{model}: there is no such folder, nor a model of that name in `superseg models`.{close}")
        weights, settings, scores = _files(path)
        if weights.suffix != ".safetensors":
            raise InputError(f"{weights}: not a model's folder; `superseg import-checkpoint` converts a checkpoint")
        details, inference = read_details(weights, "model"), ModelInference()
        if settings.exists():
            with reading(settings):
                inference = ModelInference.model_validate_json(settings.read_text("utf-8-sig"))
        with reading(weights):
            return cls(weights, details, inference, _class_names(details, scores))

    @property
    def room_side(self) -> float:
        """In metres: about the widest scan that it knows. The demo's rooms are small."""
        return 5.5 if self.details.get("data") == "generated rooms" else 10.0

    @property
    def caution(self) -> str | None:
        if self.details.get("data") == "generated rooms":
            return GENERATED
        return OTHER_COLOURS if self.details["input"].get("colours_from_data") else None


def _files(path: Path) -> tuple[Path, Path, Path]:
    """The weights, the test settings and the scores. In the store, each is with the job that made it."""
    folder = path if path.is_dir() else path.parent
    if (folder / STARTED).exists():
        if not (folder / LATEST).exists():
            raise InputError(f"{folder}: this training has saved no state yet")
        path = folder = folder / LATEST
    elif (folder / RECORD).exists() and folder.resolve().parent.name in ("train", "score"):
        store = folder.resolve().parents[1]
        if not (scored := latest_scores(store).get(id_of(folder.resolve()))):
            raise InputError(f"{folder}: it has not been scored, so its test settings are not known; run its target")
        score = store / scored
        instances = predict = store / read_record(score)["inputs"]["predictions"][0]
        if instances.parent.name == "dbscan":
            predict = store / read_record(instances)["inputs"]["predictions"][0]
        with reading(predict / RECORD):
            weights = store / read_record(predict)["inputs"]["model"][0] / "model.safetensors"
        settings = instances if (instances / "inference.json").exists() else predict
        return weights, settings / "inference.json", score / "scores.json"
    return path if path.is_file() else folder / "model.safetensors", folder / "inference.json", folder / "scores.json"


def latest_scores(store: Path) -> dict[str, str]:
    """By the id of a model, of its predictions or of their score: the latest score that was made from it."""
    latest: dict[str, str] = {}
    scores = (read_record(path.parent) for path in store.glob(f"score/*/{RECORD}"))
    for score in sorted(scores, key=itemgetter("finished")):
        latest |= {record["id"]: score["id"] for record in records_behind(store, score["id"])}
    return latest


def superpoints_of(details: dict[str, Any]) -> SuperpointSettings:
    """A dataset with one kind of scan gives a model only that kind's settings."""
    given = details["superpoints"]
    kind = "cloud" if "spacing" in given else "mesh"
    return SuperpointSettings.model_validate(given if "mesh" in given else {kind: given})


def is_trained_in_place(details: dict[str, Any]) -> bool:
    """Whether its grid is fixed in a file's own frame. The user's own scans are moved to the origin for training."""
    return details["input"].get("grid") == "scan" and details.get("data") != "own scans"


def dataset_with(class_ids: list[int]) -> str | None:
    """The papers' dataset that has these classes."""
    return next((kind for kind in ("scannet", "scannet200", "s3dis") if [*dataset_of(kind).classes] == class_ids), None)


def _class_names(details: dict[str, Any], scores: Path) -> dict[int, str]:
    class_ids = details["class_ids"]
    if scores.exists():
        with reading(scores):
            return dict(zip(class_ids, orjson.loads(scores.read_bytes())["classes"], strict=True))
    if kind := dataset_with(class_ids):
        return dataset_of(kind).classes
    return {number: str(number) for number in class_ids}
