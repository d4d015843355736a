"""Commands that score predictions and models."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import click

from ..errors import InputError, some
from ..scoring import METRICS
from .options import (
    FOLDER,
    FOLDER_OR_ZIP,
    OUTPUT,
    OUTPUT_FOLDER,
    classes_option,
    model_option,
    plugin_option,
    scan_options,
    up_option,
)


@click.command()
@click.argument("predictions", type=FOLDER_OR_ZIP)
@click.option("--gt", type=FOLDER_OR_ZIP, required=True, help="<scene>.txt files of 1000 × class + instance.")
@classes_option
@click.option("--json", "output", type=OUTPUT, help="Also write the scores here.")
def score(predictions: Path, gt: Path, classes: str, output: Path | None) -> None:
    """Score a folder or a zip in the ScanNet benchmark's format. AP is in percent."""
    from ..io.files import write_json
    from ..scoring.class_sets import class_set
    from ..scoring.metrics import summarise
    from ..scoring.submission import read_submission, text_files

    chosen = class_set(classes)
    scenes = read_submission(predictions, gt, chosen)
    scores = summarise(list(scenes.values()), chosen.scoring)
    if scores["mAP"] is None:
        raise InputError(f"{gt}: no instance of a scored class; ids must be 1000 × {chosen.name} id + instance")
    labels = Counter(label for scene in scenes.values() for label in scene.labels.tolist())
    skipped = {label: count for label, count in sorted(labels.items()) if label not in chosen.scoring.classes}
    if output:
        write_json(output, scores | {"scenes": len(scenes), "skipped": {str(k): v for k, v in skipped.items()}})
    _show("class", scores["classes"] | {"mean": scores})
    click.echo(f"Scored {len(scenes)} of the {len(text_files(gt))} scenes in {gt}.")
    if skipped:
        count, ids = f"{sum(skipped.values()):,} of {labels.total():,}", some(list(map(str, skipped)))
        click.echo(f"Skipped {count} predictions: the {chosen.name} ids {ids} are not scored.")


@click.command()
@click.argument("folder", type=FOLDER)
@model_option
@click.option("--json", "output", type=OUTPUT, help="Also write the scores, and each object's outcome, here.")
@click.option("--scene", "names", multiple=True, help="Score only these: a scan's name, or a file of names.")
@click.option(
    "--classes", help="The scans' classes if their ids are not the model's: a dataset, or a YAML file of id: name."
)
@click.option("--min-confidence", type=click.FloatRange(0, 1), default=0.1, help="For the objects' outcomes [0.1].")
@click.option(
    "--benchmark", type=OUTPUT_FOLDER, help="Also write predictions/ and truth/ here, for `superseg compare`."
)
@click.option("--html", type=OUTPUT_FOLDER, help="Also write each scan's 3D page here, with its truth and errors.")
@click.option("--label-property", default="label", show_default=True)
@click.option("--instance-property", default="instance", show_default=True)
@click.option("--no-instance", type=int, multiple=True, help="An instance id that means no object [0].")
@scan_options
@up_option
@plugin_option
def evaluate(
    folder: Path, model: str, output: Path | None, names: tuple[str, ...], classes: str | None, **options: Any
) -> None:
    """Score a model on a FOLDER of labelled scans, or on a copy of ScanNet or S3DIS. AP is in percent."""
    from ..datasets.names import read_names
    from ..datasets.own import own_files
    from ..inference import evaluation
    from ..inference.files import load_model
    from ..io.files import write_json
    from ..scoring.class_sets import class_set

    spellings = {spelling: name for name, path in own_files(folder).items() for spelling in (path.name, name)}
    listed = []
    for given in names:
        is_list = Path(given).is_file() and Path(given).suffix.lower() in ("", ".txt", ".csv", ".lst")
        listed += read_names(Path(given), spellings) if is_list else [Path(given).name]
    named = class_set(classes).scoring.classes if classes else None
    options["no_instance"] = list(options["no_instance"]) or None
    try:
        scores = evaluation.evaluate(load_model(model), folder, listed, named, report=click.echo, **options)
    except InputError as error:  # The reader names its options as config.yaml does.
        raise InputError(
            re.sub(r"data\.own\.(\w+)", lambda key: "--" + key[1].replace("_", "-"), str(error))
        ) from error
    if output:
        write_json(output, scores)
    _show("scene", scores["by_scene"])
    _show("class", {name: own for name, own in scores["classes"].items() if own["mAP"] is not None} | {"mean": scores})
    click.echo("Objects: " + ", ".join(f"{count:,} {outcome}" for outcome, count in scores["outcomes"].items()) + ".")
    if seen := scores["trained_on"]:
        click.echo(f"The model was trained on {len(seen)} of these scans, so this measures fit: {some(seen)}.")


@click.command()
@click.argument("a", type=FOLDER_OR_ZIP)
@click.argument("b", type=FOLDER_OR_ZIP)
@click.option("--gt", type=FOLDER_OR_ZIP, required=True, help="<scene>.txt files of 1000 × class + instance.")
@classes_option
@click.option("--json", "output", type=OUTPUT, help="Also write the differences here.")
def compare(a: Path, b: Path, gt: Path, classes: str, output: Path | None) -> None:
    """Give the difference A − B between two sets of predictions in the benchmark's format, with its 95% interval."""
    from ..io.files import write_json
    from ..scoring.class_sets import class_set
    from ..tables import comparing
    from ..tables.statistics import MIN_ROOMS

    found = comparing.compare(a, b, gt, class_set(classes))
    if output:
        write_json(output, found)
    _show("metric", found, ("a", "b", "difference", "low", "high"))
    click.echo("The interval covers the choice of rooms, and not the noise of training.")
    if any(own["low"] is None for own in found.values()):
        click.echo(f"A difference that rests on fewer than {MIN_ROOMS} rooms gets none.")


def _show(heading: str, rows: dict[str, dict[str, Any]], columns: tuple[str, ...] = METRICS) -> None:
    from tabulate import tabulate

    cells = [[name, *map(row.get, columns)] for name, row in rows.items()]
    click.echo(tabulate(cells, [heading, *columns], floatfmt=".1f", missingval="–", disable_numparse=[0]) + "\n")
