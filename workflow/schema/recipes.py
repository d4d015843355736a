"""Resolves a row's settings from the published recipe, the preset, the user's overrides and the row itself."""

from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from pydantic import Field

from superseg.model.settings import Settings
from superseg.pipeline.flatten import flatten, nest
from superseg.pipeline.settings import QueryFormerRecipe, Recipe, SPFormerRecipe

from ..config import HERE, DatasetName, Family, Preset, read_yaml, validated

RECIPES: dict[str, type[Recipe]] = {"spformer": SPFormerRecipe, "queryformer": QueryFormerRecipe}
HARMLESS = ("mixed_precision", "accumulation", "min_confidence")
SCOPES = {*get_args(Family), *get_args(DatasetName)}


class Method(Settings):
    models: dict[str, dict[str, Any]]  # the reference models, as changes
    published: dict[str, Any] = Field(default_factory=dict)


@cache
def method(family: str) -> Method:
    return read_yaml(Method, HERE / "methods" / f"{family}.yaml")


@dataclass(frozen=True)
class Resolved:
    ours: Recipe
    published: Recipe  # the same row, had the preset and the user changed nothing
    departures: list[str]
    overridden: bool = False  # whether the preset or the user changes what is learned or scored


@dataclass(frozen=True)
class Recipes:
    preset: Preset
    overrides: dict[str, Any]
    has_sstnet: bool = False

    def resolve(self, family: Family, dataset: DatasetName, changes: dict[str, Any], source: object) -> Resolved:
        base, preset, user = (
            _in_scope(layer, family, dataset)
            for layer in (method(family).published, self.preset.overrides, self.overrides)
        )
        stand_in = {"training.start": "pretrained"} if family == "spformer" and not self.has_sstnet else {}
        ours = validated(RECIPES[family], nest(base | stand_in | preset | user | flatten(changes)), source)
        published = validated(RECIPES[family], nest(base | flatten(changes)), source)
        scale, decoder = self.preset.query_scale.get(family, 1), ours.decoder
        counts: dict[str, Any] = {"queries": max(1, round(decoder.queries * scale))}
        if decoder.kind == "queryformer":
            counts["seeds"] = tuple(max(1, round(seeds * scale)) for seeds in decoder.seeds)
        ours = ours.model_copy(update={"decoder": decoder.model_copy(update=counts)})
        if tested := ours.inference.queries:
            inference = ours.inference.model_copy(update={"queries": max(1, round(tested * scale))})
            ours = ours.model_copy(update={"inference": inference})
        departures = _departures(ours, published, dataset)
        plain = flatten(validated(RECIPES[family], nest(base | stand_in | flatten(changes)), source).model_dump())
        overridden = any(v != plain[k] and not k.endswith(HARMLESS) for k, v in flatten(ours.model_dump()).items())
        return Resolved(ours, published, departures, overridden)


def _in_scope(layer: dict[str, Any], family: str, dataset: str) -> dict[str, Any]:
    """A key may be limited to a family or a dataset, as in `queryformer.s3dis.training.epochs`; the narrowest wins."""
    found = []
    for key, value in flatten(layer).items():
        parts = key.split(".")
        scopes = next((index for index, part in enumerate(parts) if part not in SCOPES), 0)
        name = ".".join(parts[scopes:])
        # A setting that only the other family has is for that one. A typo is for neither, and is reported.
        elsewhere = (
            family not in parts[:scopes] and name not in _keys(family) and any(name in _keys(f) for f in RECIPES)
        )
        if set(parts[:scopes]) <= {family, dataset} and not elsewhere:
            found.append((scopes, name, value))
    return {name: value for _, name, value in sorted(found, key=lambda item: item[0])}


@cache
def _keys(family: str) -> set[str]:
    return set(flatten(RECIPES[family].model_validate({}).model_dump()))


def _departures(recipe: Recipe, published: Recipe, dataset: str) -> list[str]:
    ours, theirs, found = flatten(recipe.model_dump()), flatten(published.model_dump()), []
    if recipe.training.start == "pretrained":
        instead = ", not SSTNet's weights" if published.training.start == "sstnet" else ""
        found.append(f"backbone from semantic and {recipe.pretraining.target} pretraining{instead}")
    if recipe.training.start == "pretrained" and recipe.pretraining.accumulation > 1:
        found.append(f"pretraining.accumulation={recipe.pretraining.accumulation}")
    if dataset == "s3dis":
        found.append("our own superpoints, since the paper's were not released")
    unused = ("pretraining.", *{"s3dis": ["superpoints.mesh."], "own": []}.get(dataset, ["superpoints.cloud."]))
    return found + [
        f"{key}={as_text(ours[key])}" for key in ours if ours[key] != theirs[key] and not key.startswith(unused)
    ]


def as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(as_text, value))})"
    return f"{value:.10g}" if isinstance(value, int | float) else str(value)
