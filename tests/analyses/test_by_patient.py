"""Samples of one patient are not independent evidence for an annotation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

import unshuffle
from unshuffle.analyses.associations import associate, confounders, related
from unshuffle.analyses.by_patient import p_by_patient
from unshuffle.analyses.usage_associations import usage_associations
from unshuffle.data.annotations.checked import checked_annotations

SMOKER = np.array([*"yyyynnyynnnn"])


def sheet(each, **of_patients):
    columns = {"patient": [f"p{number}" for number in range(12)], **of_patients}
    table = pd.DataFrame({name: np.repeat(cells, each) for name, cells in columns.items()})
    return table.add_prefix("s", axis=0)


def outcomes(table, groups):
    known = checked_annotations([table], table.index)
    labels = pd.Series(groups, table.index)
    return associate(known.columns, known.technical, [], labels, 0, known.patients)


def p_value(table, groups, name):
    return outcomes(table, groups).set_index("annotation")["p_value"][name]


def test_patients_whose_samples_share_a_group_count_once():
    age = np.array([61, 55, 70, 48, 66, 59, 50, 63, 41, 57, 45, 52.5])
    table, groups = sheet(5, smoker=SMOKER, age=age), np.repeat([1, 2], 30)
    fisher = stats.fisher_exact([[4, 2], [2, 4]]).pvalue
    assert p_value(table, groups, "smoker") == pytest.approx(fisher)
    assert p_value(table, groups, "age") == pytest.approx(stats.kruskal(age[:6], age[6:]).pvalue)


def test_the_groups_still_follow_the_patient_and_a_batch_of_few_patients():
    table = sheet(5, batch=["a"] * 6 + ["b"] * 6).iloc[20:40]
    tests = outcomes(table, np.repeat([1, 2], 10))
    assert confounders(tests) == ["batch"]
    assert "patient" in related(tests)


def test_a_trait_of_donors_is_compared_with_their_shares_of_cells():
    counts = np.array([38, 30, 33, 12, 25, 9, 28, 14, 20, 6, 17, 11])
    groups = (np.arange(50) < counts[:, None]).ravel()
    exact = stats.permutation_test(
        (counts[SMOKER == "y"], counts[SMOKER == "n"]), lambda a, b: a.mean() - b.mean()
    )
    assert p_value(sheet(50, smoker=SMOKER), groups, "smoker") == pytest.approx(
        exact.pvalue, abs=0.01
    )


def test_what_varies_within_patients_is_tested_within_them():
    rng = np.random.default_rng(0)
    treated = np.tile([True, False], 60)
    groups = rng.random(120) < 0.35 + 0.3 * treated
    table = sheet(10).assign(treated=np.where(treated, "yes", "no"))
    strata = [
        stats.contingency.crosstab(*sides, levels=[[0, 1]] * 2).count
        for sides in zip(treated.reshape(12, 10), groups.reshape(12, 10), strict=True)
    ]
    expected = StratifiedTable(strata).test_null_odds().pvalue
    patients = np.repeat(np.arange(12), 10)
    assert p_by_patient(treated * 1, groups * 1, patients, 0)[1] == pytest.approx(expected)
    by_sample = stats.fisher_exact(sum(strata)).pvalue
    assert p_value(table, groups, "treated") == pytest.approx(max(expected, by_sample))


@pytest.mark.parametrize("noise", [0, 0.5])
def test_unrelated_traits_rarely_go_with_groups_that_follow_the_donors(noise):
    rng = np.random.default_rng(0)
    found = []
    for _ in range(100):
        table = sheet(20, score=rng.normal(size=12))
        table["score"] += rng.normal(0, noise, 240)
        groups = np.concatenate([rng.choice(3, 20, p=p) for p in rng.dirichlet([0.5] * 3, 12)])
        patients = table.pop("patient")
        tests = associate(table, [], [], pd.Series(groups, table.index), 0, patients)
        found.append(tests["p_value"][0] <= 0.05)
    assert sum(found) <= 10


def test_a_few_second_samples_cost_a_large_cohort_little():
    rng = np.random.default_rng(0)
    order = [*range(300), *range(5)]
    groups = np.arange(300) % 3
    table = pd.DataFrame({"age": rng.normal(groups)[order]})
    table.index = [f"TCGA-ZZ-A{n:03}-{'01' if at < 300 else '11'}" for at, n in enumerate(order)]
    tests = outcomes(table, [*groups, *(groups[:5] + 1) % 3])
    assert tests["test"][0] == "permutation, by patient"
    assert tests["p_value"][0] < 1e-15


def test_usages_are_compared_by_patient():
    means = np.array([9, 7, 8, 3, 6, 2, 10, 4, 5, 1, 11, 0]) / 12
    table = sheet(50, smoker=SMOKER)
    shares = np.repeat(means, 50) + np.random.default_rng(0).uniform(0, 0.05, 600)
    known = checked_annotations([table], table.index)
    tests = usage_associations(pd.DataFrame({1: shares}, table.index), known, 0)
    exact = stats.mannwhitneyu(means[SMOKER == "y"], means[SMOKER == "n"], method="exact")
    assert tests.set_index("annotation")["p_value"]["smoker"] == pytest.approx(
        exact.pvalue, abs=0.04
    )


@pytest.mark.parametrize(
    ("cells", "are_patients"),
    [
        (["D1", "D2"], True),
        (["A", "B", "C"], True),
        ([1, 2, 3], True),
        ([0, 1], False),
        (["related", "unrelated", "twin"], False),
    ],
)
def test_ids_are_told_from_categories(cells, are_patients):
    table = pd.DataFrame({"donor": cells * 6}).add_prefix("s", axis=0)
    assert (checked_annotations([table], table.index).patients is not None) == are_patients


@pytest.mark.slow
def test_discover_a_stored_result_and_validate_know_the_patients(tmp_path):
    rng = np.random.default_rng(0)
    profiles = rng.normal(8, 1, (12, 500))
    profiles[:6, :80] += 3
    table = sheet(5, smoker=SMOKER)
    data = pd.DataFrame(np.repeat(profiles, 5, 0) + rng.normal(0, 1.5, (60, 500)), table.index)
    data = data.add_prefix("g")
    found = unshuffle.discover(data, 2, annotations=table, runs=10)
    for result in (found, found.validate(data, annotations=table)):
        p_values = result.associations.set_index("annotation")["p_value"]
        assert p_values["smoker"] == pytest.approx(stats.fisher_exact([[4, 2], [2, 4]]).pvalue)
    unshuffle.save(found, tmp_path / "out")
    again = unshuffle.load(tmp_path / "out").with_data(data)
    assert again.cohort.annotations.patients.tolist() == table["patient"].tolist()
