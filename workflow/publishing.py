"""`results/<preset>/` as a view of the store."""

from dataclasses import dataclass
from pathlib import Path

from superseg.pipeline.files import value_hash
from superseg.pipeline.store import DONE


@dataclass(frozen=True)
class View:
    """Copies of files in the store. A stamp says which jobs they came from, which file times cannot."""

    store: Path
    folder: Path
    files: list[str]  # relative to the store

    @property
    def sources(self) -> list[str]:
        return [str(self.store / file) for file in self.files]

    @property
    def copies(self) -> list[str]:
        return [str(self.folder / Path(file).name) for file in self.files]

    @property
    def needs(self) -> list[str]:
        return sorted({str(Path(source).with_name(DONE)) for source in self.sources})

    @property
    def stamp(self) -> Path:
        return self.folder / ".sources" / Path(self.files[0]).stem / value_hash(self.files)

    @property
    def outputs(self) -> list[str]:
        return [*self.copies, str(self.stamp)]
