"""Typed settings of the stages. Defaults are the released SPFormer's; torch is not imported."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from superseg.model.settings import Settings

ON_PURPOSE = "To measure fit on purpose, set data.score_training_scenes."

STARTS = ("pretrained", "sstnet", "scratch")  # Any other `training.start` is a model.
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class RoomSettings(Settings):
    """The demo's generated rooms."""

    seed: Seed = 1  # Another seed gives other rooms.
    train: Annotated[int, Field(ge=1, le=5000)] = 400  # rooms that are trained on
    val: Annotated[int, Field(ge=1, le=5000)] = 60  # rooms that are scored
    test: Annotated[int, Field(ge=0, le=5000)] = 10  # rooms for the submission
    spacing: Annotated[float, Field(ge=0.008, le=0.08)] = 0.05  # metres between vertices


class OfficeSettings(RoomSettings):
    """The demo's generated rooms in S3DIS's format."""

    train: Annotated[int, Field(ge=1, le=5000)] = 200
    val: Annotated[int, Field(ge=1, le=5000)] = 50
    test: Literal[0] = 0
    spacing: Annotated[float, Field(ge=0.008, le=0.08)] = 0.06


class VariedSettings(RoomSettings):
    """Generated rooms that look like real scans. The model `rooms` is trained on them."""

    train: Annotated[int, Field(ge=1, le=20_000)] = 2000
    val: Annotated[int, Field(ge=1, le=5000)] = 30
    test: Literal[0] = 0
    spacing: Annotated[float, Field(ge=0.015, le=0.08)] = 0.035


Units = Literal["auto", "m", "cm", "mm", "in", "ft"]
Up = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]


class ScanOptions(Settings):
    """What a user can say of a scan, where its file does not."""

    units: Units = "auto"  # the unit of the file's positions
    up: Up = "auto"  # the axis that points up
    columns: str | None = None  # the names of a text file's or an array's columns, parted by commas


class MeshSuperpointSettings(Settings):
    threshold: PositiveFloat = 0.01  # Larger gives fewer superpoints.
    min_points: PositiveInt = 20  # the smallest superpoint
    from_dataset: bool = False  # The dataset's own segments are used where it has them, as in ScanNet's segs.json.


class CloudSuperpointSettings(Settings):
    spacing: Annotated[float, Field(ge=0.001)] = 0.02  # The cloud is thinned to one point in a cube of this size.
    neighbours: Annotated[int, Field(ge=3, le=64)] = 7  # the points that a plane is fitted to
    colour_weight: NonNegativeFloat = 1.0  # the weight of colour against shape
    threshold: PositiveFloat = 0.04  # Larger gives fewer superpoints.
    min_points: PositiveInt = 3  # the smallest superpoint, in the thinned cloud


class SuperpointSettings(Settings):
    mesh: MeshSuperpointSettings = MeshSuperpointSettings()
    cloud: CloudSuperpointSettings = CloudSuperpointSettings()


# `plane` is the normal without its sign, `height` is above the scene's floor, and `offset` is from the voxel's middle.
Feature = Literal["colour", "position", "normal", "plane", "height", "offset"]


class InputSettings(Settings):
    voxel_size: Annotated[float, Field(ge=0.001)] = 0.02  # the side of a voxel, in metres
    features: Annotated[tuple[Feature, ...], Field(min_length=1)] = ("colour", "position")  # what the backbone reads
    # The grid starts at the scene's lowest corner, or at the origin of the scan's own frame.
    grid: Literal["scene", "scan"] = "scene"
    # A superpoint is its points, or the voxels whose first point it holds. Points then vote through their voxels.
    pooling: Literal["points", "voxels"] = "points"
    # A superpoint is learned as part of the object that has most of it, or of every object that has any of it.
    targets: Literal["majority", "any"] = "majority"
    # Training sees one in so many points, at random. Inference takes so many interleaved parts, each by itself.
    interleave: Annotated[int, Field(ge=1, le=8)] = 1
    voxel_features: Literal["mean", "first"] = "mean"  # A voxel takes its points' mean, or its first point.
    colour_mean: tuple[float, float, float] = (0.5, 0.5, 0.5)  # subtracted from colours that run from 0 to 1
    # Colours are then divided by this.
    colour_deviation: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.5, 0.5, 0.5)
    colours_from_data: bool = False  # The mean and the deviation are those of the training scans instead.
    # If given, objects of any other label that is not scored are learned as masks without a class.
    background_labels: tuple[int, ...] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_coordinates(cls, values: Any) -> Any:
        """What version 0.2.0 stored has the switch `coordinates`, which puts the position among the features."""
        if not isinstance(values, dict) or not isinstance(values.get("coordinates"), bool):
            return values
        values = dict(values)
        features = [name for name in values.get("features", ["colour"]) if name != "position"]
        if values.pop("coordinates"):
            features.append("position")
        return values | {"features": features}


class AugmentationSettings(Settings):
    jitter: NonNegativeFloat = 0.1  # the deviation of the noise that is added to the identity matrix
    flip: bool = True  # Half the scenes are mirrored in x.
    flip_y: bool = False  # Half the scenes are mirrored in y.
    scale: Annotated[float, Field(ge=0, lt=1)] = 0  # the most that each axis is stretched or shrunk by
    rotate: bool = True  # Scenes are turned about z by any angle.
    tilt: NonNegativeFloat = 0  # the largest turn about x and about y, in radians
    shift: bool = False  # Scenes are moved by up to half the way to their edge.
    # Pairs of granularity and magnitude, in metres. SPFormer's released (6, 40) and (20, 160) count 2 cm voxels.
    elastic: tuple[tuple[Annotated[float, Field(ge=0.02)], NonNegativeFloat], ...] = ((0.12, 0.8), (0.4, 3.2))
    elastic_probability: Annotated[float, Field(ge=0, le=1)] = 1  # the share of scenes that are distorted
    elastic_spacing: Literal[1, 2] = 2  # the spacing of the distortion's lattice, in granularities
    elastic_moves_points: bool = False  # If false, distortion only decides which voxel a point falls in.
    colour_shift: NonNegativeFloat = 0.1  # the deviation of a tint, on normalised colours
    brightness: NonNegativeFloat = 0  # the most that is added, where white is 1
    contrast: NonNegativeFloat = 0  # the most that colours are multiplied by, less 1
    rgb_shift: NonNegativeFloat = 0  # the most that is added to each channel, out of 255
    crop_metres: PositiveFloat | None = None  # the side of a square that is cut from each scene
    crop_min_points: PositiveInt = 20_000  # A square with fewer points is drawn again.
    max_points: PositiveInt | None = 250_000  # A larger scene is cropped.
    crop_voxels: Annotated[int, Field(ge=16)] = 512  # the side of that crop, before it shrinks to fit


class DbscanSettings(Settings):
    enabled: bool = False  # Each mask is split into its connected parts.
    eps: Annotated[float, Field(ge=0.001)] = 0.95  # the widest gap within a part, in metres


class ScoringSettings(Settings):
    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0.5  # the cut-off for mPrec, mRec, mCov and mWCov


class Scoring(Settings):
    """What a dataset is scored on."""

    classes: dict[int, str]
    groups: dict[str, list[int]] = {}  # noqa: RUF012
    min_confidence: float | None = None


class Schedule(Settings):
    epochs: PositiveInt = 512  # passes over the training scenes
    batch_size: PositiveInt = 4  # scenes in a step
    drop_last: bool = True  # An epoch's last batch is left out if it is not full.
    accumulation: PositiveInt = 1  # A batch is taken in this many parts, whose gradients add up.
    optimizer: Literal["adamw", "adam", "sgd"] = "adamw"  # SGD has a momentum of 0.9.
    learning_rate: PositiveFloat = 1e-4  # the rate at its peak
    weight_decay: NonNegativeFloat = 0.05  # the weight decay, as the optimizer defines it
    decay: Literal["polynomial", "one_cycle", "cosine", "constant"] = "polynomial"  # how the rate falls
    power: PositiveFloat = 0.9  # the exponent of the polynomial decay
    # The share of the steps over which the learning rate rises. By default 0.3 for one_cycle, and otherwise 0.
    warmup: Annotated[float, Field(ge=0, lt=1)] | None = None
    clip_norm: PositiveFloat | None = None  # the largest norm of a step's gradient
    mixed_precision: bool = True  # float16 on a GPU, and bfloat16 products on a processor that has them


class PretrainingSettings(Schedule):
    """The defaults are those of SSTNet, whose backbone the released model borrows."""

    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 1e-4
    elastic: bool = False  # It uses the recipe's elastic distortion.
    target: Literal["offset", "centre"] = "offset"  # Each voxel learns its object's centre, or the offset to it.
    seed: Seed = 0  # All of a study's seeds share one pretrained backbone.


class TrainingSettings(Schedule):
    # The first weights: `pretrained`, `sstnet` or `scratch`, or the name or folder of a model to fine-tune.
    start: str = "pretrained"
    # Epochs between validation scores, or 0 for none. With `auto`, they take up to 5% of the time.
    validate_every: Annotated[NonNegativeInt | Literal["auto"], Field(exclude=True)] = "auto"
    # If given, `auto` instead scores so many scenes after each epoch, for the curves and the log.
    validate_scenes: Annotated[PositiveInt | None, Field(exclude=True)] = None
    skip_empty: bool = False  # A batch is skipped if one of its scenes has no object.
    # Above 0, the backbone is frozen, and the epochs cycle through this many augmented views of each scene.
    frozen_views: NonNegativeInt = 0

    @model_validator(mode="after")
    def _frozen_is_pretrained(self) -> Self:
        if self.frozen_views and self.start == "scratch":
            raise ValueError("a backbone that starts from scratch cannot be frozen: set frozen_views to 0")
        return self
