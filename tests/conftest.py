import os
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def one_seeded_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SUPERSEG_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("real scans are licensed and not shipped; point SUPERSEG_TEST_DATA at them")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def raw_rooms(tmp_path_factory):
    """Six coarse rooms in ScanNet's raw layout, named scene0000_00 to scene0005_00. Do not modify."""
    from superseg.pipeline.datasets.rooms import write_label_map, write_room

    root = tmp_path_factory.mktemp("raw")
    write_label_map(root)
    for number in range(6):
        write_room(root, f"scene{number:04}_00", seed=3, spacing=0.07)
    return root


@pytest.fixture(scope="session")
def scenes(raw_rooms):
    from superseg.pipeline.datasets.scannet import read_label_map, read_scan
    from superseg.pipeline.datasets.scannet_layout import LABEL_MAP
    from superseg.pipeline.scene import Scene
    from superseg.pipeline.settings import SuperpointSettings
    from superseg.pipeline.superpoints import mesh_superpoints

    scans = [read_scan(raw_rooms, f"scene{n:04}_00", read_label_map(raw_rooms / LABEL_MAP)) for n in range(6)]
    return [Scene(m.xyz, m.rgb, mesh_superpoints(m, SuperpointSettings()), *labels) for m, *labels in scans]
