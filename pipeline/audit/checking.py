"""The audit itself: hashes first, then every score and table worked out again."""

import tempfile
from collections import Counter
from importlib import import_module
from itertools import chain
from pathlib import Path

import numpy as np
import orjson
from pydantic import validate_call

from ..errors import InputError
from ..inference.predictions import read_predictions
from ..io.files import file_hash
from ..jobs.code_digest import code_digest, is_known
from ..jobs.published import OUTDATED
from ..jobs.store import RECORD, RESTORED, Work, job_of, read_record
from ..scoring.metrics import summarise
from ..scoring.overlaps import read_overlaps
from ..settings import Scoring
from ..stages import STAGES, table
from ..tables.filling import Filler
from ..tables.sheet import Sheet, read_sheet
from .figures import findings, has_cells, same_figures
from .first_layout import report_cells, table_cells
from .results import Record, Results


class Audit:
    def __init__(self, results: Results, predict: bool = False) -> None:
        self.store, self.predict = results.store, predict
        self.records: dict[str, Record] = {}
        self.faults: dict[str, None] = {}
        self.checked: Counter[str] = Counter()
        self.unchecked: Counter[str] = Counter()
        self.superseded: list[str] = []  # tables whose intervals are by an earlier method
        self.incomplete: set[str] = set()  # jobs with a file that is absent or at fault

        for path, job in results.made_by.items():
            if not job:
                self._fault(path, "no job made a file of this name with these contents")
        self.checked["published files traced to a job"] = sum(map(bool, results.made_by.values()))
        self.unchecked[f"files in {OUTDATED}/, which no longer follow from the configuration"] = len(results.outdated)
        for job in results.jobs:
            self._check_hashes(job)
        for job, record in self.records.items():
            if job not in self.incomplete:
                self._repeat(record)

    def _fault(self, path: Path, reason: str) -> None:
        self.faults[f"{path}: {reason}"] = None

    def _check_hashes(self, job: str) -> None:
        if job in self.records or job in self.incomplete:
            return
        folder = self.store / job
        try:
            record = read_record(folder)
            names = [*record["outputs"], *chain(*record["inputs"].values())]
            if {job_of(record).id, record["id"]} != {job} or any(".." in n.split("/") or n[:1] == "/" for n in names):
                raise InputError(f"{folder / RECORD}: its settings, inputs and code are not those of this job")
            sources = {source: record["input_records"][source] for source in chain(*record["inputs"].values())}
        except (InputError, KeyError, TypeError, AttributeError) as error:
            self.faults[str(error) if isinstance(error, InputError) else f"{folder / RECORD}: it is malformed"] = None
            self.incomplete.add(job)
            return
        for source, digest in sources.items():
            if not (self.store / source / RECORD).exists() and record["stage"] != "table":
                self.unchecked["jobs that were deleted from the store"] += source not in self.incomplete
                self.incomplete.add(source)
                continue
            self._check_hashes(source)
            if source in self.records and file_hash(self.store / source / RECORD) != digest:
                self._fault(self.store / source / RECORD, f"it is not the record that {job} was made from")
        self.records[job] = record
        for name, digest in record["outputs"].items():
            self._check_file(record, folder / name, digest)
        if raw := record.get("raw_files") if not record["inputs"].get("raw") else None:
            self.unchecked["raw files outside the store, whose hashes are in the records"] += len(raw)

    def _check_file(self, record: Record, path: Path, digest: str) -> None:
        if path.is_file() and file_hash(path) == digest:
            self.checked["stored files with their recorded hash"] += 1
            return
        self.incomplete.add(record["id"])
        restored = self.store / record["id"] / RESTORED
        if (
            path.exists()
            and restored.exists()
            and not STAGES[record["stage"]].published
            and file_hash(path) in restored.read_text()
        ):
            self.unchecked["files that were freed, and came out otherwise when they were made again"] += 1
        elif path.exists() or STAGES[record["stage"]].essential:
            self._fault(path, "it is not the file that its job wrote" if path.exists() else "it is missing")
        else:
            self.unchecked[f"absent files of the {record['stage']} stage"] += 1

    def _repeat(self, record: Record) -> None:
        stage, sources = record["stage"], [*chain(*(v for k, v in record["inputs"].items() if k != "trainings"))]
        whole = self.incomplete.isdisjoint(sources)
        if stage == "report":
            whole = self.incomplete.isdisjoint(set(sources) - set(record["inputs"]["pictures"]))
        if stage == "score" and not whole:
            self._settle(record, self._score_from_overlaps(record), "scores worked out again from their overlaps")
            self.unchecked["overlaps whose predictions or scenes are absent or at fault"] += 1
        elif stage in ("predict", "dbscan") and not self.predict:
            self.unchecked["predictions that were not made again (use --predict)"] += 1
        elif STAGES[stage].audited and not is_known(record.get("kinds", {})):
            self.unchecked["predictions that need a plug-in (use --plugin)"] += 1
        elif STAGES[stage].audited and not whole:
            self.unchecked[f"{stage} jobs whose inputs are absent or at fault"] += 1
        elif STAGES[stage].audited:
            self._settle(record, self._differing(record), f"{stage} jobs that gave the same again")

    def _settle(self, record: Record, differing: list[str], kind: str) -> None:
        if not differing:
            self.checked[kind] += 1
            return
        same_code = record["code"] == code_digest(record["stage"], record.get("kinds", {}))
        other_code = "" if same_code else ", and other code made it"
        for name in differing:
            self._fault(self.store / record["id"] / name, f"working it out again gives something else{other_code}")

    def _score_from_overlaps(self, record: Record) -> list[str]:
        folder = self.store / record["id"]
        scores = summarise([*read_overlaps(folder / "overlaps.parquet").values()], Scoring(**record["settings"]))
        same = _close(orjson.loads((folder / "scores.json").read_bytes()), scores)
        differing = [] if same else ["scores.json"]
        return differing + _record_if_changed(record, record["metrics"] | scores)

    def _differing(self, record: Record) -> list[str]:
        """The names of the files that come out differently."""
        with tempfile.TemporaryDirectory() as scratch:
            try:
                again = self._fill_again if record["stage"] == "table" else self._run_again
                return again(record, self.store / record["id"], Path(scratch))
            except (InputError, ValueError, KeyError, OSError):
                return [RECORD]

    def _run_again(self, record: Record, folder: Path, scratch: Path) -> list[str]:
        run = validate_call(import_module(f"superseg.pipeline.stages.{record['stage']}").run)
        settings = record["settings"] | ({"drawn": False} if record["stage"] == "report" else {})
        metrics = run(Work(job_of(record), self.store, elsewhere=scratch), **settings)
        differing = [name for name in record["outputs"] if not _same_file(folder / name, scratch / name)]
        if differing == ["report.html"] and has_cells(folder / "report.html", report_cells(record, self.store)):
            differing = []
        return differing or _record_if_changed(record, metrics)

    def _fill_again(self, record: Record, folder: Path, scratch: Path) -> list[str]:
        """The stored sheet must follow from the overlaps, and each file's figures from that sheet."""
        sheet = Filler(Sheet(**record["settings"]["sheet"]), self.store).filled()
        stored = read_sheet(folder)
        current = stored.interval_method == sheet.interval_method
        differing = [] if _close(findings(stored, current), findings(sheet, current)) else ["sheet.json"]
        if not current and not differing and (stored.effects or stored.verdicts):
            self.superseded.append(sheet.stem)
            sheet = sheet.model_copy(update={"effects": stored.effects, "verdicts": stored.verdicts})
        table.write_files(sheet, scratch)
        for path in (folder / name for name in record["outputs"] if name != "sheet.json"):
            if not (same_figures(path, scratch / path.name) or has_cells(path, table_cells(sheet))):
                differing.append(path.name)
        return differing or _record_if_changed(record, table.metrics_of(sheet))

    def trainings(self) -> list[str]:
        """Which code made them, and what the user chose when it changed."""
        tables = [record["settings"]["sheet"] for record in self.records.values() if record["stage"] == "table"]
        kept = {job for sheet in tables for job in sheet.get("kept", [])}
        lines = []
        for job, record in self.records.items():
            if STAGES[record["stage"]].trains:
                name, notes = f"{job} ({record['label']})", record.get("notes", {})
                if job in kept:
                    lines.append(f"{name} was kept from earlier code.")
                if "resumed_by" in notes:
                    lines.append(f"{name} was begun by earlier code, and finished by later code.")
                if "retrains" in notes:
                    lines.append(f"{name} was retrained after a code change.")
                for part in record.get("continues", []):
                    lines.append(f"{name} had another accumulation or precision up to step {part['step']}.")
        return lines


def _record_if_changed(record: Record, metrics: dict[str, float]) -> list[str]:
    stored = {name: value for name, value in record["metrics"].items() if name != "mean_added_masks"}  # of 0.2.0
    return [] if _close(stored, metrics) else [RECORD]


def _same_file(stored: Path, again: Path) -> bool:
    """Another machine may round differently, and another library may lay out its bytes differently."""
    if stored.name == "candidates.parquet":  # Logits, which count only through the predictions.
        return True
    if stored.suffix in (".parquet", ".json"):
        return _close(_contents(stored), _contents(again), 1e-4 if stored.name == "predictions.parquet" else 1e-9)
    return again.exists() and same_figures(stored, again)


def _contents(path: Path) -> object:
    if path.suffix == ".json":
        return orjson.loads(path.read_bytes())
    if path.name == "overlaps.parquet":
        scenes = read_overlaps(path).items()
        return {
            name: {key: part for key, part in scene._asdict().items() if part is not None} for name, scene in scenes
        }
    return {name: scene._asdict() for name, scene in read_predictions(path)}


def _close(stored: object, again: object, tolerance: float = 1e-9) -> bool:
    """Whether all that is stored came out again."""
    if isinstance(stored, dict) and isinstance(again, dict):
        return all(key in again and _close(value, again[key], tolerance) for key, value in stored.items())
    if isinstance(stored, list) and isinstance(again, list):
        return len(stored) == len(again) and all(_close(*pair, tolerance) for pair in zip(stored, again))
    if isinstance(stored, float | np.ndarray) and isinstance(again, float | np.ndarray):
        return np.shape(stored) == np.shape(again) and np.allclose(stored, again, 0, tolerance)
    return type(stored) is type(again) and stored == again
