"""Compiles tables in a two-column paper."""

import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compile_tables(folder, tables, packages=""):
    """Returns LaTeX's complaints of things that do not fit."""
    body = "".join(rf"Text. {table}\clearpage " for table in tables)
    (folder / "t.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=folder, check=True, stdin=subprocess.DEVNULL)
    log = (folder / "t.log").read_text(errors="replace").splitlines()
    return [line for line in log if any(words in line for words in ("Overfull", "too large", "multiply defined"))]
