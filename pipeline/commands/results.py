"""Commands that work on a study's results."""

from pathlib import Path
from typing import Any

import click

from ..errors import some
from .options import FOLDER, OUTPUT, plugin_option


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--predict", is_flag=True, help="Also make the predictions again, from the weights.")
@click.option("--export", "bundle", type=OUTPUT, help="If it passes, write a zip that is safe to publish.")
@click.option("--against", type=FOLDER, help="Instead, find the earliest jobs that differ from another folder's.")
@click.option("--trace", "table", help="Instead, print as JSON all that this table's cells were made from.")
@plugin_option
def audit(folder: Path, predict: bool, bundle: Path | None, against: Path | None, table: str | None) -> None:
    """Check that the tables in FOLDER, such as results/demo, follow from their records. Exits 1 if not."""
    import orjson

    from ..audit import checking, comparing, export, results, tracing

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


@click.command()
@click.argument("results", type=FOLDER, default="results")
@click.option("--uri", envvar="MLFLOW_TRACKING_URI", help="An MLflow server [RESULTS/mlflow.db].")
@click.option("--experiment", default="superseg", show_default=True)
@click.option("--follow", is_flag=True, help="Keep copying until standard input closes.")
def track(results: Path, uri: str | None, experiment: str, follow: bool) -> None:
    """Copy the records of all jobs into MLflow. Snakemake does this by itself while it runs."""
    from ..tracking import sync

    sync.track(results, uri, experiment, follow)


@click.command()
@click.argument("folder", type=FOLDER)
@click.argument("rows", nargs=-1, required=True)
@click.option("-o", "--output", type=OUTPUT, required=True, help="A PDF, PNG or SVG file.")
@click.option("--scene", "scenes", multiple=True, help="Give it for each scene to draw [the first two].")
@click.option("--errors", is_flag=True, help="Colour the rows' objects by what became of them.")
@click.option("--width", type=click.FloatRange(2, 20), default=6.9, show_default=True, help="In inches.")
@click.option("--dpi", type=click.IntRange(72, 1200), default=600, show_default=True)
@click.option("--turn", type=click.FloatRange(-360, 360), default=0, help="Degrees by which to turn the scenes.")
def draw(folder: Path, rows: tuple[str, ...], scenes: tuple[str, ...], output: Path, **options: Any) -> None:
    """Draw scenes as ROWS segment them, side by side. FOLDER is a preset's, such as results/demo.

    Each of the ROWS is a model, a whole table, or a table and a row's number or name: mask3d, spformer_5, spformer_5:1.
    """
    from ..report import comparison

    comparison.draw(folder, list(rows), list(scenes), output, **options)
    click.echo(f"Wrote {output}.")
