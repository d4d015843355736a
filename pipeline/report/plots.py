"""Learning curves, as SVG. A plot is as narrow as a phone, so that its text is never scaled down."""

import io
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Curve = list[dict[str, float]]
WIDTH = 4.0  # inches
MOST_ROWS = 24
STYLE: Any = {
    "svg.fonttype": "none", "svg.hashsalt": "superseg", "text.parse_math": False, "font.size": 9.5,
    "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False, "lines.linewidth": 1.3,
}  # fmt: skip


@matplotlib.rc_context(STYLE)
def validation_plot(curves: dict[str, list[Curve]]) -> bytes | None:
    """All rows on one scale, with a dot at each one's best. A row's curves, such as its seeds', share a colour."""
    series = [
        (name, scores)
        for name, own in curves.items()
        for curve in own
        if (scores := _series(curve, "epoch", "val_mAP"))
    ]
    if not series:
        return None
    names = list(dict.fromkeys(name for name, _ in series))[:MOST_ROWS]
    texts = [fill(name, 46) for name in names]
    figure = Figure((WIDTH, 2.7 + 0.2 * sum(text.count("\n") + 1 for text in texts)), layout="constrained")
    panel, lines = figure.subplots(), {}
    for name, scores in (pair for pair in series if pair[0] in names):
        colour, best = f"C{names.index(name)}", max(scores, key=scores.__getitem__)
        (lines[name],) = panel.plot(
            list(scores), list(scores.values()), ["-", "--", ":"][names.index(name) // 10], color=colour
        )
        panel.plot(best, scores[best], "o", color=colour, markersize=4)
    panel.set(xlabel="Epoch", ylabel="Validation mAP", ylim=(0, None))
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(lines.values(), texts, loc="outside lower left")
    return _svg(figure)


@matplotlib.rc_context(STYLE)
def loss_plot(name: str, curves: list[Curve]) -> bytes:
    """One row's. Rows add up different terms, so their losses never share an axis."""
    figure = Figure((WIDTH / 2, 1.7))
    panel = figure.add_axes((0.22, 0.15, 0.72, 0.58))
    for losses in (_series(curve, "step", "loss") for curve in curves):
        panel.plot(list(losses), list(losses.values()))
    panel.locator_params(nbins=3)
    figure.text(0.02, 0.98, fill(name, 27, max_lines=3, placeholder="…"), va="top", fontsize=8.5)
    return _svg(figure)


def _series(curve: Curve, x: str, y: str) -> dict[float, float]:
    """A resumed run repeats some steps, and its own values stand."""
    return dict(sorted({point[x]: point[y] for point in curve if y in point}.items()))


def _svg(figure: Figure) -> bytes:
    figure.savefig(text := io.BytesIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()
