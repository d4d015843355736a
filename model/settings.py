"""The base of all typed settings, and those that choose the final instances. Defaults are the released SPFormer's."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


PerLevel = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]


class InferenceSettings(Settings):
    queries: PositiveInt | None = None  # Mask3D and QueryFormer can take another number than in training.
    top_k: PositiveInt | None = 100  # the pairs of mask and class that are kept; null takes as many as there are masks
    mask_score_over: Literal["tokens", "points", "voxels"] = "tokens"  # what a mask's mean probability is taken over
    min_points: Annotated[int, Field(ge=0)] = 101  # Smaller masks are dropped.
    # If given, masks that overlap by more are averaged into the best of them.
    merge_iou: Annotated[float, Field(ge=0, le=1)] | None = None
    # The decoder `anchored` can see a scene so many times, each turned another way, and average its answers.
    turns: Annotated[int, Field(ge=1, le=16)] = 1
    # For the next two, SPFormer's paper has true.
    one_class_per_query: bool = False  # Only a query's best class competes.
    cube_root: bool = False  # The confidence is the cube root of its three factors' product.


class ModelInference(InferenceSettings):
    """What a model's `inference.json` holds."""

    eps: PositiveFloat | None = None  # If given, DBSCAN splits the masks at gaps of so many metres.
