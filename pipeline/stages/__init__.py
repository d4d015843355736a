"""The stages of the pipeline. Each is a module here, whose `run` takes a `Work` and the job's settings."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stage:
    priority: int  # Of the jobs that are ready, the highest starts first.
    device: bool = False  # It computes on a GPU, if there is one.
    trains: bool = False  # It is costly, so it is never repeated without asking.
    timed: bool = False  # It measures time, so nothing runs beside it, and two runs may differ.
    copies: bool = False  # Its files are the dataset's own, whatever code moved them.
    disposable: bool = False  # Its files are large and quickly made again, so `superseg gc` frees them.
    published: bool = False  # Its files may be copied to results/<preset>/.
    audited: bool = False  # The audit runs it again.
    exported: bool = False  # An exported bundle holds all its files. Other stages' are large or licensed.
    essential: bool = False  # The audit fails without its files.


# In the order of the pipeline. A training is scored before the next one starts, so that `tables_so_far` shows it.
STAGES = {
    "convert": Stage(priority=19),
    "download": Stage(priority=18, copies=True),
    "generate": Stage(priority=16, disposable=True),
    "unpack": Stage(priority=15, copies=True, disposable=True),
    "prepare": Stage(priority=17),  # A shard is prepared while its raw files are still in memory.
    "import_model": Stage(priority=19, published=True),
    "ceiling": Stage(priority=4),
    "check": Stage(priority=14),
    "unseen": Stage(priority=14),
    "trial": Stage(priority=13, device=True),
    "costs": Stage(priority=12, published=True, exported=True),
    "pretrain": Stage(priority=11, device=True, trains=True),
    "encode": Stage(priority=10, device=True, disposable=True),
    "train": Stage(priority=5, device=True, trains=True, published=True),
    "predict": Stage(priority=6, device=True, published=True, audited=True),
    "import_predictions": Stage(priority=6),
    "dbscan": Stage(priority=7, audited=True),
    "score": Stage(priority=8, published=True, audited=True, exported=True, essential=True),
    "submit": Stage(priority=4, published=True),
    "layer_cost": Stage(priority=1, device=True, timed=True),
    "timing": Stage(priority=0, device=True, timed=True),
    "table": Stage(priority=9, published=True, audited=True, exported=True, essential=True),
    "pictures": Stage(priority=3, device=True),
    "report": Stage(priority=2, published=True, audited=True),
}
