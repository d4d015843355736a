"""A filled sheet as Markdown."""

import re

from tabulate import tabulate

from .layout import Block, claim_blocks, effect_blocks, figure_blocks
from .names import caption
from .notes import background, cautions, legend
from .sheet import Sheet


def markdown(sheet: Sheet) -> str:
    others = map(_table, (*effect_blocks(sheet), *claim_blocks(sheet)))
    return "\n\n".join(filter(None, [figures(sheet), *others, _bullets(background(sheet))])) + "\n"


def figures(sheet: Sheet) -> str:
    """The table itself, with the notes that change how it is read."""
    parts = f"## {_escaped(caption(sheet))}", *map(_table, figure_blocks(sheet))
    return "\n\n".join([*parts, _bullets([*legend(sheet), *cautions(sheet)])]).strip()


def _table(block: Block) -> str:
    headings, *rows = ([_escaped(cell) for cell in row] for row in (block.headings, *block.rows))
    title = f"**{_escaped(block.title)}**\n\n" if block.title else ""
    sides = ["left", *["right"] * len(headings[1:])]
    return title + tabulate(rows, headings, "pipe", disable_numparse=True, colalign=sides)


def _bullets(notes: list[str]) -> str:
    return "\n".join(f"- {_escaped(note)}" for note in notes)


def _escaped(text: str) -> str:
    text = re.sub(r"[\\`*|$~]|\](?=[(\[:])|(?<![a-z0-9])_|_(?![a-z0-9])", r"\\\g<0>", text.replace("\n", " "))
    return text.replace("&", "&amp;").replace("<", "&lt;")
