"""The report's plots, as SVG."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..tables.layout import heading, place, row_name
from ..tables.sheet import Sheet

OURS, PAPER = "#1f5fa8", "#c2410c"
STYLE: Any = {
    "svg.fonttype": "none", "svg.hashsalt": "superseg", "text.parse_math": False, "font.size": 9,
    "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False,
}  # fmt: skip


@matplotlib.rc_context(STYLE)
def effects_plot(sheet: Sheet) -> bytes:
    """A panel for each source and metric: each row's difference with its interval, and the paper's."""
    sources, metrics = (list(dict.fromkeys(getattr(e, key) for e in sheet.effects)) for key in ("source", "metric"))
    rows = list(dict.fromkeys(effect.row for effect in sheet.effects))
    figure = Figure((10, (0.85 + 0.26 * len(rows)) * len(sources)), layout="constrained")
    panels = figure.subplots(len(sources), len(metrics), sharey=True, squeeze=False)
    for effect in sheet.effects:
        panel, y = panels[sources.index(effect.source), metrics.index(effect.metric)], rows.index(effect.row)
        panel.errorbar(effect.difference, y, xerr=effect.margin, fmt="o", color=OURS, capsize=3, markersize=5)
        row, over = (sheet.lines[line].entries[effect.source].published for line in (effect.row, effect.over))
        if effect.metric in row.keys() & over.keys():
            panel.plot(row[effect.metric] - over[effect.metric], y, "x", color=PAPER, zorder=3)
    for source, line in zip(sources, panels):
        for metric, panel in zip(metrics, line):
            panel.axvline(0, color="#999", linewidth=0.8)
            panel.set_xlabel(f"Δ {heading(metric)}")
        line[0].set_title(place(sheet.sources[source]) if len(sheet.sources) > 1 else "", loc="left", fontsize=9)
    panels[0, 0].set_yticks(range(len(rows)), [row_name(sheet, row) for row in rows])
    panels[0, 0].set_ylim(len(rows) - 0.5, -0.5)
    return _svg(figure)


@matplotlib.rc_context(STYLE)
def curves_plot(curves: list[tuple[str, list[dict[str, float]]]]) -> bytes:
    """The loss, and any validation mAP with a dot at its best. Curves of one name, such as seeds, share a colour."""
    validated = any("val_mAP" in point for _, points in curves for point in points)
    figure, lines = Figure((10, 2.6), layout="constrained"), {}
    panels = figure.subplots(1, 2 if validated else 1, squeeze=False)[0]
    names = list(dict.fromkeys(name for name, _ in curves))
    for name, points in curves:
        style = {"color": f"C{names.index(name)}", "linewidth": 1.2}
        losses = _series(points, "step", "loss")
        (lines[name],) = panels[0].plot(list(losses), list(losses.values()), **style)
        if scores := _series(points, "epoch", "val_mAP"):
            best = max(scores, key=scores.__getitem__)
            panels[1].plot(list(scores), list(scores.values()), **style)
            panels[1].plot(best, scores[best], "o", **style)
    panels[0].set(xlabel="Step", ylabel="Training loss")
    if validated:
        panels[1].set(xlabel="Epoch; a dot marks the best, and tables score the last", ylabel="Validation mAP")
    panels[-1].legend(lines.values(), lines, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(lines) // 11)
    return _svg(figure)


def _series(points: list[dict[str, float]], x: str, y: str) -> dict[float, float]:
    """A resumed run repeats some steps, and its own values stand."""
    return dict(sorted({point[x]: point[y] for point in points if y in point}.items()))


def _svg(figure: Figure) -> bytes:
    figure.savefig(text := io.BytesIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()
