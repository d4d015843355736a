"""Checks values against a class of settings, with errors that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from superseg.pipeline.errors import InputError, reading
from superseg.pipeline.flatten import flatten


def validated[Model: BaseModel](model: type[Model], values: Any, source: object, known: Iterable[str] = ()) -> Model:
    """Raises an error that names `source` and each key at fault. A typo is compared with the `known` keys."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            # Pydantic adds the kinds of a union to the path, in words of its own.
            key = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                close = get_close_matches(key, [*known] or _keys(model), 1)
                message = "no such setting" + "".join(f"; did you mean {name}?" for name in close)
            problems.append(f"{source}: {key}: {message}" if key else f"{source}: {message}")
        raise InputError("\n".join(problems)) from None


def _keys(model: type[BaseModel]) -> list[str]:
    return [*model.model_fields, *flatten(model.model_construct().model_dump())]


def read_yaml[Model: BaseModel](model: type[Model], path: Path) -> Model:
    with reading(path, yaml.YAMLError):
        values = yaml.safe_load(path.read_bytes())
    return validated(model, values, path)
