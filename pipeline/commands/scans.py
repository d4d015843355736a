"""Commands that work on scans."""

from pathlib import Path
from typing import Any

import click

from ..errors import InputError, some
from .options import (
    FILE,
    OUTPUT,
    OUTPUT_FOLDER,
    model_option,
    plugin_option,
    scan_options,
    up_option,
)


@click.command()
@click.argument("scan", type=FILE)
@click.option("-o", "--output", type=OUTPUT, required=True, help="The Parquet file to write.")
@click.option("--threshold", type=click.FloatRange(0, 1e6, min_open=True), help="Larger gives fewer superpoints.")
@click.option("--min-points", type=click.IntRange(1, 2**31 - 1), help="The smallest superpoint.")
@scan_options
def superpoints(scan: Path, output: Path, units: Any, columns: str | None, **options: Any) -> None:
    """Compute the superpoints of a mesh or a cloud: a row for each point, in order."""
    import numpy as np

    from ..data.scene import Scene, write_scene
    from ..io.scans import load_scan
    from ..settings import ScanOptions, SuperpointSettings
    from ..superpoints.partition import describe, partition, settings_for

    if output.exists() and output.samefile(scan):
        raise InputError(f"{output}: the output would replace the scan")
    loaded = load_scan(scan, ScanOptions(units=units, columns=columns), upright=False)
    given = {name: value for name, value in options.items() if value is not None}
    settings = settings_for(loaded.mesh, SuperpointSettings()).model_copy(update=given)
    labels, points = np.append(partition(loaded.mesh, settings, scan), -1)[loaded.row], loaded.file.mesh
    xyz = points.xyz if (loaded.metres == 1).all() else points.xyz * loaded.metres
    write_scene(output, Scene(xyz, points.rgb, labels), superpoints=describe(settings))
    click.echo(f"{output}: {len(labels):,} points in {labels.max() + 1:,} superpoints")


@click.command()
@click.argument("scans", nargs=-1, required=True, type=click.Path(path_type=Path))
@model_option
@click.option("-o", "--output", type=OUTPUT_FOLDER, required=True, help="A folder.")
@scan_options
@up_option
@click.option("--min-confidence", type=click.FloatRange(0, 1), default=0.1, show_default=True)
@click.option("--ignore-faces", is_flag=True, help="Treat a mesh as a cloud.")
@click.option("--html", is_flag=True, help="Also write a 3D page that works offline.")
@click.option(
    "--benchmark", is_flag=True, help="Also write all masks in the ScanNet benchmark's format, to benchmark/."
)
@plugin_option
def predict(
    scans: tuple[Path, ...], model: str, output: Path, units: Any, up: Any, columns: str | None, **choices: Any
) -> None:
    """Segment SCANS: files, or folders of PLY, OBJ, GLB, LAS, PCD, E57, NumPy and text files. Exits 1 if any fails."""
    from ..inference.files import segment_files
    from ..settings import ScanOptions

    options = ScanOptions(units=units, up=up, columns=columns)
    raise SystemExit(0 if segment_files(list(scans), model, output, options, **choices) else 1)


@click.command()
@click.argument("folder", type=OUTPUT_FOLDER)
@click.option("--rooms", type=click.IntRange(1, 10_000), default=1, show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--varied", is_flag=True, help="Rooms that look like real scans, and not the demo's plain ones.")
def generate(folder: Path, rooms: int, seed: int, varied: bool) -> None:
    """Write generated rooms to FOLDER, to try things on: PLY meshes with a label and an instance for each point."""
    from ..datasets.generated.rooms import write_labelled_room
    from ..datasets.generated.varied.files import write_varied_room

    paths = [folder / f"room_{number:02}.ply" for number in range(rooms)]
    if taken := [str(path) for path in paths if path.exists()]:
        raise InputError(f"{some(taken, 3)}: already there")
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if varied:
            write_varied_room(path, seed)
        else:
            write_labelled_room(path, seed)
    click.echo(f"Wrote {some([str(path) for path in paths], 3)}. The labels are ScanNet's.")
