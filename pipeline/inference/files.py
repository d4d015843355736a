"""`superseg predict`: segments each file in turn, whatever becomes of the others."""

import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import torch

from ..api import Model
from ..errors import InputError
from ..io.suffixes import SUFFIXES
from .segmentation import is_output


def segment_files(
    given: list[Path], model_name: str, output: Path, html: bool, benchmark: bool, options: dict[str, Any]
) -> bool:
    """Whether all of them succeeded."""
    from ..scoring.submission import submission_files, write_files

    stems = _output_stems(_scan_files(given))
    model = load_model(model_name)
    failures = 0
    for path, stem in stems.items():
        try:
            if (target := output / f"{stem}.ply").exists() and path.exists() and target.samefile(path):
                raise InputError(f"{path}: the output would replace the scan")
            found = model.segment(path, **options)
            found.save(output / stem, html)
            if benchmark:
                write_files(output / "benchmark", submission_files(stem, found.masks))
            click.echo(f"{target}: {found.description}; instances: {len(found.instances)}")
        except (InputError, OSError, MemoryError, torch.OutOfMemoryError) as error:
            cause = error if isinstance(error, OSError) else "there is not enough memory for it; split it"
            click.echo(f"Error: {error}" if isinstance(error, InputError) else f"Error: {path}: {cause}", err=True)
            failures += 1
    return not failures


def load_model(name: str) -> Model:
    """Its caution is printed as a line, and not as Python's warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This model")
        model = Model(name)
    if model.caution:
        click.echo(model.caution)
    return model


def _scan_files(given: list[Path]) -> list[Path]:
    files = []
    for path in given:
        inside = [file for file in sorted(path.glob("[!.]*")) if file.suffix.lower() in SUFFIXES and file.is_file()]
        if path.is_dir() and not (inside := [file for file in inside if not is_output(file)]):
            raise InputError(f"{path}: it holds no scan that ends in {' '.join(SUFFIXES)}")
        files += inside or [path]
    return list({file.resolve(): file for file in files}.values())


def _output_stems(files: list[Path]) -> dict[Path, str]:
    """Files of one stem are told apart by their suffix, and then by their folder."""

    def lengthened(stems: dict[Path, str], longer: Callable[[Path, str], str]) -> dict[Path, str]:
        counts = Counter(stem.lower() for stem in stems.values())
        return {file: longer(file, stem) if counts[stem.lower()] > 1 else stem for file, stem in stems.items()}

    stems = lengthened({file: file.stem for file in files}, lambda file, stem: f"{stem}_{file.suffix[1:]}")
    stems = lengthened(stems, lambda file, stem: f"{file.resolve().parent.name}_{stem}")
    if len({stem.lower() for stem in stems.values()}) < len(stems):
        raise InputError("Some scans share a name and a folder name; predict them into separate folders.")
    return stems
