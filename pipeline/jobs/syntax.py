"""Reduces Python source to what can change a result."""

import ast
from collections.abc import Iterable


def parse(source: bytes) -> list[ast.stmt]:
    """Its statements without docstrings, and with a statement of its own for each name that is imported at the top."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    statements: list[ast.stmt] = []
    for statement in tree.body:
        if isinstance(statement, ast.ImportFrom):
            statements += [ast.ImportFrom(statement.module, [name], statement.level) for name in statement.names]
        else:
            statements.append(statement)
    return statements


def needed_by(name: str, statements: list[ast.stmt], others: Iterable[str]) -> list[ast.stmt]:
    """A module's statements, but for the definitions that only `others` need and `name` does not."""
    theirs = _reached(others, statements)
    rest = [statement for statement in statements if statement not in theirs]
    ours = _reached([name, *(used for statement in rest for used in _used(statement))], statements)
    return [statement for statement in statements if statement in ours or statement not in theirs]


def _reached(names: Iterable[str], statements: list[ast.stmt]) -> set[ast.stmt]:
    """The definitions of these names, and of all that they use."""
    found: set[ast.stmt] = set()
    wanted = set(names)
    while new := [own for own in statements if own not in found and wanted.intersection(_defined(own))]:
        found.update(new)
        wanted.update(*map(_used, new))
    return found


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
        case ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return [alias.asname or alias.name.partition(".")[0] for alias in names]
    return []


def _used(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def syntax(node: object) -> str:
    """A syntax tree as text that every Python agrees on, which is true of neither `ast.dump` nor `ast.unparse`."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return "f" + syntax(node.values)
    if isinstance(node, ast.AST):  # Newer versions add fields, which are empty in code that older ones can run.
        fields = (f"{name}={syntax(value)}" for name, value in ast.iter_fields(node) if value not in (None, []))
        return f"{type(node).__name__}({','.join(fields)})"
    if isinstance(node, list):
        return f"[{','.join(map(syntax, node))}]"
    return ascii(node)
