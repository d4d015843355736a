"""A plug-in with one of each: a backbone, a decoder, a loss term and a dataset. See docs/plugins.md."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from superseg.model.backbones import Backbone, BackboneSettings
from superseg.model.batch import Pairs, Proposals, Targets, Tokens
from superseg.model.decoders import Decoder, DecoderSettings
from superseg.model.losses.criterion import LossSettings, over_scenes, pick
from superseg.model.sparse import BatchNorm, Conv, Down, Grid, Up
from superseg.pipeline.datasets.spec import Dataset, RawScan, Report
from superseg.pipeline.io.mesh import NO_FACES, Mesh


class ShallowSettings(BackboneSettings):
    channels: PositiveInt = 32

    def build(self, inputs: int) -> "Shallow":
        return Shallow(inputs, self.channels)


class Shallow(Backbone):
    """A U-Net of two levels. `BatchNorm` includes the ReLU."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.fine, self.coarse = Conv(inputs, width), Conv(width, width, size=5)
        self.down, self.up = Down(width, width), Up(width, width)
        self.fine_norm, self.coarse_norm = BatchNorm(width), BatchNorm(width)

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        """[V, inputs] to [V, width]."""
        fine = self.fine_norm(self.fine(features, grid))
        coarse, coarse_grid = self.down(fine, grid)
        coarse = self.coarse_norm(self.coarse(coarse, coarse_grid))
        return fine + self.up(coarse, coarse_grid)


class PlainSettings(DecoderSettings):
    queries: PositiveInt = 400
    layers: PositiveInt = 3

    def build(self, backbone: Backbone, classes: int) -> "Plain":
        return Plain(self, backbone.width, classes)


class Plain(Decoder):
    """Learned queries and torch's own transformer layers, with no attention masks."""

    def __init__(self, settings: PlainSettings, inputs: int, classes: int) -> None:
        super().__init__()
        width = settings.width
        self.project = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))
        self.queries = nn.Parameter(torch.randn(settings.queries, width))
        self.layers = nn.ModuleList(
            nn.TransformerDecoderLayer(width, settings.heads, settings.hidden, dropout=0, batch_first=True)
            for _ in range(settings.layers)
        )
        self.classes = nn.Linear(width, classes + 1)  # The last is "no object".

    def forward(self, tokens: Tokens, targets: Targets | None = None) -> Proposals:
        """From [B, S, inputs] superpoint features to [L, B, Q, ...] proposals, a set after each layer."""
        memory = self.project(tokens.features)
        queries = self.queries.expand(len(memory), -1, -1)
        outputs = []
        for layer in self.layers:
            queries = layer(queries, memory, memory_key_padding_mask=~tokens.valid)
            outputs.append(queries)
        states = torch.stack(outputs)
        # A mask is the product of a query and the superpoints' features. The loss wants float32.
        return Proposals(self.classes(states).float(), states.float(), memory.float(), tokens.valid)


class SizedLoss(LossSettings):
    size: NonNegativeFloat = 0.1  # A term is weighted by the setting of its name.

    def terms(
        self, proposals: Proposals, targets: Targets, pairs: Pairs, whole: Sequence[Targets]
    ) -> dict[str, Tensor]:
        """Adds how far each matched mask's size is from its object's, as a log ratio."""
        masks = proposals.mask_logits(pick(proposals.mask_queries, pairs.query)).sigmoid()  # [L, B, P, S]
        errors = (masks.sum(-1).log1p() - targets.masks(pairs.instance).sum(-1).log1p()).abs()
        size = over_scenes(errors, pairs.valid, self, whole)
        return super().terms(proposals, targets, pairs, whole) | {"size": size}


class Arrays(Dataset):
    """A file for each scan, with the arrays coord, color, segment and instance. Its name starts with its split."""

    title = "Arrays"
    classes: dict[int, str] = {5: "chair", 6: "sofa", 7: "table"}  # noqa: RUF012

    def splits(self, root: Path) -> dict[str, list[str]]:
        return {split: [path.stem for path in root.glob(f"{split}_*.npz")] for split in ("train", "val")}

    def files(self, root: Path, names: list[str]) -> list[Path]:
        return [root / f"{name}.npz" for name in names]

    def read(self, root: Path, names: list[str], report: Report) -> Iterator[RawScan]:
        for path in self.files(root, names):
            arrays = np.load(path)
            yield RawScan(Mesh(arrays["coord"], arrays["color"], NO_FACES), arrays["segment"], arrays["instance"])


BACKBONES = {"shallow": ShallowSettings}
DECODERS = {"plain": PlainSettings}
LOSSES = {"sized": SizedLoss}
DATASETS = {"arrays": Arrays}
