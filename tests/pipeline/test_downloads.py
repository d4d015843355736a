"""Downloads and archives, against a server of our own."""

import hashlib
import os
import shutil
import signal
import ssl
import subprocess
import time
import zipfile
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from tqdm import tqdm

from superseg.pipeline.datasets.archives import fingerprints_of, unpack
from superseg.pipeline.datasets.s3dis import room_names
from superseg.pipeline.datasets.scannet import LABEL_MAP
from superseg.pipeline.datasets.spec import dataset_of
from superseg.pipeline.errors import InputError
from superseg.pipeline.io import download as downloading
from superseg.pipeline.io.files import write_json
from superseg.pipeline.jobs.store import Job, Work
from superseg.pipeline.stages import download
from superseg.workflow.planner.plan import Plan

from ..plans import STORE
from ..project import Project
from ..server import SECRET, Server

DATA = np.random.default_rng(0).bytes(2**20)
NAMES = [f"scene{number:04}_00" for number in range(3)]
MESH = "v2/scans/scene0001_00/scene0001_00_vh_clean_2.ply"


@pytest.fixture
def server(raw_rooms, monkeypatch):
    monkeypatch.setattr(downloading, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(downloading, "STALL_SECONDS", 1)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server() as server:
        server.files = {f"v2/{p.relative_to(raw_rooms)}": p.read_bytes() for p in raw_rooms.glob("scans/*/*")}
        server.files |= {f"v2/tasks/{LABEL_MAP}": (raw_rooms / LABEL_MAP).read_bytes(), "file": DATA}
        monkeypatch.setenv("SUPERSEG_SCANNET_URL", server.url)
        yield server


@pytest.fixture(scope="module")
def offices_zip(raw_offices, tmp_path_factory):
    path = tmp_path_factory.mktemp("zip") / "Stanford3dDataset_v1.2_Aligned_Version.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in raw_offices.rglob("*.txt"):
            archive.write(file, f"{path.stem}/{file.relative_to(raw_offices)}")
        archive.writestr(f"__MACOSX/{path.stem}/Area_1/office_1/Annotations/._wall_1.txt", "junk")
        archive.writestr("Area_1/office_1/Annotations/../../../../outside.txt", "junk")
    return path


def fetch(server, path):
    def verify(part):
        if part.stat().st_size != len(DATA):
            raise InputError(f"{part}: not the file")

    downloading.fetch(f"{server.url}/file", path, verify, tqdm(disable=True))
    return path.read_bytes()


@pytest.mark.parametrize(
    "faults",
    [["cut"] * 5 + [503] * 5, ["stall"], [404, "html", "untyped html"], ["cut silently"], ["cut", "no ranges"]],
    ids=str,
)
def test_a_download_comes_whole_through(faults, server, tmp_path):
    server.faults["file"] = list(faults)
    assert fetch(server, tmp_path / "file") == DATA and len(server.requests) == len(faults) + (
        "no ranges" not in faults
    )
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
    assert (server.requests[-1][1] > 0) == (faults[-1] in (503, "stall"))


@pytest.mark.parametrize("changed", [False, True])
def test_a_later_run_resumes_unless_the_file_changed(changed, server, tmp_path):
    server.faults["file"] = ["cut"] + [503] * downloading.ATTEMPTS
    with pytest.raises(InputError, match="file: the server answered 503"):
        fetch(server, tmp_path / "file")
    server.files["file"] = DATA[::-1] if changed else DATA
    assert fetch(server, tmp_path / "file") == server.files["file"]
    assert server.requests[-1][1] == (0 if changed else len(DATA) // 2)


@pytest.mark.parametrize(("fault", "message"), [(404, "answered 404"), ("html", "web page"), ("untyped html", "ply: ")])
def test_files_that_never_come_are_listed_without_the_address(fault, message, server, tmp_path):
    work, server.faults[MESH] = Work(Job("download", {}, {}, ""), tmp_path), [fault] * downloading.ATTEMPTS
    with pytest.raises(InputError, match=f"1 files are missing.* scene0001_00_vh_clean_2.*{message}") as error:
        download.run(work, "scannet", NAMES, "v2", None)
    server.requests.clear()
    download.run(work, "scannet", NAMES, "v2", None)
    assert SECRET not in str(error.value) and server.requests == [(MESH, 0)]
    assert {path for path in work.folder.rglob("*") if path.is_file()} == {
        *dataset_of("scannet").files(work.folder, NAMES)
    }


def test_a_wrong_checksum_stops_the_run_but_keeps_the_download(server, offices_zip, tmp_path, monkeypatch):
    monkeypatch.setenv("SUPERSEG_S3DIS_URL", f"{server.url}/file")
    work, server.files["file"] = Work(Job("download", {}, {}, ""), tmp_path), offices_zip.read_bytes()
    release = fingerprints_of(offices_zip)[0]
    with pytest.raises(InputError, match="its checksum is"):
        download.run(work, "s3dis", [], release, "0" * 32)
    download.run(work, "s3dis", [], release, hashlib.sha256(server.files["file"]).hexdigest().upper())
    assert len(server.requests) == 1


def test_an_archive_is_known_by_its_contents_and_not_by_its_address(server, offices_zip, tmp_path, monkeypatch):
    def planned(name):
        s3dis = {"url": f"{server.url}/{name}", "accept_terms": True, "rooms": ["Area_1_office_1", "Area_5_office_1"]}
        plan = Plan({"preset": "paper", "data": {"s3dis": s3dis}})
        plan.jobs.data_jobs.raw(plan.jobs.dataset("s3dis"), ["Area_1_office_1"])
        (job,) = (job for job in plan.graph.jobs.values() if job.stage == "download")
        return job, plan.jobs.dataset("s3dis").description

    monkeypatch.chdir(tmp_path)
    archive = offices_zip.read_bytes()
    server.files |= {"a/token1": archive, "a/token2": archive, "b/token1": archive + b"more"}
    (job, description), others = planned("a/token1"), [planned(name)[0].id for name in ("a/token2", "b/token1")]
    assert others[0] == job.id != others[1] and "token" not in str(job) and "aligned" in description
    assert planned("a/token1")[0].id == job.id and len(server.requests) == 3

    # A download by version 0.2.0, which took its release from the address, is kept.
    earlier = replace(job, settings=job.settings | {"release": "token0"})
    write_json(STORE / earlier.id / "record.json", asdict(earlier) | {"id": earlier.id, "version": 1, "started": 0})
    (STORE / earlier.id / "archive").write_bytes(archive)
    assert [planned(name)[0].id for name in ("a/token2", "b/token1")] == [earlier.id, others[1]]

    server.files["b/token1"] = archive
    monkeypatch.setenv("SUPERSEG_S3DIS_URL", f"{server.url}/b/token1")
    with pytest.raises(InputError, match="has changed since this run was planned"):
        download.run(Work(changed := planned("b/token1")[0], STORE), **changed.settings)
    assert planned("b/token1")[0].id == earlier.id


def test_a_certificate_that_is_not_valid_is_named_and_not_accepted(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    files = ["-keyout", tmp_path / "key", "-out", tmp_path / "certificate"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", *files], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    with Server(context) as server, pytest.raises(InputError, match=r"certificate is not valid.*`folder:`") as error:
        fetch(server, tmp_path / "file")
    assert not server.requests and SECRET not in str(error.value)


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_an_archive_gives_only_the_files_needed(form, raw_rooms, tmp_path):
    archive = tmp_path / shutil.make_archive(tmp_path / "scans", form, raw_rooms.parent, raw_rooms.name)
    unpack(archive, dataset_of("scannet"), NAMES, root := tmp_path / "out")
    wanted = dataset_of("scannet").files(root, NAMES)
    assert {path for path in root.rglob("*") if path.is_file()} == set(wanted)
    assert all(path.read_bytes() == (raw_rooms / path.relative_to(root)).read_bytes() for path in wanted)
    with pytest.raises(InputError, match="lacks scans/scene0009_00/"):
        unpack(archive, dataset_of("scannet"), ["scene0009_00"], root)
    archive.write_bytes(archive.read_bytes()[:50_000])
    with pytest.raises(InputError, match=archive.name):
        unpack(archive, dataset_of("scannet"), NAMES, tmp_path / "other")


def test_an_s3dis_archive_is_planned_as_its_folder_is(offices_zip, raw_offices, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Plan({"preset": "paper", "data": {"s3dis": {"archive": offices_zip, "subset": True}}})
    dataset = plan.jobs.dataset("s3dis")
    assert sorted(dataset.train + dataset.scored) == room_names(raw_offices) and "aligned" in dataset.description
    unpack(offices_zip, dataset_of("s3dis"), ["Area_1_office_1"], root := tmp_path / "a/b/out")
    assert len([*tmp_path.glob("a/**/*.txt")]) == len(dataset_of("s3dis").files(raw_offices, ["Area_1_office_1"]))
    assert room_names(root) == ["Area_1_office_1"]


def test_both_datasets_go_from_download_to_a_table_through_kills(server, offices_zip, tmp_path):
    server.files[SECRET] = archive = offices_zip.read_bytes()
    server.faults |= {MESH: ["stall", "html"], SECRET: [None, "stall", 404, "cut"]}  # The planner asks first.
    scannet = {"url": server.url, "accept_terms": True, "train": NAMES[:2], "val": NAMES[2:]}
    s3dis = {"url": f"{server.url}/{SECRET}", "rooms": ["Area_1_office_1", "Area_5_office_1"]}
    s3dis |= {"accept_terms": True, "checksum": hashlib.md5(archive).hexdigest()}
    project = Project(tmp_path, preset="screen", data={"scannet": scannet, "s3dis": s3dis})
    project.own_table({"training": {"start": "scratch", "frozen_views": 0}}, datasets=["scannet", "s3dis"])
    output = ""
    for _ in range(2):  # Downloads take turns, so each run meets one stall.
        process = project.start("mine")
        assert server.stalled.wait(120)
        time.sleep(1)  # for the first half to reach the disk
        os.killpg(process.pid, signal.SIGKILL)
        output += process.communicate()[0]
        server.stalled.clear()
    output += project.run("mine")

    frame = pd.read_csv(tmp_path / "results/screen/tables/mine.csv")
    assert frame["value"].notna().all() and frame["data"].str.contains("subset").all() and len(frame) == 6
    assert next(start for name, start in reversed(server.requests) if name == SECRET) > len(archive) // 2
    assert not any("labels.ply" in name or "scene0003" in name for name, _ in server.requests)
    files = (path for folder in ("results", ".snakemake") for path in (tmp_path / folder).rglob("*") if path.is_file())
    assert SECRET not in output and not any(SECRET.encode() in path.read_bytes() for path in files)
