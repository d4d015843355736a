"""Finding the up axis."""

import numpy as np
import pytest

from superseg.pipeline.errors import InputError
from superseg.pipeline.geometry.orientation import ROTATIONS, turned
from superseg.pipeline.io.formats import read_scan_file
from superseg.pipeline.io.scans import load_scan
from superseg.pipeline.settings import ScanOptions

from ..cases import box_room


def found_up(xyz, up):
    """For the scan turned so that `up` is up. None if it is refused."""
    try:
        return load_scan(xyz @ turned(np.eye(3), up).T, ScanOptions()).up
    except InputError as error:
        assert "set --up" in str(error)
        return None


@pytest.mark.parametrize("up", ROTATIONS)
def test_generated_rooms_are_set_upright(up, scenes):
    assert [found_up(xyz, up) for xyz in (box_room()[0], *(scene.xyz for scene in scenes))] == [up] * 7


def test_a_shape_with_two_likely_floors_is_refused():
    side = np.stack(np.meshgrid(*[np.arange(0, 2.4, 0.05)] * 2), -1).reshape(-1, 2)
    corner = np.vstack([np.insert(side, 0, 0, 1), np.insert(side, 1, 0, 1)])
    assert found_up(corner, "z") is None


def test_real_scans_are_set_upright_or_refused_and_never_turned_wrongly(real_data):
    patterns = ("labelled_clouds/*.ply", "scans/*scan*.ply", "scans/scene*.ply", "scannet/scans/*/*_2.ply")
    scans = [read_scan_file(path).mesh.xyz for pattern in patterns for path in real_data.glob(pattern)]
    outcomes = [(up, found_up(xyz, up)) for xyz in scans for up in ROTATIONS]
    assert len(scans) == 21 and all(found == up or (found is None and up != "z") for up, found in outcomes)
    assert np.mean([found == up for up, found in outcomes]) >= 0.9
