"""The user's configuration and the presets, checked before any work."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, ValidationError, field_validator, model_validator

from superseg.model.settings import Settings
from superseg.pipeline.errors import InputError, reading
from superseg.pipeline.flatten import flatten
from superseg.pipeline.settings import OfficeSettings, RoomSettings, Seed

HERE = Path(__file__).parent
Model = TypeVar("Model", bound=BaseModel)
Family = Literal["spformer", "queryformer"]  # The second includes Mask3D, its baseline.
DatasetName = Literal["scannet", "s3dis"]


class Section(Settings):
    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value is not None or key not in cls.model_fields}


class ScanNet(Section):
    folder: Path | None = None
    train: Path | list[str] | None = None  # a file of scene names, or the names; by default the official split
    val: Path | list[str] | None = None


class S3dis(Section):
    folder: Path | None = None
    test_area: Annotated[int, Field(ge=1, le=6)] = 5
    subset: bool = False  # whether some of the 272 rooms may be missing


class Data(Section):
    scannet: ScanNet = ScanNet()
    s3dis: S3dis = S3dis()
    rooms: RoomSettings = RoomSettings()
    offices: OfficeSettings = OfficeSettings()
    score_training_scenes: bool = False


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
            key, message = ".".join(map(str, problem["loc"])), problem["msg"]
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
