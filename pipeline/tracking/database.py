"""A study's own MLflow database, which moves with the study."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient

from ..io.files import replacing

ARTIFACTS = "mlflow-artifacts"
# MLflow stores absolute paths in these, and has no call to change them.
LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def local_database(results: Path) -> str:
    """Its URI. It is created if need be, and its artifacts are pointed at `results`."""
    path = results.resolve() / "mlflow.db"
    if not path.exists():
        with replacing(path) as temporary:  # A database whose first migration was cut short never opens again.
            MlflowClient(_uri(temporary)).search_experiments()
    with closing(sqlite3.connect(path, timeout=20)) as database, database:
        here = artifact_location(results)
        stored = database.execute("SELECT DISTINCT artifact_location FROM experiments").fetchall()
        for earlier in (root for (root,) in stored if root.endswith(f"/{ARTIFACTS}") and root != here):
            for table, column in LOCATIONS:
                database.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:earlier) + 1) "
                    f"WHERE instr({column}, :earlier) = 1",
                    {"here": here, "earlier": earlier},
                )
    return _uri(path)


def artifact_location(results: Path) -> str:
    return (results.resolve() / ARTIFACTS).as_uri()


def _uri(path: Path) -> str:
    return f"sqlite:///{path}"
