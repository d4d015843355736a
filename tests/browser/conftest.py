"""Chromium, and a small study that is kept from one run of these tests to the next."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from superseg.pipeline.audit.results import Results
from superseg.pipeline.jobs.store import Work, job_of, read_record
from superseg.pipeline.stages import report, table
from superseg.pipeline.tables.sheet import Sheet

from ..project import Project

SCREENSHOTS = Path(__file__).parents[2] / "build/screenshots"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True},
}


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        options = [*OFFLINE, "--enable-unsafe-swiftshader"]  # WebGL without a GPU
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture
def page(browser, screen):
    """It must run without errors, and ask the network for nothing."""
    with browser.new_context(offline=True, **SCREENS[screen]) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        yield page
        assert not faults


@pytest.fixture
def screenshot(page, screen):
    return lambda name, **options: page.screenshot(path=SCREENSHOTS / f"{name}_{screen}.png", **options)


@pytest.fixture(scope="session")
def study(pytestconfig):
    """Two of the papers' tables, with three seeds. The others are cut to one row."""
    project = Project(pytestconfig.cache.mkdir("study"), data={"rooms": {"train": 60, "val": 20}}, overrides={})
    for name in ("spformer_5", "spformer_6", "spformer_7", "queryformer_4", "queryformer_6"):
        project.own_table({}, name=name, paper="", number=None, title=name)
    project.run("all_ablations")
    shutil.copy(project.folder / "results/demo/report.html", project.folder / "one_seed.html")
    project.config["seeds"] = [1999, 1, 2]
    project.run("all_ablations")
    shutil.copy(project.folder / "results/demo/report.html", project.folder / "three_seeds.html")
    return project


@pytest.fixture(scope="session")
def verdicts(study, tmp_path_factory):
    """The report that the same scores would give if they came from the published recipes on the papers' data."""
    store = shutil.copytree(study.folder / "results/store", tmp_path_factory.mktemp("verdicts") / "store")
    record = read_record((store / Results(study.folder / "results/demo").sources["report.html"]).parent)
    for name in record["inputs"]["tables"]:
        job = job_of(read_record(store / name))
        sheet = job.settings["sheet"] | {"remarks": []}
        for entry in (entry for line in sheet["lines"] for entry in line["entries"]):
            entry["as_published"] = True
        table.run(Work(job, store, elsewhere=store / name), Sheet(**sheet))
    report.run(work := Work(job_of(record), store), **record["settings"])
    return work.folder / "report.html"
