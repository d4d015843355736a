"""A table as the planner lays it out. The table stage adds the figures."""

from pydantic import Field

from superseg.model.settings import Settings

TICK = "✓"


class Figure(Settings):
    mean: float
    std: float | None  # over seeds


class Source(Settings):
    """What one group of columns was measured on."""

    dataset: str
    split: str
    data: str
    scenes: int


class Entry(Settings):
    """One row's results on one source. The lists of job ids have an item for each seed."""

    results: list[str]
    trainings: list[str] = Field(default_factory=list)
    baseline: list[str] = Field(default_factory=list)  # If given, the entry is the gain over these.
    published: dict[str, float] = Field(default_factory=dict)
    departures: list[str] = Field(default_factory=list)
    figures: dict[str, Figure] = Field(default_factory=dict)


class Line(Settings):
    name: str
    setting: str  # the row's identity in the CSV
    cells: list[str]
    reconstructed: bool
    entries: list[Entry]  # one for each source


class Sheet(Settings):
    stem: str
    paper: str
    number: int
    title: str
    headings: list[str]
    metrics: list[str]
    sources: list[Source]
    lines: list[Line]
    preset: str
    seeds: list[int]  # empty if nothing was trained
    remarks: list[str]
