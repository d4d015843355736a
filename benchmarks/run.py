"""`make bench`: writes results/benchmarks.json. `python -m benchmarks.run NAME…` runs only some."""

import sys
import tempfile
from pathlib import Path

from superseg.pipeline.io.files import write_json

from . import commands, data, dbscan, evaluate, models
from .inputs import scans
from .peers import Skipped

BENCHMARKS = (
    data.superpoints, data.prepare, data.sample, models.inference, models.train_step, evaluate.evaluate,
    dbscan.dbscan, models.screen_step, models.others, commands.commands,
)  # fmt: skip


def main(names: list[str]) -> None:
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        inputs = list(scans(Path(scratch)))
        for benchmark in (b for b in BENCHMARKS if b.__name__ in names or not names):
            try:
                for result in (result for scan in inputs for result in benchmark(scan)):
                    results.append(result.summary())
                    print(result, flush=True)
            except Skipped as reason:
                print(f"Skipping {benchmark.__name__}, whose target is then unmet: {reason}.")
    write_json(Path("results/benchmarks.json"), results)


if __name__ == "__main__":
    main(sys.argv[1:])
