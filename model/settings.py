"""Typed settings of the networks. Defaults are the published ones, and SPFormer's where shared.

Torch is not imported, so that the planner can check settings quickly.
"""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


PerLevel = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]


class UNetSettings(Settings):
    kind: Literal["unet"] = "unet"
    widths: Annotated[tuple[PositiveInt, ...], Field(min_length=1, max_length=8)] = (32, 64, 96, 128, 160)
    blocks: PositiveInt = 2


class Res16UNetSettings(Settings):
    kind: Literal["res16unet"] = "res16unet"
    stem_size: Literal[1, 3, 5, 7] = 5
    stem_width: PositiveInt = 32
    down_widths: PerLevel = (32, 64, 128, 256)
    down_blocks: PerLevel = (2, 3, 4, 6)
    up_widths: PerLevel = (256, 128, 96, 96)
    up_blocks: PerLevel = (2, 2, 2, 2)


class _Decoder(Settings):
    queries: PositiveInt
    width: PositiveInt
    heads: PositiveInt = 8
    hidden: PositiveInt = 1024

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width})")
        return self


class SPFormerSettings(_Decoder):
    kind: Literal["spformer"] = "spformer"
    layers: PositiveInt = 6
    queries: PositiveInt = 400
    width: PositiveInt = 256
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


class QueryFormerSettings(_Decoder):
    """With its three switches off, this is Mask3D."""

    kind: Literal["queryformer"] = "queryformer"
    superpoint_pooling: Literal[True] = True
    queries: PositiveInt = 100
    width: Annotated[int, Field(gt=0, multiple_of=2)] = 128
    passes: PositiveInt = 3  # over the four levels
    sampled_keys: PerLevel = (200, 800, 3200, 12800)  # in training, coarsest level first

    qim: bool = True
    seeds: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (512, 196)  # entering each stage
    aggregation_layers: PositiveInt = 2
    nms_iou: Annotated[float, Field(ge=0, le=1)] = 0.7

    cluster_layer: bool = True
    cluster_passes: PositiveInt = 2  # takes the place of `passes`

    denoising: bool = True
    denoising_copies: PositiveInt = 3  # β
    denoising_deviation: NonNegativeFloat = 0.05  # σ, in metres

    @model_validator(mode="after")
    def _stages_shrink(self) -> Self:
        counts = [*self.seeds, self.queries]
        if self.qim and counts != sorted(counts, reverse=True):
            raise ValueError(f"seeds {self.seeds} must not rise, nor fall below queries ({self.queries})")
        return self


BackboneSettings = UNetSettings | Res16UNetSettings
DecoderSettings = SPFormerSettings | QueryFormerSettings


class LossSettings(Settings):
    """Weights apply to the matching cost and to the loss alike."""

    classification: NonNegativeFloat = 0.5
    bce: NonNegativeFloat = 1.0
    dice: NonNegativeFloat = 1.0
    focal: NonNegativeFloat = 0.0
    score: NonNegativeFloat = 0.5
    box_l1: NonNegativeFloat = 1.0
    box_giou: NonNegativeFloat = 1.0
    offset: NonNegativeFloat = 3.0
    contrastive: NonNegativeFloat = 2.0
    temperature: PositiveFloat = 0.5  # QueryFormer's ε
    match_radius: NonNegativeFloat = 0.6  # QueryFormer's τ, in metres
    sum_over_batch: bool = False  # Mask3D adds up its scenes' mask terms, and SPFormer averages them.
    score_min_iou: Annotated[float, Field(ge=0, le=1)] | None = 0.5
    focal_alpha: Annotated[float, Field(ge=0, le=1)] = 0.25
    focal_gamma: Annotated[float, Field(ge=1)] = 2.0
    iterative_prediction: bool = True
    # SPFormer's paper has 1, 2, false and "absolute".
    no_object: Annotated[float, Field(gt=0)] = 0.1
    dice_numerator_offset: NonNegativeFloat = 1.0
    sum_last_dice: bool = True
    score_error: Literal["squared", "absolute", "bce"] = "squared"

    @model_validator(mode="after")
    def _masks_are_supervised(self) -> Self:
        if not (self.bce or self.dice or self.focal):
            raise ValueError("at least one of bce, dice and focal must be above 0")
        return self


class InferenceSettings(Settings):
    queries: PositiveInt | None = None  # Mask3D and QueryFormer can take another number than in training.
    top_k: PositiveInt | None = 100  # None takes as many as there are masks
    mask_score_over: Literal["tokens", "points"] = "tokens"
    min_points: Annotated[int, Field(ge=0)] = 101
    # SPFormer's paper has true for both.
    one_class_per_query: bool = False
    cube_root: bool = False
