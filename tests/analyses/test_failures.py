"""An analysis that fails costs nothing else."""

import pytest
from helpers import TRUTH

import unshuffle


@pytest.mark.slow
@pytest.mark.parametrize(
    "part",
    [
        "analyses.metagenes.best_divergence_fit",
        "analyses.hierarchy.support_table",
        "analyses.robustness._agreement",
        "prediction.predict.fit_classifier",
    ],
)
def test_a_failure_after_the_search_keeps_the_labels(cohort, tmp_path, monkeypatch, part):
    monkeypatch.setattr(f"unshuffle.{part}", lambda *_, **__: 1 / 0)
    assert unshuffle.save(unshuffle.discover(cohort), tmp_path / "out") == []
    assert unshuffle.load(tmp_path / "out").labels.tolist() == TRUTH
    assert "ZeroDivisionError" in (tmp_path / "out/report.html").read_text("utf-8")
