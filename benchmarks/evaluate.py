"""AP of 312 scans with 100 predictions each, from masks and labels in memory."""

from collections.abc import Iterator

import numpy as np

from superseg.pipeline.data.scene import Scene
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.geometry.voxels import majority
from superseg.pipeline.inference.predictions import Prediction
from superseg.pipeline.scoring.metrics import measure
from superseg.pipeline.scoring.overlaps import Overlaps, measure_overlaps
from superseg.pipeline.settings import Scoring
from superseg.pipeline.tables.statistics import scene_weights

from .inputs import NAME, Scan
from .peers import RELEASED, quiet, released
from .timing import Measurement, race, seconds

SCANS, DISTINCT, PREDICTIONS = 312, 12, 100
SCORING, CLASS_IDS = Scoring(classes=CLASSES), np.array(list(CLASSES))


def guess(scene: Scene, random: np.random.Generator) -> Prediction:
    """True instances that lose some superpoints and gain a few; half have the right class."""
    truth, classes = scene.objects(list(CLASSES))
    owner, aim = majority(scene.superpoint, truth, scene.superpoint.max() + 1), random.choice(len(classes), PREDICTIONS)
    noise = random.random((PREDICTIONS, len(owner)))
    masks = np.where(owner == aim[:, None], noise > 0.15, noise < 0.002)
    labels = np.where(random.random(PREDICTIONS) < 0.5, classes[aim], random.choice(len(CLASSES), PREDICTIONS))
    return Prediction(CLASS_IDS[labels], random.random(PREDICTIONS), masks)


def evaluate(scan: Scan) -> Iterator[Measurement]:
    scene, random = scan.scene, np.random.default_rng(0)
    if len(scene.xyz) > 250_000:
        return
    (truth, classes), guesses = scene.objects(list(CLASSES)), [guess(scene, random) for _ in range(DISTINCT)]

    def overlaps() -> list[Overlaps]:
        return [measure_overlaps(p, scene.superpoint, truth, CLASS_IDS[classes]) for p in guesses * (SCANS // DISTINCT)]

    def ours() -> float:
        return measure(overlaps(), SCORING, np.ones((1, SCANS)), ["mAP"])["mAP"][0]

    if scan.title == NAME:
        stored, weights = overlaps(), scene_weights([list(map(str, range(SCANS)))])
        yield Measurement("1000_resamples", scan.title, *race(lambda: measure(stored, SCORING, weights, ["mAP"])))

    encode, evaluator = released("utils").rle_encode, released("evaluation").ScanNetEval(list(CLASSES.values()))
    listed = [
        [
            {
                "label_id": np.searchsorted(CLASS_IDS, label) + 1,
                "conf": confidence,
                "pred_mask": encode(mask[scene.superpoint]),
            }
            for label, confidence, mask in zip(*prediction[:3])
        ]
        for prediction in guesses
    ]
    theirs = [[one | {"scan_id": number} for one in listed[number % DISTINCT]] for number in range(SCANS)]
    ids, found = np.where(truth >= 0, 1000 * (classes[truth] + 1) + truth + 1, 0), []

    def peer() -> None:
        with quiet():
            found.append(100 * evaluator.evaluate(theirs, [ids] * SCANS)["all_ap"])

    peer_seconds, (ours_seconds,) = seconds(peer, 1), race(ours)  # It takes long, and always uses every core.
    np.testing.assert_allclose(ours(), found[0], atol=1e-6)
    yield Measurement("evaluate", scan.title, ours_seconds, RELEASED, {max(ours_seconds): peer_seconds})
