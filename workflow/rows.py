"""A paper's table as data: each row is a small override of the published recipe."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from superseg.model.settings import Settings
from superseg.pipeline.flatten import flatten

from .config import DatasetName, Family

Score = Literal["mAP", "AP50", "AP25", "box_AP50", "box_AP25", "coverage_rate", "repetition_rate"]
LAYER_METRICS = ["memory_KB", "GFLOPs", "time_ms"]


class Column(Settings):
    setting: str
    heading: str | None = None  # Without one, it is left out of the Markdown and the LaTeX.
    in_setting: bool = True  # whether the CSV's `setting` names it
    tick: bool = False  # shows a loss weight of 0 or 1 as a switch


class Row(Settings):
    set: dict[str, Any] = Field(default_factory=dict)  # by column name or by dotted setting
    name: str | None = None
    published: list[float] = Field(default_factory=list)  # each dataset's metrics in turn
    reconstructed: bool = False
    gain: bool = False  # the row above, less the one above that


class Table(Settings):
    paper: str
    number: PositiveInt
    title: str
    family: Family = "spformer"
    datasets: Annotated[tuple[DatasetName, ...], Field(min_length=1)] = ("scannet",)
    metrics: Annotated[tuple[Score, ...], Field(min_length=1)] = ("mAP", "AP50", "AP25")
    layer_keys: PositiveInt | None = None  # If given, nothing is trained: one layer is measured on so many voxels.
    columns: dict[str, Column] = Field(default_factory=dict)
    rows: Annotated[list[Row], Field(min_length=1)]
    notes: list[str] = Field(default_factory=list)

    @property
    def shown_metrics(self) -> list[str]:
        return LAYER_METRICS if self.layer_keys else list(self.metrics)

    def changes(self, row: Row) -> dict[str, Any]:
        """The row's settings, by dotted key."""
        return {self.columns[k].setting if k in self.columns else k: value for k, value in flatten(row.set).items()}

    @model_validator(mode="after")
    def _rows_fit(self) -> Self:
        if self.family == "spformer" and (self.layer_keys or any("rate" in metric for metric in self.metrics)):
            raise ValueError("layer costs and query rates need family: queryformer")
        values = len(self.datasets) * len(self.shown_metrics)
        for index, row in enumerate(self.rows):
            if len(row.published) not in (0, values):
                raise ValueError(f"row {index + 1} needs {values} published values")
            if row.gain and (row.set or index < 2 or self.rows[index - 1].gain or self.rows[index - 2].gain):
                raise ValueError(f"row {index + 1} is a gain, so it takes no settings and follows two plain rows")
        return self
