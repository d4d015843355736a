"""A trained model, ready to segment scenes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from pydantic import ConfigDict

from superseg.model.backbones import AnyBackbone
from superseg.model.batch import Voxels
from superseg.model.decoders import AnyDecoder
from superseg.model.postprocess import Candidates, final_candidates, mean_candidates
from superseg.model.segmenter import Segmenter
from superseg.model.settings import InferenceSettings, Settings

from ..data.collate import join_voxels
from ..data.features import input_channels
from ..data.scene import Scene
from ..data.transform import Sample, Sampler
from ..io.weights import read_tensors
from ..settings import InputSettings
from .instances import choose_instances
from .predictions import Prediction

TURN = 2.4  # radians: the golden angle, so that no two turns meet the grid alike


class Architecture(Settings):
    """The part of a model file's settings that prediction needs."""

    model_config = ConfigDict(extra="ignore")

    class_ids: list[int]
    input: InputSettings
    backbone: AnyBackbone
    decoder: AnyDecoder


@dataclass(frozen=True)
class Predictor:
    network: Segmenter
    sampler: Sampler
    settings: InferenceSettings
    eps: float | None = None  # of DBSCAN

    @classmethod
    def load(cls, path: Path, settings: InferenceSettings, device: torch.device, eps: float | None = None) -> Self:
        state, details = read_tensors(path, "model")
        model = Architecture(**details)
        decoder = model.decoder.tested_with(settings.queries) if settings.queries else model.decoder
        network = Segmenter(model.backbone, decoder, len(model.class_ids), input_channels(model.input))
        network.load_state_dict(state)
        sampler = Sampler(model.input, model.class_ids, decoder.superpoint_pooling)
        return cls(network.to(device), sampler, settings, eps)

    def __call__(self, sample: Sample) -> Prediction:
        return self.with_candidates(sample)[0]

    @torch.no_grad()
    def with_candidates(self, sample: Sample) -> tuple[Prediction, Candidates]:
        voxels = self._voxels(sample)
        proposals = self.network.eval()(voxels)
        if self.settings.turns > 1:
            others = [self.network(self._voxels(self._turned(sample, turn))) for turn in range(1, self.settings.turns)]
            candidates = mean_candidates([proposals, *others], self.settings)
        else:
            candidates = final_candidates(proposals, self.settings)
        prediction = choose_instances(candidates, sample, self.sampler.class_ids, self.settings, self.eps)
        if proposals.anchors is not None:
            distances = torch.cdist(proposals.anchors[0, 0], voxels.xyz, compute_mode="donot_use_mm_for_euclid_dist")
            nearest = sample.voxel_point[distances.min(1).indices.cpu().numpy()]
            prediction = prediction._replace(query_points=nearest.astype(np.int32))
        return prediction, candidates

    def _voxels(self, sample: Sample) -> Voxels:
        return self.network.prepare(join_voxels([sample])).to(next(self.network.parameters()).device)

    def _turned(self, sample: Sample, turn: int) -> Sample:
        """About the up axis. Every other turn is also mirrored."""
        cos, sin = np.cos(turn * TURN), np.sin(turn * TURN)
        matrix = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) * [(-1) ** turn, 1, 1]
        return self.sampler(Scene(sample.xyz @ matrix.astype(np.float32), sample.rgb, sample.point_token))
