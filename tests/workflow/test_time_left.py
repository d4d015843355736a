"""The estimate of a run's remaining time, on a store laid out by the test."""

import pytest
from filelock import FileLock

from superseg.pipeline.io.files import write_json
from superseg.pipeline.jobs import store
from superseg.workflow.planner.graph import Graph
from superseg.workflow.runtime.ticker import Ticker
from superseg.workflow.runtime.time_left import TimeLeft


def test_a_training_that_has_begun_gives_the_time_of_those_like_it(tmp_path):
    graph = Graph(tmp_path)
    short, long = (graph.add("train", f"{epochs} epochs", {"training": {"epochs": epochs}}) for epochs in (10, 30))
    left = TimeLeft(graph, [short, long], {})
    left.look()
    assert Ticker(left).line(1) == "0 of 2 jobs in 1 s, over 4 s left"

    with FileLock(tmp_path / short / store.LOCK):
        write_json(tmp_path / short / store.STARTED, {})
        store.Work(graph.jobs[short], tmp_path).report(5, {"seconds": 150, "share_done": 0.25})
        left.look()
    assert Ticker(left).line(150) == "0 of 2 jobs in 2 min, about 38 min left. Now: train 10 epochs (25%)"

    write_json(tmp_path / short / store.RECORD, {"version": 1, "id": short, "started": 0, "finished": 500})
    left.look()
    assert left.seconds() == (pytest.approx(1500, abs=5), True)
