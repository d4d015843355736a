"""A filled sheet as LaTeX: in full, and bare for a paper."""

import re
from collections.abc import Iterable
from textwrap import wrap

from .layout import METRICS_ACROSS, Block, claim_blocks, effect_blocks, figure_blocks
from .names import METHOD, caption
from .notes import background, cautions, legend
from .sheet import TICK, Sheet

GREEK = (
    "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda μ mu ν nu ξ xi π pi "
    "ρ rho σ sigma τ tau υ upsilon φ phi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Σ Sigma Φ Phi Ω Omega"
)
SYMBOLS = f"{TICK} surd ± pm → to † dagger ‡ ddagger × times ≤ leq ≥ geq ≈ approx ∞ infty {GREEK}"
ESCAPES = str.maketrans(
    {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"}
    | {">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "–": "--", "−": "$-$"}
    | {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {symbol: f"$\\{name}$" for symbol, name in re.findall(r"(\S) (\w+)", SYMBOLS)}
)
SUBSCRIPTS = {f"{box}AP{iou}": f"{box}AP$_{{{iou}}}$" for box in ("", "box ") for iou in (50, 25)}

# In points. The widths are those of the narrowest usual two-column paper, the class `article`.
COLUMN, PAGE, PADDING = 229, 469, 4
MOST_ROWS = 40  # that a page holds in larger type than the smallest
EM = {"small": 9.25, "footnotesize": 8.5, "scriptsize": 8.0}  # by size of type
LONGEST_CELL, LONGEST_HEADING = 32, 10  # in letters; longer ones are wrapped
WIDTHS = dict.fromkeys("fijlrt.,:;()[] ", 0.36) | dict.fromkeys(f"mwMW±→+-%{TICK}", 0.9)  # in ems, rather too large


def full_latex(sheet: Sheet) -> str:
    """A float for each block. It needs no package."""
    choices = (list(figure_blocks(sheet, across)) for across in range(METRICS_ACROSS, 0, -1))
    fitting = (blocks for blocks in choices if all(_width([block], "scriptsize") <= PAGE for block in blocks))
    figures, lines = next(fitting, list(figure_blocks(sheet))), []
    for count, block in enumerate((*figures, *effect_blocks(sheet), *claim_blocks(sheet))):
        title = ". ".join(filter(None, (caption(sheet), block.title)))
        lines += [
            r"\begin{table*}",
            rf"\centering\scriptsize\setlength{{\tabcolsep}}{{{PADDING}pt}}",
            rf"\caption{{{_text(title)}}}\label{{{_label(sheet)}:{count + 1}}}",
            *_tabular(sheet, [block._replace(title="")], [r"\hline"] * 3),
        ]
        if count == 0:
            notes = *legend(sheet), *cautions(sheet), *background(sheet)
            lines.append(rf"\par\smallskip\raggedright {_text(' '.join(notes))}")
        lines.append(r"\end{table*}")
    return "\n".join(lines) + "\n"


def bare_latex(sheet: Sheet) -> str:
    """One float with the figures alone, in one column if it fits there. It needs booktabs."""
    kind, size, tabulars = _first_that_fits(sheet)
    seeds = f"Means of {len(sheet.seeds)} seeds." if sheet.seeds[1:] else "One seed." if sheet.seeds else ""
    words = " ".join(filter(None, (f"{caption(sheet, named=False)}.", seeds, *legend(sheet), *sheet.remarks)))
    lines = [r"% It needs \usepackage{booktabs}.", rf"\begin{{{kind}}}[tp]", r"\centering"]
    lines += [
        rf"\caption{{{_text(words)}}}",
        rf"\label{{{_label(sheet)}}}",
        rf"\{size}\setlength{{\tabcolsep}}{{{PADDING}pt}}",
    ]
    for blocks in tabulars:
        lines += [r"\par\smallskip", *_tabular(sheet, blocks, [r"\toprule", r"\midrule", r"\bottomrule"])]
    return "\n".join([*lines, rf"\end{{{kind}}}"]) + "\n"


def _first_that_fits(sheet: Sheet) -> tuple[str, str, list[list[Block]]]:
    """A kind of float, a size of type, and the tabulars. If none fits, it is the narrowest."""
    choices = [("table", COLUMN, size, METRICS_ACROSS) for size in ("small", "footnotesize")]
    choices += [("table*", PAGE, size, across) for across in range(METRICS_ACROSS, 0, -1) for size in EM]
    for kind, room, size, across in choices:
        tabulars = _alike(figure_blocks(sheet, across, bare=True))
        rows = sum(len(block.rows) + 2 for blocks in tabulars for block in blocks)
        if all(_width(blocks, size) <= room for blocks in tabulars) and (rows <= MOST_ROWS or size == "scriptsize"):
            return kind, size, tabulars
    return "table*", "scriptsize", tabulars


def _label(sheet: Sheet) -> str:
    return sheet.label or f"tab:{sheet.stem}"


def _alike(blocks: Iterable[Block]) -> list[list[Block]]:
    """Blocks with the same headings share a tabular."""
    alike: dict[tuple[str, ...], list[Block]] = {}
    for block in blocks:
        alike.setdefault(tuple(block.headings), []).append(block)
    return list(alike.values())


def _width(blocks: list[Block], size: str) -> float:
    """Of their tabular, in points."""

    def ems(text: str) -> float:
        if len(text) > LONGEST_CELL:
            return LONGEST_CELL // 2
        return sum(WIDTHS.get(letter, 0.77 if letter.isupper() else 0.56) for letter in text)

    columns = zip(map(_heading_lines, blocks[0].headings), *(row for block in blocks for row in block.rows))
    return sum(EM[size] * max(map(ems, [*heading, *cells])) + 2 * PADDING for heading, *cells in columns)


def _heading_lines(heading: str) -> list[str]:
    return wrap(heading, LONGEST_HEADING, break_long_words=False) or [""]


def _tabular(sheet: Sheet, blocks: list[Block], rules: list[str]) -> list[str]:
    """Of blocks with the same headings, one under another."""
    top, middle, bottom = rules
    maths = SUBSCRIPTS | {text: f"${formula}$" for text, formula in sheet.maths.items()}
    headings, sides = [], []
    for column, heading in enumerate(blocks[0].headings):
        side = "l" if heading in ("Row", METHOD, "Claim") else "c" if column < blocks[0].labels else "r"
        first, *more = map(_text, _heading_lines(heading))
        stacked = rf"\shortstack[{side}]{{" + r"\\".join([first, *more]) + "}" if more else first
        headings.append(maths.get(heading, stacked))
        longest = max(len(row[column]) for block in blocks for row in block.rows)
        sides.append(f"p{{{LONGEST_CELL // 2}em}}" if longest > LONGEST_CELL else side)
    lines = [rf"\begin{{tabular}}{{{''.join(sides)}}}", top, " & ".join(headings) + r" \\"]
    for block in blocks:
        lines.append(middle)
        if block.title:
            lines.append(rf"\multicolumn{{{len(sides)}}}{{l}}{{\emph{{{_text(block.title)}}}}} \\")
        for row, cells in enumerate(block.rows):
            shown = [_cell(cell, maths) for cell in cells]
            shown = [rf"\textbf{{{own}}}" if (row, column) in block.best else own for column, own in enumerate(shown)]
            lines.append(" & ".join(shown) + r" \\")
    return [*lines, bottom, r"\end{tabular}"]


def _cell(cell: str, maths: dict[str, str]) -> str:
    name = cell.removesuffix(" †")
    return maths[name] + _text(cell.removeprefix(name)) if name in maths else _text(cell)


def _text(text: str) -> str:
    """A negative figure gets a true minus sign."""
    return re.sub(r"(?<![\w.$-])-\d+\.\d+", r"$\g<0>$", text.translate(ESCAPES))
