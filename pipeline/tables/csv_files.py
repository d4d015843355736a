"""A filled sheet as CSV: one file of figures, and one of effects and verdicts."""

from collections.abc import Iterable, Iterator

from .sheet import Effect, Sheet, Verdict
from .verdicts import finding, on_own_pretraining

FIGURES = "paper,table,row,setting,dataset,split,metric,value,std,seeds,published,preset,data,scenes,departures"
EFFECTS = (
    "paper,table,row,setting,over_row,over_setting,dataset,split,metric,difference,low,high,detectable,seeds,finding,"
    "claim,claimed,direction,size,reconstructed,preset,data,own_pretraining"
)


def figure_rows(sheet: Sheet) -> Iterator[Iterable[object]]:
    yield FIGURES.split(",")
    for line in sheet.lines:
        for source, entry in zip(sheet.sources, line.entries):
            states = [f"seed {seed} {state}" for seed, state in entry.unfinished.items()]
            reconstructed = ["reconstructed row"] if entry.reconstructed else []
            remarks = "; ".join(states + reconstructed + entry.departures)
            dataset = (line.quoted and source.published_on) or source.dataset
            ran = sheet.preset, source.data, source.scenes, remarks
            for metric in sheet.metrics:
                figure, published = entry.figures.get(metric), entry.published.get(metric)
                if figure or published is not None or states:
                    yield (
                        *(sheet.paper, sheet.number, line.name, line.setting, dataset, source.split),
                        f"delta_{metric}" if line.gain else metric,
                        *(figure and figure.mean, figure and figure.std, len(entry.results), published),
                        *((None, "quoted from the paper", None, None) if line.quoted else ran),
                    )


def effect_rows(sheet: Sheet) -> Iterator[Iterable[object]]:
    yield EFFECTS.split(",")
    yield from (_effect_row(sheet, effect, None) for effect in sheet.effects)
    yield from (_effect_row(sheet, verdict.effect, verdict) for verdict in sheet.verdicts if verdict.effect)


def _effect_row(sheet: Sheet, effect: Effect, verdict: Verdict | None) -> Iterable[object]:
    line, over, source = sheet.lines[effect.row], sheet.lines[effect.over], sheet.sources[effect.source]
    bounds = [None if effect.margin is None else effect.difference + side * effect.margin for side in (-1, 1)]
    return (
        *(sheet.paper, sheet.number, line.name, line.setting, over.name, over.setting, source.dataset, source.split),
        *(effect.metric, effect.difference, *bounds, effect.detectable, effect.seeds, finding(effect)),
        *((verdict.claim.text, verdict.claim.size, verdict.direction, verdict.size) if verdict else [None] * 4),
        *(int(sheet.is_reconstructed(effect.source, effect.row, effect.over)), sheet.preset, source.data),
        int(on_own_pretraining(sheet, effect.source, effect.row, effect.over)),
    )
