"""What a filled sheet shows, in a sentence or two."""

from collections import Counter

from ..errors import some
from .names import REFERENCE, heading, number, row_names
from .sheet import Sheet, Verdict
from .verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED, finding

LISTED = 3  # rows in a sentence


def summary(sheet: Sheet) -> str:
    """Of its main metric, on the first data that has figures."""
    metric = next((name for name in ("mAP", "total_ms", "GFLOPs") if name in sheet.metrics), sheet.metrics[0])
    lines = {row: line for row, line in enumerate(sheet.lines) if not line.gain}
    sentences = []
    for source, own in enumerate(sheet.sources):
        figures = {row: line.entries[source].figures for row, line in lines.items()}
        if values := {row: own[metric].mean for row, own in figures.items() if metric in own}:
            sentence = _compared(sheet, source, metric, values)
            sentences.append(f"On {own.dataset}: {sentence}" if sheet.sources[1:] else sentence)
            break
    if waiting := sum(any(entry.unfinished for entry in line.entries) for line in lines.values()):
        sentences.append(
            f"Rows that have not finished: {waiting} of {sum(not line.quoted for line in lines.values())}."
        )
    return " ".join([*sentences, on_claims(sheet.verdicts)]).strip()


def _compared(sheet: Sheet, source: int, metric: str, values: dict[int, float]) -> str:
    names = ["the reference" if name == REFERENCE else f"“{name}”" for name in row_names(sheet)]
    unit = heading(metric)
    shown = {row: number(value, metric) for row, value in values.items()}
    effects = [own for own in sheet.effects if (own.source, own.metric) == (source, metric) and finding(own)]
    if effects:
        over = effects[0].over
        sentences = [f"{names[over] if sheet.benchmark else 'The reference'} has {shown[over]} {unit}."]
        for word in ("higher", "lower"):
            clear = sorted((own for own in effects if finding(own) == word), key=lambda own: -abs(own.difference))
            if listed := [f"{names[own.row]} ({number(own.difference, metric, True)})" for own in clear]:
                sentences.append(f"Clearly {word}: {some(listed, LISTED)}.")
        return " ".join(sentences if sentences[1:] else [*sentences, "No row differs clearly from it."])
    if len(values) <= 2:
        return f"{unit} is " + " and ".join(f"{shown[row]} for {names[row]}" for row in values) + "."
    low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
    return f"{unit} runs from {shown[low]} for {names[low]} to {shown[high]} for {names[high]}."


def on_claims(verdicts: list[Verdict]) -> str:
    """Empty if none was judged."""
    if not (counts := Counter(verdict.direction for verdict in verdicts if verdict.direction)):
        return ""
    kinds = ", ".join(f"{counts[kind]} {kind}" for kind in (SUPPORTED, CONTRADICTED, INCONCLUSIVE) if counts[kind])
    return f"The claims, by direction: {kinds}."
