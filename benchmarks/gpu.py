"""`python -m benchmarks.gpu`: the GPU tests, then the GPU benchmarks. It needs neither Snakemake nor MLflow."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from superseg.pipeline.device import device_name, pick_device
from superseg.pipeline.files import write_json
from superseg.pipeline.mesh import read_mesh
from superseg.pipeline.predictor import Predictor
from superseg.pipeline.scene import Scene
from superseg.pipeline.settings import MeshSuperpointSettings
from superseg.pipeline.split import Split
from superseg.pipeline.stages.train import build_task
from superseg.pipeline.superpoints import mesh_superpoints
from superseg.pipeline.trainer import Trainer
from superseg.workflow.plan import MODELS

from .inputs import SIZES, Scan, generated
from .models import Ours
from .peers import RELEASED, Skipped, released_dataset, released_model
from .timing import Measurement, race, seconds

TESTS = ("oracle", "sparse", "trainer", "gpu")
BATCH, WORKERS = 4, 8


def per_scan(steps: Iterator[object], count: int) -> float:
    """Loader included, after a third as many steps to warm up."""
    list(islice(steps, count // 3))
    return seconds(lambda: list(islice(steps, count)), WORKERS) / count / BATCH


def our_steps(name: str, scan: Scan, device: torch.device) -> Iterator[object]:
    ours, split = Ours(name, scan.scene), Split([scan.parquet.parent] * 1201)  # too many to be kept in memory
    trainer = Trainer(build_task(ours.setup, ours.network, split, None), device)
    return trainer.train((0, trainer.order(step)[1][:BATCH]) for step in range(trainer.steps))


def released_steps(scan: Scan, device: torch.device) -> Iterator[object]:
    model, dataset = released_model(training=True).to(device), released_dataset(scan, "train")
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, weight_decay=0.05)
    for batch in DataLoader(dataset, BATCH, sampler=repeat(0), num_workers=WORKERS, collate_fn=dataset.collate_fn):
        optimizer.zero_grad()
        model(batch, "loss")[0].backward()
        yield optimizer.step()


def measure(name: str, scan: Scan, device: torch.device, steps: int) -> Iterator[Measurement]:
    title, peer = f"{scan.title}, on {device_name(device)}", None
    torch.set_num_threads(WORKERS)
    try:
        peer = per_scan(released_steps(scan, device), steps) if name == "spformer" else None
    except Skipped as reason:
        print(f"Skipping the peer, whose target is then unmet: {reason}.")
    yield Measurement(
        f"train_scan_{name}", title, per_scan(our_steps(name, scan, device), steps), peer and RELEASED, peer
    )

    ours, mesh = Ours(name, scan.scene), read_mesh(scan.mesh)
    predictor = Predictor(ours.network.to(device), ours.sampler, ours.inference)

    def segment() -> object:
        return predictor(ours.sampler(Scene(mesh.xyz, mesh.rgb, mesh_superpoints(mesh, MeshSuperpointSettings()))))

    yield Measurement(f"mesh_to_instances_{name}", title, *race(segment))


def main() -> int:
    if (device := pick_device()).type != "cuda":
        sys.exit("torch sees no GPU.")
    failed = subprocess.run([sys.executable, "-m", "pytest", *(f"tests/test_{name}.py" for name in TESTS)]).returncode
    with tempfile.TemporaryDirectory() as scratch:
        scan = generated(Path(scratch), SIZES[0])
        results = [result._asdict() for name in MODELS for result in measure(name, scan, device, steps=60)]
    print(*results, sep="\n")
    write_json(Path("results/gpu_benchmarks.json"), results)
    return failed


if __name__ == "__main__":
    sys.exit(main())
