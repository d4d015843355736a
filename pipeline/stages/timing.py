"""Times a model's parts on the validation scans, one scan at a time (SPFormer's Table 4, QueryFormer's Table 8)."""

import time
from collections import defaultdict
from pathlib import Path

import torch

from superseg.model.settings import InferenceSettings

from ..data.scene import Scene
from ..datasets.scannet import scan_files
from ..inference.predictor import Predictor
from ..io.mesh import Mesh, read_mesh
from ..jobs.store import Work
from ..settings import MeshSuperpointSettings
from ..superpoints.mesh import mesh_superpoints
from ..training.device import device_name, pick_device


def run(
    work: Work, names: list[str], superpoints: MeshSuperpointSettings, inference: InferenceSettings, machine: str
) -> dict[str, float]:
    """`machine` is only part of the job's id. Reading the mesh is not timed."""
    device, roots = pick_device(), work.inputs("raw") or [Path(work.job.paths["raw"])]
    predictor = Predictor.load(work.inputs("model")[0] / "model.safetensors", inference, device)
    network, watch = predictor.network, Stopwatch(device)
    network.backbone.register_forward_hook(lambda *_: watch.lap("backbone_ms"))
    network.decoder.register_forward_pre_hook(lambda *_: watch.lap("superpoint_pooling_ms"))

    def segment(mesh: Mesh) -> None:
        watch.start()
        scene = Scene(mesh.xyz, mesh.rgb, mesh_superpoints(mesh, superpoints))
        watch.lap("superpoint_extraction_cpu_ms")
        predictor(predictor.sampler(scene))
        watch.lap("query_decoder_ms")

    paths = [path for name in names for root in roots if (path := scan_files(root, name)[0]).exists()]
    segment(read_mesh(paths[0]))  # Compiling and loading kernels is not a cost of each scan.
    watch.seconds.clear()
    for path in paths:
        segment(read_mesh(path))
    times = {name: 1000 * seconds / len(paths) for name, seconds in watch.seconds.items()}
    if "backbone_ms" not in times:  # A pyramid is pooled as it is made.
        times["backbone_ms"] = times.pop("superpoint_pooling_ms")
    work.facts["device"] = device_name(device)
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return times | {"total_ms": sum(times.values()), "params_M": parameters / 1e6, "scenes": len(paths)}


class Stopwatch:
    def __init__(self, device: torch.device) -> None:
        self.device, self.last = device, 0.0
        self.seconds: dict[str, float] = defaultdict(float)

    def start(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        self.last = time.perf_counter()

    def lap(self, name: str) -> None:
        began = self.last
        self.start()
        self.seconds[name] += self.last - began
