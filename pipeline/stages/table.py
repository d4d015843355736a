"""Fills in a paper's table from the scores."""

from statistics import fmean, stdev

from ..rendering import Figure, Sheet, write_sheet
from ..store import Work, read_record


def run(work: Work, sheet: Sheet) -> dict[str, float]:
    """The inputs `row_N` are a row's scores, one a seed, and `training_N` their trainings."""
    lines = []
    metrics: dict[str, float] = {}
    for number, line in enumerate(sheet.lines, 1):
        scores = [read_record(folder)["metrics"] for folder in work.inputs(f"row_{number}")]
        half = any(read_record(folder)["mixed_precision"] for folder in work.inputs(f"training_{number}"))
        figures = {metric: _figure([score[metric] for score in scores]) for metric in sheet.metrics}
        departures = [*line.departures, *["mixed precision"] * half]
        lines.append(line.model_copy(update={"figures": figures, "departures": departures}))
        metrics |= {f"row_{number}/{metric}": figure.mean for metric, figure in figures.items()}
    write_sheet(work.folder, sheet.model_copy(update={"lines": lines}))
    return metrics


def _figure(values: list[float]) -> Figure:
    return Figure(mean=fmean(values), std=stdev(values) if len(values) > 1 else None)
