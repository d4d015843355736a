"""What is asked of a reader, and what it gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ..colours import named_colours
from ..mesh import NO_FACES, Fields, Mesh, make_mesh, positions

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}


class Request(NamedTuple):
    columns: str | None = None  # as in `ScanOptions`
    fields: tuple[str, ...] = ()  # wanted besides position and colour


@dataclass(frozen=True)
class ScanFile:
    mesh: Mesh
    colours: str | None = None  # where they came from
    fields: Fields = field(default_factory=dict)
    metres: tuple[float, ...] | None = None  # in one unit of x, y and z, if the file says
    usual_up: str | None = "z"  # in its format

    @classmethod
    def of(cls, fields: Fields, faces: np.ndarray = NO_FACES) -> Self:
        colours, source = named_colours(fields)
        return cls(make_mesh(positions(fields), colours, faces), source, fields)


def field_name(name: str) -> str:
    """CloudCompare saves a property `label` as `scalar_label`."""
    return name.lower().removeprefix("scalar_")


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library's reader, whose errors are of any type and are not written for users."""
    try:
        yield
    except (OSError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"it is cut short, or is not a valid {kind} file") from error
