"""The levels above and below the chosen one, and the support of each group."""

import numpy as np
import pandas as pd

import unshuffle


def test_a_group_that_splits_again_is_nested():
    rng = np.random.default_rng(0)
    part = np.repeat([0, 1, 2], [28, 22, 30])
    X = rng.normal(size=(80, 600))
    X[part == 2, :150] += 4
    X[part == 1, 150:220] += 2
    found = unshuffle.discover(X, k=2)
    assert found.splits["parent"].tolist() == ["1"]
    assert found.samples["subgroup"].tolist() == np.array(["1a", "1b", "2"])[part].tolist()
    below = found.groups.query("level == 'below'")
    assert below[["group", "parent", "size"]].to_numpy().tolist() == [
        ["1a", "1", 28],
        ["1b", "1", 22],
    ]
    assert "Group 1 splits again" in found.verdict


def test_groups_that_resemble_each_other_form_the_level_above(rng, tmp_path):
    group = np.repeat(range(4), [16, 14, 12, 10])
    X = rng.normal(size=(52, 600)) + rng.normal(0, 0.8, (4, 600))[group]
    X += rng.normal(0, 1.2, (2, 600))[group // 2]
    found = unshuffle.discover(X, k=4, runs=20)
    assert found.samples["supergroup"].tolist() == ["A"] * 30 + ["B"] * 22
    unshuffle.save(found, tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/groups.csv", keep_default_na=False)
    assert table["group"].tolist() == ["A", "B", "1", "2", "3", "4"]
    assert table["parent"].tolist() == ["", "", "A", "A", "B", "B"]
    assert table["size"].tolist() == [30, 22, 16, 14, 12, 10]
    assert (table["support"] == "separate").all()
    assert 'id="levels"' in (tmp_path / "out/report.html").read_text("utf-8")


def test_groups_at_equal_distances_have_no_level_above(rng):
    X = rng.normal(size=(60, 600)) + rng.normal(size=(6, 600))[np.arange(60) % 6]
    assert set(unshuffle.discover(X, runs=10).groups["level"]) == {"chosen"}


def test_stretches_of_a_gradient_are_cuts_however_stable(rng):
    X = rng.normal(size=(90, 400)) + np.outer(np.linspace(0, 1, 90), rng.normal(0, 3, 400))
    chosen = unshuffle.discover(X, k=2, runs=20).groups.query("level == 'chosen'")
    assert chosen["support"].tolist() == ["cut", "cut"]
    assert (chosen["stability"] > 0.75).all()


def test_the_p_value_stands_beside_the_claim_that_it_tested(cohort):
    exact = unshuffle.discover(cohort, runs=10)
    assert "rarely have such gaps (p below 0.001)" in exact.verdict
    other = unshuffle.discover(cohort, k=4, runs=10)
    assert "their clearest division, into 2 sets (p below 0.001)" in other.verdict
