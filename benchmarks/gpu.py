"""`python -m benchmarks.gpu`: the GPU tests, then the GPU benchmarks. It needs neither Snakemake nor MLflow.

`python -m benchmarks.gpu MODEL…` runs only those models' benchmarks.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from superseg.model.sparse.spconv import library_versions
from superseg.pipeline.data.scene import Scene
from superseg.pipeline.data.split import Split
from superseg.pipeline.inference.predictor import Predictor
from superseg.pipeline.io.files import write_json
from superseg.pipeline.io.mesh import read_mesh
from superseg.pipeline.settings import MeshSuperpointSettings
from superseg.pipeline.stages.train import build_task
from superseg.pipeline.superpoints.mesh import mesh_superpoints
from superseg.pipeline.training.device import device_name, pick_device
from superseg.pipeline.training.trainer import Trainer
from superseg.workflow.runtime.resources import LOADER_THREADS
from superseg.workflow.schema.recipes import reference_methods

from .inputs import SIZES, Scan, scans
from .models import Ours
from .peers import RELEASED, Skipped, released_config, released_dataset, released_model
from .timing import Measurement, race, seconds

WARM_STEPS, STEPS = 20, 40


def per_scan(steps: Iterator[int]) -> float:
    """Seconds, loader included. Each step yields its number of scans."""
    counts = list[int]()
    seconds(lambda: list(islice(steps, WARM_STEPS)), LOADER_THREADS)
    return seconds(lambda: counts.extend(islice(steps, STEPS)), LOADER_THREADS) / sum(counts)


def our_steps(name: str, scan: Scan, device: torch.device) -> Iterator[int]:
    ours, split = Ours(name, scan.scene), Split([scan.parquet.parent] * 1201)  # too many to be kept in memory
    trainer = Trainer(build_task(ours.setup, ours.network, split, None), device)
    for _ in trainer.train(map(trainer.order, range(trainer.steps))):
        yield trainer.order.batch_size


def released_steps(scan: Scan, device: torch.device) -> Iterator[int]:
    model, dataset = released_model(training=True).to(device), released_dataset(scan, "train")
    optimizer, loader = torch.optim.AdamW(model.parameters(), 1e-4, weight_decay=0.05), released_config()["dataloader"]
    for batch in DataLoader(
        dataset, sampler=repeat(0), collate_fn=dataset.collate_fn, pin_memory=True, **loader["train"]
    ):
        optimizer.zero_grad()
        model(batch, "loss")[0].backward()
        optimizer.step()
        yield len(batch["scan_ids"])


def measure(name: str, scan: Scan, device: torch.device) -> Iterator[Measurement]:
    try:
        peer = per_scan(released_steps(scan, device)) if name == "spformer" else None
    except Skipped as reason:
        print(f"Skipping the peer, whose target is then unmet: {reason}.")
        peer = None
    times = {LOADER_THREADS: per_scan(our_steps(name, scan, device))}
    if peer:
        yield Measurement(f"train_scan_{name}", scan.title, times, RELEASED, {LOADER_THREADS: peer})
    else:
        yield Measurement(f"train_scan_{name}", scan.title, times)

    ours, mesh = Ours(name, scan.scene), read_mesh(scan.mesh)
    predictor = Predictor(ours.network.to(device), ours.sampler, ours.inference)

    def segment() -> object:
        return predictor(ours.sampler(Scene(mesh.xyz, mesh.rgb, mesh_superpoints(mesh, MeshSuperpointSettings()))))

    yield Measurement(f"mesh_to_instances_{name}", scan.title, *race(segment))


def main(names: list[str]) -> int:
    if (device := pick_device()).type != "cuda":
        sys.exit("torch sees no GPU.")
    failed = 0 if names else subprocess.run([sys.executable, "-m", "tests.gpu"]).returncode
    torch.set_num_threads(LOADER_THREADS)
    machine, results = {"device": device_name(device), "libraries": library_versions()}, []
    with tempfile.TemporaryDirectory() as scratch:
        for scan in scans(Path(scratch), SIZES[:1]):
            for result in (result for name in names or reference_methods() for result in measure(name, scan, device)):
                results.append(result.summary() | machine)
                print(result, flush=True)
    write_json(Path("results/gpu_benchmarks.json"), results)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
