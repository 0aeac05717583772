"""`discover` on empty or constant features and samples, missing cells and tiny matrices."""

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays

import unshuffle
from unshuffle import InputError
from unshuffle.catalog import CATALOG


@pytest.fixture
def genes():
    """Presence and absence in 18 + 12 isolates."""
    rng = np.random.default_rng(0)
    present = rng.random((30, 120)) < rng.choice([0.1, 0.9], (2, 120))[np.array(TRUTH) - 1]
    return pd.DataFrame(present * 1.0).add_prefix("s", axis=0).add_prefix("g")


def is_sound(found):
    tables = (
        found.markers,
        found.metagenes,
        found.metagene_shares,
        found.centres,
        found.coordinates,
    )
    finite = all(np.isfinite(t.select_dtypes("number").to_numpy(float)).all() for t in tables)
    return finite and not found.failures and found.confidence.between(0, 1).all()


@pytest.mark.slow
@pytest.mark.parametrize("data", ["cohort", "counts", "genes"])
def test_an_all_zero_feature_is_dropped_and_changes_nothing(request, data):
    data = request.getfixturevalue(data)
    found = unshuffle.discover(data.assign(silent=0))
    assert found.steps[0].startswith(f"Dropped {1 + (data.nunique() == 1).sum()} constant feature")
    pd.testing.assert_frame_equal(found.samples, unshuffle.discover(data).samples)


@pytest.mark.slow
@pytest.mark.parametrize("method", [None, *(n for n in CATALOG if CATALOG[n].discovers)])
def test_an_empty_feature_and_sample_in_binary_data_break_no_method(genes, method):
    genes.loc["s2"], genes["g5"] = 0, 0
    found = unshuffle.discover(genes, k=range(2, 4), method=method, runs=10)
    assert found.samples.loc["s2", "flag"] == "empty"
    assert found.labels.dropna().tolist() == TRUTH[1:]


@pytest.mark.slow
@pytest.mark.parametrize("method", [None, "nmf"])
def test_a_feature_that_is_all_zero_in_a_subset_or_resample(genes, method):
    genes["private"] = np.arange(30) == 4
    for data in (genes, genes.drop("s4")):
        found = unshuffle.discover(data, k=range(2, 4), method=method, runs=10)
        assert found.k == 2
        assert is_sound(found)


def test_samples_with_counts_only_in_features_that_do_not_count(counts):
    nearly_empty = pd.DataFrame(np.diag([1, 2, 3, 1, 2, 3])).add_prefix("e", axis=0).add_prefix("r")
    found = unshuffle.discover(pd.concat([counts, nearly_empty]).fillna(0))
    assert found.samples["flag"][30:].tolist() == ["too few counts"] * 6
    assert found.labels.fillna(0).tolist() == TRUTH + [0] * 6


@pytest.mark.slow
@pytest.mark.parametrize("scale", ["table", "log", "linear", "counts"])
def test_a_constant_feature_gives_no_nan_on_any_scale(counts, scale):
    assert is_sound(unshuffle.discover(counts.assign(flat=7), k=2, scale=scale))


@pytest.mark.slow
def test_the_prepared_matrix_is_checked_before_the_first_fit(counts):
    assert is_sound(
        unshuffle.discover(counts.assign(silent=0), k=range(2, 6), method="nmf", runs=5)
    )
    steps = []
    with pytest.raises(InputError, match="nothing to group by"):
        unshuffle.discover(
            counts * 0 + 1, k=range(2, 6), progress=lambda step, *_: steps.append(step)
        )
    assert steps == ["Preparing the data"]


def test_a_tiny_matrix_finishes():
    found = unshuffle.discover(np.random.default_rng(0).random((10, 10)))
    assert (found.k, len(found.centres)) == (1, 10)


def test_a_lone_sample_is_flagged_and_not_confident():
    rng = np.random.default_rng(0)
    X = rng.normal(0, [[1], [1], [6]], (3, 100))[[0] * 4 + [1] * 4 + [2]]
    found = unshuffle.discover(X + rng.normal(0, 0.3, X.shape), k=3)
    assert found.samples.iloc[8][["flag", "confidence"]].tolist() == ["outlier", 0]
    assert is_sound(found)


def test_a_missing_cell_is_counted_and_is_not_zero(cohort):
    cohort.iloc[29, 0] = np.nan
    cohort.iloc[18:29, 0] += 3
    found = unshuffle.discover(cohort)
    assert "Filled 1 missing cell with the mean of the feature." in found.steps
    assert found.marker_values.loc["s29", "g0"] == pytest.approx(cohort["g0"].mean(), abs=0.01)
    assert found.labels.tolist() == TRUTH


def test_an_empty_sample_stays_in_the_output(cohort):
    cohort.loc["s2"] = np.nan
    found = unshuffle.discover(cohort)
    assert found.samples.index.tolist() == cohort.index.tolist()
    assert found.samples.loc["s2", "flag"] == "empty"
    assert found.k == 2


@pytest.mark.slow
@settings(max_examples=120)
@given(
    arrays(
        float,
        st.tuples(st.integers(6, 16), st.sampled_from([1, 2, 3, 9, 60])),
        elements=st.sampled_from([0, 1, 2, 7, 0.5, -3, 1e6, 1e-9, np.nan]),
    ),
    st.sampled_from([None, 2]),
)
def test_any_small_matrix_gives_a_sound_result_or_a_refusal(X, k):
    try:
        found = unshuffle.discover(X, k, runs=5, n_jobs=1)
    except InputError:
        return
    assert sorted(found.labels.dropna().unique()) == list(range(1, found.k + 1))
    assert not found.failures
    assert found.confidence.between(0, 1).all()
    assert np.isfinite(found.markers.drop(columns="feature").to_numpy(float)).all()
