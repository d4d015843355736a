"""What a sheet, its rows and its metrics are called, and how its numbers are written."""

from .sheet import TICK, Sheet, Source

HEADINGS = {
    "coverage_rate": "CR", "repetition_rate": "RR", "memory_KB": "Memory (KB)", "time_ms": "Time (ms)",
    "superpoint_extraction_cpu_ms": "Superpoints (ms)", "backbone_ms": "Backbone (ms)",
    "superpoint_pooling_ms": "Pooling (ms)", "query_decoder_ms": "Decoder (ms)", "total_ms": "Total (ms)",
    "params_M": "Parameters (M)",
}  # fmt: skip
SPLITS = {
    "val": "validation set", "test": "hidden test set", "6fold": "six folds, averaged",
    "6fold_pooled": "six folds, pooled",
}  # fmt: skip
REFERENCE = "reference"
METHOD, OTHER_SETTINGS = "Method", "Other settings"  # the headings of columns that a table gets by itself


def caption(sheet: Sheet, named: bool = True) -> str:
    data = " and ".join(dict.fromkeys(source.data for source in sheet.sources if source.split != "test"))
    text = f"{sheet.title}, on {data}"
    return f"{name_of(sheet)}: {text}" if named and (sheet.paper or sheet.number) else text


def name_of(sheet: Sheet) -> str:
    return f"{sheet.paper} Table {sheet.number}".strip() if sheet.number else sheet.paper or sheet.title


def heading(metric: str) -> str:
    return HEADINGS.get(metric, metric.removeprefix("AP_").replace("_", " "))


def place(source: Source) -> str:
    split = source.split.replace("area", "Area ").replace("fold_pooled", " folds, pooled")
    return f"{source.dataset}, {SPLITS.get(source.split, split)}"


def number(value: float, metric: str, signed: bool = False) -> str:
    digits = 2 if metric.endswith("_rate") or metric in ("memory_KB", "GFLOPs", "time_ms") else 1
    return f"{value:+z.{digits}f}" if signed else f"{value:z.{digits}f}"


def row_names(sheet: Sheet) -> list[str]:
    """Each line's, by how it differs from the reference."""
    if sheet.benchmark or sheet.reference is None:
        return [line.name for line in sheet.lines]
    base = sheet.lines[sheet.reference].cells
    names = [
        ", ".join(
            _change(heading, cell) for heading, cell, usual in zip(sheet.headings, line.cells, base) if cell != usual
        )
        for line in sheet.lines
    ]
    names[sheet.reference] = f"{base[0]} ({REFERENCE})" if sheet.headings[:1] == [METHOD] else REFERENCE
    return [
        name if name and names.count(name) == 1 else f"{name} (row {row})".strip() for row, name in enumerate(names, 1)
    ]


def _change(heading: str, cell: str) -> str:
    if heading in (METHOD, OTHER_SETTINGS):
        return cell or "no other settings"
    what = heading[0].lower() + heading[1:] if heading[1:].islower() else heading
    return f"with {what}" if cell == TICK else f"{what} {cell}" if cell else f"no {what}"
