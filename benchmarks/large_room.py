"""`python -m benchmarks.large_room FOLDER`: time and memory for an S3DIS room of 10 million points."""

import os
import subprocess
import sys
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
from pyarrow import csv

from superseg.pipeline.datasets.generated.offices import CATEGORIES, furnish_office
from superseg.pipeline.datasets.generated.scanner import scan
from superseg.pipeline.datasets.s3dis import room_folder
from superseg.pipeline.io.weights import write_tensors
from superseg.pipeline.jobs.store import RECORD, RECORD_VERSION, read_record
from superseg.pipeline.stages.train import Training
from superseg.workflow.planner.plan import Plan
from superseg.workflow.schema.recipes import reference_methods

ROOM, POINTS, SPACING = "Area_5_auditorium_1", 10_000_000, 0.0125


def write_hall(root: Path) -> None:
    """Offices side by side, scanned as densely as S3DIS is, and cut off at POINTS."""
    folder, random = room_folder(root, ROOM) / "Annotations", np.random.default_rng(0)
    folder.mkdir(parents=True)
    counts, left, place = Counter[str](), POINTS, 0
    while left:
        office = furnish_office(random)
        cloud, box = scan(office, SPACING, random)
        item = np.repeat(np.arange(len(office.items)), [len(p.boxes) for p in office.items])[box][:left]
        xyz = cloud.xyz[:left] + np.float32([*np.multiply(divmod(place, 4), 6.5), 0])
        table = pa.table([*xyz.round(3).T, *cloud.rgb[:left].T], list("xyzrgb"))
        for number in np.unique(item):
            category = CATEGORIES.get(office.items[number].category, office.items[number].category)
            counts[category] += 1
            options = csv.WriteOptions(include_header=False, delimiter=" ")
            csv.write_csv(table.filter(item == number), folder / f"{category}_{counts[category]}.txt", options)
        left, place = left - len(item), place + 1


def run(plan: Plan, job: str) -> None:
    """In a process of its own, as the workflow runs it."""
    began, jobs = time.perf_counter(), orjson.dumps([asdict(plan.graph.jobs[job])])
    subprocess.run(
        [sys.executable, "-m", "superseg.pipeline.jobs.runner", plan.store, os.devnull], input=jobs, check=True
    )
    peak = read_record(plan.store / job)["machine"]["peak_memory_gb"]
    print(f"{job}: {time.perf_counter() - began:.1f} s, {peak:.1f} GB", flush=True)


def main(folder: Path) -> None:
    """The weights are untrained: their masks cover half the room, which costs more than real ones."""
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    if not Path("raw").exists():
        write_hall(Path("raw"))
        (other := room_folder(Path("raw"), "Area_1_office_1") / "Annotations").mkdir(parents=True)
        (other / "wall_1.txt").write_text("0 0 0 0 0 0\n")
    plan = Plan({"preset": "paper", "data": {"s3dis": {"folder": "raw", "subset": True}}, "code_change": "retrain"})
    for name, method in reference_methods().items():
        family, changes = method.family, method.set
        recipe = plan.recipes.resolve(family, "s3dis", changes | {"dbscan.enabled": family != "spformer"}, "").ours
        result = plan.jobs.results(recipe, plan.jobs.dataset("s3dis"), name, True)[1999]
        job = plan.graph.jobs[result.train]
        weights = Training(**job.settings).network().state_dict()
        weights |= {key: bias + 1 for key, bias in weights.items() if key == "decoder.score_head.2.bias"}
        write_tensors(plan.store / job.id / "model.safetensors", weights, "model", **job.settings)
        record = {"version": RECORD_VERSION, "id": job.id, "started": 0, **asdict(job)}
        (plan.store / job.id / RECORD).write_bytes(orjson.dumps(record))
        print(name)
        for pending in plan.graph.pending([result.score]):
            run(plan, pending)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
