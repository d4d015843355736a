import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, settings

from superseg.model.sparse.spconv import SpconvGrid
from superseg.pipeline.data.scene import Scene
from superseg.pipeline.data.split import Split
from superseg.pipeline.datasets.generated.offices import write_office
from superseg.pipeline.datasets.generated.rooms import write_label_map, write_room
from superseg.pipeline.datasets.scannet import LABEL_MAP, ScanNet, read_label_map, read_scan
from superseg.pipeline.jobs.store import Job, Work
from superseg.pipeline.settings import MeshSuperpointSettings
from superseg.pipeline.stages import prepare
from superseg.pipeline.superpoints.mesh import mesh_superpoints

from .project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def one_seeded_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.fixture
def device():
    """tests/gpu repeats the tests that take this, on a card."""
    return torch.device("cpu")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SUPERSEG_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("real scans are licensed and not shipped; point SUPERSEG_TEST_DATA at them")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def raw_rooms(tmp_path_factory):
    """Six coarse rooms in ScanNet's raw layout, named scene0000_00 to scene0005_00. Do not modify."""

    root = tmp_path_factory.mktemp("raw")
    write_label_map(root)
    for number in range(6):
        write_room(root, f"scene{number:04}_00", seed=3, spacing=0.07)
    return root


@pytest.fixture(scope="session")
def scenes(raw_rooms):

    scans = [read_scan(raw_rooms, f"scene{n:04}_00", read_label_map(raw_rooms / LABEL_MAP)) for n in range(6)]
    return [Scene(m.xyz, m.rgb, mesh_superpoints(m, MeshSuperpointSettings()), *labels[:2]) for m, *labels in scans]


@pytest.fixture(scope="session")
def raw_offices(tmp_path_factory):
    """Two offices in each of S3DIS's six areas. Do not modify."""
    root = tmp_path_factory.mktemp("offices")
    for number in range(12):
        write_office(root, f"Area_{number // 2 + 1}_office_{number % 2 + 1}", seed=3, spacing=0.06)
    return root


@pytest.fixture(scope="module")
def spconv_grid():
    """spconv's CPU build, which is right only on one thread, and asks for a CUDA stream that it does not use."""
    library = pytest.importorskip("spconv.pytorch")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library.ops, "get_current_stream", lambda: 0)
        yield lambda coords: SpconvGrid.from_coords(coords, library=library)


@pytest.fixture(scope="session")
def odd_scenes(scenes):
    full = scenes[0]
    return {
        "full": full,
        "bare": replace(full, label=0 * full.label, instance=0 * full.instance),
        "point": Scene(full.xyz[:1], full.rgb[:1], *np.array([[0], [5], [1]])),
        "few": full.subset(np.flatnonzero(full.label == 5)[:12]),
    }


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("a folder's name"))
    project.output = project.run("all_tables")
    return project


@pytest.fixture
def copy(finished, tmp_path):
    """The finished results on their own, with new file times and no Snakemake metadata."""
    leave_out = shutil.ignore_patterns("mlflow*")
    shutil.copytree(finished.folder / "results", tmp_path / "results", ignore=leave_out, copy_function=shutil.copy)
    return Project(tmp_path, tracking={"enabled": False})


@pytest.fixture(scope="session")
def split(raw_rooms, tmp_path_factory):
    work = Work(Job("prepare", {}, {"raw": [str(raw_rooms)]}, ""), tmp_path_factory.mktemp("store"))
    prepare.run(work, ScanNet(), [f"scene{number:04}_00" for number in range(5)], {}, None)
    return Split([work.folder])


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
