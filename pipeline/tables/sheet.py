"""A table as the planner lays it out. The table stage adds the figures and the effects."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from superseg.model.settings import Settings

TICK = "✓"


class Figure(Settings):
    mean: float
    std: float | None = None  # over seeds


class Source(Settings):
    """What one block of figures was measured on."""

    dataset: str
    split: str
    data: str
    scenes: int
    published_on: str | None = None  # the paper's dataset, if ours only stands in for it
    rooms: dict[str, str] = Field(default_factory=dict)  # by scan, where the user has said which share one
    pooled: bool = False  # whether folds are scored as one set of scenes, or averaged


class Entry(Settings):
    """One row's results on one source."""

    results: dict[int, list[str]] = Field(default_factory=dict)  # by seed, a finished job for each fold
    trainings: list[str] = Field(default_factory=list)
    unfinished: dict[int, Literal["pending", "paused", "failed"]] = Field(default_factory=dict)  # by seed
    published: dict[str, float] = Field(default_factory=dict)
    departures: list[str] = Field(default_factory=list)
    as_published: bool = False  # the published recipe on the paper's whole data: only then can it judge a claim
    own_pretraining: bool = False  # in place of the weights that the paper started from
    reconstructed: bool = False  # The variant was never released.
    figures: dict[str, Figure] = Field(default_factory=dict)


class Line(Settings):
    name: str
    setting: str  # the row's identity in the CSV
    cells: list[str]
    entries: list[Entry]  # one for each source
    quoted: bool = False  # another method, of which there are only published values
    gain: bool = False  # the line above, less the one above that

    @model_validator(mode="before")
    @classmethod
    def _mark_entries(cls, values: Any) -> Any:
        """A sheet that version 0.2.0 stored marks whole lines."""
        if "reconstructed" not in values:
            return values
        values = dict(values)
        mark = {"reconstructed": values.pop("reconstructed")}
        return values | {"entries": [dict(entry) | mark for entry in values["entries"]]}


class Claim(Settings):
    """That line `row` scores `size` more than line `over`. Lines and sources count from 0."""

    text: str
    row: int
    over: int
    source: int
    metric: str
    size: float


class Effect(Settings):
    """Line `row` less line `over`. With too few rooms, there is no interval."""

    row: int
    over: int
    source: int
    metric: str
    difference: float
    margin: float | None  # half the 95% interval
    detectable: float | None  # the smallest effect that would be found four times in five
    seeds: int  # of the line with fewer


class Verdict(Settings):
    claim: Claim
    effect: Effect | None
    direction: str
    size: str


class Sheet(Settings):
    stem: str
    paper: str
    number: int | None
    title: str
    headings: list[str]
    metrics: list[str]
    sources: list[Source]
    lines: list[Line]
    preset: str
    seeds: list[int]  # empty if nothing was trained
    remarks: list[str]  # They change how the figures are read.
    notes: list[str] = Field(default_factory=list)  # background
    meanings: dict[str, str] = Field(default_factory=dict)  # by heading
    maths: dict[str, str] = Field(default_factory=dict)  # by heading or cell, what LaTeX shows in its place
    label: str = ""  # in LaTeX
    benchmark: bool = False  # Published values get lines of their own, not columns.
    reference: int | None = None  # the line that the others are compared with
    claims: list[Claim] = Field(default_factory=list)
    kept: list[str] = Field(default_factory=list)  # trainings by earlier code that the user chose to keep
    effects: list[Effect] = Field(default_factory=list)
    verdicts: list[Verdict] = Field(default_factory=list)
    interval_method: int = 1  # the version of `statistics` that gave the effects their margins

    def is_reconstructed(self, source: int, *rows: int) -> bool:
        return any(self.lines[row].entries[source].reconstructed for row in rows)


def read_sheet(folder: Path) -> Sheet:
    """The filled one, of a table's job."""
    return Sheet.model_validate_json((folder / "sheet.json").read_bytes())
