"""The user's configuration and the presets, checked before any work."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import (
    BaseModel,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from superseg.model.settings import Settings
from superseg.pipeline.errors import InputError, reading
from superseg.pipeline.flatten import flatten
from superseg.pipeline.settings import OfficeSettings, OwnLabels, RoomSettings, ScanOptions, Seed

HERE = Path(__file__).parent
Model = TypeVar("Model", bound=BaseModel)
Family = Literal["spformer", "queryformer"]  # The second includes Mask3D, its baseline.
DatasetName = Literal["scannet", "scannet200", "s3dis", "own"]


class Section(Settings):
    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value is not None or key not in cls.model_fields}


SceneList = Path | list[str] | None  # a file of scene names, or the names


class Licensed(Section):
    folder: Path | None = None
    archive: Path | None = None
    url: HttpUrl | None = None
    accept_terms: bool = False

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(map(bool, (self.folder, self.archive, self.url))) > 1:
            raise ValueError("give only one of folder, archive and url")
        if self.url and not self.accept_terms:
            raise ValueError("to download, agree to the dataset's terms of use with its owners, and set accept_terms")
        return self


class ScanNet(Licensed):
    train: SceneList = None  # by default the official split
    val: SceneList = None
    test: SceneList = None
    test_scores: dict[str, Annotated[float, Field(ge=0, le=100)]] = {}  # noqa: RUF012

    @field_validator("test_scores")
    @classmethod
    def _in_percent(cls, scores: dict[str, float]) -> dict[str, float]:
        if scores and max(scores.values()) <= 1:
            raise ValueError("the server shows fractions; give them in percent")
        return scores


class S3dis(Licensed):
    checksum: Annotated[str, Field(pattern="^([0-9a-fA-F]{32}){1,2}$")] | None = None  # MD5 or SHA-256 of the download
    test_area: Annotated[int, Field(ge=1, le=6)] = 5
    subset: bool = False  # whether some of the 272 rooms may be missing
    rooms: SceneList = None  # only these


class Own(Section, OwnLabels, ScanOptions):
    folder: Path
    name: str = "the user's own scans"
    train: Path | list[str]
    val: Path | list[str]
    rooms: list[list[str]] = []  # noqa: RUF012  # each lists the scans of one room

    @field_validator("train", "val", "rooms", mode="before")
    @classmethod
    def _numbers_are_names(cls, names: Any) -> Any:
        if isinstance(names, list):
            return [str(name) if isinstance(name, int | float) else cls._numbers_are_names(name) for name in names]
        return names

    @field_validator("units", "up", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("classes")
    @classmethod
    def _distinct(cls, classes: dict[int, str]) -> dict[int, str]:
        if len(set(classes.values())) < len(classes):
            raise ValueError("two classes have one name")
        return dict(sorted(classes.items()))


class Data(Section):
    scannet: ScanNet = ScanNet()
    s3dis: S3dis = S3dis()
    own: Own | None = None
    rooms: RoomSettings = RoomSettings()
    offices: OfficeSettings = OfficeSettings()
    score_training_scenes: bool = False


class Report(Section):
    show_scans: bool = False  # Generated rooms are always shown.


class Checkpoints(Section):
    spformer: Path | None = None
    spformer_heads: PositiveInt = 8
    sstnet: Path | None = None


class Tracking(Section):
    enabled: bool = True
    uri: str | None = None
    experiment: Annotated[str, Field(min_length=1)] = "superseg"


class Config(Section):
    preset: Literal["demo", "screen", "paper"] = "demo"
    seeds: Annotated[list[Seed], Field(min_length=1, max_length=100)] = [1999]  # noqa: RUF012
    data: Data = Data()
    checkpoints: Checkpoints = Checkpoints()
    tracking: Tracking = Tracking()
    report: Report = Report()
    loader_workers: Annotated[int, Field(ge=0, le=256)] | None = None
    code_change: Annotated[str, Field(pattern=r"^(keep(-[0-9a-f]{6})?|retrain)$")] | None = None
    retrain: list[str] = []  # noqa: RUF012
    overrides: dict[str, Any] = {}  # noqa: RUF012
    tables: list[Path] = []  # noqa: RUF012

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
    cache_levels: bool = False  # whether a frozen Res16UNet's levels are small enough to store
    query_scale: dict[Family, PositiveFloat] = {}  # noqa: RUF012
    overrides: dict[str, Any] = {}  # noqa: RUF012


def validated(model: type[Model], values: Any, source: object) -> Model:
    """Raises an error that names `source` and each key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            # Pydantic adds the kinds of a union to the path, in words of its own.
            key, message = ".".join(str(part) for part in problem["loc"] if "[" not in str(part)), problem["msg"]
            if problem["type"] == "extra_forbidden":
                close = get_close_matches(key, _keys(model), 1)
                message = "no such setting" + "".join(f"; did you mean {name}?" for name in close)
            problems.append(f"{source}: {key}: {message}")
        raise InputError("\n".join(problems)) from None


def _keys(model: type[BaseModel]) -> list[str]:
    return [*model.model_fields, *flatten(model.model_construct().model_dump())]


def read_yaml(model: type[Model], path: Path) -> Model:
    with reading(path, yaml.YAMLError):
        values = yaml.safe_load(path.read_bytes())
    return validated(model, values, path)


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
