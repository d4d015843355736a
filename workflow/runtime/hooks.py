"""What happens when a run starts and ends."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.settings.enums import Quietness

from superseg.pipeline.errors import InputError
from superseg.pipeline.stages import STAGES

from ..config import HERE
from ..planner.plan import Plan
from .ending import ending
from .markers import Markers
from .outdated import withdraw_outdated
from .session import Session, check_device
from .ticker import Ticker, quieten_snakemake
from .time_left import TimeLeft


def or_stop[Result](action: Callable[..., Result], *arguments: object) -> Result:
    """Shows a user's mistake as its message alone; Snakemake would wrap even an exit in a traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)


class Hooks:
    """A job is recognised by its files, since a workflow that uses ours as a module may rename the rules."""

    def __init__(self, workflow: Any, plan: Plan, markers: Markers, has_gpu: bool) -> None:
        self.workflow, self.plan, self.markers, self.has_gpu = workflow, plan, markers, has_gpu
        self.session = Session(plan.results, plan.config)
        self.shows_progress = False  # whether `tables_so_far` was asked for
        self.notices: list[str] = []
        self.ticker: Ticker | None = None

    def install(self) -> None:
        """`onstart:` would not do: Snakemake ignores it in a module, and the user's own would replace it."""
        workflow, execute = self.workflow, self.workflow.execute

        def add(handler: str, ours: Callable[[], None]) -> None:
            theirs = getattr(workflow, handler)
            setattr(workflow, handler, lambda log: (or_stop(ours), theirs(log)))

        def execute_with_hooks(*arguments: Any, **options: Any) -> Any:
            add("_onstart", self.start)
            add("_onsuccess", self.succeed)
            add("_onerror", self.stop)
            return execute(*arguments, **options)

        workflow.execute = execute_with_hooks

    def start(self) -> None:
        outputs = _outputs(self.workflow.dag.needrun_jobs())
        building = [target for target, own in self.plan.publications.items() if own.marker in outputs]
        stages = {path.parent.name for path in outputs if path.parent.parent == self.markers.folder}
        if building or (stages and not self.shows_progress):  # `tables_so_far` may run beside another target.
            self.session.start()
        if building or self.shows_progress:  # The trials of `superseg plan` decide nothing.
            self.plan.code_changes.remember()
        self.notices = withdraw_outdated(self.plan, building)
        if self.has_gpu and self.workflow.local_exec and any(STAGES[stage].device for stage in stages):
            check_device()
        self._show_progress([self.markers.jobs[path.name] for path in outputs if path.name in self.markers.jobs])

    def _show_progress(self, jobs: list[str]) -> None:
        """Snakemake's own lines stay if they were asked for, or if another workflow's jobs run too."""
        settings, rules = self.workflow.output_settings, {job.rule for job in self.workflow.dag.needrun_jobs()}
        ours = all(Path(str(rule.snakefile)).is_relative_to(HERE) for rule in rules if rule.output)
        if ours and not (settings.verbose or settings.printshellcmds):
            quieten_snakemake()
        if jobs and Quietness.ALL not in (settings.quiet or ()):
            self.ticker = Ticker(TimeLeft(self.plan.graph, jobs, self.plan.jobs.trials))
            self.ticker.start()

    def succeed(self) -> None:
        self._close()
        outputs = _outputs(self.workflow.dag.jobs)
        published = [own for own in self.plan.publications.values() if own.marker in outputs]
        lines = ending(self.plan.so_far if self.shows_progress else published, self.plan.config.tracking)
        print(*lines, *self.notices, sep="\n")

    def stop(self) -> None:
        self._close()
        print(*self.notices, sep="\n")

    def _close(self) -> None:
        if self.ticker:
            self.ticker.stop()
        self.session.stop()


def _outputs(jobs: Any) -> set[Path]:
    return {Path(path) for job in jobs for path in job.output}
