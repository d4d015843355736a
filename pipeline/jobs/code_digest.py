"""A digest of the code that a job runs. Snakemake does not see imported modules."""

import ast
import sys
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from ..datasets.kinds import GENERATORS
from ..io.files import value_hash
from ..io.suffixes import READERS
from ..plugins import FILES, PREFIX, ROLES
from ..stages import STAGES
from .syntax import needed_by, parse, syntax

# These cannot change a result: settings enter a job's id by value, and the rest only keeps the books.
IGNORED = {
    "superseg.model.kinds",
    "superseg.model.settings",
    "superseg.pipeline.settings",
    "superseg.pipeline.training.recipe",
    "superseg.pipeline.errors",
    "superseg.pipeline.plugins",
    "superseg.pipeline.stages",
    "superseg.pipeline.datasets.kinds",
    "superseg.pipeline.io.files",
    "superseg.pipeline.jobs.store",
    "superseg.pipeline.jobs.runner",
    "superseg.pipeline.jobs.code_digest",
    "superseg.pipeline.jobs.hardware",
    "superseg.pipeline.jobs.syntax",
    "superseg.pipeline.training.device",
    "superseg.pipeline.training.watching",
    "superseg.pipeline.gpu.tuning",
}
KINDS = {name: role.kinds for name, role in ROLES.items()} | {"generator": GENERATORS}
FORMATS = "superseg.pipeline.io.formats"  # It imports a reader for whatever file it is given.
DATA = {"report": ["report/page.html", "report/parts.html", "report/page.css"]}


def kinds_in(settings: dict[str, Any]) -> dict[str, str]:
    """By role, from a job's settings as JSON holds them."""
    chosen = {role: settings[role] for role in KINDS if role in settings}
    return {role: value["kind"] if isinstance(value, dict) else value for role, value in chosen.items()}


def is_known(kinds: dict[str, str]) -> bool:
    return all(kind in KINDS[role] for role, kind in kinds.items())


def code_digest(stage: str, kinds: dict[str, str]) -> str:
    """Of the stage's module, of the definitions of these kinds, and of all that they import from us or the user."""
    if STAGES[stage].copies:
        return ""
    return _digest(stage, frozenset(KINDS[role][kind] for role, kind in kinds.items()))


def digest_of_all_code() -> str:
    everything = frozenset(definition for kinds in KINDS.values() for definition in kinds.values())
    return value_hash([_digest(stage, everything) for stage in STAGES if not STAGES[stage].copies])


@cache
def _digest(stage: str, definitions: frozenset[str]) -> str:
    sources: set[tuple[str, str]] = set()
    pending, seen = [f"superseg.pipeline.stages.{stage}", *definitions], set(IGNORED)
    while pending:
        name = pending.pop()
        if not name.startswith(PREFIX):  # Only a plug-in counts in part.
            name = name.partition(":")[0]
        if name not in seen:
            seen.add(name)
            source, imported = _parse(name)
            sources.add((name.rpartition(":")[2], source))  # Where a plug-in lies changes nothing.
            pending += imported
    data = [(Path(__file__).parents[1] / name).read_text("utf-8") for name in DATA.get(stage, ())]
    return value_hash([sorted(sources), data])


@cache
def _parse(name: str) -> tuple[str, list[str]]:
    """A module's code, or the part that `module:definition` needs; and the modules that it imports and that count."""
    module, _, definition = name.partition(":")
    path = _path(module) or Path(sys.modules[module].__file__ or "")
    statements = parse(path.read_bytes())
    if definition:
        statements = needed_by(definition.partition(".")[0], statements, [role.dictionary for role in ROLES.values()])
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    imported = [f"{FORMATS}.{reader}" for reader in READERS.values()] if module == FORMATS else []
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            imported += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    if module.startswith("superseg."):  # We import nothing of the user's, whatever its name.
        imported = [name for name in imported if name.startswith("superseg.")]
    return value_hash(syntax(statements)), [name for name in imported if _path(name)]


def _path(module: str) -> Path | None:
    """Of one of our modules, or of one that lies beside a plug-in."""
    parts = module.split(".")
    if parts[0] == "superseg" and parts[1:]:
        bases = [Path(import_module(f"superseg.{parts[1]}").__path__[0], *parts[2:])]
    else:
        bases = [plugin.parent.joinpath(*parts) for plugin in FILES.values()]
    files = (path for base in bases for path in (base.with_suffix(".py"), base / "__init__.py"))
    return next(filter(Path.is_file, files), None)
