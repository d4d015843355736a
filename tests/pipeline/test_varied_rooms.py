"""Generated rooms that look like real scans."""

import numpy as np

from superseg.pipeline.data.preparing import prepared
from superseg.pipeline.datasets.generated.rooms import IDS
from superseg.pipeline.datasets.generated.varied.dice import Dice
from superseg.pipeline.datasets.generated.varied.files import write_varied_clouds
from superseg.pipeline.datasets.generated.varied.homes import furnish
from superseg.pipeline.datasets.varied import VariedRooms
from superseg.pipeline.settings import CloudSuperpointSettings
from superseg.workflow.planner.plan import Plan


def test_all_18_classes_are_placed():
    items = [item for seed in range(30) for item in furnish(Dice(np.random.PCG64(seed))).items]
    assert {IDS[item.category][1] for item in items if item.category} >= VariedRooms().classes.keys()


def test_a_room_depends_on_its_name_and_seed_and_is_read_as_a_scene(tmp_path):
    rooms = []
    for seed in (1, 2, 1):
        write_varied_clouds(tmp_path, ["room"], seed, 0.06)
        rooms.append((tmp_path / "room.ply").read_bytes())
    assert rooms[0] == rooms[2] != rooms[1]
    (scan,) = VariedRooms().read(tmp_path, ["room"], print)
    scene, _ = prepared(scan, CloudSuperpointSettings(), "room")
    assert len(scene.objects(list(VariedRooms().classes))[1]) > 2


def test_rooms_is_the_same_under_every_preset_and_no_part_of_a_study(elsewhere, raw_rooms):
    scannet = {"folder": raw_rooms, "train": ["scene0000_00"], "val": ["scene0001_00"]}
    plans = [Plan({}), Plan({"preset": "screen", "data": {"scannet": scannet}})]
    (training,) = {plan.models["rooms"].train for plan in plans}
    for plan in plans:
        assert "rooms" not in plan.groups["all_tables"]
        assert plan.jobs.trials[training] not in plan.graph.ancestors(plan.publications["preflight"].jobs)
