"""Shows a run's progress: as a bar on a terminal, and as a line now and then in a log."""

import logging
import sys
import time
from contextlib import suppress
from threading import Event, Thread

from tqdm import tqdm

from superseg.pipeline.errors import InputError, some

from .time_left import TimeLeft

LOOK_SECONDS = 1
LINE_SECONDS = 30  # between lines in a log, or a fiftieth of the time so far if that is more
ROUTINE = {"job_info", "job_started", "job_finished", "progress"}  # Snakemake's events


def quieten_snakemake() -> None:
    """On the terminal. Its log file keeps these lines."""

    def is_news(record: logging.LogRecord) -> bool:
        routine = getattr(record, "event", None) in ROUTINE or str(record.msg).startswith(
            ("Select jobs", "Touching output")
        )
        return not routine

    for handler in logging.getLogger("snakemake.logging").handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(is_news)


class Ticker(Thread):
    def __init__(self, left: TimeLeft) -> None:
        super().__init__(daemon=True)
        self.left, self.began, self.stopped = left, time.monotonic(), Event()

    def run(self) -> None:
        printed = 0.0
        with tqdm(
            total=self.left.total, bar_format="{bar:10}| {desc}", leave=False, disable=None, dynamic_ncols=True
        ) as bar:
            while not self.stopped.wait(LOOK_SECONDS):
                with suppress(OSError, InputError):  # A file that changes meanwhile is read at the next look.
                    self.left.look()
                    gone = time.monotonic() - self.began
                    if not bar.disable:
                        bar.n = self.left.total - len(self.left.pending)
                        bar.set_description_str(self.line(gone))
                    elif gone - printed > max(LINE_SECONDS, gone / 50):
                        print(self.line(printed := gone), file=sys.stderr, flush=True)

    def stop(self) -> None:
        self.stopped.set()
        self.join()

    def line(self, gone: float) -> str:
        left, (seconds, known) = self.left, self.left.seconds()
        done = f"{left.total - len(left.pending)} of {left.total} jobs in {duration(gone)}"
        text = f"{done}, {'about' if known else 'over'} {duration(seconds)} left"
        running = [
            f"{left.graph.jobs[job].stage} {left.graph.jobs[job].label}"
            + (f" ({point['share_done']:.0%})" if point else "")
            for job, point in left.running.items()
        ]
        return f"{text}. Now: {some(running, 2)}" if running else text


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds / 60:.0f} min" if seconds >= 90 else f"{seconds:.0f} s"
