"""A method's settings, all together."""

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from superseg.model.backbones import AnyBackbone
from superseg.model.decoders import AnyDecoder
from superseg.model.losses.criterion import AnyLoss
from superseg.model.settings import InferenceSettings, Settings

from ..settings import (
    AugmentationSettings,
    DbscanSettings,
    InputSettings,
    PretrainingSettings,
    ScoringSettings,
    SuperpointSettings,
    TrainingSettings,
)


class Recipe(Settings):
    """Everything that decides a table row's result, but for the data and the seed. The defaults are SPFormer's."""

    model_config = ConfigDict(validate_default=True)

    superpoints: SuperpointSettings = SuperpointSettings()
    input: InputSettings = InputSettings()
    augmentation: AugmentationSettings = AugmentationSettings()
    backbone: AnyBackbone = Field(default_factory=dict)  # type: ignore[assignment]
    decoder: AnyDecoder = Field(default_factory=dict)  # type: ignore[assignment]
    loss: AnyLoss = Field(default_factory=dict)  # type: ignore[assignment]
    pretraining: PretrainingSettings = PretrainingSettings()
    training: TrainingSettings = TrainingSettings()
    inference: InferenceSettings = InferenceSettings()
    dbscan: DbscanSettings = DbscanSettings()
    scoring: ScoringSettings = ScoringSettings()

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        backbone, decoder = self.backbone, self.decoder
        if len(backbone.level_widths) < decoder.levels:
            raise ValueError(
                f"the decoder {decoder.kind} reads {decoder.levels} coarser levels, "
                f"but this {backbone.kind} has {len(backbone.level_widths)}"
            )
        if self.inference.queries:
            decoder.tested_with(self.inference.queries)
        if self.inference.turns > 1 and not (decoder.from_tokens and self.input.pooling == "points"):
            raise ValueError("inference.turns must be 1, unless queries are superpoints and input.pooling is points")
        return self
