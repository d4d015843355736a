"""How sure a difference between two rows is, given the choice of scenes and the noise of training."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

RESAMPLES = 1000
CONFIDENCE, POWER = 0.95, 0.8


class Estimate(NamedTuple):
    difference: float
    margin: float | None
    detectable: float | None


def resampling_weights(rooms: list[str], random: np.random.Generator) -> np.ndarray:
    """[1 + RESAMPLES, scenes] counts, of which the first row is the scenes as they are.

    `rooms` names the room that each scene shows. Scans of one room are alike, so they are drawn together.
    """
    distinct, room = np.unique(rooms, return_inverse=True)
    drawn = random.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)), RESAMPLES)
    return np.vstack([np.ones(len(rooms)), drawn[:, room]])


def estimate(row: np.ndarray, over: np.ndarray, rooms: int, same_weights: bool = False) -> Estimate:
    """From two rows' [seeds, 1 + RESAMPLES] scores on the same resamples.

    The scenes' term is the paired bootstrap's deviation. The seeds' term is Welch's, or a paired one if both rows
    score the same weights. Each gets its own Student quantile, and the two are added in quadrature.
    """
    differences = row.mean(0) - over.mean(0)
    if rooms < 2:
        return Estimate(float(differences[0]), None, None)
    terms = [(np.nanvar(differences[1:], ddof=1) * rooms / (rooms - 1), rooms - 1)]
    if min(len(row), len(over)) > 1:
        groups = [row[:, 0] - over[:, 0]] if same_weights else [row[:, 0], over[:, 0]]
        variances, freedoms = np.array([(seeds.var(ddof=1) / len(seeds), len(seeds) - 1) for seeds in groups]).T
        if variances.any():
            terms.append((variances.sum(), variances.sum() ** 2 / (variances**2 / freedoms).sum()))
    variance, freedom = np.array(terms).T
    sure = stdtrit(freedom, (1 + CONFIDENCE) / 2)
    margin, detectable = (float(np.sqrt(variance @ factor**2)) for factor in (sure, sure + stdtrit(freedom, POWER)))
    return Estimate(float(differences[0]), margin, detectable)
