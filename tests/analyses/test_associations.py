"""The tests of annotations against the groups, and the verdict on technical ones."""

import helpers
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle.analyses.associations import associate, related
from unshuffle.data.annotations.checked import checked_annotations

TRUTH = np.array(helpers.TRUTH)


def test_each_test_agrees_with_scipy_and_the_correction_with_its_definition():
    rng = np.random.default_rng(0)
    labels = pd.Series(np.repeat([1, 2], 40))
    columns = pd.DataFrame(
        {
            "age": rng.normal(labels),
            "sex": rng.choice(["M", "F"], 80),
            "site": rng.choice([*"abc"], 80),
            "rare": np.where(np.arange(80) < 6, "x", np.where(np.arange(80) > 77, "y", "z")),
        }
    )
    table = associate(columns, [], [], labels, 0).set_index("annotation")
    crossed = {name: pd.crosstab(labels, columns[name]) for name in columns}
    shuffled = stats.permutation_test(
        (pd.factorize(columns["rare"])[0],),
        lambda x: stats.chi2_contingency(stats.contingency.crosstab(labels, x).count).statistic,
        permutation_type="pairings",
        alternative="greater",
        n_resamples=3000,
        random_state=0,
    )
    p = table["p_value"]
    assert p["age"] == pytest.approx(stats.kruskal(columns["age"][:40], columns["age"][40:]).pvalue)
    assert p["sex"] == pytest.approx(stats.fisher_exact(crossed["sex"]).pvalue)
    assert p["site"] == pytest.approx(stats.chi2_contingency(crossed["site"]).pvalue)
    assert p["rare"] == pytest.approx(shuffled.pvalue, abs=0.005)
    by_rank = (p * 4 / p.rank()).sort_index()
    assert all(
        table["q_value"][name] == pytest.approx(by_rank[p >= p[name]].min()) for name in p.index
    )


def test_many_unrelated_columns_rarely_give_a_finding():
    rng, labels = np.random.default_rng(0), pd.Series(np.arange(40) % 3)
    findings = 0
    for seed in range(30):
        columns = {f"q{i}": rng.normal(size=40) for i in range(10)}
        columns |= {f"c{i}": rng.choice([*"abcd"], 40) for i in range(10)}
        findings += associate(pd.DataFrame(columns), [], [], labels, seed)["q_value"].min() <= 0.05
    assert findings <= 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "technical"),
    [
        *((name, True) for name in ["Batch", "seq_run", "PlateID", "nCount_RNA", "RIN", "center"]),
        *(
            (name, False)
            for name in ["diagnosis", "depth of invasion", "platelets", "Study group", "TP53_mt"]
        ),
    ],
)
def test_the_verdict_names_a_technical_column_and_no_other(cohort, name, technical):
    found = unshuffle.discover(cohort, annotations=pd.Series(TRUTH, cohort.index, name=name)[::-1])
    assert found.associations.loc[0, ["annotation", "strength"]].tolist() == [name, 1]
    assert (f"follow '{name}'" in found.verdict) == technical


def test_any_column_can_be_called_technical_and_an_unrelated_batch_is_not_blamed(cohort):
    sheet = pd.DataFrame({"freezer": TRUTH, "batch": np.arange(30) % 3}, cohort.index)
    assert "technical" not in unshuffle.discover(cohort, annotations=sheet).verdict
    assert unshuffle.discover(cohort, annotations=sheet, technical="Freezer").confounders == [
        "freezer"
    ]


def test_depth_is_checked_without_any_annotation(counts):
    assert not unshuffle.discover(counts).confounders
    assert "'sequencing depth'" in unshuffle.discover(counts.mul(TRUTH**3, axis=0)).verdict


@pytest.mark.slow
def test_depth_in_logs_of_estimated_counts_does_not_divide_the_samples():
    rng = np.random.default_rng(0)
    reads = rng.poisson(np.outer(np.repeat([1, 15], 30), rng.lognormal(0, 1.5, 1000)))
    estimated = reads * rng.lognormal(0, 0.3, reads.shape)
    found = unshuffle.discover(np.log2(1 + 1e6 * estimated / estimated.sum(axis=1, keepdims=True)))
    assert adjusted_rand_score(np.repeat([0, 1], 30), found.labels.fillna(0)) < 0.1


@pytest.mark.slow
def test_cls_goes_by_position_before_any_sample_is_dropped(cohort, run, tmp_path):
    cohort.iloc[0] = np.nan
    cohort.T.to_csv("cohort.csv")
    (tmp_path / "a.cls").write_text("30 2 1\n# ALL AML\n" + " ".join(map(str, TRUTH - 1)))
    assert "go with class" in run("discover", "cohort.csv", "--annotations", "a.cls").stdout
    assert unshuffle.load("unshuffle-result").associations["strength"][0] == 1
    (tmp_path / "a.cls").write_text("3 2 1\n# ALL AML\n0 0 1")
    assert "has 3 labels" in run("discover", "cohort.csv", "--annotations", "a.cls").stderr


def test_a_significant_trifle_does_not_go_with_the_groups():
    rng, groups = np.random.default_rng(0), pd.Series(np.arange(40_000) % 2)
    columns = pd.DataFrame({"slight": 0.08 * groups, "plain": groups}) + rng.normal(
        size=(40_000, 2)
    )
    table = associate(columns, [], [], groups, 0)
    assert (table["q_value"] < 1e-6).all()
    assert related(table) == ["plain"]


def test_row_numbers_are_not_tested_but_an_order_of_runs_is(cohort):
    numbers = np.arange(1, 31)
    columns = {"sample": 3 * numbers, "X": numbers, "run order": numbers, "day": numbers}
    known = checked_annotations([pd.DataFrame(columns, cohort.index)], cohort.index)
    assert list(known.columns) == ["run order", "day"]
