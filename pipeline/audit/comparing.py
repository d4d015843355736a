"""Finds the earliest jobs that differ between two result folders, and says why."""

from collections.abc import Iterator
from typing import Any

from ..errors import some
from ..flatten import flatten
from ..jobs.store import CURVE, lineage
from ..stages import STAGES
from .results import Record, Results


def compare(ours: Results, theirs: Results) -> Iterator[str]:
    """A line for each job whose files differ though those of its inputs do not, earliest first."""
    mine, other = (_by_name(results) for results in (ours, theirs))
    yield from (f"{name}: only in {ours.folder}" for name in mine if name not in other)
    yield from (f"{name}: only in {theirs.folder}" for name in other if name not in mine)
    walk = Walk(lineage(ours.store, mine.values()), lineage(theirs.store, other.values()))
    for name in mine.keys() & other.keys():
        walk.differ(mine[name], other[name])
    yield from (line for _, line in sorted(set(walk.divergences)))


def _by_name(results: Results) -> dict[str, str]:
    kinds = {"tables": ".csv", "models": ".safetensors"}
    names = {path.relative_to(results.folder): job for path, job in results.made_by.items() if job}
    return {name.as_posix(): job for name, job in names.items() if kinds.get(name.parts[0]) == name.suffix}


class Walk:
    def __init__(self, ours: dict[str, Record], theirs: dict[str, Record]) -> None:
        self.ours, self.theirs = ours, theirs
        self.divergences: list[tuple[int, str]] = []
        self._seen: dict[tuple[str, str], bool] = {}

    def differ(self, job: str, other: str) -> bool:
        """Whether the two jobs' results differ."""
        if (job, other) not in self._seen:
            self._seen[job, other] = job in self.ours and other in self.theirs and self._differ(job, other)
        return self._seen[job, other]

    def _differ(self, job: str, other: str) -> bool:
        ours, theirs = self.ours[job], self.theirs[other]
        if ours["stage"] == theirs["stage"] and (STAGES[ours["stage"]].timed or _files(ours) == _files(theirs)):
            return False
        pairs = [pair for role, jobs in ours["inputs"].items() for pair in zip(jobs, theirs["inputs"].get(role, []))]
        upstream = [self.differ(*pair) for pair in pairs]
        timed = any(STAGES[name.partition("/")[0]].timed for name, _ in pairs)
        if not any(upstream) and not timed:
            why = "; ".join(differences(ours, theirs)) or "nothing recorded differs, so the stage is not deterministic"
            self.divergences.append(
                (list(STAGES).index(ours["stage"]), f"{ours['stage']} ({ours['label']}), {job} and {other}: {why}")
            )
        return True


def _files(record: Record) -> dict[str, str]:
    return {name: digest for name, digest in record["outputs"].items() if name not in (CURVE, "sheet.json")}


def differences(ours: Record, theirs: Record) -> list[str]:
    """In all that both records hold of what can change a result."""
    found = ["the code differs"] if ours["code"] != theirs["code"] else []
    for section in ("settings", "libraries", "machine", "device", "raw_files"):
        if section in ours and section in theirs:
            mine, other = (flatten({section: record[section]}) for record in (ours, theirs))
            keys = [key for key in mine | other if mine.get(key) != other.get(key) and "memory" not in key]
            if keys:
                found.append(some([_change(key, mine.get(key), other.get(key)) for key in keys]))
    counts = ({role: len(jobs) for role, jobs in record["inputs"].items()} for record in (ours, theirs))
    if next(counts) != next(counts):
        found.append("they have other numbers of inputs")
    return found


def _change(key: str, ours: Any, theirs: Any) -> str:
    short = max(len(str(ours)), len(str(theirs))) <= 60
    return f"{key} is {ours} against {theirs}" if short else f"{key} differs"
