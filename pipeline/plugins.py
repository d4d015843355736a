"""A plug-in is a user's Python file with dictionaries of further kinds. It runs only when the user names it."""

import sys
import traceback
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import NamedTuple

from superseg.model.kinds import BACKBONES, DECODERS, LOSSES

from .datasets.kinds import DATASETS
from .errors import InputError, reading
from .io.files import value_hash


class Role(NamedTuple):
    dictionary: str  # its name in a plug-in
    kinds: dict[str, str]
    base: str  # the class that its kinds extend


ROLES = {
    "backbone": Role("BACKBONES", BACKBONES, "superseg.model.backbones:BackboneSettings"),
    "decoder": Role("DECODERS", DECODERS, "superseg.model.decoders:DecoderSettings"),
    "loss": Role("LOSSES", LOSSES, "superseg.model.losses.criterion:LossSettings"),
    "dataset": Role("DATASETS", DATASETS, "superseg.pipeline.datasets.spec:Dataset"),
}
PREFIX = "plugin_"  # of the names that plug-ins are imported under
FILES: dict[tuple[str, str], Path] = {}  # the plug-in that defines each role's kind


def load_plugins(paths: Iterable[str | PathLike[str]]) -> None:
    loaded: list[Path] = []
    for path in dict.fromkeys(Path(path).expanduser().resolve() for path in paths):
        module = _import(path)
        defined = [(name, kind) for name, role in ROLES.items() for kind in _dictionary(module, role, path)]
        if not defined:
            raise InputError(f"{path}: it has none of {', '.join(role.dictionary for role in ROLES.values())}")
        for name, kind in defined:
            role, owner = ROLES[name], FILES.get((name, kind))
            if kind in role.kinds and (owner is None or owner in loaded):
                raise InputError(f"{path}: {owner or 'superseg'} already has a {name} named {kind}")
            settings = getattr(module, role.dictionary)[kind]
            role.kinds[kind] = f"{settings.__module__}:{settings.__qualname__}"
            FILES[name, kind] = path
        loaded.append(path)


def plugins_of(kinds: dict[str, str]) -> list[str]:
    """The files that define these kinds, which are given by role."""
    return sorted({str(FILES[pair]) for pair in kinds.items() if pair in FILES})


def _import(path: Path) -> ModuleType:
    with reading(path):
        source = path.read_bytes()
    name = PREFIX + value_hash([str(path), source.hex()])  # A file that was edited is imported anew.
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # for the modules beside it
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            trace = traceback.format_exception(error, limit=-3)
            raise InputError(f"{path}: it cannot be imported.\n{''.join(trace).rstrip()}") from error
    return sys.modules[name]


def _dictionary(module: ModuleType, role: Role, path: Path) -> dict[str, type]:
    kinds = getattr(module, role.dictionary, {})
    if not isinstance(kinds, dict):
        raise InputError(f"{path}: {role.dictionary} must be a dictionary of classes by name")
    for kind, settings in kinds.items():
        named = isinstance(kind, str) and kind.isascii() and kind.isidentifier()
        if not (named and isinstance(settings, type) and issubclass(settings, resolve_name(role.base))):
            raise InputError(
                f"{path}: {role.dictionary}[{kind!r}] must be a subclass of {role.base.replace(':', '.')}, "
                "under a name of letters, digits and _"
            )
    return kinds
