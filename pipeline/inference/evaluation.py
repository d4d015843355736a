"""`superseg evaluate`: scores a model on a folder of labelled scans, as a study's stages would."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..api import Model
from ..data.lineage import seen_in_training, signature
from ..data.preparing import prepared
from ..data.scene import Scene
from ..data.split import Split
from ..datasets.own import OwnScans, own_files
from ..datasets.s3dis import room_names
from ..datasets.scannet import LABEL_MAP
from ..datasets.spec import Dataset, Report, dataset_of
from ..errors import InputError, reading, some
from ..scoring import METRICS
from ..scoring.metrics import summarise
from ..scoring.outcomes import MIN_CONFIDENCE, OUTCOMES, outcomes
from ..scoring.overlaps import Overlaps, scene_overlaps
from ..scoring.precision import MIN_POINTS
from ..scoring.submission import submission_files, truth_file, write_files
from ..settings import Scoring, ScoringSettings
from ..viewer.page import page
from .model_folder import dataset_with
from .outputs import replacing_own
from .predictions import Prediction
from .segmentation import is_output


def evaluate(
    model: Model,
    folder: Path,
    names: list[str] | None = None,
    classes: dict[int, str] | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    benchmark: Path | None = None,
    report: Report = print,
    html: Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The scores of `superseg score`, with `by_scene`, each true object under `objects`, and their `outcomes`.

    `classes` are the scans', if their ids are not the model's; they are matched by name. `options` are `data.own`'s.
    """
    ids = _ids_in_scans(model.classes, classes)
    kind = dataset_with(list(classes or model.classes))
    groups = dataset_of(kind).groups() if kind else {}
    scoring = Scoring(classes=classes or model.classes, groups=groups, min_confidence=ScoringSettings().min_confidence)
    scenes, signatures, skipped = {}, [], Counter[str]()
    objects: list[dict[str, Any]] = []
    for name, scene, file_ids in _scenes(model, folder, names, scoring.classes, report, options):
        with reading(f"{folder}: {name}", InputError):
            found = model.predictor(model.predictor.sampler(Scene(scene.xyz, scene.rgb, scene.superpoint)))
        known = np.isin(found.labels, list(ids))
        skipped.update(map(str, found.labels[~known].tolist()))
        labels = np.array([ids[label] for label in found.labels[known].tolist()], np.int32)
        found = Prediction(labels, found.confidences[known], found.masks[known], found.point_token, found.query_points)
        scenes[name] = scene_overlaps(found, scene, list(scoring.classes))
        signatures.append(signature(scene.xyz))
        objects += _objects(name, scene, file_ids, scenes[name], scoring.classes, min_confidence)
        if benchmark:
            write_files(benchmark / "predictions", submission_files(name, found, scene.superpoint))
            write_files(benchmark / "truth", [truth_file(name, scene)])
        if html:
            with replacing_own(html / f"{name}_errors", ("html",)) as new:
                new["html"].write_text(
                    page(name, scene, found, scoring.classes, min_confidence, model.caution), "utf-8"
                )

    scores = summarise(list(scenes.values()), scoring)
    if scores["mAP"] is None:
        listed = some(list(map(str, scoring.classes)))
        raise InputError(
            f"{folder}: no object of {MIN_POINTS} points or more has one of the ids {listed}. "
            "If its ids are not the model's, name them with --classes."
        )
    by_scene = {name: summarise([own], Scoring(classes=scoring.classes)) for name, own in scenes.items()}
    counts = Counter(own["outcome"] for own in objects if own["points"] >= MIN_POINTS)
    return scores | {
        "scenes": len(scenes),
        "skipped": dict(skipped),
        "by_scene": {name: {metric: own[metric] for metric in METRICS} for name, own in by_scene.items()},
        "outcomes": {outcome: counts[outcome] for outcome in OUTCOMES},
        "objects": objects,
        "trained_on": seen_in_training(model.folder.details, list(scenes), signatures),
    }


def _ids_in_scans(ours: dict[int, str], theirs: dict[int, str] | None) -> dict[int, int]:
    """By the model's id."""
    if theirs is None:
        return {label: label for label in ours}
    by_name = {name.casefold(): label for label, name in theirs.items()}
    if not (ids := {label: by_name[name.casefold()] for label, name in ours.items() if name.casefold() in by_name}):
        raise InputError(f"--classes: the model knows none of these names. It knows {some(list(ours.values()))}.")
    return ids


def _scenes(
    model: Model,
    folder: Path,
    names: list[str] | None,
    classes: dict[int, str],
    report: Report,
    options: dict[str, Any],
) -> Iterator[tuple[str, Scene, np.ndarray | None]]:
    """Each one's name, the scene, and the instance ids that its file has."""
    if (folder / "scenes.json").exists():  # a study's prepared scenes
        split = Split([folder])
        yield from ((name, split[split.names.index(name)], None) for name in _chosen(split.names, names, folder))
        return
    dataset, present = _dataset_in(folder, classes, options)
    names = _chosen(present, names, folder)
    for name, scan in zip(names, dataset.read(folder, names, report)):
        yield name, prepared(scan, model.method_for(scan.mesh), f"{folder}: {name}")[0], scan.ids


def _dataset_in(folder: Path, classes: dict[int, str], options: dict[str, Any]) -> tuple[Dataset, list[str]]:
    if (folder / LABEL_MAP).exists():
        kind = "scannet200" if dataset_with(list(classes)) == "scannet200" else "scannet"
        return dataset_of(kind), sorted(path.name for path in folder.glob("scans/[!.]*/"))
    if rooms := room_names(folder):
        return dataset_of("s3dis"), rooms
    scans = [name for name, path in own_files(folder).items() if not is_output(path)]
    return OwnScans(classes=classes, **options), scans


def _chosen(present: list[str], names: list[str] | None, folder: Path) -> list[str]:
    if not present:
        raise InputError(f"{folder}: it holds no labelled scans")
    names = [name if name in present else Path(name).stem for name in names or present]
    if missing := [name for name in names if name not in present]:
        raise InputError(f"{folder}: it has no scan named {some(missing)}")
    return sorted(set(names))


def _objects(
    name: str,
    scene: Scene,
    file_ids: np.ndarray | None,
    overlaps: Overlaps,
    classes: dict[int, str],
    min_confidence: float,
) -> Iterator[dict[str, Any]]:
    assert scene.instance is not None
    ids = np.zeros(len(overlaps.true_labels) + 1, np.int64)  # The background writes to a spare place.
    ids[scene.objects(list(classes))[0]] = scene.instance if file_ids is None else file_ids
    for truth, (outcome, row) in enumerate(outcomes(overlaps, min_confidence)):
        yield {
            "scene": name,
            "instance": int(ids[truth]),
            "class": classes[int(overlaps.true_labels[truth])],
            "points": int(overlaps.true_sizes[truth]),
            "outcome": outcome,
            "predicted_class": None if row is None else classes[int(overlaps.labels[row])],
            "confidence": None if row is None else float(overlaps.confidences[row]),
        }
