"""The range of k, and the rule that chooses one."""

import numpy as np
import pytest
from sklearn.datasets import make_circles

import unshuffle
from unshuffle import InputError
from unshuffle.search.survey import eigengaps


@pytest.mark.parametrize("k", [2, 4, 7])
def test_eigengap_counts_separate_clouds(k):
    points = np.random.default_rng(0).normal(size=(140, 10)) + 12 * np.eye(10)[np.arange(140) % k]
    assert eigengaps(points, range(2, 10)).argmax() + 2 == k


def test_fixed_k_still_reports_the_evidence(cohort):
    found = unshuffle.discover(cohort.iloc[:, 30:], k=3)
    assert (found.k, found.structure, found.survey["k"].tolist()) == (3, "none", [3])
    assert "arbitrary" in found.verdict


def test_k_is_capped_by_default_and_refused_at_once_if_impossible(cohort):
    assert unshuffle.discover(cohort[14:22]).survey["k"].max() <= 5
    with pytest.raises(InputError, match="at most 5"):
        unshuffle.discover(cohort[:8], range(2, 13), progress=lambda *_: pytest.fail("work began"))


def replicated(rng):
    return np.repeat(rng.normal(7, 1, (8, 500)), 3, axis=0) + rng.normal(size=(24, 500))


def rings(rng):
    return make_circles(400, noise=0.03, factor=0.4, random_state=0)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "rule", "words"),
    [(rings, "isolation", "isolated pieces"), (replicated, "replicates", "sets of replicates")],
)
def test_the_rule_that_really_chose_k_is_named(tmp_path, make, rule, words):
    found = unshuffle.discover(make(np.random.default_rng(0)), runs=10)
    assert found.chosen_by == rule
    unshuffle.save(found, tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert words in page
    assert "separated by significant gaps" not in page
