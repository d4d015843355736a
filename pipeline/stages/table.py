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
    results, baseline = (
        [read_record(work.store / job)["metrics"] for job in jobs] for jobs in (entry.results, entry.baseline)
    )
    figures = {}
    for metric in metrics:
        bases = [base[metric] for base in baseline] or [0] * len(results)
        by_seed = [result[metric] - base for result, base in zip(results, bases, strict=True)]
        figures[metric] = Figure(mean=fmean(by_seed), std=stdev(by_seed) if by_seed[1:] else None)
    half = any(read_record(work.store / job)["mixed_precision"] for job in entry.trainings)
    return entry.model_copy(update={"figures": figures, "departures": entry.departures + ["mixed precision"] * half})
