"""Resolves a row's settings from the published recipe, the preset, the user's overrides and the row itself."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple, get_args

from pydantic import Field

from superseg.model.kinds import BACKBONES, DECODERS, LOSSES, settings_class
from superseg.model.settings import Settings
from superseg.pipeline.datasets.kinds import DATASETS
from superseg.pipeline.errors import InputError, reading
from superseg.pipeline.flatten import flatten, nest
from superseg.pipeline.settings import STARTS, InputSettings
from superseg.pipeline.training.recipe import Recipe

from ..config import HERE, Family, Method, Preset
from ..inputs.locations import NotConfigured
from ..inputs.models import OutsideModel
from .validation import read_yaml, validated

KINDS = {"backbone": BACKBONES, "decoder": DECODERS, "loss": LOSSES}  # the sections whose settings depend on a kind
FAMILIES: dict[str, Family] = {"queryformer": "queryformer", "anchored": "rooms"}  # by the kind of decoder
ROOMS = Method(family="rooms", dataset="varied")  # No preset changes its recipe, which is no paper's.
HARMLESS = ("mixed_precision", "accumulation", "min_confidence")


class FamilyFile(Settings):
    models: dict[str, dict[str, Any]]  # the reference models, as changes
    departures: dict[str, list[str]] = Field(default_factory=dict)  # each with the datasets that it is for, if not all
    published: dict[str, Any] = Field(default_factory=dict)
    fine_tuning: dict[str, Any] = Field(default_factory=dict)  # its changes when it starts from a model


@cache
def family_file(family: str) -> FamilyFile:
    return read_yaml(FamilyFile, HERE / "methods" / f"{family}.yaml")


def reference_methods() -> dict[str, Method]:
    return {
        name: Method(family=family, set=changes)
        for family in get_args(Family)
        for name, changes in family_file(family).models.items()
    }


@dataclass(frozen=True)
class Resolved:
    ours: Recipe
    published: Recipe  # the same row, had the preset and the user changed nothing
    departures: list[str]
    overridden: bool = False  # whether the preset or the user changes what is learned or scored


class Layer(NamedTuple):
    values: dict[str, Any]  # by dotted key
    aimed: set[str]  # the keys that were written for this family alone


@dataclass(frozen=True)
class Recipes:
    preset: Preset
    overrides: dict[str, Any]
    has_sstnet: bool = False
    find_model: Callable[[str], OutsideModel] | None = None

    def resolve(self, family: Family | None, dataset: str, changes: dict[str, Any], source: object) -> Resolved:
        """Without a `family`, it is that of the model that `changes` start from, or else SPFormer's."""
        family = family or self._family_of(flatten(changes).get("training.start"))
        changes = _in_scope(changes, family, dataset).values
        base = _in_scope(family_file(family).published, family, dataset).values
        preset = {} if family == "rooms" else _in_scope(self.preset.overrides, family, dataset).values
        user = _in_scope(self.overrides, family, dataset)
        everything = base | preset | user.values | changes

        # SSTNet's weights fit only the backbone and the input that they were trained with.
        fits = everything.get("backbone.kind", "unet") == "unet" and "input.features" not in everything
        stand_in = {}
        if base.get("training.start") == "sstnet" and not (self.has_sstnet and fits):
            stand_in = {"training.start": "pretrained"}
        model = self._model(everything.get("training.start"))
        inherited = _inherited(model, everything, changes) | flatten(family_file(family).fine_tuning) if model else {}

        # A key that was written for this very kind must be one of its settings.
        strict = {key for key in user.aimed if f"{key.partition('.')[0]}.kind" not in changes} | changes.keys()
        try:
            ours = _recipe(base | stand_in | preset | inherited | user.values | changes, source, strict)
        except InputError as error:
            if not model or "training.start" in changes:
                raise
            _recipe(everything, source, strict)  # A mistake that is not the model's stops the run.
            raise NotConfigured(f"{error}, given that it starts from {model.label}") from error
        if "decoder.queries" not in inherited:
            ours = _scaled(ours, self.preset.query_scale.get(family, 1))
        if "training.start" in changes:  # The row itself has asked for that model's sizes.
            base = base | inherited
        published = _recipe(base | changes, source)
        plain = flatten(_recipe(base | stand_in | changes, source).model_dump())
        changed = [key for key, value in flatten(ours.model_dump()).items() if value != plain.get(key)]
        overridden = not all(key.endswith(HARMLESS) for key in changed)
        departures = _departures(ours, published, dataset)
        if not self.preset.generated_data:
            departures += [text for text, only in family_file(family).departures.items() if dataset in only or not only]
        return Resolved(ours, published, departures, overridden)

    def _model(self, start: object) -> OutsideModel | None:
        return self.find_model(start) if self.find_model and isinstance(start, str) and start not in STARTS else None

    def _family_of(self, start: object) -> Family:
        model = self._model(start)
        return FAMILIES.get(model.kinds["decoder"], "spformer") if model else "spformer"


def _inherited(model: OutsideModel, everything: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """The settings that a model's weights are used to, by dotted key. Its decoder's are left out if we have another."""
    details, kind = model.details, model.kinds["decoder"]
    inputs = InputSettings(**details["input"]).model_dump(
        exclude={"background_labels", "targets"}
    )  # These are the data's.
    sections = {"input": inputs, "backbone": details["backbone"]}
    if "augmentation" in details:
        sections["augmentation"] = details["augmentation"]
    if "training.start" in changes:
        if changes.get("decoder.kind", kind) == kind:
            sections["decoder"] = details["decoder"]
    elif everything.get("decoder.kind", "spformer") == kind:
        # Under `overrides`, a start reaches every row. Each keeps its kind and its switches, or Mask3D's weights would
        # turn QueryFormer's rows into Mask3D's.
        sections["decoder"] = {key: value for key, value in details["decoder"].items() if not isinstance(value, bool)}
    return flatten(sections)


def _in_scope(layer: dict[str, Any], family: str, dataset: str) -> Layer:
    """A key may be limited to a family or a dataset, as in `queryformer.s3dis.training.epochs`; the narrowest wins."""
    known_scopes = {*get_args(Family), *DATASETS}
    found = []
    for key, value in flatten(layer).items():
        parts = key.split(".")
        count = next((index for index, part in enumerate(parts) if part not in known_scopes), 0)
        scopes, name = parts[:count], ".".join(parts[count:])
        if set(scopes) <= {family, dataset}:
            found.append((scopes, name, value))
    found.sort(key=lambda item: len(item[0]))
    return Layer({name: value for _, name, value in found}, {name for scopes, name, _ in found if family in scopes})


def _recipe(values: dict[str, Any], source: object, strict: Collection[str] = ()) -> Recipe:
    """A setting that only other kinds have is for those, unless it is `strict`. A typo is for none, and is reported."""
    known, others = set(_shared_keys()), set()
    for section, kinds in KINDS.items():
        with reading(f"{source}: {section}.kind"):
            chosen = settings_class(kinds, values.get(f"{section}.kind", next(iter(kinds))))
        known |= {f"{section}.{name}" for name in chosen.model_fields}
        others |= {f"{section}.{name}" for kind in kinds for name in settings_class(kinds, kind).model_fields}
    left_out = others - known - set(strict)
    return validated(Recipe, nest({key: value for key, value in values.items() if key not in left_out}), source, known)


@cache
def _shared_keys() -> list[str]:
    return list(flatten(Recipe().model_dump(exclude=set(KINDS))))


def _scaled(recipe: Recipe, factor: float) -> Recipe:
    inference = recipe.inference
    if inference.queries:
        inference = inference.model_copy(update={"queries": max(1, round(inference.queries * factor))})
    return recipe.model_copy(update={"decoder": recipe.decoder.scaled(factor), "inference": inference})


def _departures(recipe: Recipe, published: Recipe, dataset: str) -> list[str]:
    found = []
    if recipe.training.start == "pretrained":
        instead = ", not SSTNet's weights" if published.training.start == "sstnet" else ""
        found.append(f"backbone from semantic and {recipe.pretraining.target} pretraining{instead}")
        if recipe.pretraining.accumulation > 1:
            found.append(f"pretraining.accumulation={recipe.pretraining.accumulation}")
    if recipe.training.start not in STARTS:
        found.append(f"fine-tuned from {recipe.training.start}")
    if dataset == "s3dis" and recipe.decoder.superpoint_pooling:
        found.append("our own superpoints, since the paper's were not released")
    unused = ["pretraining."] if recipe.training.start in STARTS else ["pretraining.", "training.start"]
    if (geometry := resolve_name(DATASETS[dataset]).geometry) != "either":
        unused.append("superpoints.cloud." if geometry == "mesh" else "superpoints.mesh.")
    theirs = flatten(published.model_dump())
    for key, value in flatten(recipe.model_dump()).items():
        if value != theirs.get(key) and not key.startswith(tuple(unused)):
            found.append(f"{key}={as_text(value)}")
    return found


def as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(as_text, value))})"
    return f"{value:.10g}" if isinstance(value, int | float) else str(value)
