"""What is said under a table: the few notes that change how it is read, and the rest."""

from .names import heading, number
from .sheet import Entry, Sheet
from .statistics import MIN_ROOMS
from .verdicts import finding, on_own_pretraining

MEANINGS = {"CR": "coverage rate", "RR": "repetition rate"}
RECONSTRUCTED = "† Never released, so this is our reading of the paper."
OWN_PRETRAINING = (
    "‡ Our pretraining replaced the weights that the paper started from, so this verdict is on that variant."
)


def meanings(sheet: Sheet) -> dict[str, str]:
    """By heading."""
    return sheet.meanings | {name: MEANINGS[name] for name in map(heading, sheet.metrics) if name in MEANINGS}


def legend(sheet: Sheet) -> list[str]:
    """What the headings and the marks among its figures stand for."""
    found = [f"{name}: {meaning}." for name, meaning in meanings(sheet).items()]
    entries = [entry for line in sheet.lines for entry in line.entries]
    if sheet.benchmark and any(source.published_on for source in sheet.sources):
        found.append("The paper's values are on its own data.")
    if any("→" in cell for line in sheet.lines for cell in line.cells):
        found.append("An arrow leads from the paper's setting to the one that ran.")
    if any(figure.std is not None for entry in entries for figure in entry.figures.values()):
        found.append("± is the standard deviation over seeds.")
    return [*found, RECONSTRUCTED] if any(entry.reconstructed for entry in entries) else found


def cautions(sheet: Sheet) -> list[str]:
    found = list(sheet.remarks)
    if any(effect.seeds < 2 for effect in sheet.effects):
        found.append("With one seed, a difference may be only the noise of training.")
    if any(
        v.direction and on_own_pretraining(sheet, v.claim.source, v.claim.row, v.claim.over) for v in sheet.verdicts
    ):
        found.append(OWN_PRETRAINING)
    if sheet.kept:
        found.append(f"{len(sheet.kept)} of the trainings were kept from earlier code, at the user's choice.")
    states = {
        name: [f"seed {seed} {state}" for seed, state in entry.unfinished.items()] for name, entry in _entries(sheet)
    }
    return found + _grouped("Unfinished", states)


def background(sheet: Sheet) -> list[str]:
    counts = " and ".join(dict.fromkeys(str(source.scenes) for source in sheet.sources if source.scenes))
    seeds = f" Seeds: {', '.join(map(str, sheet.seeds))}." if sheet.seeds else ""
    scenes = f" Scenes scored: {counts}." if counts else ""
    found = [f"Preset: {sheet.preset}.{scenes}{seeds}", *sheet.notes, *_on_intervals(sheet)]
    if any(not sheet.lines[claim.row].entries[claim.source].as_published for claim in sheet.claims):
        found.append("Only the paper preset, unchanged and on the full data, gives verdicts on the paper.")
    entries = _entries(sheet)
    common = [own for own in entries[0][1].departures if all(own in entry.departures for _, entry in entries)]
    others = {name: [own for own in entry.departures if own not in common] for name, entry in entries}
    return [*found, f"Departures from the published recipe: {'; '.join(common) or 'none'}.", *_grouped("Also", others)]


def _on_intervals(sheet: Sheet) -> list[str]:
    found, effects = [], [effect for effect in sheet.effects if finding(effect)]
    if effects:
        metric = "mAP" if any(effect.metric == "mAP" for effect in effects) else effects[0].metric
        sizes = sorted(effect.detectable or 0 for effect in effects if effect.metric == metric)
        span = " to ".join(dict.fromkeys(number(size, metric) for size in (sizes[0], sizes[-1])))
        power = f"This run would find a true difference of {span} {heading(metric)} four times in five."
        found.append(f"Brackets hold 95% intervals. {power}")
    if any(effect.margin is None and effect.seeds > 1 for effect in sheet.effects):
        found.append(f"A difference that rests on fewer than {MIN_ROOMS} rooms gets no interval.")
    return found


def _entries(sheet: Sheet) -> list[tuple[str, Entry]]:
    """Those that were run, each with a name."""
    found = []
    for row, line in enumerate(sheet.lines, 1):
        name = line.name if sheet.benchmark else f"row {row}"
        for source, entry in zip(sheet.sources, line.entries):
            if entry.results or entry.unfinished:
                found.append(
                    (name if source.dataset == sheet.sources[0].dataset else f"{name} on {source.dataset}", entry)
                )
    return found


def _grouped(opening: str, facts: dict[str, list[str]]) -> list[str]:
    """A sentence for each set of rows that have the same facts."""
    names: dict[str, list[str]] = {}
    for name, own in facts.items():
        if own:
            names.setdefault("; ".join(own), []).append(name)
    return [f"{opening} in {', '.join(rows)}: {own}." for own, rows in names.items()]
