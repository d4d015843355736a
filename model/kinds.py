"""The kinds of backbone, decoder and loss. Each is a class of settings, in the file of the code that it sets.

A plug-in adds to these dictionaries. Only the kinds that a job uses are imported, and count in its id.
"""

from pkgutil import resolve_name
from typing import Any

from pydantic import BeforeValidator

from .settings import Settings

# The first of each is the default.
BACKBONES = {
    "unet": "superseg.model.backbones.unet:UNetSettings",
    "res16unet": "superseg.model.backbones.res16unet:Res16UNetSettings",
}
DECODERS = {
    "spformer": "superseg.model.decoders.spformer:SPFormerSettings",
    "queryformer": "superseg.model.decoders.queryformer.decoder:QueryFormerSettings",
    "anchored": "superseg.model.decoders.anchored:AnchoredSettings",
}
LOSSES = {
    "set": "superseg.model.losses.criterion:LossSettings",
    "anchored": "superseg.model.losses.anchored:AnchoredLoss",
}


class Kind(Settings):
    kind: str


def settings_class(kinds: dict[str, str], kind: object) -> type[Kind]:
    if not isinstance(kind, str) or kind not in kinds:
        raise ValueError(
            f"the kind {kind!r} is not one of {', '.join(kinds)}. If a plug-in defines it, name that file with "
            "--plugin, or under `plugins`"
        )
    return resolve_name(kinds[kind])


def chosen_from(kinds: dict[str, str]) -> BeforeValidator:
    """Reads a section of settings as the class that its `kind` names."""

    def read(values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = {"kind": next(iter(kinds))} | values
        return settings_class(kinds, values["kind"]).model_validate(values)

    return BeforeValidator(read)
