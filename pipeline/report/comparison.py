"""`superseg draw`: scenes down the page and rows across it, for a paper."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import fill

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..errors import InputError, some
from ..inference.review import OUTCOME_COLOURS
from ..io.files import replacing
from ..tables.published import PublishedRow, published_rows
from .drawing import ASPECT, Camera, Picture
from .scored import Scored

FORMATS = (".pdf", ".png", ".svg")
MAX_ROWS, MAX_SCENES, MAX_PIXELS = 12, 20, 200_000_000
TYPE_SIZE = 7  # points


def draw(
    folder: Path, rows: list[str], scenes: list[str], output: Path, width: float, dpi: int, turn: float, errors: bool
) -> None:
    """`width` is in inches, and `turn` in degrees. Without `scenes`, the first two are drawn."""
    if output.suffix.lower() not in FORMATS:
        raise InputError(f"{output}: its name must end in one of {' '.join(FORMATS)}")
    columns = _columns(folder, rows)
    known = [name for name in columns[0][1] if all(name in scores for _, scores in columns)]
    if missing := [name for name in scenes if name not in known]:
        raise InputError(f"{missing[0]} is not one of the scenes that all these rows were scored on: {some(known, 5)}")
    if not (scenes := scenes or known[:2]):
        raise InputError("These rows have no scene in common.")
    pixels = round(width * dpi / (len(columns) + 2))
    if len(columns) > MAX_ROWS or len(scenes) > MAX_SCENES or pixels * width * dpi * len(scenes) > MAX_PIXELS:
        raise InputError(f"A figure may have {MAX_ROWS} rows, {MAX_SCENES} scenes and {MAX_PIXELS:,} pixels.")
    lines = []
    for name in scenes:
        first = columns[0][1][name]
        camera = Camera(first.scene(name).xyz, pixels, np.radians(turn))
        found = (scores[name].found(name, camera, title) for title, scores in columns)
        lines.append([*first.given(name, camera), *(own[errors]._replace(title=own[0].title) for own in found)])
    with (
        matplotlib.rc_context({"font.size": TYPE_SIZE, "text.parse_math": False, "pdf.fonttype": 42}),
        replacing(output) as temporary,
    ):
        _figure(lines, width, errors).savefig(temporary, format=output.suffix[1:].lower(), dpi=dpi)


def _columns(folder: Path, wanted: list[str]) -> list[tuple[str, dict[str, Scored]]]:
    """Each row's title, and by scene the score that holds it. A row is drawn with its first seed."""
    published, chosen = list(published_rows(folder)), dict[tuple[str, int | None], list[PublishedRow]]()
    for given in wanted:
        target, _, which = given.partition(":")
        if not (rows := [row for row in published if row.target == target]):
            targets = some(list(dict.fromkeys(row.target for row in published))) or "nothing"
            raise InputError(f"{folder}: it has no scores of {target}, only of {targets}")
        matching = [
            row for row in rows if which in ("", str(row.number), row.name, row.name.removesuffix(" (reference)"))
        ]
        if not matching:
            listed = dict.fromkeys(f"{row.number} ({row.name})" for row in rows)
            raise InputError(f"{given}: the finished rows of {target} are {some(list(listed))}")
        for row in matching:
            chosen.setdefault((row.target, row.number), []).append(row)
    return [(rows[0].name, dict(_scenes(folder, rows))) for rows in chosen.values()]


def _scenes(folder: Path, rows: list[PublishedRow]) -> Iterator[tuple[str, Scored]]:
    for row in rows:
        if row.seed == rows[0].seed:
            scored = Scored(folder.resolve().parent / "store" / row.score)
            yield from ((name, scored) for name in scored.overlaps)


def _figure(lines: list[list[Picture]], width: float, errors: bool) -> Figure:
    side, line_height = width / len(lines[0]), 1.3 * TYPE_SIZE / 72
    titles = [fill(picture.title, max(int(side * 18), 6)) for picture in lines[0]]
    above, below = line_height * (0.5 + max(title.count("\n") + 1 for title in titles)), 2 * line_height * errors
    height = above + len(lines) * ASPECT * side + below
    figure = Figure((width, height))
    margins = {"left": 0, "right": 1, "top": 1 - above / height, "bottom": below / height, "wspace": 0, "hspace": 0}
    panels = figure.subplots(len(lines), len(lines[0]), squeeze=False, gridspec_kw=margins)
    for panel, picture in zip(panels.flat, (picture for line in lines for picture in line)):
        panel.imshow(picture.image, interpolation="none")
        panel.set_axis_off()
    for panel, title in zip(panels[0], titles):
        panel.set_title(title, size=TYPE_SIZE, pad=2)
    if errors:
        key = [Patch(color=tuple(np.divide(colour, 255)), label=name) for name, colour in OUTCOME_COLOURS.items()]
        figure.legend(
            handles=key,
            loc="lower center",
            ncols=len(key),
            frameon=False,
            borderaxespad=0,
            columnspacing=0.8,
            handlelength=0.8,
            handletextpad=0.3,
        )
    return figure
