"""Copies results out of the store: `python -m superseg.workflow.runtime.publish < PUBLICATIONS_AS_JSON`."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import orjson

from superseg.pipeline.errors import InputError
from superseg.pipeline.io.files import file_hash, replacing, value_hash
from superseg.pipeline.jobs.store import RECORD, read_record

MARKER = ".plan-"


@dataclass(frozen=True)
class Publication:
    """One target's files, as copies from the store. A stamp says which jobs they came from, which file times cannot."""

    target: str
    store: str
    folder: str
    files: dict[str, str]  # from a path in the folder to one in the store
    plan: str = ""  # a digest of all publications

    @property
    def jobs(self) -> list[str]:
        return list(dict.fromkeys(source.rpartition("/")[0] for source in self.files.values()))

    @property
    def stamp(self) -> Path:
        return Path(self.folder, ".sources", self.target, value_hash(self.files))

    @property
    def outputs(self) -> list[str]:
        return [*(f"{self.folder}/{name}" for name in self.files), str(self.stamp), str(self.marker)]

    @property
    def marker(self) -> Path:
        """Any change to the plan makes this missing. Snakemake then starts a run, which withdraws outdated files."""
        return self.stamp.with_name(MARKER + self.plan)

    def publish(self) -> None:
        for source in self.files.values():
            self._check(source)
        for stamp in self.stamp.parent.glob("*"):
            stamp.unlink()
        for name, source in self.files.items():
            with replacing(Path(self.folder, name)) as temporary:
                shutil.copyfile(Path(self.store, source), temporary)
        with replacing(self.stamp) as temporary:
            temporary.write_bytes(orjson.dumps(self.files))
        self.marker.touch()

    def _check(self, source: str) -> None:
        job, _, name = source.rpartition("/")
        folder = Path(self.store, job)
        if not (folder / name).is_file() or file_hash(folder / name) != read_record(folder)["outputs"].get(name):
            raise InputError(
                f"{folder / name} is not the file that its job wrote. Restore it from a backup, or delete "
                f"{folder / RECORD} and run the same command, which does that job again."
            )


def as_json(publications: list[Publication]) -> str:
    return orjson.dumps(publications).decode()


if __name__ == "__main__":
    try:
        for fields in orjson.loads(sys.stdin.buffer.read()):
            Publication(**fields).publish()
    except InputError as error:
        sys.exit(str(error))
