"""What an effect's interval allows us to say."""

from .sheet import Claim, Effect, Sheet, Verdict

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"


def finding(effect: Effect) -> str:
    """A fact about the data that ran. Empty if the interval leaves out training noise."""
    if effect.seeds < 2 or effect.margin is None:
        return ""
    return "unclear" if abs(effect.difference) <= effect.margin else "higher" if effect.difference > 0 else "lower"


def on_own_pretraining(sheet: Sheet, source: int, *rows: int) -> bool:
    return any(sheet.lines[row].entries[source].own_pretraining for row in rows)


def judge(claim: Claim, effect: Effect | None, as_published: bool) -> Verdict:
    """The direction must be clear of zero. The size must be in the interval, and that within half of it."""
    if not (effect and as_published and (found := finding(effect))):
        return Verdict(claim=claim, effect=effect, direction="", size="")
    assert effect.margin is not None
    agrees = (found == "higher") == (claim.size > 0)
    direction = INCONCLUSIVE if found == "unclear" else SUPPORTED if agrees else CONTRADICTED
    rounding, miss = 0.01 if claim.metric.endswith("_rate") else 0.1, abs(effect.difference - claim.size)
    size = SUPPORTED if miss + effect.margin <= abs(claim.size) / 2 else INCONCLUSIVE
    size = CONTRADICTED if miss > effect.margin + rounding else size
    return Verdict(claim=claim, effect=effect, direction=direction, size=size)
