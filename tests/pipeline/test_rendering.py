"""Users' text stays text in every table format."""

import shutil
import subprocess

import pandas as pd
import pytest

from superseg.pipeline.io.exports import write_csv
from superseg.pipeline.report.plots import curves_plot, effects_plot
from superseg.pipeline.tables.csv_files import effect_rows, figure_rows
from superseg.pipeline.tables.rendering import latex, markdown
from superseg.pipeline.tables.sheet import Claim, Effect, Entry, Figure, Line, Sheet, Source
from superseg.pipeline.tables.verdicts import judge

NASTY = '=<script>a_b & 5% | "x" \\input{y} $\\oops$ [a](b)'


@pytest.fixture(params=[False, True], ids=["ablation", "benchmark"])
def sheet(request):
    entry = Entry(results={1: ["a"], 2: ["b"]}, figures={"mAP": Figure(mean=50.04, std=1.26)})
    line = Line(name=NASTY, setting="a=1", cells=[NASTY], reconstructed=True, entries=[entry])
    effect = Effect(row=1, over=0, source=0, metric="mAP", difference=-2, margin=1, detectable=1.4, seeds=2)
    claim = Claim(text=NASTY, row=1, over=0, source=0, metric="mAP", size=2)
    about = {"stem": "t", "paper": "P", "number": 1, "title": NASTY, "preset": "demo", "seeds": [1, 2]}
    sources = [Source(dataset="D", split="val", data=NASTY, scenes=3)]
    contents = {
        "lines": [line, line],
        "effects": [effect],
        "verdicts": [judge(claim, effect, True)],
        "remarks": [NASTY],
    }
    return Sheet(headings=["A"], metrics=["mAP"], sources=sources, benchmark=request.param, **contents, **about)


def test_tables_escape_text_and_show_spread_and_marks(sheet, tmp_path):
    write_csv(tmp_path / "t.csv", figure_rows(sheet))
    row = pd.read_csv(tmp_path / "t.csv").iloc[0]
    assert (row["row"], row["value"], row["std"], row["seeds"]) == (f"'{NASTY}", 50.04, 1.26, 2)
    assert row["departures"] == "reconstructed row"
    write_csv(tmp_path / "t.csv", effect_rows(sheet))
    row = pd.read_csv(tmp_path / "t.csv").iloc[-1]
    assert (row["claim"], row["low"], row["high"], row["direction"]) == (f"'{NASTY}", -3, -1, "contradicted")

    text = markdown(sheet)
    assert r'=&lt;script>a_b &amp; 5% \| "x" \\input{y} \$\\oops\$ [a\](b)' in text and "<" not in text
    assert "† 50.0 ± 1.3" in text and "-2.0 [-3.0, -1.0]" in text
    assert r'a\_b \& 5\% \textbar{} "x" \textbackslash{}input\{y\}' in latex(sheet) and latex(sheet).isascii()


def test_plots_keep_names_as_text(sheet):
    drawn = curves_plot([(f"_{NASTY}", [{"step": 1, "loss": 2}])])
    assert b"_=&lt;script&gt;a_b &amp; 5%" in drawn and b"<script" not in drawn + effects_plot(sheet)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(sheet, tmp_path):
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{latex(sheet)}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    assert (tmp_path / "t.pdf").stat().st_size
