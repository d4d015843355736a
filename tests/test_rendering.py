"""Users' text stays text in every table format."""

import pandas as pd

from superseg.pipeline.rendering import write_sheet
from superseg.pipeline.sheet import Entry, Figure, Line, Sheet, Source

NASTY = '=<script>a_b & 5% | "x" \\input{y}'


def test_tables_escape_text_and_show_spread_and_marks(tmp_path):
    entry = Entry(results=["a", "b"], figures={"mAP": Figure(mean=50.04, std=1.26)})
    line = Line(name=NASTY, setting="a=1", cells=[NASTY], reconstructed=True, entries=[entry])
    sources = [Source(dataset="D", split="val", data="rooms", scenes=3)]
    about = {"stem": "t", "paper": "P", "number": 1, "title": NASTY, "preset": "demo", "seeds": [1, 2], "remarks": []}
    sheet = Sheet(headings=["A"], metrics=["mAP"], sources=sources, lines=[line], **about)
    write_sheet(tmp_path, sheet)

    row = pd.read_csv(tmp_path / "t.csv").iloc[0]
    assert (row["row"], row["value"], row["std"], row["seeds"]) == (f"'{NASTY}", 50.04, 1.26, 2)
    assert row["departures"] == "reconstructed row"
    markdown, latex = (tmp_path / "t.md").read_text(), (tmp_path / "t.tex").read_text()
    assert r'=&lt;script>a_b &amp; 5% \| "x" \\input{y}' in markdown and "† 50.0 ± 1.3" in markdown
    assert r'a\_b \& 5\% \textbar{} "x" \textbackslash{}input\{y\}' in latex and latex.isascii()
