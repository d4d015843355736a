"""Typed settings of the stages. Defaults are the released SPFormer's; torch is not imported."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from superseg.model.settings import (
    InferenceSettings,
    LossSettings,
    Settings,
    SPFormerSettings,
    UNetSettings,
)

Seed = Annotated[int, Field(ge=0, lt=2**32)]


class RoomSettings(Settings):
    """The demo's generated rooms."""

    seed: Seed = 1
    train: Annotated[int, Field(ge=1, le=5000)] = 400
    val: Annotated[int, Field(ge=1, le=5000)] = 60
    spacing: Annotated[float, Field(ge=0.008, le=0.08)] = 0.05  # metres between vertices


class SuperpointSettings(Settings):
    threshold: PositiveFloat = 0.01
    min_points: PositiveInt = 20

    def described(self) -> dict[str, object]:
        return {"method": "segmentator", **self.model_dump()}


class InputSettings(Settings):
    voxel_size: Annotated[float, Field(ge=0.001)] = 0.02


class AugmentationSettings(Settings):
    jitter: NonNegativeFloat = 0.1  # deviation of the noise added to the identity matrix
    flip: bool = True
    rotate: bool = True
    colour_shift: NonNegativeFloat = 0.1  # deviation, on colours from -1 to 1
    # (granularity, magnitude) in metres; the released (6, 40) and (20, 160) count 2 cm voxels.
    elastic: tuple[tuple[Annotated[float, Field(ge=0.02)], NonNegativeFloat], ...] = ((0.12, 0.8), (0.4, 3.2))
    max_points: PositiveInt = 250_000
    crop_voxels: Annotated[int, Field(ge=16)] = 512


class Schedule(Settings):
    epochs: PositiveInt = 512
    batch_size: PositiveInt = 4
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
    start: Literal["pretrained", "scratch"] = "pretrained"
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
    backbone: UNetSettings = UNetSettings()
    decoder: SPFormerSettings = SPFormerSettings()
    loss: LossSettings = LossSettings()
    pretraining: PretrainingSettings = PretrainingSettings()
    training: TrainingSettings = TrainingSettings()
    inference: InferenceSettings = InferenceSettings()
