"""The `superseg` command: the pipeline's subcommands, and those that need the workflow."""

import shutil
import subprocess
import sys
from pathlib import Path

import click

from superseg.pipeline.cli import FILE, main
from superseg.pipeline.errors import InputError


@main.command()
@click.argument("targets", nargs=-1)
@click.option("--configfile", "files", type=FILE, multiple=True, help="As for Snakemake.")
@click.option("--config", "pairs", multiple=True, metavar="KEY=VALUE", help="As for Snakemake; give it for each pair.")
@click.option("--trial/--no-trial", default=True, help="Prepare the data and try each training, for its cost.")
def plan(targets: tuple[str, ...], files: tuple[Path, ...], pairs: tuple[str, ...], trial: bool) -> None:
    """Show what TARGETS [all_ablations] would run and why, with time, memory and disk."""
    from .config import merged_values
    from .planner.forecast import Forecast
    from .planner.plan import Plan

    forecast = Forecast(Plan(merged_values([Path("config.yaml"), *files], pairs)), [*targets] or ["all_ablations"])
    if trial and (untried := forecast.untried):
        click.echo(f"Running {len(untried)} short trials first; --no-trial skips them.", err=True)
        if forecast.plan.code_changes.undecided:  # A trial replaces no training, so it need not wait for the choice.
            pairs += ("code_change=retrain",)
        options = ["--configfile", *map(str, files)] if files else []
        options += ["--config", *pairs] if pairs else []
        command = [sys.executable, "-m", "snakemake", *untried, "--cores", "all", "--quiet", "all", *options]
        if failed := subprocess.run(command, stdout=sys.stderr).returncode:
            click.echo(forecast.text())
            raise InputError(f"Some trials failed (Snakemake's status is {failed}).")
    click.echo(forecast.text())


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Make FOLDER a place to run Snakemake in. Files that are there are left as they are."""
    here = Path(__file__).parent
    files = {Path(name): here / "starter" / name for name in ("Snakefile", "config.yaml")}
    for name, source in (files | {path.relative_to(here): path for path in here.glob("profiles/*/*.yaml")}).items():
        if (folder / name).exists():
            click.echo(f"{folder / name} is already there.")
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
    click.echo(f"In {folder}, run: snakemake --cores 8 all_ablations")
