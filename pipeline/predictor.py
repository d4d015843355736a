"""A trained model, ready to segment scenes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch

from superseg.model.instances import select_instances
from superseg.model.segmenter import Segmenter
from superseg.model.settings import InferenceSettings, SPFormerSettings, UNetSettings

from .batches import join_voxels
from .predictions import Prediction
from .samples import Sample, Sampler
from .settings import InputSettings
from .weights import read_tensors


@dataclass(frozen=True)
class Predictor:
    network: Segmenter
    sampler: Sampler
    settings: InferenceSettings

    @classmethod
    def load(cls, path: Path, settings: InferenceSettings, device: torch.device) -> Self:
        state, details = read_tensors(path, "model")
        decoder, class_ids = SPFormerSettings(**details["decoder"]), details["class_ids"]
        network = Segmenter(UNetSettings(**details["backbone"]), decoder, len(class_ids))
        network.load_state_dict(state)
        sampler = Sampler(InputSettings(**details["input"]), class_ids, decoder.superpoint_pooling)
        return cls(network.to(device), sampler, settings)

    @torch.no_grad()
    def __call__(self, sample: Sample) -> Prediction:
        voxels = join_voxels([sample]).to(next(self.network.parameters()).device)
        instances = select_instances(self.network.eval()(voxels), voxels.point_token.bincount(), self.settings)
        classes, confidences, masks = (tensor.cpu().numpy() for tensor in instances)
        point_token = None if self.sampler.superpoint_pooling else sample.point_token.astype(np.int32)
        return Prediction(np.array(self.sampler.class_ids, np.int32)[classes], confidences, masks, point_token)
