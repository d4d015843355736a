"""Starts and stops the process that keeps MLflow up to date during a run."""

import os
import subprocess
import sys
from pathlib import Path

from .config import Tracking

LAST_SYNC_SECONDS = 300


class Follower:
    def __init__(self, results: Path, settings: Tracking) -> None:
        self.results, self.settings = results, settings
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if not self.settings.enabled:
            return
        self.results.mkdir(exist_ok=True)
        command = [sys.executable, "-m", "superseg.pipeline.cli", "track", str(self.results), "--follow"]
        # Only the config picks the server, and its URI stays off the command line, which other users can read.
        environment = os.environ | {"MLFLOW_TRACKING_URI": self.settings.uri or ""}
        command.append(f"--experiment={self.settings.experiment}")
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)

    def stop(self) -> None:
        """Closing its input, as our death would too, makes it copy what is left and exit."""
        try:
            if self.process:
                self.process.communicate(timeout=LAST_SYNC_SECONDS)
        except subprocess.TimeoutExpired:
            print("MLflow is still being updated in the background.", file=sys.stderr)
