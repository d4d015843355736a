"""A run's last lines: what was found, and where to look."""

from collections.abc import Iterator
from pathlib import Path

import orjson

from superseg.pipeline.scoring import METRICS
from superseg.pipeline.tables.findings import summary
from superseg.pipeline.tables.markdown import figures
from superseg.pipeline.tables.names import name_of
from superseg.pipeline.tables.sheet import read_sheet
from superseg.pipeline.tracking.rows import LINK

from ..config import Tracking
from .publish import Publication


def ending(publications: list[Publication], tracking: Tracking) -> Iterator[str]:
    """One table is shown whole, and several by a line each."""
    present = {Path(own.outputs[0]): own for own in publications if Path(own.outputs[0]).exists()}
    tables = {
        path: read_sheet(Path(own.store, own.jobs[0])) for path, own in present.items() if path.parent.name == "tables"
    }
    models = [path.parent for path in present if path.name == "model.safetensors"]
    if len(tables) == 1:
        yield from ("", *map(figures, tables.values()))
    elif tables:
        yield ""
        yield from (f"{name_of(sheet)}: {summary(sheet)}" for sheet in tables.values())
        yield ""
        yield from dict.fromkeys(note for sheet in tables.values() for note in sheet.remarks)
        if any(sheet.effects and len(sheet.seeds) == 1 for sheet in tables.values()):
            yield "With one seed, a difference may be only the noise of training. Add `seeds` to find out."
    yield ""
    for folder in models:
        scores = orjson.loads((folder / "scores.json").read_bytes())
        yield f"Model    {folder}: " + ", ".join(f"{metric} {scores[metric]:.1f}" for metric in METRICS)
    if tables:
        path = next(iter(tables))
        yield f"Tables   {path.parent if len(tables) > 1 else path}, also as CSV and LaTeX"
    for path in (path for path in present if path not in tables and path.parent not in models):
        if path.suffix == ".md":
            yield path.read_text("utf-8")
        yield f"{'Report' if path.suffix == '.html' else 'Wrote':8} {path}"
    if tracking.enabled and not tracking.uri and (tables or models):
        database = Path(publications[0].store).with_name("mlflow.db")
        yield f"MLflow   MLFLOW_DISABLE_TELEMETRY=true mlflow ui --backend-store-uri sqlite:///{database}"
        if tracking.experiment == Tracking().experiment:
            yield f"         then open {LINK}"
