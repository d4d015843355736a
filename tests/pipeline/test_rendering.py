"""Tables say what they should, and users' text stays text in every format."""

import re

import pandas as pd
import pytest

from superseg.pipeline.io.exports import write_csv
from superseg.pipeline.report.plots import loss_plot, validation_plot
from superseg.pipeline.tables.csv_files import effect_rows, figure_rows
from superseg.pipeline.tables.findings import summary
from superseg.pipeline.tables.latex import bare_latex, full_latex
from superseg.pipeline.tables.markdown import markdown
from superseg.pipeline.tables.names import row_names
from superseg.pipeline.tables.sheet import TICK, Claim, Effect, Entry, Figure, Line, Sheet, Source
from superseg.pipeline.tables.verdicts import judge

from ..latex import compile_tables, needs_latex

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
    assert "† |" in text and "| 50.0 ± 1.3" in text and "-2.0 [-3.0, -1.0]" in text
    for latex in (full_latex(sheet), bare_latex(sheet)):
        assert r'a\_b \& 5\% \textbar{} "x" \textbackslash{}input\{y\}' in latex and latex.isascii()


def test_plots_keep_names_as_text():
    curve = [{"step": 1, "loss": 2, "epoch": 1, "val_mAP": 3}]
    for drawn in (validation_plot({f"_{NASTY}": [curve]}), loss_plot(f"_{NASTY}", [curve])):
        assert b"_=&lt;script&gt;a_b &amp; 5%" in drawn and b"<script" not in drawn


@needs_latex
def test_the_latex_compiles(sheet, tmp_path):
    compile_tables(tmp_path, [full_latex(sheet)])
    assert not compile_tables(tmp_path, [bare_latex(sheet), bare_latex(ablation(3))], r"\usepackage{booktabs}")


def ablation(seeds):
    rows = {(TICK, "6"): (60.04, 0.5), ("", "6"): (50, 0.3), (TICK, "λ 12"): (59.96, 0.4)}
    lines = [
        Line(
            name="M",
            setting="",
            cells=cells,
            entries=[
                Entry(results={1: ["a"]}, figures={"mAP": Figure(mean=score), "repetition_rate": Figure(mean=rate)})
            ],
        )
        for cells, (score, rate) in rows.items()
    ]
    common = {"over": 0, "source": 0, "metric": "mAP"}
    effects = [
        Effect(row=row, difference=gap, margin=2, detectable=3, seeds=seeds, **common)
        for row, gap in ((1, -10), (2, -0.1))
    ]
    return Sheet(
        stem="t", paper="", number=None, title="Ideas", headings=["Score branch", "Layers"],
        metrics=["mAP", "repetition_rate"],
        sources=[Source(dataset="D", split="val", data="D", scenes=20)], lines=lines, preset="paper",
        seeds=[*range(seeds)], remarks=[], reference=0, effects=effects, maths={"Layers": r"N_\ell"}, label="tab:mine",
        verdicts=[judge(Claim(text="It helps", row=1, size=-9, **common), effects[0], True)],
    )  # fmt: skip


def test_rows_are_named_by_what_they_change():
    assert row_names(ablation(1)) == ["reference", "no score branch", "layers λ 12"]
    twice = ablation(1).model_copy(update={"lines": [ablation(1).lines[row] for row in (0, 0, 1, 1)]})
    assert len(set(row_names(twice))) == 4


def test_one_seed_gives_no_interval_and_no_column_of_verdicts():
    one, three = ablation(1), ablation(3)
    assert not any(words in markdown(one) + full_latex(one) for words in ("[-", "{[}", "Direction", "no verdict"))
    assert "-10.0 [-12.0, -8.0] lower" in markdown(three) and "supported" in markdown(three)
    assert summary(one) == "mAP runs from 50.0 for “no score branch” to 60.0 for the reference."
    assert summary(three).startswith("The reference has 60.0 mAP. Clearly lower: “no score branch” (-10.0). The claims")


def test_the_bare_table_has_the_best_in_bold_a_label_and_maths():
    latex = bare_latex(ablation(1))
    assert latex.count(r"\begin{table") == 1 and r"\toprule" in latex and r"\hline" not in latex
    assert re.findall(r"textbf\{(.*?)\}", latex) == ["60.0", "0.30", "60.0"]  # Less repetition is better.
    assert r"\label{tab:mine}" in latex and r"& $N_\ell$ &" in latex and r"$\lambda$ 12" in latex
