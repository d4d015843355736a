"""A paper's table as data: each row is a small override of the published recipe."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from superseg.model.settings import Settings
from superseg.pipeline.errors import InputError
from superseg.pipeline.flatten import flatten, nest
from superseg.pipeline.rendering import TICK, Line
from superseg.pipeline.settings import Recipe

from .config import Preset, validated

METRICS = ("mAP", "AP50", "AP25")


class Column(Settings):
    setting: str
    heading: str
    tick: bool = False  # shows a loss weight of 0 or 1 as a switch


class Row(Settings):
    set: dict[str, Any] = {}  # noqa: RUF012
    name: str | None = None
    published: tuple[float, float, float] | None = None
    reconstructed: bool = False


class Table(Settings):
    paper: str
    number: PositiveInt
    title: str
    columns: dict[str, Column]
    rows: Annotated[list[Row], Field(min_length=1)]


@dataclass(frozen=True)
class Recipes:
    """Applies, in rising precedence: the published recipe, the preset, the user's overrides, the row."""

    preset: Preset
    overrides: dict[str, Any]

    def resolve(self, changes: dict[str, Any], source: object) -> Recipe:
        layers = flatten(self.preset.overrides) | flatten(self.overrides) | changes
        recipe = validated(Recipe, nest(layers), source)
        queries = max(1, round(recipe.decoder.queries * self.preset.query_scale))
        return recipe.model_copy(update={"decoder": recipe.decoder.model_copy(update={"queries": queries})})

    def line(self, table: Table, row: Row, source: object) -> tuple[Recipe, Line]:
        """What to run for a row, and how to show it."""
        settings = {name: column.setting for name, column in table.columns.items()}
        changes = {settings.get(key, key): value for key, value in flatten(row.set).items()}
        recipe = self.resolve(changes, source)
        ours, theirs = flatten(recipe.model_dump()), flatten(validated(Recipe, nest(changes), source).model_dump())
        if unknown := sorted({*settings.values(), *changes} - ours.keys()):
            raise InputError(f"{source}: {unknown[0]}: no such setting")
        extra = {key: key for key in changes if key not in settings.values()}
        cells = [_cell(theirs[c.setting], ours[c.setting], c.tick) for c in table.columns.values()]
        if any(other.name or flatten(other.set).keys() - {*settings, *settings.values()} for other in table.rows):
            cells.append(row.name or ", ".join(f"{key}={_text(theirs[key])}" for key in extra))
        return recipe, Line(
            name=row.name or table.paper,
            setting=";".join(f"{name}={_text(theirs[key])}" for name, key in (settings | extra).items()),
            cells=cells,
            published=dict(zip(METRICS, row.published or ())),
            reconstructed=row.reconstructed,
            departures=_departures(ours, theirs),
        )


def _departures(ours: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
    found = []
    if ours["training.start"] == "pretrained":
        found.append(f"backbone from semantic and {ours['pretraining.target']} pretraining, not SSTNet's weights")
    changed = [key for key in ours if ours[key] != theirs[key] and not key.startswith("pretraining.")]
    return found + [f"{key}={_text(ours[key])}" for key in changed]


def _cell(published: Any, ours: Any, tick: bool) -> str:
    if published != ours:
        return f"{_text(published)} → {_text(ours)}"
    return TICK * bool(ours) if isinstance(ours, bool) or (tick and ours in (0, 1)) else _text(ours)


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_text, value))})"
    return f"{value:.10g}" if isinstance(value, int | float) else str(value)
