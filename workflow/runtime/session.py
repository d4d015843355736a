"""What lasts as long as a run: its claim on the folder, and the process that keeps MLflow up to date."""

import os
import subprocess
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from superseg.pipeline.errors import InputError

from ..config import Config

LAST_SYNC_SECONDS = 300


def check_device() -> None:
    """Before hours of downloads. It has a process of its own, so that Snakemake holds neither torch nor the card."""
    if subprocess.run([sys.executable, "-m", "superseg.pipeline.training.device"], stdout=sys.stderr).returncode:
        raise InputError("No job was started.")


class Session:
    def __init__(self, results: Path, config: Config) -> None:
        self.results, self.config = results, config
        # Unlike Snakemake's own lock, this one goes when its process is killed.
        self.lock = FileLock(results / "store" / "locks" / "run.lock", thread_local=False)
        self.tracker: subprocess.Popen[bytes] | None = None

    def claim(self) -> None:
        try:
            self.lock.acquire(timeout=2)
        except Timeout:
            raise InputError(
                "Another run is working in this folder. `snakemake tables_so_far` shows its state."
            ) from None

    def start(self) -> None:
        self.claim()
        for name in ("scannet", "s3dis"):
            os.environ[f"SUPERSEG_{name.upper()}_URL"] = str(getattr(self.config.data, name).url or "")
        if self.config.loader_workers is not None:
            os.environ["SUPERSEG_LOADER_WORKERS"] = str(self.config.loader_workers)
        if (tracking := self.config.tracking).enabled:
            command = [sys.executable, "-m", "superseg.pipeline.cli", "track", str(self.results), "--follow"]
            # Only the config picks the server, and its URI stays off the command line, which other users can read.
            environment = os.environ | {"MLFLOW_TRACKING_URI": tracking.uri or ""}
            command.append(f"--experiment={tracking.experiment}")
            self.tracker = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)

    def close(self) -> None:
        self.lock.release()

    def stop(self) -> None:
        """Closing the tracker's input, as our death would too, makes it copy what is left and exit."""
        try:
            if self.tracker:
                self.tracker.communicate(timeout=LAST_SYNC_SECONDS)
        except subprocess.TimeoutExpired:
            print("MLflow is still being updated in the background.", file=sys.stderr)
