"""Fills in a paper's table from the records."""

from statistics import fmean, stdev

from ..rendering import write_sheet
from ..sheet import Entry, Figure, Sheet
from ..store import Work, read_record


def run(work: Work, sheet: Sheet) -> dict[str, float]:
    lines, devices = [], set()
    metrics: dict[str, float] = {}
    for number, line in enumerate(sheet.lines, 1):
        entries = [_filled(entry, sheet.metrics, work) for entry in line.entries]
        lines.append(line.model_copy(update={"entries": entries}))
        for source, entry in zip(sheet.sources, entries):
            metrics |= {f"row_{number}/{source.dataset}/{name}": figure.mean for name, figure in entry.figures.items()}
            devices |= {read_record(work.store / job).get("device", "") for job in entry.results} - {""}
    remarks = [*sheet.remarks, *(f"Measured on {device}." for device in sorted(devices))]
    write_sheet(work.folder, sheet.model_copy(update={"lines": lines, "remarks": remarks}))
    return metrics


def _filled(entry: Entry, metrics: list[str], work: Work) -> Entry:
    def values(jobs: list[str], metric: str) -> list[float]:
        return [read_record(work.store / job)["metrics"][metric] for job in jobs]

    figures = {}
    for metric in metrics:
        baseline = values(entry.baseline, metric) or [0] * len(entry.results)
        by_seed = [value - base for value, base in zip(values(entry.results, metric), baseline, strict=True)]
        figures[metric] = Figure(mean=fmean(by_seed), std=stdev(by_seed) if by_seed[1:] else None)
    half = any(read_record(work.store / job)["mixed_precision"] for job in entry.trainings)
    return entry.model_copy(update={"figures": figures, "departures": entry.departures + ["mixed precision"] * half})
