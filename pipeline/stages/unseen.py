"""Checks that a model from outside was trained on none of the scored scans, under whatever name."""

from ..data.lineage import seen_in_training, signatures_of
from ..data.split import Split
from ..errors import InputError, some
from ..io.weights import read_details
from ..jobs.store import Work
from ..settings import ON_PURPOSE


def run(work: Work) -> dict[str, float]:
    split = Split(work.inputs("scored"))
    details = read_details(work.inputs("weights")[0] / "model.safetensors", "model")
    if seen := seen_in_training(details, split.names, signatures_of(split)):
        raise InputError(
            f"{work.job.label}, or a model that it started from, was trained on these validation scans: "
            f"{some(seen)}. {ON_PURPOSE}"
        )
    return {"scenes": len(split)}
