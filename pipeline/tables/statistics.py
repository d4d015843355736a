"""How sure a difference between two rows is, given the choice of scenes and the noise of training."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

METHOD = 2  # Raise it when intervals change, so that the audit knows the earlier ones.
RESAMPLES, MAX_GROUPS = 1000, 300
MIN_ROOMS, TAIL_MARGIN = 15, 1.5
CONFIDENCE, POWER = 0.95, 0.8


class Estimate(NamedTuple):
    difference: float
    margin: float | None
    detectable: float | None


def scene_weights(folds: list[list[str]]) -> np.ndarray:
    """[1 + RESAMPLES + groups, scenes] counts: the scenes as they are, resampled, and less each group of rooms.

    `folds` names the room that each scene shows. Scans of one room are alike, so they are drawn together, and each
    fold is drawn apart. A group is one room, unless there are very many. Every call gives the same draws.
    """
    random, resamples, rooms, count = np.random.default_rng(0), [], [], 0
    for names in folds:
        distinct, room = np.unique(names, return_inverse=True)
        resamples.append(
            random.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)), RESAMPLES)[:, room]
        )
        rooms.append(count + room)
        count += len(distinct)
    group = np.concatenate(rooms) % MAX_GROUPS
    return np.vstack([np.ones(len(group)), np.hstack(resamples), group != np.arange(group.max() + 1)[:, None]])


def estimate(row: np.ndarray, over: np.ndarray, same_weights: bool = False) -> Estimate:
    """From two rows' [seeds, any] scores, under the same `scene_weights`.

    The scenes' term is the larger of the bootstrap's and the jackknife's deviation. The seeds' term is Welch's, or a
    paired one if both rows score the same weights. Each gets its own Student quantile, and they add in quadrature.
    """
    differences = row.mean(0) - over.mean(0)
    resampled, left_out = differences[1 : 1 + RESAMPLES], differences[1 + RESAMPLES :]
    # A room counts if the difference depends on it, which for one class's AP few may do.
    if (rooms := np.count_nonzero(abs(left_out - differences[0]) > 1e-9)) < MIN_ROOMS:
        return Estimate(float(differences[0]), None, None)
    variance = max(np.nanvar(resampled, ddof=1), np.nanvar(left_out) * (len(left_out) - 1))
    # AP's differences have long tails, which a sample of rooms often misses. The margin for that was measured.
    terms = [(variance * (1 + TAIL_MARGIN / rooms**0.5) ** 2, rooms - 1)]
    if min(len(row), len(over)) > 1:
        groups = [row[:, 0] - over[:, 0]] if same_weights else [row[:, 0], over[:, 0]]
        variances, freedoms = np.array([(seeds.var(ddof=1) / len(seeds), len(seeds) - 1) for seeds in groups]).T
        if variances.any():
            terms.append((variances.sum(), variances.sum() ** 2 / (variances**2 / freedoms).sum()))
    variances, freedom = np.array(terms).T
    sure = stdtrit(freedom, (1 + CONFIDENCE) / 2)
    margin, detectable = (float(np.sqrt(variances @ factor**2)) for factor in (sure, sure + stdtrit(freedom, POWER)))
    return Estimate(float(differences[0]), margin, detectable)
