"""The decoders, which turn a backbone's features into masks and classes."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import PositiveInt, SerializeAsAny, model_validator
from torch import Tensor, nn

from ..backbones import Backbone
from ..batch import Pairs, Proposals, Targets
from ..kinds import DECODERS, Kind, chosen_from


class Decoder(nn.Module):
    """Its `forward` maps the backbone's `Tokens`, and in training the `Targets`, to `Proposals`."""

    def prepare(self, scenes: Any) -> Any:
        """Adds what `forward` needs that depends only on the scans. It runs in the loader."""
        return scenes

    def losses(
        self, proposals: Proposals, targets: Targets, pairs: Pairs, settings: Any, whole: Sequence[Targets]
    ) -> dict[str, Tensor]:
        """Terms of its own, which `set_loss` adds to those that all decoders have. `settings` are the loss's."""
        return {}


class DecoderSettings(Kind):
    levels: ClassVar[int] = 0  # the coarser levels that it needs of a backbone; with any, it gets a `Pyramid`
    cacheable: ClassVar[bool] = True  # whether its `prepare` also takes a frozen backbone's stored output
    from_tokens: ClassVar[bool] = False  # whether its queries are tokens, as `Proposals.tokens` then says

    queries: PositiveInt = 100  # the most objects that it can find in a scene
    width: PositiveInt = 128  # the width of a query
    heads: PositiveInt = 8  # the heads of each attention
    hidden: PositiveInt = 1024  # the width of the feed-forward layers
    superpoint_pooling: bool = True  # Masks are made of superpoints, or else of voxels.

    def build(self, backbone: Backbone, classes: int) -> Decoder:
        raise NotImplementedError

    def scaled(self, factor: float) -> Self:
        """With `factor` times the queries, for a preset's small scenes."""
        return self.model_copy(update={"queries": max(1, round(self.queries * factor))})

    def tested_with(self, queries: int) -> Self:
        """For the same weights, with another number of queries than in training."""
        raise ValueError(f"{self.kind}'s queries are learned, so inference.queries cannot change their number")

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width})")
        return self


AnyDecoder = Annotated[SerializeAsAny[DecoderSettings], chosen_from(DECODERS)]
