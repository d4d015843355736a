"""The report, as its reader sees it."""

import re
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import expect


def assert_it_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_one_seed_says_what_ran_and_shows_no_interval_or_verdict(study, page, screenshot):
    page.goto((study.folder / "one_seed.html").as_uri())
    screenshot("one_seed")
    for words in ("What ran.", "What was found.", "seeds=[1999,1,2]", "superseg 0."):
        expect(page.get_by_text(words).first).to_be_in_viewport()
    cells = " ".join(page.locator("td, th").all_inner_texts())
    assert not re.search(r"\[|verdict|Direction|\brow \d", cells)
    page.get_by_role("link", name="QueryFormer Table 5").click()
    screenshot("one_seed_table")
    section = page.locator("section:has(#table-queryformer_5)")
    expect(section.locator("tr.reference th")).to_contain_text("QueryFormer (reference)")
    expect(section.get_by_text("QIM: query initialization")).to_be_in_viewport()
    expect(section.get_by_text("Departures from the published recipe")).to_be_hidden()
    assert_it_fits(page)


def test_a_rows_name_stays_beside_its_scores(study, page, screenshot):
    page.goto((study.folder / "three_seeds.html").as_uri())
    screenshot("three_seeds")
    page.get_by_role("link", name="SPFormer Table 8").click()
    screenshot("three_seeds_table")
    section = page.locator("section:has(#table-spformer_8)")
    section.locator(".wide").first.evaluate("table => table.scrollLeft = 1000")
    for cell in ("th", "td:last-child"):
        expect(section.locator(f"tbody tr {cell}").first).to_be_in_viewport(ratio=0.9)
    expect(section.locator("td.plotted").first).to_contain_text("[")
    expect(page.get_by_text("add seeds")).to_have_count(0)
    assert_it_fits(page)


def test_curves_are_never_scaled_down_far(study, page, screenshot):
    page.goto((study.folder / "three_seeds.html").as_uri())
    section = page.locator("section:has(#table-queryformer_5)")
    section.get_by_text("Learning curves").click()
    section.get_by_alt_text("Validation mAP by epoch").evaluate("image => image.scrollIntoView()")
    screenshot("curves")
    assert min(section.locator("img").evaluate_all("all => all.map(own => own.width / own.naturalWidth)")) > 0.85


def test_each_table_offers_its_files(study, page):
    page.goto((study.folder / "three_seeds.html").as_uri())
    for title in ("CSV", "LaTeX for a paper", "Full LaTeX"):
        with page.expect_download() as download:
            page.locator("section:has(#table-spformer_8)").get_by_role("link", name=title, exact=True).click()
        published = study.folder / "results/demo/tables" / download.value.suggested_filename
        assert Path(download.value.path()).read_bytes() == published.read_bytes()


def test_the_worst_scenes_come_first_and_are_drawn(study, page, screenshot):
    page.goto((study.folder / "one_seed.html").as_uri())
    page.get_by_role("link", name="Where the models fail").click()
    screenshot("failures")
    rows = [row.split("\t") for row in page.locator("table:has-text('mAP by scene') tbody tr").all_inner_texts()]
    means = [sum(map(float, row[1:])) / 3 for row in rows]
    assert all(worse <= better + 0.1 for worse, better in pairwise(means))
    page.get_by_role("link", name="pictures of the errors").click()
    screenshot("errors")
    expect(page.locator("details[open] summary")).to_have_text(rows[0][0])
    expect(page.locator("details[open] img")).to_have_count(8)


def test_verdicts_are_summed_up_and_shown(verdicts, page, screenshot):
    page.goto(verdicts.as_uri())
    screenshot("verdicts")
    expect(page.get_by_text("The claims, by direction").first).to_be_in_viewport()
    claims = page.locator("section:has(#table-queryformer_5) table:has-text('claims')")
    claims.scroll_into_view_if_needed()
    screenshot("verdicts_table")
    assert {"supported", "contradicted", "inconclusive"} & set(claims.locator("td").all_inner_texts())
    assert_it_fits(page)
