"""The `superseg` command, without the subcommands that need the workflow."""

import atexit
import gc
from typing import Any

import click

from .commands import models, results, scans, scores
from .errors import InputError

COMMANDS = [
    *[scans.predict, scans.superpoints, scans.generate, models.models, models.import_checkpoint],
    *[scores.score, scores.evaluate, scores.compare, results.audit, results.draw, results.track],
]


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # Imports make a million objects that stay. Collecting them, on the way and at the end, takes half a second.
        thresholds = gc.get_threshold()
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error
        finally:
            gc.set_threshold(*thresholds)


@click.group(cls=Commands, commands=COMMANDS)
@click.version_option(package_name="superseg")
def main() -> None:
    """3D indoor instance segmentation. Tables are built with Snakemake; see the README."""


if __name__ == "__main__":
    main()
