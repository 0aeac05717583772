"""Scaling mixed tables and tables of counts."""

import numpy as np
import pandas as pd
import pytest
from helpers import IRIS, SPECIES, seeds
from hypothesis import given
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist
from scipy.stats import chi2_contingency
from sklearn.utils.estimator_checks import parametrize_with_checks

from unshuffle._core.errors import InputError
from unshuffle.metrics import explain_scatter
from unshuffle.preprocessing import Quetelet, TableScaler, chi2_profiles


@parametrize_with_checks([TableScaler(), TableScaler(one_unit=True), Quetelet()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture
def mixed():
    return pd.DataFrame(
        {
            "length": [1.0, 2.0, np.nan, 5.0],
            "colour": ["red", "blue", None, "green"],
            "ripe": [True, False, True, True],
            "size": pd.Categorical(["S", "L", "L", "S"], ["S", "M", "L"]),
            "seeds": pd.array([0, None, 2, 4], dtype="Int64"),
            "farm": pd.array(["a", "a", None, "a"], dtype="string"),
        }
    )


def test_scatter_of_scaled_iris():
    by_feature = (TableScaler().fit_transform(IRIS) ** 2).sum(axis=0)
    assert_allclose(by_feature, [7.88336, 4.91440, 13.33885, 15.02950], atol=1e-5)
    assert by_feature.sum() == pytest.approx(41.16611)
    assert (TableScaler(shift="midrange").fit_transform(IRIS) ** 2).sum() == pytest.approx(42.88138)
    robust = TableScaler(scale="quantile").fit(IRIS)
    assert_allclose(robust.scale_, [3.3, 1.951, 5.551, 2.4])
    assert (robust.transform(IRIS) ** 2).sum() == pytest.approx(46.91686)
    assert_allclose(TableScaler(scale="sd").fit(IRIS).scale_, IRIS.std(axis=0))
    dummies = TableScaler().fit_transform(pd.DataFrame({"species": SPECIES.astype(str)}))
    assert (dummies**2).sum() == pytest.approx(33.33333)


def test_a_mixed_table(mixed):
    scaler = TableScaler().fit(mixed)
    names = "length colour=blue colour=green colour=red ripe=True size=L seeds farm=a"
    assert list(scaler.get_feature_names_out()) == names.split()
    assert list(scaler.sources_) == [0, 1, 1, 1, 2, 3, 4, 5]
    Y = scaler.transform(mixed)
    assert_allclose(Y.sum(axis=0), 0, atol=1e-12)
    assert not Y[2, :4].any()
    back = scaler.inverse_transform(Y)
    assert back.iloc[3].tolist() == [pytest.approx(5), "green", True, "S", pytest.approx(4), "a"]
    unseen = scaler.transform(mixed.assign(colour="pink"))
    assert_allclose(unseen[:, 1:4], -1 / 3 / np.sqrt(3))


@pytest.mark.parametrize("levels", [2, 4])
def test_chi2_scaling_explains_pearsons_statistic(levels):
    rng = np.random.default_rng(0)
    kinds, groups = rng.integers(levels, size=90), rng.integers(3, size=90)
    Y = TableScaler(categories="chi2").fit_transform(pd.DataFrame({"kind": kinds.astype(str)}))
    expected = chi2_contingency(pd.crosstab(groups, kinds)).statistic
    assert explain_scatter(Y, groups).explained.sum() == pytest.approx(expected)


@pytest.mark.parametrize("scale", ["range", "quantile", "sd"])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_and_degenerate_columns(scale, unit):
    X = np.column_stack([IRIS, np.full(150, 0.1), np.full(150, np.nan), np.arange(150) == 0])
    Y = TableScaler(scale=scale).fit_transform(X * unit)
    assert_allclose(Y, TableScaler(scale=scale).fit_transform(X), atol=1e-12)
    assert not Y[:, 4:6].any()


def test_one_unit_subtracts_the_grand_mean():
    assert_allclose(TableScaler(one_unit=True).fit_transform(IRIS), IRIS - IRIS.mean())


def test_tables_that_are_refused(mixed):
    for table, cause in [
        (pd.DataFrame({"id": np.arange(5000).astype(str)}), "'id' has 5,000 categories"),
        (mixed.assign(day=pd.Timestamp("2020-01-01")), "'day' holds datetime"),
        (mixed.assign(length=np.inf), "'length' holds infinity"),
    ]:
        with pytest.raises(InputError, match=cause):
            TableScaler().fit(table)
    with pytest.raises(InputError, match="'colour' has categories"):
        TableScaler(one_unit=True).fit(mixed)
    with pytest.raises(InputError, match="held numbers"):
        TableScaler().fit(mixed).transform(mixed.assign(length="long"))


def test_quetelet_indices_of_smoking(shared_data):
    smoke = pd.read_csv(shared_data / "structures/smoke.csv", index_col=0)
    model = Quetelet().set_output(transform="pandas").fit(smoke)
    assert model.inertia_ == pytest.approx(0.0851899, abs=1e-7)
    assert model.chi2_ == pytest.approx(16.44164)
    assert_allclose(model.principal_inertias_, [0.07476, 0.01002, 0.00041], atol=1e-5)
    indices = model.transform(smoke)
    assert indices.loc["SE", "none"] == pytest.approx(0.55095, abs=1e-5)
    assert indices.loc["JM", "heavy"] == pytest.approx(0.71556, abs=1e-5)


@given(seeds)
def test_profiles_have_the_chi2_distance_and_ignore_empty_lines(seed):
    counts = np.random.default_rng(seed).integers(1, 30, (6, 4))
    padded = np.pad(counts, (0, 1))
    points, masses = chi2_profiles(sparse.csr_array(padded))
    profiles = counts / counts.sum(axis=1, keepdims=True)
    expected = pdist(profiles, "seuclidean", V=counts.sum(axis=0) / counts.sum())
    assert_allclose(pdist(points[:-1]), expected, atol=1e-12)
    assert_allclose(masses @ points, 0, atol=1e-12)
    model = Quetelet().fit(padded)
    assert model.chi2_ == pytest.approx(chi2_contingency(counts).statistic)
    assert model.principal_inertias_.sum() == pytest.approx(model.inertia_)
    assert_allclose(model.transform(padded), np.pad(Quetelet().fit_transform(counts), (0, 1)))


def test_counts_that_are_refused():
    with pytest.raises(InputError, match=r"entry \(1, 0\) is -2"):
        chi2_profiles([[1, 1], [-2, 1]])
    with pytest.raises(InputError, match="Every count is 0"):
        Quetelet().fit(np.zeros((2, 2)))
