"""Measures the best score that a shard's superpoints allow."""

import logging

import numpy as np

from ..data.split import Split
from ..jobs.store import Work
from ..scoring.ceiling import ceiling_shares


def run(work: Work, class_ids: list[int]) -> dict[str, float]:
    split, superpoints, shares = Split(work.inputs("scenes")), [], []
    for number in range(len(split)):
        scene = split[number]
        superpoints.append(int(scene.superpoint.max()) + 1)
        shares += ceiling_shares(scene, class_ids).tolist()
    metrics = {"scenes": len(split), "mean_superpoints": float(np.mean(superpoints)), "instances": len(shares)}
    if shares:
        metrics["superpoint_ceiling"] = float(np.mean(shares))
        logging.info(f"superpoint ceiling {np.mean(shares):.3f} over {len(shares)} instances")
    return metrics
