"""The analyses that wait until they are asked for give what they would have given at once."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from single_cells import single_cells

import unshuffle
from unshuffle.analyses.registry import ANALYSES, LATER_ANALYSES, VERDICT_ANALYSES
from unshuffle.search import thresholds

QUICK = {"runs": 10, "n_jobs": 1}


def at_once(data, **options):
    return unshuffle.discover(data, progress=lambda *_: None, **QUICK, **options)


def assert_same(found, expected):
    assert (found.verdict, found.steps) == (expected.verdict, expected.steps)
    assert (found.settings, found.failures) == (expected.settings, [])
    assert list(found.tables) == list(expected.tables)
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(found.tables[name], table, check_exact=True)
    for k, table in expected.consensus.items():
        pd.testing.assert_frame_equal(found.consensus[k], table, check_exact=True)


@pytest.fixture
def calls(monkeypatch):
    """The stages whose analyses have run, in order."""
    called = []
    monkeypatch.setitem(VERDICT_ANALYSES, "A probe", lambda _: called.append("verdict") or {})
    monkeypatch.setitem(ANALYSES, "Another probe", lambda _: called.append("rest") or {})
    return called


def test_each_analysis_runs_once_and_only_when_it_is_needed(cohort, calls):
    found = unshuffle.discover(cohort, **QUICK)
    assert found.sizes.tolist() == [18, 12]
    assert len(found.markers) and len(found.coordinates) and len(found.confidence)
    assert calls == []
    assert "2 groups" in found.verdict
    assert calls == ["verdict"]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: len(found.robustness), range(4)))
    assert_same(found, found)
    assert calls == ["verdict", "rest"]


def test_a_change_to_an_early_table_stays_in_that_table(cohort):
    found = unshuffle.discover(cohort, **QUICK)
    found.markers["rank"] *= -1
    expected = at_once(cohort)
    expected.markers["rank"] *= -1
    assert_same(found, expected)


def test_a_watched_run_does_all_its_work_within_the_call(cohort, calls):
    at_once(cohort)
    assert calls == ["verdict", "rest"]


@pytest.mark.parametrize("copied", [replace, deepcopy])
def test_a_copy_is_whole(cohort, copied):
    assert_same(copied(unshuffle.discover(cohort, **QUICK)), at_once(cohort))


def test_an_interrupted_stage_starts_afresh(cohort, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    found = unshuffle.discover(cohort, **QUICK)
    with monkeypatch.context() as patch:
        patch.setitem(LATER_ANALYSES, "An interruption", interrupt)
        with pytest.raises(KeyboardInterrupt):
            len(found.survey)
    assert_same(found, at_once(cohort))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["log", "table", "distance", "layers", "sparse", "unsearched"])
def test_later_changes_to_the_input_and_the_labels_have_no_effect(cohort, monkeypatch, kind):
    values = cohort.to_numpy(copy=True)
    data = values
    if kind == "table":
        data = values = values[:, 25:35].copy()
    elif kind == "distance":
        data = values = cdist(values, values)
    elif kind == "layers":
        data = {"first": pd.DataFrame(values[:, ::2]), "second": pd.DataFrame(values[:, 1::2])}
    elif kind != "log":
        data = single_cells(2500, 200, [3, 2, 1], density=0.2, markers=20, fold=12)[0]
        values = data.data
    if kind == "unsearched":
        monkeypatch.setattr(thresholds, "MOST_SEARCHED", 600)
    expected = at_once(data)
    found = unshuffle.discover(data, **QUICK)
    values[:] = np.random.default_rng(0).permuted(values)
    found.labels.array[:] = 1
    assert_same(found, expected)
