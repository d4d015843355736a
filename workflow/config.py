"""The user's configuration and the presets, checked before any work."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    create_model,
    field_validator,
    model_validator,
)

from superseg.model.kinds import settings_class
from superseg.model.settings import Settings
from superseg.pipeline.datasets.kinds import DATASETS
from superseg.pipeline.datasets.own import OwnScans
from superseg.pipeline.errors import InputError, reading
from superseg.pipeline.plugins import FILES, load_plugins
from superseg.pipeline.settings import OfficeSettings, RoomSettings, Seed, VariedSettings

from .schema.validation import validated

HERE = Path(__file__).parent
Family = Literal["spformer", "queryformer", "rooms"]  # QueryFormer's includes Mask3D, its baseline.
TARGET_NAME = r"^[A-Za-z][A-Za-z0-9_]*$"


class Section(Settings):
    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value is not None or key not in cls.model_fields}


SceneList = Path | list[str] | None  # a file of scene names, or the names


class Licensed(Section):
    folder: Path | None = None  # the dataset as its owners lay it out
    archive: Path | None = None  # a zip or tar of that folder
    url: HttpUrl | None = None  # the address that its owners gave you
    accept_terms: bool = False  # You have agreed to its terms of use.

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(map(bool, (self.folder, self.archive, self.url))) > 1:
            raise ValueError("give only one of folder, archive and url")
        if self.url and not self.accept_terms:
            raise ValueError("to download, agree to the dataset's terms of use with its owners, and set accept_terms")
        return self


class ScanNet(Licensed):
    train: SceneList = None  # a file of scene names, or a list; by default the official split
    val: SceneList = None  # the scored scenes, given as `train` is
    test: SceneList = None  # the hidden test set's scenes; [] goes without a submission
    # The benchmark server's, in percent.
    test_scores: dict[str, Annotated[float, Field(ge=0, le=100)]] = {}  # noqa: RUF012

    @field_validator("test_scores")
    @classmethod
    def _in_percent(cls, scores: dict[str, float]) -> dict[str, float]:
        if scores and max(scores.values()) <= 1:
            raise ValueError("the server shows fractions; give them in percent")
        return scores


class S3dis(Licensed):
    checksum: Annotated[str, Field(pattern="^([0-9a-fA-F]{32}){1,2}$")] | None = None  # MD5 or SHA-256 of the download
    test_area: Annotated[int, Field(ge=1, le=6)] = 5  # the area that is scored
    subset: bool = False  # whether some of the 272 rooms may be missing
    rooms: SceneList = None  # If given, only these rooms are used.


class Scans(Section):
    """A folder of labelled scans: the user's own, or a plug-in's dataset."""

    folder: Path  # where the files are
    name: str | None = None  # what the tables call it
    train: SceneList = None  # a file of the training scans' names, or a list
    val: SceneList = None  # the scored scenes, given as `train` is
    rooms: list[list[str]] = []  # noqa: RUF012  # lists of the scans that show one room
    # Cross-validation: the rooms are dealt into so many folds, and each is scored in turn.
    folds: Annotated[int, Field(ge=2, le=20)] | None = None

    @field_validator("train", "val", "rooms", mode="before")
    @classmethod
    def _numbers_are_names(cls, names: Any) -> Any:
        if isinstance(names, list):
            return [str(name) if isinstance(name, int | float) else cls._numbers_are_names(name) for name in names]
        return names


class Own(Scans, OwnScans):
    name: str = "the user's own scans"


class Data(Section):
    scannet: ScanNet = ScanNet()
    s3dis: S3dis = S3dis()
    own: Own | None = None
    rooms: RoomSettings = RoomSettings()
    offices: OfficeSettings = OfficeSettings()
    varied: VariedSettings = VariedSettings()
    score_training_scenes: bool = False  # Scored scans may also be trained on, to measure fit.


class Report(Section):
    show_scans: bool = False  # Real scans are pictured, as generated rooms always are.


class Checkpoints(Section):
    released: list[str] = []  # noqa: RUF012  # the names or files of the models that `snakemake released` scores
    spformer: Path | None = None  # the released SPFormer's file, which it scores too
    spformer_heads: PositiveInt = 8  # its attention heads, which the file does not state
    sstnet: Path | None = None  # the backbone that the released SPFormer starts from

    @model_validator(mode="before")
    @classmethod
    def _a_list_is_released(cls, values: Any) -> Any:
        return {"released": values} if isinstance(values, list) else values


class Submission(Section):
    model: str = "spformer"  # a method, or a model's name, checkpoint or folder
    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0  # Less confident masks are left out, for a smaller zip.


class Tracking(Section):
    enabled: bool = True  # Jobs are copied to MLflow.
    uri: str | None = None  # an MLflow server; by default results/mlflow.db
    experiment: Annotated[str, Field(min_length=1)] = "superseg"  # its name in MLflow


class Method(Section):
    """A model that is a target of its own, and that a table's rows can name."""

    family: Family | None = None  # whose recipe it starts from: that of its `training.start`, or else spformer
    set: dict[str, Any] = {}  # noqa: RUF012  # its changes to that recipe
    dataset: str | None = None  # what its target trains on; by default `own` if that is set, or else ScanNet


class Plugins(Section):
    plugins: list[Path] = []  # noqa: RUF012  # Python files with further backbones, decoders, losses and datasets


class Config(Plugins):
    preset: Literal["demo", "screen", "paper"] = "demo"  # the data and the size of the models
    # Each row is trained once with each.
    seeds: Annotated[list[Seed], Field(min_length=1, max_length=100)] = [1999]  # noqa: RUF012
    data: Data = Data()
    checkpoints: Checkpoints = Checkpoints()
    submission: Submission = Submission()
    tracking: Tracking = Tracking()
    report: Report = Report()
    loader_workers: Annotated[int, Field(ge=0, le=256)] | None = None  # threads that load batches ahead
    # What to do with trainings that earlier code made.
    code_change: Annotated[str, Field(pattern=r"^(keep(-[0-9a-f]{6})?|retrain)$")] | None = None
    retrain: list[str] = []  # noqa: RUF012  # patterns for the names of trainings to repeat after a code change
    overrides: dict[str, Any] = {}  # noqa: RUF012  # recipe settings for every row
    methods: dict[Annotated[str, Field(pattern=TARGET_NAME)], Method] = {}  # noqa: RUF012  # further models, by name
    tables: list[Path] = []  # noqa: RUF012  # YAML files of further tables

    @field_validator("preset", mode="before")
    @classmethod
    def _any_case(cls, preset: object) -> object:
        return preset.lower() if isinstance(preset, str) else preset

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice")
        return seeds


class Preset(Settings):
    generated_data: bool = False
    preflight_first: bool = False
    guards_trainings: bool = False  # whether a code change asks before it repeats finished trainings
    cpu_threads: PositiveInt | None = None  # for each training; by default all, one training at a time
    cache_levels: bool = False  # whether a frozen backbone's coarser levels are small enough to store
    query_scale: dict[Family, PositiveFloat] = {}  # noqa: RUF012
    overrides: dict[str, Any] = {}  # noqa: RUF012


def read_config(values: dict[str, Any]) -> Config:
    """Loads its plug-ins first, since each of their datasets has a section under `data`."""
    load_plugins(validated(Plugins, {"plugins": values.get("plugins")}, "config").plugins)
    sections: dict[str, Any] = {}
    for kind in (kind for role, kind in FILES if role == "dataset"):
        if kind in Data.model_fields:
            raise InputError(f"{FILES['dataset', kind]}: data.{kind} is taken, so a dataset cannot have that name")
        section = create_model(kind, __base__=(Scans, settings_class(DATASETS, kind)), kind=(str, kind))
        sections[kind] = section | None, None
    data = create_model("Data", __base__=Data, **sections)
    return validated(create_model("Config", __base__=Config, data=(data, data())), values, "config")


def merged_values(files: list[Path], pairs: Iterable[str]) -> dict[str, Any]:
    """What Snakemake would make of `--configfile` and `--config`."""
    from snakemake.utils import update_config

    values: dict[str, Any] = {}
    for path in files:
        with reading(path, yaml.YAMLError, AttributeError):
            update_config(values, yaml.safe_load(path.read_bytes()) or {})
    for key, _, value in (pair.partition("=") for pair in pairs):
        with reading(f"--config {key}", yaml.YAMLError):
            update_config(values, {key: yaml.safe_load(value)})
    return values


def hide_secrets(values: dict[str, Any]) -> None:
    for key, value in values.items():
        if isinstance(value, dict):
            hide_secrets(value)
        elif key in ("url", "uri") and value:
            values[key] = "(hidden)"
