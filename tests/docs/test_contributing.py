"""The contributor page's new method and new analysis."""

import re
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT
from sklearn.utils.estimator_checks import check_estimator

import unshuffle
from unshuffle import catalog, centroid
from unshuffle.analyses.registry import ANALYSES

CONTRIBUTED = dict(
    re.findall(
        r'```python title="(.*?)"\n(.*?)```',
        (ROOT / "docs/contributing.md").read_text("utf-8"),
        re.S,
    )
)


def test_a_method_takes_one_module_and_one_row(run, tmp_path, monkeypatch, cohort):
    (tmp_path / "_farthest.py").write_text(CONTRIBUTED["_farthest.py"])
    monkeypatch.setattr(centroid, "__path__", [*centroid.__path__, str(tmp_path)])
    [(name, row)] = eval("{" + CONTRIBUTED["catalog.py"] + "}", vars(catalog)).items()
    monkeypatch.setitem(catalog.CATALOG, name, row)

    check_estimator(unshuffle.method(name))
    assert name in run("methods").stdout
    cohort.T.to_csv("cohort.csv")
    for command in ("discover", "cluster", "compare"):
        assert run(command, "cohort.csv", "--method", name, "-k", 2, "-o", command).exit_code == 0
        found = unshuffle.load(command)
        assert (found.settings["method"], list(found.sizes)) == (name, [18, 12])
    radii = unshuffle.load("cluster").radii
    assert list(radii.index) == [1, 2]
    assert pd.read_csv("cluster/radii.csv")["radius"].tolist() == pytest.approx(
        radii["radius"], 1e-5
    )
    assert "<h2>Radii</h2>" in Path("cluster/report.html").read_text("utf-8")


def test_an_analysis_takes_one_module_and_one_row(run, monkeypatch, cohort):
    names = {}
    exec(CONTRIBUTED["least_sure.py"], names)
    [(title, row)] = eval("{" + CONTRIBUTED["registry.py"] + "}", names).items()
    monkeypatch.setitem(ANALYSES, title, row)

    cohort.T.to_csv("cohort.csv")
    assert run("discover", "cohort.csv", "-o", "out").exit_code == 0
    found = unshuffle.load("out")
    lowest = found.confidence.groupby(found.labels).min()
    assert found.least_sure["confidence"].tolist() == lowest.tolist()
    assert Path("out/least_sure.csv").exists()
    assert "<h2>Least sure</h2>" in Path("out/report.html").read_text("utf-8")
