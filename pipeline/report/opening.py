"""The report's first sentences: what ran, and what was found."""

from collections import Counter
from pathlib import Path
from typing import Any

from ..jobs.store import seconds_spent
from ..tables.findings import on_claims
from ..tables.sheet import Sheet
from ..tables.verdicts import finding
from .failures import Failures

ENOUGH_SEEDS = 3


def what_ran(sheets: list[Sheet], records: list[dict[str, Any]], store: Path) -> str:
    trainings = sum(record["stage"] == "train" for record in records)
    minutes = sum(seconds_spent(store, record) for record in records) / 60
    time = f"{minutes / 60:,.0f} hours" if minutes > 120 else f"{minutes:.0f} min"
    scored: dict[str, int] = {}
    for source in (source for sheet in sheets for source in sheet.sources if source.scenes):
        scored.setdefault(source.data, source.scenes)
    data = " and ".join(f"{name} ({count:,} scenes)" for name, count in scored.items())
    count = len(seeds_of(sheets))
    seeds = "one seed" if count == 1 else f"{count} seeds"
    built = f"{len(sheets)} tables were built from {trainings:,} trainings, with {seeds} for each row"
    return f"{built}, and scored on {data}. Their jobs took {time} in all."


def what_was_found(sheets: list[Sheet], failures: Failures) -> list[str]:
    scores = ", ".join(f"{title} {own['mAP']:.1f}" for title, own in failures.summaries.items())
    worst = " and ".join(row[0] for row in failures.by_class().rows[:2])
    sentences = [f"The reference models' mAP, with the first seed: {scores}. They do worst on {worst}."]
    counts = Counter(finding(effect) for sheet in sheets for effect in sheet.effects if effect.metric == "mAP")
    if judged := counts.total() - counts[""]:
        sentences.append(
            f"Of {judged} comparisons with a reference row, mAP is clearly lower in {counts['lower']}, "
            f"clearly higher in {counts['higher']}, and unclear in {counts['unclear']}."
        )
    return [*sentences, *filter(None, [on_claims([verdict for sheet in sheets for verdict in sheet.verdicts])])]


def seeds_of(sheets: list[Sheet]) -> list[int]:
    return max((sheet.seeds for sheet in sheets), key=len, default=[])


def more_seeds(seeds: list[int]) -> str:
    """As a value for `--config`."""
    more = [seed for seed in range(1, ENOUGH_SEEDS + 1) if seed not in seeds]
    return f"seeds=[{','.join(map(str, [*seeds, *more][:ENOUGH_SEEDS]))}]"
