"""Commands for models from outside."""

from pathlib import Path

import click

from ..errors import InputError
from .options import (
    FILE,
    OUTPUT_FOLDER,
)


@click.command("import-checkpoint")
@click.argument("checkpoint", type=FILE)
@click.option("-o", "--output", type=OUTPUT_FOLDER, required=True, help="A new folder.")
@click.option("--backbone", is_flag=True, help="Take only the U-Net, as from SSTNet's checkpoint.")
@click.option("--heads", type=click.IntRange(1), help="Of attention, if the file does not say [8].")
def import_checkpoint(checkpoint: Path, output: Path, backbone: bool, heads: int | None) -> None:
    """Convert a checkpoint of the released SPFormer or Mask3D, without running any code in it."""
    from ..checkpoints import importing, sstnet
    from ..inference.model_folder import ModelFolder

    if any(output.glob("*.safetensors")):
        raise InputError(f"{output}: it already holds weights")
    if backbone:
        sstnet.import_backbone(checkpoint, output)
    else:
        importing.import_checkpoint(checkpoint, output, heads)
        model = ModelFolder.open(output)
        click.echo(f"It is a {model.details['data']} model. {model.caution or ''}".strip())
    click.echo(f"Wrote {output}.")


@click.command()
def models() -> None:
    """List the models that can be named. `rooms` comes with superseg, and the others are downloaded when first used."""
    from tabulate import tabulate

    from ..checkpoints.catalogue import MASK3D_SOURCE, MASK3D_URL, RELEASES, SHIPPED, SHIPPED_SCORES, TERMS

    rows = [[SHIPPED, "generated", "7 ScanNet scans", *SHIPPED_SCORES]]
    rows += [[name, own.dataset, own.scored_on, *own.published.values()] for name, own in RELEASES.items()]
    click.echo(tabulate(rows, ["Name", "Trained on", "Scored on", "mAP", "AP50", "AP25"], floatfmt=".1f"))
    click.echo(f"\n{SHIPPED} is ours, under the MIT licence. No real scan was used to train it.")
    click.echo(f"\nThe other scores are their authors'.\nSource: {MASK3D_SOURCE}.\nAddress: {MASK3D_URL}")
    for terms in dict.fromkeys(TERMS.values()):
        click.echo(f"Training data: {terms}.")
