"""Writes docs/settings.md from the classes of settings and their comments: `python docs/write_settings.py`."""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from superseg.pipeline.flatten import flatten
from superseg.pipeline.training.recipe import Recipe
from superseg.workflow.config import Config, Preset
from superseg.workflow.schema.recipes import KINDS, Recipes
from superseg.workflow.schema.table import Table

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """# Settings

Every setting, from the code; `python docs/write_settings.py` writes this page. A dot stands for nesting in YAML.

## Recipes

Give these under `overrides`, or under `set` in a method or a table's row: see [adding an experiment](experiments.md).
The defaults are those of the published SPFormer. The column Mask3D has what it and QueryFormer use instead, on
ScanNet. The presets `demo` and `screen` change some of both."""


def page() -> str:
    mask3d = flatten(Recipes(Preset(), {}).resolve("queryformer", "scannet", {}, "").published.model_dump())
    parts = [INTRODUCTION]
    for section, field in Recipe.model_fields.items():
        if section not in KINDS:
            parts += [f"### {section}", _table(_rows(_model_in(field.annotation), f"{section}."), mask3d)]
        for kind, definition in KINDS.get(section, {}).items():
            rows = (row for row in _rows(resolve_name(definition), f"{section}.") if row[0] != f"{section}.kind")
            used = mask3d if mask3d[f"{section}.kind"] == kind else {}
            parts += [f"### {section}, with `kind: {kind}`", _table(rows, used)]
    parts += ["## config.yaml", _table(_rows(Config, ""), {}), "## A table's file", _table(_rows(Table, ""), {})]
    return "\n\n".join(parts) + "\n"


def _rows(model: Any, prefix: str) -> Iterator[tuple[str, str, str]]:
    """Each key, its default and its meaning."""
    for name, field in model.model_fields.items():
        if inner := _model_in(field.annotation):
            marks: dict[object, str] = {list: "[]", dict: ".NAME"}
            yield from _rows(inner, f"{prefix}{name}{marks.get(get_origin(field.annotation), '')}.")
        elif name != "kind" or not prefix.startswith("data."):
            default = "required" if field.is_required() else _as_yaml(field.get_default(call_default_factory=True))
            meaning = _comment(model, name)
            if get_origin(field.annotation) is Literal and get_args(field.annotation)[1:]:
                meaning += f" One of {', '.join(map(_as_yaml, get_args(field.annotation)))}."
            yield prefix + name, default, meaning


def _model_in(annotation: Any) -> type[BaseModel] | None:
    classes = (own for own in (annotation, *get_args(annotation)) if inspect.isclass(own))
    return next((own for own in classes if issubclass(own, BaseModel)), None)


def _comment(model: type[BaseModel], name: str) -> str:
    """The one after the field or else above it, in this class or in the nearest that it extends."""
    for owner in model.__mro__[: model.__mro__.index(BaseModel)]:
        source = re.sub(r"  # noqa: \w+", "", inspect.getsource(owner))
        found = re.search(rf"^    {name}: .*  # (.*)", source, re.MULTILINE)
        if found := found or re.search(rf"^    # (.*)\n    {name}: ", source, re.MULTILINE):
            return f"{found[1][0].upper()}{found[1][1:].rstrip('.')}."
    return ""


def _as_yaml(value: object) -> str:
    return "`" + json.dumps(to_jsonable_python(value)).replace('"', "") + "`"


def _table(rows: Iterator[tuple[str, str, str]], mask3d: dict[str, Any]) -> str:
    lines = [["Setting", "Default", "Mask3D", "Meaning"]]
    for key, default, meaning in rows:
        if not meaning:
            raise ValueError(f"{key} has no comment")
        other = _as_yaml(mask3d[key]) if key in mask3d else default
        lines.append(
            [f"`{key}`", default, "" if other.replace(".0`", "`") == default.replace(".0`", "`") else other, meaning]
        )
    if not any(line[2] for line in lines[1:]):
        lines = [[key, default, meaning] for key, default, _, meaning in lines]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
