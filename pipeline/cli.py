"""The `superseg` command. Each subcommand imports what it needs, so that `--help` is quick."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .errors import InputError, some

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FOLDER_OR_ZIP = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def scan_options(command: Callable[..., None]) -> Callable[..., None]:
    columns = click.option("--columns", help="Names for a text file's or an array's columns, such as x,y,z,_,r,g,b.")
    choices = click.Choice(["auto", "m", "cm", "mm", "in", "ft"], False)
    units = click.option("--units", type=choices, default="auto", help="By default the file's own, or metres.")
    return units(columns(command))


def _load_plugins(context: click.Context, option: click.Option, paths: tuple[Path, ...]) -> None:
    if paths:
        from .plugins import load_plugins

        load_plugins(paths)


plugin_option = click.option(
    "--plugin",
    type=FILE,
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="A Python file that defines a model's backbone or decoder. It is run.",
)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(package_name="superseg")
def main() -> None:
    """3D indoor instance segmentation. Tables are built with Snakemake; see the README."""


@main.command()
@click.argument("scan", type=FILE)
@click.option("-o", "--output", type=OUTPUT, required=True, help="The Parquet file to write.")
@click.option("--threshold", type=click.FloatRange(0, 1e6, min_open=True), help="Larger gives fewer superpoints.")
@click.option("--min-points", type=click.IntRange(1, 2**31 - 1), help="The smallest superpoint.")
@scan_options
def superpoints(scan: Path, output: Path, units: Any, columns: str | None, **options: Any) -> None:
    """Compute the superpoints of a mesh or a cloud: a row for each point, in order."""
    import numpy as np

    from .data.scene import Scene, write_scene
    from .io.scans import load_scan
    from .settings import ScanOptions, SuperpointSettings
    from .superpoints.partition import describe, partition, settings_for

    if output.exists() and output.samefile(scan):
        raise InputError(f"{output}: the output would replace the scan")
    loaded = load_scan(scan, ScanOptions(units=units, columns=columns), upright=False)
    given = {name: value for name, value in options.items() if value is not None}
    settings = settings_for(loaded.mesh, SuperpointSettings()).model_copy(update=given)
    labels, points = np.append(partition(loaded.mesh, settings, scan), -1)[loaded.row], loaded.file.mesh
    xyz = points.xyz if (loaded.metres == 1).all() else points.xyz * loaded.metres
    write_scene(output, Scene(xyz, points.rgb, labels), superpoints=describe(settings))
    click.echo(f"{output}: {len(labels):,} points in {labels.max() + 1:,} superpoints")


@main.command()
@click.argument("scans", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--model", required=True, help="A model's folder, or a name from `superseg models`.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder.")
@scan_options
@click.option(
    "--up", type=click.Choice(["auto", "x", "y", "z", "-x", "-y", "-z"], False), default="auto", show_default=True
)
@click.option("--min-confidence", type=click.FloatRange(0, 1), default=0.1, show_default=True)
@click.option("--ignore-faces", is_flag=True, help="Treat a mesh as a cloud.")
@click.option("--html", is_flag=True, help="Also write a 3D page that works offline.")
@plugin_option
def predict(scans: tuple[Path, ...], model: str, output: Path, html: bool, **options: Any) -> None:
    """Segment SCANS: files, or folders of PLY, OBJ, GLB, LAS, PCD, E57, NumPy and text files. Exits 1 if any fails."""
    from .inference.files import segment_files

    raise SystemExit(int(not segment_files(list(scans), model, output, html, options)))


@main.command()
@click.argument("predictions", type=FOLDER_OR_ZIP)
@click.option("--gt", type=FOLDER_OR_ZIP, required=True, help="<scene>.txt files of 1000 × class + instance.")
@click.option(
    "--classes", default="scannet", show_default=True, help="Or scannet200, s3dis, or a YAML file of id: name."
)
@click.option("--json", "output", type=OUTPUT, help="Also write the scores here.")
def score(predictions: Path, gt: Path, classes: str, output: Path | None) -> None:
    """Score a folder or a zip in the ScanNet benchmark's format. AP is in percent."""
    from tabulate import tabulate

    from .io.files import write_json
    from .scoring.class_sets import class_set
    from .scoring.metrics import summarise
    from .scoring.submission import read_submission, text_files

    chosen = class_set(classes)
    scenes = read_submission(predictions, gt, chosen)
    scores = summarise(list(scenes.values()), chosen.scoring)
    if scores["mAP"] is None:
        raise InputError(f"{gt}: no instance of a scored class; ids must be 1000 × {chosen.name} id + instance")
    labels = Counter(label for scene in scenes.values() for label in scene.labels.tolist())
    skipped = {label: count for label, count in sorted(labels.items()) if label not in chosen.scoring.classes}
    if output:
        write_json(output, scores | {"scenes": len(scenes), "skipped": {str(k): v for k, v in skipped.items()}})
    metrics = ("mAP", "AP50", "AP25")
    rows = [[name, *map(row.get, metrics)] for name, row in (scores["classes"] | {"mean": scores}).items()]
    click.echo(tabulate(rows, ["class", *metrics], floatfmt=".1f", missingval="–"))
    click.echo(f"Scored {len(scenes)} of the {len(text_files(gt))} scenes in {gt}.")
    if skipped:
        count, ids = f"{sum(skipped.values()):,} of {labels.total():,}", some(list(map(str, skipped)))
        click.echo(f"Skipped {count} predictions: the {chosen.name} ids {ids} are not scored.")


@main.command("import-checkpoint")
@click.argument("checkpoint", type=FILE)
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A new folder.")
@click.option("--backbone", is_flag=True, help="Take only the U-Net, as from SSTNet's checkpoint.")
@click.option("--heads", type=click.IntRange(1), help="Of attention, if the file does not say [8].")
def import_checkpoint(checkpoint: Path, output: Path, backbone: bool, heads: int | None) -> None:
    """Convert a checkpoint of the released SPFormer or Mask3D, without running any code in it."""
    from .checkpoints import importing, sstnet
    from .inference.model_folder import ModelFolder

    if any(output.glob("*.safetensors")):
        raise InputError(f"{output}: it already holds weights")
    if backbone:
        sstnet.import_backbone(checkpoint, output)
    else:
        importing.import_checkpoint(checkpoint, output, heads)
        model = ModelFolder.open(output)
        click.echo(f"It is a {model.details['data']} model. {model.caution or ''}".strip())
    click.echo(f"Wrote {output}.")


@main.command()
def models() -> None:
    """List the models that can be named. One is downloaded when it is first used."""
    from tabulate import tabulate

    from .checkpoints.catalogue import MASK3D_SOURCE, MASK3D_URL, RELEASES, TERMS

    rows = [[name, own.dataset, own.scored_on, *own.published.values()] for name, own in RELEASES.items()]
    click.echo(tabulate(rows, ["Name", "Dataset", "Scored on", "mAP", "AP50", "AP25"], floatfmt=".1f"))
    click.echo(f"\nThe scores are their authors'.\nSource: {MASK3D_SOURCE}.\nAddress: {MASK3D_URL}")
    for terms in dict.fromkeys(TERMS.values()):
        click.echo(f"Training data: {terms}.")


@main.command()
@click.argument("folder", type=FOLDER)
@click.option("--predict", is_flag=True, help="Also make the predictions again, from the weights.")
@click.option("--export", "bundle", type=OUTPUT, help="If it passes, write a zip that is safe to publish.")
@click.option("--against", type=FOLDER, help="Instead, find the earliest jobs that differ from another folder's.")
@click.option("--trace", "table", help="Instead, print as JSON all that this table's cells were made from.")
@plugin_option
def audit(folder: Path, predict: bool, bundle: Path | None, against: Path | None, table: str | None) -> None:
    """Check that the tables in FOLDER, such as results/demo, follow from their records. Exits 1 if not."""
    import orjson

    from .audit import checking, comparing, export, results, tracing

    ours = results.Results(folder)
    if sum(map(bool, (against, table, predict or bundle))) > 1:
        raise click.UsageError("--against and --trace take no other option.")
    if table:
        click.echo(orjson.dumps(tracing.trace(ours, table), option=orjson.OPT_INDENT_2))
        return
    if against:
        divergences = list(comparing.compare(ours, results.Results(against)))
        click.echo("\n".join(divergences) or "The tables and models are the same, timings aside.")
        raise SystemExit(int(bool(divergences)))
    found = checking.Audit(ours, predict)
    for title, counts in (("Checked", found.checked), ("Could not check", found.unchecked)):
        click.echo("\n  ".join([f"{title}:", *(f"{count:,} {what}" for what, count in (+counts).items())]))
    if found.superseded:
        click.echo(f"Superseded: the intervals of {some(found.superseded)} are by an earlier method. Build them again.")
    click.echo("\n".join([*found.trainings(), *found.faults, "FAILED" if found.faults else "Passed."]))
    if bundle and not found.faults:
        export.export(ours, found.records, bundle)
        click.echo(f"Wrote {bundle}.")
    raise SystemExit(int(bool(found.faults)))


@main.command()
@click.argument("results", type=FOLDER, default="results")
@click.option("--uri", envvar="MLFLOW_TRACKING_URI", help="An MLflow server [RESULTS/mlflow.db].")
@click.option("--experiment", default="superseg", show_default=True)
@click.option("--follow", is_flag=True, help="Keep copying until standard input closes.")
def track(results: Path, uri: str | None, experiment: str, follow: bool) -> None:
    """Copy the records of all jobs into MLflow. Snakemake does this by itself while it runs."""
    from .tracking import sync

    sync.track(results, uri, experiment, follow)


if __name__ == "__main__":
    main()
