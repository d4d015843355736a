"""A preset's folder, and the jobs that its files came from."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import file_hash
from ..store import RECORD, read_record

Record = dict[str, Any]
PUBLISHING_STAGES = ("table", "report", "submit", "costs", "train", "predict", "score")


@dataclass
class Results:
    """A file is traced by its contents, so this needs nothing but the folder and the store beside it."""

    folder: Path
    origins: dict[Path, str | None] = field(default_factory=dict)  # each published file's job, if any made it

    def __post_init__(self) -> None:
        if not self.store.is_dir():
            raise InputError(f"{self.folder}: give a preset's folder, such as results/demo, with store/ beside it")
        # Where two jobs made equal files, the one that the folder says it copied is taken, or else the latest.
        stamps = b"".join(path.read_bytes() for path in self.folder.glob(".sources/*/*"))
        records = sorted(self._publishers(), key=lambda record: (record["id"].encode() in stamps, record["finished"]))
        makers = {digest: record["id"] for record in records for digest in record["outputs"].values()}
        files = sorted(path for path in self.folder.rglob("*") if path.is_file())
        shown = [path for path in files if not any(p.startswith(".") for p in path.relative_to(self.folder).parts)]
        self.origins = {path: makers.get(file_hash(path)) for path in shown}
        if not self.origins:
            raise InputError(f"{self.folder}: it holds no results")

    @property
    def store(self) -> Path:
        return (
            self.folder.resolve().parent / "store" if self.folder.name in ("", "..") else self.folder.parent / "store"
        )

    @property
    def jobs(self) -> list[str]:
        """Those behind the tables and the models; a model's settings file alone does not identify a job."""
        return [*dict.fromkeys(job for path, job in self.origins.items() if job and path.name != "inference.json")]

    def _publishers(self) -> list[Record]:
        """An unreadable record leaves its files without an origin, which the audit reports."""
        records = []
        for path in (path for stage in PUBLISHING_STAGES for path in self.store.glob(f"{stage}/*/{RECORD}")):
            with suppress(InputError, KeyError):
                record = read_record(path.parent)
                records.append({key: record[key] for key in ("finished", "outputs")} | {"id": _id_of(path.parent)})
        return records


def _id_of(folder: Path) -> str:
    return f"{folder.parent.name}/{folder.name}"
