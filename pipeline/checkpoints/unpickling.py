"""Reads the plain values in a pickle, without importing or calling anything that it names."""

import pickletools
from dataclasses import dataclass, field
from typing import Any

MAX_OPERATIONS = 2_000_000  # A released checkpoint has some 60,000.
MARK = object()
CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": (), "MARK": MARK}


@dataclass(eq=False, repr=False)
class Inert:
    """Stands for a class or function by its `name`, or for the result of calling that with `arguments`."""

    name: str
    arguments: Any = None
    state: Any = None
    items: dict[Any, Any] = field(default_factory=dict)  # of an OrderedDict, say


def read_pickle(data: bytes) -> Any:
    """Raises ValueError, IndexError or KeyError if it is malformed."""
    stack: list[Any] = []
    memo: dict[Any, Any] = {}
    for count, (operation, argument, _) in enumerate(pickletools.genops(data)):
        if count > MAX_OPERATIONS:
            raise ValueError(f"its pickle has over {MAX_OPERATIONS:,} operations")
        if operation.name == "STOP":
            break
        if operation.name.endswith("PUT") or operation.name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif operation.name.endswith("GET"):
            stack.append(memo[argument])
        else:
            stack += _results(operation, argument, _operands(operation, stack))
    return stack.pop()


def _operands(operation: pickletools.OpcodeInfo, stack: list[Any]) -> list[Any]:
    """Takes them off the stack, and leaves out the mark that may precede some."""
    fixed, marked = len(operation.stack_before), []
    if pickletools.markobject in operation.stack_before:
        fixed = operation.stack_before.index(pickletools.markobject)
        while (item := stack.pop()) is not MARK:
            marked.append(item)
    return [stack.pop() for _ in range(fixed)][::-1] + marked[::-1]


def _results(operation: pickletools.OpcodeInfo, argument: Any, operands: list[Any]) -> list[Any]:
    match operation.name, operands:
        case name, _ if name in CONSTANTS:
            return [CONSTANTS[name]]
        case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3", _:
            return [tuple(operands)]
        case "EMPTY_LIST" | "LIST", _:
            return [operands]
        case "EMPTY_DICT" | "DICT", _:
            return [_pairs(operands)]
        case "APPEND" | "APPENDS" | "ADDITEMS", [target, *items]:
            if isinstance(target, list):
                target += items
            return [target]
        case "SETITEM" | "SETITEMS", [dict() | Inert() as target, *items]:
            (target.items if isinstance(target, Inert) else target).update(_pairs(items))
            return [target]
        case "GLOBAL", _:
            return [Inert(argument.replace(" ", "."))]
        case "STACK_GLOBAL", [str(module), str(name)]:
            return [Inert(f"{module}.{name}")]
        case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX", [Inert(name=name), arguments, *_]:
            return [Inert(name, arguments)]
        case "BINPERSID", [key]:
            return [Inert("storage", key)]
        case "BUILD", [Inert() as target, state]:
            target.state = state
            return [target]
        case "DUP", [item]:
            return [item, item]
    # What is left gives a number or a string, or nothing, or something that we have no use for.
    return [Inert(operation.name) if argument is None else argument for _ in operation.stack_after]


def _pairs(items: list[Any]) -> dict[Any, Any]:
    """Other keys are left out, since a nested one can take for ever to hash."""
    return {key: value for key, value in zip(items[::2], items[1::2]) if isinstance(key, str)}
