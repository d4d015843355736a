"""A digest of the code that a stage runs. Snakemake does not see imported modules."""

import ast
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

from ..io.files import value_hash
from ..stages import STAGES

# These cannot change a result: settings enter a job's id by value, and the rest only keeps the books.
IGNORED = {
    "superseg.model.settings",
    "superseg.pipeline.settings",
    "superseg.pipeline.errors",
    "superseg.pipeline.stages",
    "superseg.pipeline.io.files",
    "superseg.pipeline.jobs.store",
    "superseg.pipeline.jobs.runner",
    "superseg.pipeline.jobs.code_digest",
    "superseg.pipeline.jobs.hardware",
    "superseg.pipeline.training.device",
    "superseg.pipeline.gpu.tuning",
}
DATA = {"report": ["report/page.html"]}


@cache
def stage_digest(stage: str) -> str:
    if STAGES[stage].copies:
        return ""
    sources = {module: _parse(module)[0] for module in stage_modules(stage)}
    return value_hash(
        sources | {name: (Path(__file__).parents[1] / name).read_text("utf-8") for name in DATA.get(stage, ())}
    )


def stage_modules(stage: str) -> set[str]:
    """The stage's module and all of ours that it imports, at any depth."""
    found: set[str] = set()
    pending = [f"superseg.pipeline.stages.{stage}"]
    while pending:
        if (module := pending.pop()) not in found | IGNORED:
            found.add(module)
            pending += _parse(module)[1]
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
    return ast.unparse(tree), [name for name in imported if name.startswith("superseg.") and _path(name)]
