"""Every metric by its name, from the overlaps alone."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ..settings import Scoring
from .boxes import box_average_precision
from .coverage import query_rates
from .means import class_mean
from .overlaps import Overlaps
from .partitions import partition_scores
from .precision import average_precision


def measure(
    scenes: list[Overlaps], scoring: Scoring, weights: np.ndarray, wanted: Collection[str] | None = None
) -> dict[str, np.ndarray]:
    """[R] values, with each scene counted `weights` [R, scenes] times. All but the two rates are in percent."""

    def needs(*prefixes: str) -> bool:
        return wanted is None or any(name.startswith(prefixes) for name in wanted)

    class_ids, found = list(scoring.classes), dict[str, np.ndarray]()
    if needs("mAP", "AP"):
        by_class = _by_class(scenes, class_ids, weights)
        found |= {name: class_mean(values) for name, values in by_class.items()}
        for group, members in scoring.groups.items():
            found[f"mAP_{group}"] = class_mean(by_class["mAP"][:, np.isin(class_ids, members)])
        if wanted:
            found |= {f"AP_{n.replace(' ', '_')}": ap for n, ap in zip(scoring.classes.values(), by_class["mAP"].T)}
    if needs("box_") and scenes[0].box_iou is not None:
        for name, threshold in {"box_AP50": 0.5, "box_AP25": 0.25}.items():
            found[name] = 100 * class_mean(box_average_precision(scenes, class_ids, weights, threshold))
    if needs("mPrec", "mRec", "mCov", "mWCov") and scoring.min_confidence is not None:
        found |= {k: 100 * v for k, v in partition_scores(scenes, class_ids, weights, scoring.min_confidence).items()}
    return found | query_rates(scenes, weights)


def summarise(scenes: list[Overlaps], scoring: Scoring) -> dict[str, Any]:
    """The metrics, and AP under `classes`; None where there is no ground truth."""

    def plain(values: dict[str, np.ndarray], *index: int) -> dict[str, float | None]:
        return {name: None if np.isnan(value[index]) else float(value[index]) for name, value in values.items()}

    once = np.ones((1, len(scenes)))
    by_class = _by_class(scenes, list(scoring.classes), once)
    classes = {name: plain(by_class, 0, column) for column, name in enumerate(scoring.classes.values())}
    return {**plain(measure(scenes, scoring, once), 0), "classes": classes}


def _by_class(scenes: list[Overlaps], class_ids: list[int], weights: np.ndarray) -> dict[str, np.ndarray]:
    table = 100 * average_precision(scenes, class_ids, weights)
    return {"mAP": table[..., :-1].mean(-1), "AP50": table[..., 0], "AP25": table[..., -1]}
