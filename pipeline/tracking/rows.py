"""What MLflow shows of a table's row with one seed: its settings, its curves and its scores, in one run."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from ..io.files import value_hash
from ..scoring import METRICS
from ..tables.published import published_rows

ROW = "row"  # the tag `stage` of such a run
VIEW = {
    "searchFilter": f'tags.stage = "{ROW}" and tags.state = "finished"',
    "orderByKey": "tags.`mlflow.runName`",
    "orderByAsc": True,
    "selectedColumns": [*(f"metrics.`{name}`" for name in METRICS), "tags.`table`", "tags.`row`", "tags.`seed`"],
}
EXPERIMENT_TAGS = {
    "mlflow.experimentKind": "custom_model_development",
    "mlflow.sharedViewState.rows": orjson.dumps(VIEW).decode(),
}
# The UI's own first page is for language models, and is empty.
LINK = "http://127.0.0.1:5000/#/experiments/1/runs?workflowType=machine_learning&viewStateShareKey=rows"


class RowRun(NamedTuple):
    id: str  # in place of a job's
    name: str
    tags: dict[str, str]
    score: str


def row_runs(folder: Path) -> Iterator[RowRun]:
    """Of a preset's folder. A score that several tables show has a run in each, and each lists them all."""
    rows, targets = list(published_rows(folder)), defaultdict[str, list[str]](list)
    for row in rows:
        targets[row.score].append(row.target)
    for row in rows:
        tags = {"preset": folder.name, "table": row.target, "row": row.name, "row_number": row.number, "seed": row.seed}
        tags |= {"data": row.place, "tables": ",".join(dict.fromkeys(targets[row.score])), "state": "finished"}
        parts = row.target if row.number is None else f"{row.target}: {row.name}", row.place
        name = ", ".join(filter(None, parts)) + ("" if row.seed is None else f", seed {row.seed}")
        shown = {key: str(value)[:5000] for key, value in tags.items() if value not in (None, "")}
        yield RowRun(f"{ROW}/{value_hash([folder.name, *row])}", name, shown, row.score)
