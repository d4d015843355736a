"""The `superseg` command: the pipeline's subcommands, and those that need the workflow."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from superseg.pipeline.cli import main
from superseg.pipeline.commands.options import FILE
from superseg.pipeline.errors import InputError

if TYPE_CHECKING:
    from .planner.plan import Plan


def config_options(command: Callable[..., None]) -> Callable[..., None]:
    files = click.option("--configfile", "files", type=FILE, multiple=True, help="As for Snakemake.")
    pairs = click.option(
        "--config", "pairs", multiple=True, metavar="KEY=VALUE", help="As for Snakemake, for one pair."
    )
    return files(pairs(command))


def _plan(files: tuple[Path, ...], pairs: tuple[str, ...]) -> "Plan":
    from .config import merged_values
    from .planner.plan import Plan

    return Plan(merged_values([Path("config.yaml"), *files], pairs))


@main.command()
@click.argument("targets", nargs=-1)
@config_options
def ls(targets: tuple[str, ...], files: tuple[Path, ...], pairs: tuple[str, ...]) -> None:
    """Show each row's state, score, size and model's folder. TARGETS are tables or methods [all that have begun]."""
    from .housekeeping.listing import Listing

    click.echo(Listing(_plan(files, pairs)).text(list(targets)))


@main.command()
@click.argument("trainings", nargs=-1)
@config_options
@click.option("--yes", "-y", is_flag=True, help="Do it without asking.")
def gc(trainings: tuple[str, ...], files: tuple[Path, ...], pairs: tuple[str, ...], yes: bool) -> None:
    """Free what can be made again cheaply, after showing it. TRAININGS, by folder or name, are removed for good."""
    from .housekeeping.freeing import Freeing
    from .runtime.session import Session

    study = _plan(files, pairs)
    session = Session(study.results, study.config)
    session.claim()
    with closing(session):
        freeing = Freeing(study, list(trainings))
        click.echo(freeing.text())
        if not (freeing.freed or freeing.trainings):
            return
        if yes or (sys.stdin.isatty() and click.confirm("Go on?")):
            click.echo("\n".join([*freeing.free(), "Done."]))
        else:
            click.echo("Nothing was removed. `--yes` does it.")


@main.command()
@click.argument("targets", nargs=-1)
@config_options
@click.option("--trial/--no-trial", default=True, help="Prepare the data and try each training, for its cost.")
def plan(targets: tuple[str, ...], files: tuple[Path, ...], pairs: tuple[str, ...], trial: bool) -> None:
    """Show what TARGETS [all_ablations] would run and why, with time, memory and disk."""
    from .planner.forecast import Forecast

    forecast = Forecast(_plan(files, pairs), [*targets] or ["all_ablations"])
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
