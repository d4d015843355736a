"""A copy of the results that is safe to publish, and that can still be audited."""

from pathlib import Path

from ..errors import InputError
from ..io.exports import write_zip
from ..io.files import replacing
from ..jobs.store import CURVE, RECORD
from ..stages import STAGES
from .results import Record, Results

# Anything else may hold geometry or per-point labels, or was learned from them.


def export(results: Results, records: dict[str, Record], target: Path) -> None:
    """Writes a zip of the records, curves, overlaps, scores, tables and reports."""
    if target.exists() or target.suffix != ".zip":
        raise InputError(f"{target}: give the name of a new .zip file")
    files: dict[str, Path] = {}
    for job, record in records.items():
        if record["stage"] == "download" and record["settings"]["dataset"] == "s3dis":
            continue  # Version 0.2.0 put the end of the address in this record.
        names = [RECORD, *(record["outputs"] if _is_safe(record) else {CURVE} & record["outputs"].keys())]
        files |= {f"results/store/{job}/{name}": results.store / job / name for name in names}
    published = list(results.stamps)
    for path, maker in results.made_by.items():
        if maker in records and _is_safe(records[maker]):
            published.append(path)
    for path in published:
        files[f"results/{results.folder.resolve().name}/{path.relative_to(results.folder).as_posix()}"] = path
    with replacing(target) as temporary:
        write_zip(temporary, ((name, path.read_bytes()) for name, path in files.items() if path.exists()))


def _is_safe(record: Record) -> bool:
    return STAGES[record["stage"]].exported or (record["stage"] == "report" and not record["settings"]["shows_scans"])
