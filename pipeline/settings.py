"""Typed settings of the stages. Defaults are the released SPFormer's; torch is not imported."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from superseg.model.settings import (
    BackboneSettings,
    DecoderSettings,
    InferenceSettings,
    LossSettings,
    QueryFormerSettings,
    Res16UNetSettings,
    Settings,
    SPFormerSettings,
    UNetSettings,
)

ON_PURPOSE = "To measure fit on purpose, set data.score_training_scenes."

Seed = Annotated[int, Field(ge=0, lt=2**32)]


class RoomSettings(Settings):
    """The demo's generated rooms."""

    seed: Seed = 1
    train: Annotated[int, Field(ge=1, le=5000)] = 400
    val: Annotated[int, Field(ge=1, le=5000)] = 60
    test: Annotated[int, Field(ge=0, le=5000)] = 10
    spacing: Annotated[float, Field(ge=0.008, le=0.08)] = 0.05  # metres between vertices


class OfficeSettings(RoomSettings):
    """The demo's generated rooms in S3DIS's format."""

    train: Annotated[int, Field(ge=1, le=5000)] = 200
    val: Annotated[int, Field(ge=1, le=5000)] = 50
    test: Literal[0] = 0
    spacing: Annotated[float, Field(ge=0.008, le=0.08)] = 0.06


Units = Literal["auto", "m", "cm", "mm", "in", "ft"]
Up = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]


class ScanOptions(Settings):
    """What a user can say of a scan, where its file does not."""

    units: Units = "auto"
    up: Up = "auto"
    columns: str | None = None  # the names of a text file's or an array's columns, parted by commas


class OwnLabels(Settings):
    """How a user's scans are labelled."""

    classes: Annotated[dict[Annotated[int, Field(gt=-(2**31), lt=2**31)], str], Field(min_length=1, max_length=1000)]
    label_property: str = "label"
    instance_property: str = "instance"
    no_instance: list[int] | None = None  # besides negative ids; by default 0, unless points of a class have it


class UnnamedLabels(OwnLabels):
    """Classes go by their ids, so that renaming one prepares and trains nothing again."""

    @field_validator("classes")
    @classmethod
    def _without_names(cls, classes: dict[int, str]) -> dict[int, str]:
        return {label: str(label) for label in classes}


class MeshSuperpointSettings(Settings):
    threshold: PositiveFloat = 0.01
    min_points: PositiveInt = 20


class CloudSuperpointSettings(Settings):
    spacing: Annotated[float, Field(ge=0.001)] = 0.02  # The cloud is thinned to one point in a cube of this size.
    neighbours: Annotated[int, Field(ge=3, le=64)] = 7
    colour_weight: NonNegativeFloat = 1.0
    threshold: PositiveFloat = 0.04
    min_points: PositiveInt = 3  # of the thinned cloud


class SuperpointSettings(Settings):
    mesh: MeshSuperpointSettings = MeshSuperpointSettings()
    cloud: CloudSuperpointSettings = CloudSuperpointSettings()


class InputSettings(Settings):
    voxel_size: Annotated[float, Field(ge=0.001)] = 0.02
    voxel_features: Literal["mean", "first"] = "mean"  # of its points
    colour_mean: tuple[float, float, float] = (0.5, 0.5, 0.5)
    colour_deviation: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.5, 0.5, 0.5)
    coordinates: bool = True  # Positions follow the colours.
    # If given, objects of any other label that is not scored are learned as masks without a class.
    background_labels: tuple[int, ...] | None = None


class AugmentationSettings(Settings):
    jitter: NonNegativeFloat = 0.1  # deviation of the noise added to the identity matrix
    flip: bool = True  # x
    flip_y: bool = False
    scale: Annotated[float, Field(ge=0, lt=1)] = 0
    rotate: bool = True
    tilt: NonNegativeFloat = 0  # radians, about x and about y
    shift: bool = False  # by up to half the way to the scene's edge
    # (granularity, magnitude) in metres; SPFormer's released (6, 40) and (20, 160) count 2 cm voxels.
    elastic: tuple[tuple[Annotated[float, Field(ge=0.02)], NonNegativeFloat], ...] = ((0.12, 0.8), (0.4, 3.2))
    elastic_probability: Annotated[float, Field(ge=0, le=1)] = 1
    elastic_spacing: Literal[1, 2] = 2  # of the lattice, in granularities
    elastic_moves_points: bool = False  # If not, it only decides which voxel a point falls in.
    colour_shift: NonNegativeFloat = 0.1  # deviation, on normalised colours
    brightness: NonNegativeFloat = 0
    contrast: NonNegativeFloat = 0
    rgb_shift: NonNegativeFloat = 0  # the most, out of 255
    crop_metres: PositiveFloat | None = None  # the side of a square
    max_points: PositiveInt | None = 250_000
    crop_voxels: Annotated[int, Field(ge=16)] = 512


class DbscanSettings(Settings):
    enabled: bool = False
    eps: Annotated[float, Field(ge=0.001)] = 0.95  # metres


class ScoringSettings(Settings):
    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0.5  # for mPrec, mRec, mCov and mWCov


class Scoring(Settings):
    """What a dataset is scored on."""

    classes: dict[int, str]
    groups: dict[str, list[int]] = {}  # noqa: RUF012
    min_confidence: float | None = None


class Schedule(Settings):
    epochs: PositiveInt = 512
    batch_size: PositiveInt = 4
    accumulation: PositiveInt = 1  # A batch is taken in this many parts, whose gradients add up.
    learning_rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 0.05
    decay: Literal["polynomial", "one_cycle"] = "polynomial"
    power: PositiveFloat = 0.9
    clip_norm: PositiveFloat | None = None
    mixed_precision: bool = True  # on a GPU; the CPU always trains in float32


class PretrainingSettings(Schedule):
    """The length and rate are those of SSTNet, whose backbone the released model borrows."""

    learning_rate: PositiveFloat = 1e-3
    target: Literal["offset", "centre"] = "offset"
    seed: Seed = 0


class TrainingSettings(Schedule):
    start: Literal["pretrained", "sstnet", "scratch"] = "pretrained"
    # Above 0, the backbone is frozen, and the epochs cycle through this many augmented views of each scene.
    frozen_views: NonNegativeInt = 0

    @model_validator(mode="after")
    def _frozen_is_pretrained(self) -> Self:
        if self.frozen_views and self.start == "scratch":
            raise ValueError("a backbone that starts from scratch cannot be frozen: set frozen_views to 0")
        return self


class Recipe(Settings):
    """Everything that decides a table row's result, but for the data and the seed."""

    superpoints: SuperpointSettings = SuperpointSettings()
    input: InputSettings = InputSettings()
    augmentation: AugmentationSettings = AugmentationSettings()
    backbone: BackboneSettings
    decoder: DecoderSettings
    loss: LossSettings = LossSettings()
    pretraining: PretrainingSettings = PretrainingSettings()
    training: TrainingSettings = TrainingSettings()
    inference: InferenceSettings = InferenceSettings()
    dbscan: DbscanSettings = DbscanSettings()
    scoring: ScoringSettings = ScoringSettings()


class SPFormerRecipe(Recipe):
    backbone: UNetSettings = UNetSettings()
    decoder: SPFormerSettings = SPFormerSettings()

    @model_validator(mode="after")
    def _inference_fits(self) -> Self:
        if self.dbscan.enabled and not self.decoder.superpoint_pooling:
            raise ValueError("dbscan needs decoder.superpoint_pooling")
        if self.inference.queries:
            raise ValueError("SPFormer's queries are learned, so inference.queries cannot change their number")
        return self


class QueryFormerRecipe(Recipe):
    """workflow/methods/queryformer.yaml holds the values that it does not share with SPFormer."""

    backbone: Res16UNetSettings = Res16UNetSettings()
    decoder: QueryFormerSettings = QueryFormerSettings()

    @model_validator(mode="after")
    def _inference_fits(self) -> Self:
        if self.decoder.qim and (self.inference.queries or 0) > self.decoder.seeds[-1]:
            raise ValueError(f"inference.queries must not pass the last stage's seeds ({self.decoder.seeds[-1]})")
        return self
