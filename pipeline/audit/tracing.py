"""All that one table's cells were made from."""

from itertools import chain
from typing import Any

import orjson

from ..errors import InputError
from ..jobs.store import lineage
from .results import Results


def trace(results: Results, table: str) -> dict[str, Any]:
    """Each row's figures and jobs, and the record of every job behind them."""
    if not (job := results.made_by.get(results.folder / "tables" / f"{table}.csv")):
        raise InputError(f"{results.folder}: no job made a tables/{table}.csv")
    sheet = orjson.loads((results.store / job / "sheet.json").read_bytes())
    rows = [
        {"row": number, "setting": line["setting"], "dataset": source["dataset"], "split": source["split"]}
        | {"figures": entry["figures"], "jobs": list(lineage(results.store, chain(*entry["results"].values())))}
        for number, line in enumerate(sheet["lines"], 1)
        for source, entry in zip(sheet["sources"], line["entries"])
        if entry["results"]
    ]
    return {"rows": rows, "records": lineage(results.store, [job])}
