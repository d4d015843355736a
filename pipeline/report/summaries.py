"""The report's own tables, from the records."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from ..jobs.store import seconds_spent
from ..stages import STAGES
from ..tables.layout import Block, name_of
from ..tables.sheet import Sheet
from ..tables.verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED


def verdict_counts(sheets: list[Sheet]) -> Block:
    kinds, rows = (SUPPORTED, CONTRADICTED, INCONCLUSIVE, ""), []
    for sheet in sheets:
        if sheet.verdicts:
            counts = [Counter(getattr(verdict, side) for verdict in sheet.verdicts) for side in ("direction", "size")]
            cells = (" / ".join(str(side[kind]) for side in counts) for kind in kinds)
            rows.append([name_of(sheet), *cells])
    return Block("Claims, by direction / by size", ["Table", *(k.capitalize() or "No verdict" for k in kinds)], rows)


def class_scores(scores: dict[str, dict[str, Any]]) -> Block:
    """From each model's scores.json. Classes without ground truth are left out."""
    metrics, first = ("mAP", "AP50", "AP25"), next(iter(scores.values()))["classes"]
    rows = [
        [name, *(f"{own['classes'][name][metric]:.1f}" for own in scores.values() for metric in metrics)]
        for name in first
        if first[name]["mAP"] is not None
    ]
    return Block("", ["Class", *(f"{model} {metric}" for model in scores for metric in metrics)], rows)


def ceilings(records: list[dict[str, Any]]) -> Block:
    shards: dict[str, list[dict[str, float]]] = defaultdict(list)
    for record in records:
        if "superpoint_ceiling" in record["metrics"]:
            shards[record["label"].partition(",")[0]].append(record["metrics"])

    def mean(own: list[dict[str, float]], name: str, weight: str) -> float:
        return fmean([shard[name] for shard in own], [shard[weight] for shard in own])

    rows = [
        [name, f"{mean(own, 'mean_superpoints', 'scenes'):,.0f}", f"{mean(own, 'superpoint_ceiling', 'instances'):.3f}"]
        for name, own in shards.items()
    ]
    return Block("The most that superpoints allow", ["Dataset", "Superpoints a scene", "Ceiling"], rows)


def stage_costs(store: Path, records: list[dict[str, Any]]) -> Block:
    rows = []
    for stage in STAGES:
        if own := [record for record in records if record["stage"] == stage]:
            files = (store / record["id"] / name for record in own for name in record["outputs"])
            disk = sum(path.stat().st_size for path in files if path.exists()) / 1e6
            minutes = sum(seconds_spent(store, record) for record in own) / 60
            memory = max(record["machine"]["peak_memory_gb"] for record in own)
            rows.append([stage, str(len(own)), f"{minutes:,.1f}", f"{memory:.1f}", f"{disk:,.1f}"])
    return Block("", ["Stage", "Jobs", "Minutes", "Peak RAM of its process (GB)", "Disk (MB)"], rows)


def environment(records: list[dict[str, Any]]) -> Block:
    seen: dict[str, set[str]] = defaultdict(set)
    for record in records:
        hardware = {"system": record["machine"]["system"], "device": record.get("device")}
        for name, value in (hardware | record["libraries"]).items():
            seen[name] |= {value} if value else set()
    return Block("", ["What", "Used"], [[name, "; ".join(sorted(values))] for name, values in seen.items() if values])
