"""A preset's folder, and the jobs that its files came from."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.files import file_hash
from ..jobs.published import OUTDATED, read_stamp, stamps_in
from ..jobs.store import RECORD, id_of, lineage, read_record
from ..stages import STAGES

Record = dict[str, Any]


class Results:
    """This needs nothing but the folder and the store beside it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = (folder.resolve() if folder.name in ("", "..") else folder).parent / "store"
        if not self.store.is_dir():
            raise InputError(f"{folder}: give a preset's folder, such as results/demo, with store/ beside it")
        self.stamps = stamps_in(folder)
        self.sources = {name: source for stamp in self.stamps for name, source in read_stamp(stamp).items()}
        names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        shown = [name for name in names if not any(part.startswith(".") for part in name.parts)]
        self.outdated = [name for name in shown if name.parts[0] == OUTDATED]
        # Each published file's job, if one made it under that name.
        self.made_by = {folder / name: self._maker(name) for name in shown if name.parts[0] != OUTDATED}
        if not self.made_by:
            raise InputError(f"{folder}: it holds no results")
        for weights in folder.glob("models/*/model.safetensors"):
            scores = self.made_by.get(weights.with_name("scores.json"))
            if scores and not self.sources and self.made_by[weights] not in lineage(self.store, [scores]):
                self.made_by[weights] = None

    @property
    def jobs(self) -> list[str]:
        """Those behind the tables and the models; a model's settings file alone does not identify a job."""
        return [*dict.fromkeys(job for path, job in self.made_by.items() if job and path.name != "inference.json")]

    def _maker(self, name: Path) -> str | None:
        """The job that its stamp names. In a copy without stamps, the latest that wrote such a file."""
        job, _, stored = self.sources.get(name.as_posix(), "").rpartition("/")
        expected = {"effects": f"{name.stem}_effects.csv", "full_report.html": "report.html"}.get(
            name.parts[0], name.name
        )
        candidates, digest = [job] if self.sources else list(self._outputs), file_hash(self.folder / name)
        if self.sources and stored != expected:
            return None
        return next((job for job in candidates if self._outputs.get(job, {}).get(expected) == digest), None)

    @cached_property
    def _outputs(self) -> dict[str, dict[str, str]]:
        """By job, latest first. An unreadable record leaves its files without a job, which the audit reports."""
        found = []
        published = [name for name, stage in STAGES.items() if stage.published]
        for path in (path for stage in published for path in self.store.glob(f"{stage}/*/{RECORD}")):
            with suppress(InputError, KeyError):
                record = read_record(path.parent)
                found.append((record["finished"], id_of(path.parent), record["outputs"]))
        return {job: outputs for _, job, outputs in sorted(found, key=lambda entry: entry[0], reverse=True)}
