"""A filled sheet as Markdown and as LaTeX."""

import re

from tabulate import tabulate

from .layout import Block, caption, effect_blocks, figure_blocks, notes
from .sheet import TICK, Sheet

LATEX = str.maketrans({
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ",
    TICK: r"$\surd$", "±": r"$\pm$", "→": r"$\to$", "†": r"$\dagger$", "‡": r"$\ddagger$", "–": "--",
} | {symbol: f"\\{symbol}" for symbol in "&%$#_{}"})  # fmt: skip


def markdown(sheet: Sheet) -> str:
    def table(block: Block) -> str:
        headings, *rows = ([_escaped(cell) for cell in row] for row in (block.headings, *block.rows))
        title = f"**{_escaped(block.title)}**\n\n" if block.title else ""
        return title + tabulate(rows, headings, "pipe", disable_numparse=True, stralign="right")

    remarks = "\n".join(f"- {_escaped(note)}" for note in notes(sheet))
    parts = (
        f"## {_escaped(caption(sheet))}",
        *map(table, figure_blocks(sheet)),
        remarks,
        *map(table, effect_blocks(sheet)),
    )
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    text = re.sub(r"[\\`*|$~]|\](?=[(\[:])|(?<![a-z0-9])_|_(?![a-z0-9])", r"\\\g<0>", text.replace("\n", " "))
    return text.replace("&", "&amp;").replace("<", "&lt;")


def latex(sheet: Sheet) -> str:
    """Floats that need no package."""
    lines = []
    for number, block in enumerate((*figure_blocks(sheet), *effect_blocks(sheet))):
        title = ". ".join(filter(None, (caption(sheet), block.title)))
        columns = "".join("p{6cm}" if max(map(len, cells)) > 40 else "r" for cells in zip(block.headings, *block.rows))
        headings, *rows = (
            " & ".join(cell.translate(LATEX) for cell in row) + r" \\" for row in (block.headings, *block.rows)
        )
        lines += [
            r"\begin{table*}",
            r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{title.translate(LATEX)}}}",
            *(rf"\begin{{tabular}}{{{columns}}}", r"\hline", headings, r"\hline", *rows, r"\hline", r"\end{tabular}"),
        ]
        if number == 0:
            lines.append(rf"\par\smallskip\raggedright {' '.join(notes(sheet)).translate(LATEX)}")
        lines.append(r"\end{table*}")
    return "\n".join(lines) + "\n"
