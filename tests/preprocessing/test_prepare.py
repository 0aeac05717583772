import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from scipy.stats import binom
from sklearn.datasets import load_breast_cancer, load_wine

from unshuffle import InputError
from unshuffle.preprocessing import prepare, recognise_scale
from unshuffle.preprocessing._library_size import thinned_log

rng = np.random.default_rng(0)
LOGS = rng.normal(6, 2, 400) + rng.normal(0, 1, (30, 400))
COUNTS = rng.poisson(2 ** (LOGS - 4) * rng.lognormal(0, 0.7, (30, 1))).astype(float)
CPM = 1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True)
TPM = CPM / rng.uniform(5, 100, 400)
VOOM = np.log2(1e6 * (COUNTS + 0.5) / (COUNTS.sum(axis=1, keepdims=True) + 1))
GENOTYPES = rng.binomial(2, 0.3, (30, 400)).astype(float)
KINDS = {
    "counts": (COUNTS, "counts"),
    "estimated counts": (COUNTS * np.where(rng.random(400) < 0.3, 0.937, 1), "counts"),
    "counts of ten genes": (COUNTS[:, COUNTS.max(axis=0) > 8][:, :12], "counts"),
    "intensities": (2**LOGS, "linear"),
    "floored whole intensities": (np.maximum(2**LOGS, 20).round(), "linear"),
    "intensities with negatives": ((2**LOGS + rng.normal(0, 60, LOGS.shape)).round(), "linear"),
    "TPM": (TPM, "linear"),
    "ratios": (2 ** rng.normal(0, 1.2, (30, 400)), "linear"),
    "proportions": (TPM / TPM.sum(axis=1, keepdims=True), "linear"),
    "log intensities": (LOGS + 4, "log"),
    "log with one wild cell": (np.where(LOGS.max() == LOGS, 9000, LOGS), "log"),
    "log TPM": (np.log2(1 + TPM), "log"),
    "z-scores": (rng.normal(size=(30, 400)), "log"),
    "large signed values": (rng.normal(0, 300, (30, 400)), "log"),
    "methylation": (rng.beta(0.4, 0.4, (30, 400)), "proportion"),
    "unmethylated islands": (rng.beta(0.5, 5, (30, 400)), "proportion"),
    "presence": (np.minimum(GENOTYPES, 1), "binary"),
    "genotypes": (GENOTYPES, "binary"),
    "centred genotypes": (GENOTYPES - 1, "binary"),
    "floored logs": (np.maximum(LOGS, 7), "log"),
    "questionnaire": (rng.integers(0, 5, (30, 60)).astype(float), "table"),
    "many mixed units": (rng.normal(size=(30, 60)) * np.geomspace(0.01, 1e4, 60), "table"),
    "wine": (load_wine().data, "table"),
    "tumour measurements": (load_breast_cancer().data, "table"),
}


@pytest.mark.parametrize("name", KINDS)
def test_kind_is_recognised_with_and_without_missing_cells(name):
    X, scale = KINDS[name]
    holed = np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, X)
    assert recognise_scale(X) == recognise_scale(holed) == scale
    assert np.isfinite(prepare(holed).values).all()


@pytest.mark.parametrize("name", KINDS)
def test_one_sample_is_prepared_as_in_its_cohort(name):
    X = KINDS[name][0]
    prepared = prepare(X)
    alone = prepared.preparation.apply(X[3:4, prepared.features])
    np.testing.assert_allclose(alone[0], prepared.values[3], atol=2e-3)


def test_linear_and_logged_values_come_out_alike():
    np.testing.assert_allclose(prepare(2**LOGS).values, prepare(LOGS).values, atol=1e-4)


@pytest.mark.parametrize(
    "saved",
    [CPM.round(2), np.log2(1 + CPM), np.log1p(CPM / 100), COUNTS + 1, np.log10(COUNTS + 1), VOOM],
)
def test_counts_are_recovered_from_normalised_values(saved):
    np.testing.assert_allclose(prepare(saved).values, prepare(COUNTS).values, atol=0.01)


@given(st.integers(0, 5000), st.floats(0.001, 0.999))
def test_thinned_log_is_the_mean_over_thinnings(count, rate):
    kept = np.arange(count + 1)
    expected = binom.pmf(kept, count, rate) @ np.log2(1 + kept)
    got = thinned_log(np.array([[count, 10_000.0 - count]]), size=10_000 * rate)[0, 0]
    assert got == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("code", [-9, 9])
def test_a_fields_code_for_missing_is_missing(code):
    holes = np.random.default_rng(1).random(GENOTYPES.shape) < 0.1
    coded, empty = (prepare(np.where(holes, fill, GENOTYPES)).values for fill in (code, np.nan))
    np.testing.assert_array_equal(coded, empty)


def test_floored_intensities_are_not_taken_for_counts():
    X = np.maximum(2**LOGS, 10).round()
    X[:3] += 0.5 * (X[:3] > 10) * [[0.2], [0.4], [0.6]]
    assert prepare(X).preparation.scale == "linear"
    assert prepare(np.log2(X)).preparation.scale == "log"


def test_scale_can_be_overridden():
    assert prepare(COUNTS, "linear").preparation.scale == "linear"
    with pytest.raises(InputError, match="negative"):
        prepare(LOGS - LOGS.mean(), "counts")
    with pytest.raises(InputError, match="Unknown scale"):
        prepare(COUNTS, "cubic")


def test_useless_features_and_samples_change_nothing_and_are_reported():
    X = np.pad(2**LOGS, ((0, 2), (0, 3)))
    X[-1], X[:-2, -1], X[5:, -2], X[:5, -2] = np.nan, 7, np.nan, range(5)
    X[-2, -2] = 0
    prepared = prepare(X)
    np.testing.assert_array_equal(prepared.values, prepare(2**LOGS).values)
    for phrase in ("2 empty samples", "1 feature missing", "2 constant features"):
        assert phrase in " ".join(prepared.steps)


def test_a_missing_cell_is_filled_with_the_mean_and_not_with_zero():
    X = LOGS + 10
    X[0, 0] = np.nan
    prepared = prepare(X)
    assert prepared.values[0, 0] == pytest.approx(np.nanmean(X[:, 0]))
    assert "Filled 1 missing cell" in " ".join(prepared.steps)


def test_a_few_negatives_are_raised_and_counted():
    X = 2**LOGS
    X[0, :2] = -0.3
    prepared = prepare(X)
    assert prepared.preparation.scale == "linear"
    assert "Raised 2 negative values to zero." in prepared.steps


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name", ["counts", "intensities", "log intensities", "genotypes"])
def test_the_same_rules_hold_in_memory_and_in_blocks(name, container):
    X = KINDS[name][0].copy()
    X[10:, 0] = np.nan
    X[:, 1] = 2  # constant, once the empty samples are gone
    X[2] = 0
    X[3] = np.nan
    X[4, 100:] = np.nan
    X[6, 7] = np.nan
    whole = prepare(X)
    blocks = prepare(container(X), large=True)
    for prepared in (whole, blocks):
        assert np.flatnonzero(~prepared.samples).tolist() == [2, 3, 4]
        assert not prepared.features[:2].any()
        assert prepared.steps[-1].startswith("Filled 1 missing cell ")
    np.testing.assert_array_equal(blocks.features, whole.features)
    np.testing.assert_array_equal(blocks.missing_shares, whole.missing_shares)
    np.testing.assert_allclose(blocks.library_sizes, whole.library_sizes, rtol=1e-6)


@pytest.mark.parametrize("large", [False, True])
def test_a_sample_with_values_only_in_constant_features_is_kept_only_in_blocks(large):
    X = LOGS.copy()
    X[0] = 0
    X[:, 0] = 2
    assert prepare(X, large=large).samples[0] == large


@pytest.mark.parametrize("large", [False, True])
def test_a_failed_library_does_not_set_the_common_size(large):
    X = COUNTS.copy()
    X[0] = X[0] == X[0].max()
    prepared = prepare(X, large=large)
    assert np.flatnonzero(prepared.small_libraries).tolist() == [0]
    median = np.median(COUNTS[1:].sum(axis=1))
    useful = 10 * np.median(np.count_nonzero(COUNTS[1:], axis=1))
    assert prepared.useful_depth == pytest.approx(min(median, useful), rel=0.01)


@pytest.mark.parametrize("scale", [None, "binary"])
def test_a_common_pattern_of_zeros_is_kept_whether_or_not_the_scale_is_given(scale):
    answers = np.random.default_rng(0).integers(2, size=(100, 4)).astype(float)
    assert not answers.any(axis=1).all()
    assert prepare(answers, scale).samples.all()
