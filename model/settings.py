"""Typed settings of the networks. Defaults are the released SPFormer's; torch is not imported."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt, model_validator


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class UNetSettings(Settings):
    widths: Annotated[tuple[PositiveInt, ...], Field(min_length=1, max_length=8)] = (32, 64, 96, 128, 160)
    blocks: PositiveInt = 2


class SPFormerSettings(Settings):
    layers: PositiveInt = 6
    queries: PositiveInt = 400
    width: PositiveInt = 256
    heads: PositiveInt = 8
    hidden: PositiveInt = 1024
    superpoint_pooling: bool = True
    matching: Literal["mask", "box"] = "mask"
    score_branch: bool = True
    attention_mask: bool = True
    position_encoding: bool = False
    cross_attention_first: bool = True
    # Below, the default follows the released code and the other value follows the paper.
    cross_attention_norm: bool = False
    projection_norm: bool = True
    mask_query_norm: bool = True
    score_sigmoid: bool = False

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width})")
        return self


class LossSettings(Settings):
    """Weights apply to the matching cost and to the loss alike."""

    classification: NonNegativeFloat = 0.5
    bce: NonNegativeFloat = 1.0
    dice: NonNegativeFloat = 1.0
    focal: NonNegativeFloat = 0.0
    score: NonNegativeFloat = 0.5
    box_l1: NonNegativeFloat = 1.0
    box_giou: NonNegativeFloat = 1.0
    focal_alpha: Annotated[float, Field(ge=0, le=1)] = 0.25
    focal_gamma: Annotated[float, Field(ge=1)] = 2.0
    iterative_prediction: bool = True
    # The paper has 1, 2, false and "absolute".
    no_object: Annotated[float, Field(gt=0)] = 0.1
    dice_numerator_offset: NonNegativeFloat = 1.0
    sum_last_dice: bool = True
    score_error: Literal["squared", "absolute"] = "squared"

    @model_validator(mode="after")
    def _masks_are_supervised(self) -> Self:
        if not (self.bce or self.dice or self.focal):
            raise ValueError("at least one of bce, dice and focal must be above 0")
        return self


class InferenceSettings(Settings):
    top_k: PositiveInt = 100
    min_points: Annotated[int, Field(ge=0)] = 101
    # The paper has true for both.
    one_class_per_query: bool = False
    cube_root: bool = False
