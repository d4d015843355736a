"""A paper's table as data: each row is a small override of the published recipe."""

from itertools import product
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_validator, model_validator

from superseg.model.settings import Settings
from superseg.pipeline.datasets.kinds import DATASETS
from superseg.pipeline.flatten import flatten

from ..config import Family

SIX_FOLDS = ("s3dis_6fold", "s3dis_6fold_pooled")


def _is_dataset(name: str) -> str:
    if name not in (known := [*DATASETS, *SIX_FOLDS]):
        raise ValueError(f"{name} is not one of {', '.join(known)}")
    return name


def _is_formula(text: str) -> str:
    text = text.removeprefix("$").removesuffix("$")
    if not text.isprintable() or "$" in text or text.count("{") != text.count("}"):
        raise ValueError("give one formula, in single quotes, whose braces match")
    return text


ScoredOn = Annotated[str, AfterValidator(_is_dataset)]
MAX_ROWS = 1000
Paths = Annotated[tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
RATES = ["coverage_rate", "repetition_rate"]
SCORES = [
    *["mAP", "AP50", "AP25", "box_AP50", "box_AP25", "mPrec", "mRec", "mCov", "mWCov", *RATES],
    *["mAP_head", "mAP_common", "mAP_tail"],
]
TIMES = [
    "superpoint_extraction_cpu_ms", "backbone_ms", "superpoint_pooling_ms", "query_decoder_ms", "total_ms", "params_M",
]  # fmt: skip
LAYER_METRICS = ["memory_KB", "GFLOPs", "time_ms"]

# Each dataset's metrics in turn; or by dataset, its first metrics.
Values = list[float | None] | dict[ScoredOn, list[float | None]]


class Column(Settings):
    setting: str  # a dotted recipe setting
    heading: str | None = None  # Without a heading, it is left out of the Markdown and the LaTeX.
    meaning: str | None = None  # what its heading stands for; it is said under the table
    in_setting: bool = True  # whether the CSV's `setting` names it
    tick: bool = False  # shows a loss weight of 0 or 1 as a switch


class Row(Settings):
    set: dict[str, Any] = Field(default_factory=dict)  # its changes, by column name or by dotted setting
    method: str | None = None  # a reference model or one under `methods`, which `set` then changes
    model: Paths = ()  # Nothing is trained: it scores this model's name or folder. Several count as seeds.
    predictions: Paths = ()  # It scores this folder or zip in the benchmark's format. Several count as seeds.
    name: str | None = None  # what the column Method says
    id: str | None = None  # a name that claims can refer to
    published: Values = Field(default_factory=list)  # the paper's values, by dataset and then by metric
    # The variant was never released, so ours is a reading of the paper. A list names the datasets of which that is so.
    reconstructed: bool | list[ScoredOn] = False
    reference: bool = False  # The other rows are compared with this one.
    gain: bool = False  # It shows the row above, less the one above that.


class PaperClaim(Settings):
    text: str  # what the paper says
    row: str  # the id of a row
    over: str  # the id of the row that it is said to beat
    size: float  # what `row` is said to score more than `over`
    metric: str = "mAP"  # the metric that the claim is about
    dataset: ScoredOn = "scannet"  # the dataset that the claim is about


class Table(Settings):
    paper: str = ""  # the paper's name, for the caption
    number: PositiveInt | None = None  # the table's number in it
    title: str = ""  # the rest of the caption; by default the file's name
    family: Family = "spformer"  # the family whose recipe the rows change
    datasets: Annotated[tuple[ScoredOn, ...], Field(min_length=1)] = ("scannet",)  # Each gets a block of figures.
    metrics: Annotated[tuple[str, ...], Field(min_length=1)] = ("mAP", "AP50", "AP25")  # its columns of figures
    layer_keys: PositiveInt | None = None  # If given, nothing is trained: one layer is measured on so many voxels.
    benchmark: bool = False  # It compares methods on the paper's own datasets, and is not an ablation.
    setting: str | None = None  # If given, the CSV's column `setting` says this for all rows.
    columns: dict[str, Column] = Field(default_factory=dict)
    quoted: dict[str, Values] = Field(default_factory=dict)  # other methods' published values, by name
    rows: Annotated[list[Row], Field(min_length=1, max_length=MAX_ROWS)]
    # Lists of values, by column name or dotted setting. Each row is repeated for each combination of them.
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    claims: list[PaperClaim] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)  # printed under the table
    label: Annotated[str, Field(pattern=r"^[\w:.-]*$")] = ""  # for LaTeX's \ref; by default tab: and the file's name
    # By a heading or a cell's text: a formula that the LaTeX shows in its place, without the dollar signs.
    maths: dict[str, Annotated[str, AfterValidator(_is_formula)]] = Field(default_factory=dict)

    @property
    def measures(self) -> Literal["layer", "times", "scores"]:
        return "layer" if self.layer_keys else "times" if self.metrics[0] in TIMES else "scores"

    @property
    def shown_metrics(self) -> list[str]:
        return LAYER_METRICS if self.layer_keys else list(self.metrics)

    def changes(self, row: Row) -> dict[str, Any]:
        """The row's settings, by dotted key."""
        return {self.columns[k].setting if k in self.columns else k: value for k, value in flatten(row.set).items()}

    def values_on(self, values: Values, dataset: ScoredOn) -> dict[str, float]:
        start = self.datasets.index(dataset) * len(self.shown_metrics)
        own = values.get(dataset, []) if isinstance(values, dict) else values[start:]
        return {metric: value for metric, value in zip(self.shown_metrics, own) if value is not None}

    @field_validator("metrics")
    @classmethod
    def _without_spaces(cls, metrics: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name.replace(" ", "_") for name in metrics)

    @model_validator(mode="before")
    @classmethod
    def _expand_grid(cls, values: Any) -> Any:
        """A setting of the grid also gets a column. What is malformed is left for its field to report."""
        if not isinstance(values, dict) or not isinstance(values.get("grid"), dict):
            return values
        grid, rows, columns = flatten(values["grid"]), values.get("rows", [{}]), values.get("columns", {})
        if not all(isinstance(own, list) and own for own in (rows, *grid.values())) or not isinstance(columns, dict):
            return values | {"grid": grid}
        if prod(map(len, grid.values())) > MAX_ROWS:
            raise ValueError(f"grid: it has over {MAX_ROWS:,} combinations")
        combinations = [dict(zip(grid, chosen)) for chosen in product(*grid.values())]
        expanded = []
        for row in rows:
            if isinstance(row, dict) and isinstance(row.get("set", {}), dict) and not {"model", "predictions"} & {*row}:
                expanded += [row | {"set": row.get("set", {}) | combination} for combination in combinations]
            else:
                expanded.append(row)
        added = {key: {"setting": key, "heading": key} for key in grid if key not in columns}
        return values | {"grid": grid, "rows": expanded, "columns": columns | added}

    @model_validator(mode="after")
    def _metrics_fit(self) -> Self:
        known = TIMES if self.measures == "times" else [*SCORES, *(n for n in self.metrics if n.startswith("AP_"))]
        if unknown := [name for name in self.metrics if name not in known]:
            scores = ", ".join([*SCORES, "AP_<class>"])
            raise ValueError(f"{unknown[0]}: the metrics are all of {scores}; or all of {', '.join(TIMES)}")
        if self.family == "spformer" and (self.layer_keys or set(RATES) & set(self.metrics)):
            raise ValueError("layer costs and query rates need family: queryformer")
        if self.measures == "times" and not (self.benchmark and self.datasets == ("scannet",)):
            raise ValueError("times need benchmark: true, and are measured on scannet alone")
        if self.datasets == ("scannet_test",) or (self.quoted and not self.benchmark):
            raise ValueError("scannet_test needs another dataset beside it, and quoted rows need benchmark: true")
        return self

    @model_validator(mode="after")
    def _rows_fit(self) -> Self:
        values = len(self.datasets) * len(self.shown_metrics)
        for index, row in enumerate(self.rows):
            if isinstance(row.published, list) and len(row.published) not in (0, values):
                raise ValueError(f"row {index + 1} needs {values} published values")
            if (row.model or row.predictions) and (row.set or row.method or self.measures != "scores"):
                raise ValueError(f"row {index + 1} is from outside, so it has only scores, and takes no settings")
            if row.model and row.predictions:
                raise ValueError(f"row {index + 1} has both a model and predictions")
            if row.gain and (row.set or index < 2 or self.rows[index - 1].gain or self.rows[index - 2].gain):
                raise ValueError(f"row {index + 1} is a gain, so it takes no settings and follows two plain rows")
        ids = [row.id for row in self.rows]
        for claim in self.claims:
            if ids.count(claim.row) != 1 or ids.count(claim.over) != 1:
                raise ValueError(f"a claim needs one row with the id {claim.row}, and one with {claim.over}")
            if self.measures != "scores" or claim.metric not in self.metrics or claim.dataset not in self.datasets:
                raise ValueError(f"a claim is about {claim.metric} on {claim.dataset}, which the table does not score")
        return self
