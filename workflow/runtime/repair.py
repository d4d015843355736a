"""A job whose record is gone is done again, and so are the quick jobs that were made from it."""

from itertools import chain
from pathlib import Path

from superseg.pipeline.jobs.published import read_stamp, stamps_in
from superseg.pipeline.jobs.store import CURVE, DONE, FREED, RECORD, id_of, read_record
from superseg.pipeline.stages import STAGES


def repair(store: Path) -> None:
    """No training is given up because of one of its inputs."""
    redone = {id_of(path.parent) for path in store.glob(f"*/*/{DONE}") if not path.with_name(RECORD).exists()}
    if not redone:
        return
    records = [read_record(path.parent) for path in store.glob(f"*/*/{RECORD}")]
    for record in sorted(records, key=lambda record: record["finished"]):  # Each comes after its inputs.
        if not STAGES[record["stage"]].trains and not redone.isdisjoint(chain(*record["inputs"].values())):
            redone.add(record["id"])
    for folder in store.parent.iterdir():
        for stamp in stamps_in(folder):
            if any(source.rpartition("/")[0] in redone for source in read_stamp(stamp).values()):
                stamp.replace(stamp.with_name("redone"))  # No plan has this name, so its files count as outdated.
    for name in (RECORD, CURVE, DONE, FREED):
        for job in redone:
            (store / job / name).unlink(missing_ok=True)
