"""The report's own tables, from the records."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from ..jobs.store import seconds_spent
from ..stages import STAGES
from ..tables.layout import Block


def ceilings(records: list[dict[str, Any]]) -> dict[str, tuple[float, float]]:
    """By dataset: the superpoints in a scene, and the share of mAP that they allow."""
    shards: dict[str, list[dict[str, float]]] = defaultdict(list)
    for record in records:
        if "superpoint_ceiling" in record["metrics"]:
            shards[record["label"].partition(",")[0]].append(record["metrics"])

    def mean(own: list[dict[str, float]], name: str, weight: str) -> float:
        return fmean([shard[name] for shard in own], [shard[weight] for shard in own])

    return {
        name: (mean(own, "mean_superpoints", "scenes"), mean(own, "superpoint_ceiling", "instances"))
        for name, own in shards.items()
    }


def best_possible(records: list[dict[str, Any]]) -> Block:
    rows = [[name, f"{count:,.0f}", f"{100 * share:.1f}"] for name, (count, share) in ceilings(records).items()]
    return Block("What superpoints allow", ["Dataset", "Superpoints a scene", "Highest mAP"], rows)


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
