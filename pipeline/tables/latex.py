"""A filled sheet as LaTeX: in full, and bare for a paper."""

import re
from textwrap import wrap

from .layout import Block, claim_blocks, effect_blocks, figure_blocks
from .names import caption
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
LETTER = {"small": 5.0, "footnotesize": 4.6, "scriptsize": 4.3}  # a generous mean width, by size of type
LONGEST_CELL, LONGEST_HEADING = 32, 10  # in letters; longer ones are wrapped


def full_latex(sheet: Sheet) -> str:
    """A float for each block. It needs no package."""
    lines = []
    for count, block in enumerate((*figure_blocks(sheet), *effect_blocks(sheet), *claim_blocks(sheet))):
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
    alike: dict[tuple[str, ...], list[Block]] = {}  # Blocks with the same headings share a tabular.
    for block in figure_blocks(sheet, bare=True):
        alike.setdefault(tuple(block.headings), []).append(block)
    widths = [_letters(blocks) for blocks in alike.values()]

    def fits(size: str, room: int) -> bool:
        return all(sum(own) * LETTER[size] + 2 * PADDING * len(own) <= room for own in widths)

    choices = [("table", size) for size in ("small", "footnotesize") if fits(size, COLUMN)]
    choices += [("table*", size) for size in LETTER if fits(size, PAGE)]
    kind, size = choices[0] if choices else ("table*", "scriptsize")
    if sum(len(block.rows) for blocks in alike.values() for block in blocks) > 40:  # It must fit a page's height too.
        size = "scriptsize"
    seeds = f"Means of {len(sheet.seeds)} seeds." if sheet.seeds[1:] else "One seed." if sheet.seeds else ""
    words = " ".join(filter(None, (f"{caption(sheet, named=False)}.", seeds, *legend(sheet), *sheet.remarks)))
    lines = [r"% It needs \usepackage{booktabs}.", rf"\begin{{{kind}}}[tp]", r"\centering"]
    lines += [
        rf"\caption{{{_text(words)}}}",
        rf"\label{{{_label(sheet)}}}",
        rf"\{size}\setlength{{\tabcolsep}}{{{PADDING}pt}}",
    ]
    for blocks in alike.values():
        lines += [r"\par\smallskip", *_tabular(sheet, blocks, [r"\toprule", r"\midrule", r"\bottomrule"])]
    return "\n".join([*lines, rf"\end{{{kind}}}"]) + "\n"


def _label(sheet: Sheet) -> str:
    return sheet.label or f"tab:{sheet.stem}"


def _letters(blocks: list[Block]) -> list[int]:
    """Each column's width."""
    headings = [max(_heading_lines(heading), key=len) for heading in blocks[0].headings]
    columns = zip(headings, *(row for block in blocks for row in block.rows))
    return [min(max(map(len, cells)), LONGEST_CELL) for cells in columns]


def _heading_lines(heading: str) -> list[str]:
    return wrap(heading, LONGEST_HEADING, break_long_words=False) or [""]


def _tabular(sheet: Sheet, blocks: list[Block], rules: list[str]) -> list[str]:
    """Of blocks with the same headings, one under another."""
    top, middle, bottom = rules
    maths = SUBSCRIPTS | {text: f"${formula}$" for text, formula in sheet.maths.items()}
    headings, sides = [], []
    for column, heading in enumerate(blocks[0].headings):
        side = "l" if heading in ("Row", "Method", "Claim") else "c" if column < blocks[0].labels else "r"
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
