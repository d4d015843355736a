"""A digest of the code that a job runs. Snakemake does not see imported modules."""

import ast
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from superseg.model.kinds import BACKBONES, DECODERS

from ..datasets.kinds import READERS
from ..io import suffixes
from ..io.files import value_hash
from ..stages import STAGES

# These cannot change a result: settings enter a job's id by value, and the rest only keeps the books.
IGNORED = {
    "superseg.model.kinds",
    "superseg.model.settings",
    "superseg.pipeline.settings",
    "superseg.pipeline.errors",
    "superseg.pipeline.stages",
    "superseg.pipeline.datasets.kinds",
    "superseg.pipeline.io.files",
    "superseg.pipeline.jobs.store",
    "superseg.pipeline.jobs.runner",
    "superseg.pipeline.jobs.code_digest",
    "superseg.pipeline.jobs.hardware",
    "superseg.pipeline.training.device",
    "superseg.pipeline.gpu.tuning",
}
FORMATS = {name: f"superseg.pipeline.io.formats.{name}" for name in suffixes.READERS.values()}
# The modules that import others by kind, each with the setting that chooses and with the choices.
LOOKUPS = {
    "superseg.model.backbones": ("backbone", BACKBONES),
    "superseg.model.decoders": ("decoder", DECODERS),
    "superseg.pipeline.stages.prepare": ("dataset", READERS),
    "superseg.pipeline.io.formats": ("format", FORMATS),
}
DATA = {"report": ["report/page.html"]}

Choices = frozenset[tuple[str, str]]  # pairs of a setting and its kind


def code_digest(stage: str, settings: dict[str, Any]) -> str:
    """`settings` are the job's, as JSON holds them."""
    if STAGES[stage].copies:
        return ""
    chosen = {name: settings[name] for name, _ in LOOKUPS.values() if name in settings}
    kinds = {name: value["kind"] if isinstance(value, dict) else value for name, value in chosen.items()}
    return _digest(stage, frozenset(kinds.items()))


@cache
def _digest(stage: str, choices: Choices) -> str:
    sources = {module: _parse(module)[0] for module in _modules(stage, dict(choices))}
    data = {name: (Path(__file__).parents[1] / name).read_text("utf-8") for name in DATA.get(stage, ())}
    return value_hash(sources | data)


def _modules(stage: str, choices: dict[str, str]) -> set[str]:
    """The stage's module and all of ours that it imports, at any depth. Without a choice, every kind counts."""
    found: set[str] = set()
    pending = [f"superseg.pipeline.stages.{stage}"]
    while pending:
        module = pending.pop()
        if module in found or module in IGNORED:
            continue
        found.add(module)
        pending += _parse(module)[1]
        if module in LOOKUPS:
            setting, kinds = LOOKUPS[module]
            used = [kinds[choices[setting]]] if setting in choices else kinds.values()
            pending += [name.partition(":")[0] for name in used]
    return found


@cache
def _path(module: str) -> Path | None:
    _, package, *rest = module.split(".")
    base = Path(import_module(f"superseg.{package}").__path__[0]).joinpath(*rest)
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def _parse(module: str) -> tuple[str, list[str]]:
    """The code without comments, docstrings or layout, and the modules of ours that it imports."""
    path = _path(module)
    assert path
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    tree, imported = ast.parse(path.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            imported += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return syntax(tree), [name for name in imported if name.startswith("superseg.") and _path(name)]


def syntax(node: object) -> str:
    """A syntax tree as text that every Python agrees on, which is true of neither `ast.dump` nor `ast.unparse`."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Some versions of 3.12 add empty parts.
        return "f" + syntax([part for part in node.values if syntax(part) != "''"])
    if isinstance(node, ast.AST):  # Newer versions add fields, which are empty in code that older ones can run.
        fields = (f"{name}={syntax(value)}" for name, value in ast.iter_fields(node) if value not in (None, []))
        return f"{type(node).__name__}({','.join(fields)})"
    if isinstance(node, list):
        return f"[{','.join(map(syntax, node))}]"
    return ascii(node)
