"""Options that several commands take."""

from collections.abc import Callable
from pathlib import Path

import click

from ..checkpoints.catalogue import SHIPPED

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FOLDER_OR_ZIP = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
OUTPUT_FOLDER = click.Path(file_okay=False, path_type=Path)


def scan_options(command: Callable[..., None]) -> Callable[..., None]:
    columns = click.option("--columns", help="Names for a text file's or an array's columns, such as x,y,z,_,r,g,b.")
    choices = click.Choice(["auto", "m", "cm", "mm", "in", "ft"], False)
    units = click.option("--units", type=choices, default="auto", help="By default the file's own, or metres.")
    return units(columns(command))


def _load_plugins(context: click.Context, option: click.Option, paths: tuple[Path, ...]) -> None:
    if paths:
        from ..plugins import load_plugins

        load_plugins(paths)


plugin_option = click.option(
    "--plugin",
    type=FILE,
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="A Python file that defines a model's backbone or decoder. It is run.",
)


model_option = click.option(
    "--model", default=SHIPPED, show_default=True, help="A model's folder, or a name from `superseg models`."
)
up_option = click.option(
    "--up", type=click.Choice(["auto", "x", "y", "z", "-x", "-y", "-z"], False), default="auto", show_default=True
)
classes_option = click.option(
    "--classes", default="scannet", show_default=True, help="Or scannet200, s3dis, or a YAML file of id: name."
)
