"""A result and its figures in a notebook."""

import pandas as pd
import pytest

import unshuffle


def test_each_figure_of_the_report_can_be_had(golub_found, tmp_path):
    unshuffle.save(golub_found, tmp_path / "out")
    saved = {path.stem for path in (tmp_path / "out" / "figures").iterdir()}
    assert set(golub_found.figures) == saved
    figure = unshuffle.load(tmp_path / "out").figure("samples")
    assert "Group 1 (n = 19)" in figure._repr_svg_()
    figure.savefig(tmp_path / "samples.pdf")
    with pytest.raises(unshuffle.InputError, match="evidence, criteria"):
        golub_found.figure("heatmap")


def test_a_result_shows_its_answer_and_ids_stay_text(cohort):
    marked = cohort.add_prefix("<i>")
    stage = pd.Series(["early"] * 18 + ["late"] * 12, cohort.index, name="stage")
    searched = unshuffle.discover(marked, annotations=stage)
    assert "The groups go with stage" in searched._repr_html_()
    for found in (searched, unshuffle.compare(marked, 2, methods=["ward"])):
        view = found._repr_html_()
        assert "18 and 12" in view
        assert "<img" in view
        assert "&lt;i&gt;g" in view
        assert "<i>" not in view
