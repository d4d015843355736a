"""`superseg predict`: segments each file in turn, whatever becomes of the others."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..io.scans import load_scan
from ..io.suffixes import SUFFIXES
from ..settings import ScanOptions
from .segmentation import is_output

if TYPE_CHECKING:
    from ..api import Model


def segment_files(
    given: list[Path], model_name: str, output: Path, options: ScanOptions, html: bool, benchmark: bool, **choices: Any
) -> bool:
    """Whether all of them succeeded. The model is loaded for the first good scan, so a bad one is refused at once."""
    model, failed = None, []

    @contextmanager
    def reported(path: Path) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError, MemoryError) as error:
            cause = error if isinstance(error, OSError) else "there is not enough memory for it; split it"
            click.echo(f"Error: {error}" if isinstance(error, InputError) else f"Error: {path}: {cause}", err=True)
            failed.append(path)

    for path, stem in _output_stems(_scan_files(given)).items():
        target = output / f"{stem}.ply"
        scan = None
        with reported(path):
            if target.exists() and path.exists() and target.samefile(path):
                raise InputError(f"{path}: the output would replace the scan")
            scan = load_scan(path, options)
        if not scan:
            continue
        model = model or load_model(model_name)
        with reported(path):
            found = model.segment_loaded(scan, str(path), **choices)
            found.save(output / stem, html)
            if benchmark:
                found.save_benchmark(output / "benchmark", stem)
            click.echo(f"{target}: {found.description}; instances: {len(found.instances)}")
    return not failed


def load_model(name: str) -> "Model":
    """Its caution is printed as a line, and not as Python's warning."""
    from ..api import Model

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
