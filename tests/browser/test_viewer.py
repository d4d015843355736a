"""The 3D page, with a mouse and by touch."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from superseg.pipeline.data.scene import Scene
from superseg.pipeline.inference.predictions import Prediction
from superseg.pipeline.viewer.page import page as page_of

from ..project import Project


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("room"))
    for command in ("generate scans --varied", "predict scans/room_00.ply -o out --html"):
        assert project.superseg(*command.split()).exit_code == 0
    return (project.folder / "out/room_00.html").as_uri()


@pytest.fixture(scope="module")
def million(tmp_path_factory):
    """A floor, a wall that hides a bin, and a table of 2 by 1 m that stands askew."""
    random = np.random.default_rng(0)
    parts = [
        ((6, 6, 0), (0, 0, 0)),
        ((6, 0, 2), (0, 0, 0)),
        ((0.4, 0.4, 0.4), (2.8, 0.05, 0)),
        ((2, 1, 0), (2, 3.5, 0.8)),
    ]
    owner = np.repeat([0, 1, 2, 3], [700_000, 240_000, 10_000, 50_000])
    sizes, corners = np.array(parts).transpose(1, 0, 2)
    xyz = (random.random((len(owner), 3)) * sizes[owner] + corners[owner]) @ [
        [0.94, 0.34, 0],
        [-0.34, 0.94, 0],
        [0, 0, 1],
    ]
    scene = Scene(xyz, np.full(xyz.shape, 150, np.uint8), owner)
    found = Prediction(np.array([7, 39]), np.array([0.9, 0.4]), np.eye(4, dtype=bool)[[3, 2]])
    path = tmp_path_factory.mktemp("million") / "page.html"
    path.write_text(page_of("million", scene, found, {7: "table", 39: "</script><b>bin"}, 0.1, None))
    return path.as_uri()


def pixels(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    image = page.locator("canvas").screenshot(style="#tools, #chosen { visibility: hidden }")
    return np.asarray(Image.open(io.BytesIO(image)).convert("RGB"), int)


def coloured(page):
    return np.argwhere(np.ptp(pixels(page), axis=2) > 40)


def column(page, number):
    return page.locator(f"tbody td:nth-child({number})").all_inner_texts()


def test_objects_are_listed_sorted_and_found(room, page, screenshot):
    page.goto(room)
    screenshot("viewer")
    assert page.locator("canvas").bounding_box()["width"] >= min(page.viewport_size["width"], 800)
    for _ in range(2):
        page.get_by_role("button", name="Points").click()
    points = [int(text.replace(",", "")) for text in column(page, 5)]
    assert len(points) > 3 and points == sorted(points, reverse=True)
    before, name = len(coloured(page)), column(page, 2)[-1]
    page.get_by_label("Find").fill(name.upper())
    assert set(column(page, 2)) == {name} and len(coloured(page)) < before
    page.get_by_role("button", name="Reset").click()
    assert len(column(page, 2)) == len(points)


def test_a_labelled_scan_shows_its_truth_and_errors(room, page, screenshot):
    page.goto(room)
    page.get_by_label("Colour by").select_option("truth")
    truths = len(column(page, 2))
    page.get_by_label("Colour by").select_option("errors")
    screenshot("viewer_errors")
    assert "found" in column(page, 3) and len(column(page, 3)) == truths + column(page, 3).count("false")


def test_a_lost_view_is_reset(room, page, screen):
    page.goto(room)
    before = pixels(page)
    if screen == "phone":
        touch = page.context.new_cdp_session(page)
        for kind, gap in (("touchStart", 20), ("touchMove", 40), ("touchMove", 80)):
            fingers = [{"x": 195 + side * gap, "y": 250} for side in (-1, 1)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.move(800, 400)
        page.mouse.down()
        page.mouse.move(900, 350)
        page.mouse.up()
        page.mouse.wheel(0, -800)
    assert (pixels(page) < 255).mean() > 1.5 * (before < 255).mean()
    expect(page.locator("#chosen")).to_be_empty()
    page.get_by_role("button", name="Reset").click()
    assert (pixels(page) == before).all()


def test_in_a_million_points_an_object_is_picked_seen_through_a_wall_and_isolated(million, page, screen, screenshot):
    page.goto(million)
    assert page.evaluate("cloud.count") == 1_000_000 and column(page, 2) == ["table", "</script><b>bin"]
    y, x = np.median(coloured(page), 0)
    canvas = page.locator("canvas")
    (canvas.tap if screen == "phone" else canvas.click)(position={"x": x, "y": y})
    expect(page.get_by_role("status").last).to_have_text("1 table, confidence 0.90, 2.0 × 1.0 × 0.0 m")

    page.get_by_label("Find").fill("bin")
    assert not len(coloured(page))
    page.locator("tbody tr").click()
    screenshot("viewer_million")
    assert (seen := len(coloured(page))) > 100
    page.get_by_role("button", name="Isolate").click()
    screenshot("viewer_isolated")
    assert len(coloured(page)) > 10 * seen and len(coloured(page)) > 0.95 * (pixels(page) < 255).any(2).sum()
