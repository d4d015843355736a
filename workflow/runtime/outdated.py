"""Keeps `results/<preset>/` current: before a run, what the configuration no longer gives moves to `outdated/`."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from superseg.pipeline.errors import InputError, some
from superseg.pipeline.jobs.published import OUTDATED, read_stamp, stamps_in
from superseg.pipeline.jobs.store import lineage

from ..planner.plan import Plan
from .publish import MARKER


def withdraw_outdated(plan: Plan, building: Collection[str]) -> list[str]:
    """Returns what the user should be told. `building` names the targets that this run will publish."""

    @cache
    def current_with(seeds: tuple[int, ...]) -> set[Path]:
        try:
            own = plan if list(seeds) == plan.config.seeds else Plan(plan.values | {"seeds": list(seeds)}, plan.results)
        except InputError:
            return set()
        return {publication.stamp for publication in (*own.publications.values(), *own.so_far)}

    folder = plan.results / plan.config.preset
    moved, notices = [], []
    for marker in folder.glob(f".sources/*/{MARKER}*"):
        if marker.name != MARKER + plan.digest:
            marker.unlink(missing_ok=True)
    for stamp in stamps_in(folder):
        if stamp in current_with(tuple(plan.config.seeds)):
            continue
        target, files = stamp.parent.name, read_stamp(stamp)
        seeds = _seeds_behind(plan.store, files)
        # Asking for other seeds changes no figure of a table that is left alone.
        if seeds and target not in building and stamp in current_with(seeds):
            continue
        for name in files:
            if (folder / name).exists():
                (folder / OUTDATED / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).replace(folder / OUTDATED / name)
        stamp.unlink(missing_ok=True)
        if target not in building:
            moved.append(target)
        elif len(seeds) > len(plan.config.seeds):
            notices.append(
                f"{target} had {len(seeds)} seeds, and now has {len(plan.config.seeds)}. The earlier one is in "
                f"{folder / OUTDATED}; set seeds to {list(seeds)} to keep them all."
            )
    if moved:
        notices.append(
            f"These no longer follow from the configuration, and are now in {folder / OUTDATED}: {some(moved)}."
        )
    return notices


def _seeds_behind(store: Path, files: dict[str, str]) -> tuple[int, ...]:
    records = lineage(store, {source.rpartition("/")[0] for source in files.values()}).values()
    tables = [record["settings"]["sheet"]["seeds"] for record in records if record["stage"] == "table"]
    trainings = [[record["settings"]["seed"]] for record in records if record["stage"] == "train"]
    return tuple(next(filter(None, tables + trainings), ()))
