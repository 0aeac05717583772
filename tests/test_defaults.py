"""Data that the plain recipe would get wrong, and that the defaults must get right."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy.signal import lfilter
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle.discovery import has_groups
from unshuffle.preprocessing import prepare
from unshuffle.search.isolation import find_pieces


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def discovered(X):
    return unshuffle.discover(X, runs=10, n_jobs=1)


def replicates(rng, sizes, strength):
    conditions = np.repeat(np.arange(len(sizes)), sizes)
    shifts = rng.normal(0, strength, (len(sizes), 500))
    return 7 + shifts[conditions] + rng.normal(size=(len(conditions), 500)), conditions


@pytest.mark.parametrize(("sizes", "strength"), [([3] * 8, 1), ([3, 4, 2, 5, 3, 3, 4], 3)])
def test_a_few_conditions_with_replicates_are_the_groups(rng, sizes, strength):
    X, conditions = replicates(rng, sizes, strength)
    assert adjusted_rand_score(conditions, discovered(X).labels) == 1


def test_subtypes_among_replicated_patients_come_first(rng):
    X, patients = replicates(rng, [3] * 10, 3)
    X[patients % 2 == 1, :150] += 9
    assert adjusted_rand_score(patients % 2, discovered(X).labels) == 1


def test_the_verdict_says_when_many_repeats_counted_once(rng):
    found = discovered(replicates(rng, [3] * 14, 4)[0])
    assert found.k == 1
    assert "leaves 14 to be compared" in found.verdict


def test_nested_rings_are_groups_and_take_new_samples(tmp_path):
    X, rings = make_circles(500, noise=0.04, factor=0.5, random_state=0)
    found = discovered(X[:400])
    assert adjusted_rand_score(rings[:400], found.labels) == 1
    assert found.splits.empty
    unshuffle.save(found, tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert 'id="pieces"' in page and "That was not tested." in page
    placed = unshuffle.load(tmp_path / "out").predict(X[400:])["group"].fillna(0)
    assert adjusted_rand_score(rings[400:], placed) > 0.95


@pytest.mark.parametrize(("width", "most"), [(1, 4), (2, 0)])
def test_chance_seldom_leaves_pieces(rng, width, most):
    trials = [find_pieces(rng.random((100, width)), rng)[1] for _ in range(30)]
    assert sum(pieces is not None for pieces in trials) <= most


def test_values_under_a_detection_limit_are_no_group():
    tables = (np.random.default_rng(seed).lognormal(size=(300, 2)) for seed in range(4))
    assert not any(has_groups(np.where(X < 0.5, 0.25, X), n_jobs=1) for X in tables)


def test_a_kind_with_shallow_libraries_is_a_group(rng):
    shallow = np.arange(40) < 8
    shares = rng.lognormal(0, 1.5, 400) * rng.gamma(10, 0.1, (40, 400))
    shares[shallow, :100] *= 4
    depths = np.where(shallow, 2e4, 2e5)[:, None]
    found = discovered(rng.poisson(depths * shares / shares.sum(axis=1, keepdims=True)))
    assert adjusted_rand_score(shallow, found.labels) == 1


def test_poor_libraries_cost_neither_the_groups_nor_their_own_labels(rng):
    groups = np.arange(60) % 3
    folds = 2 ** (rng.normal(0, 0.8, (3, 2000)) * (rng.random((3, 2000)) < 0.1))
    shares = rng.lognormal(0, 1.8, 2000) * folds[groups] * rng.gamma(6, 1 / 6, (60, 2000))
    depths = np.where(np.arange(60) < 6, 700, 50_000)[:, None]
    found = discovered(rng.poisson(depths * shares / shares.sum(axis=1, keepdims=True)))
    assert found.labels.notna().all()
    assert adjusted_rand_score(groups[6:], found.labels[6:]) == 1
    assert any("Left 6 shallow samples" in step for step in found.steps)


def genotypes(rng, n=200):
    return rng.binomial(2, rng.uniform(0.1, 0.9, 600), (n, 600)).astype(float)


def test_a_block_of_linked_snps_is_no_group(rng):
    X, haplotypes = genotypes(rng), rng.random((200, 2, 1)) < 0.4
    X[:, 200:350] = np.sum(haplotypes ^ (rng.random((200, 2, 150)) < 0.05), axis=1)
    X[rng.random(X.shape) < 0.02] = np.nan
    assert not has_groups(X, n_jobs=1)
    kept = np.flatnonzero(prepare(X).features)
    assert np.isin(kept, range(200, 350)).sum() == 1
    assert len(kept) > 440
    assert prepare(X, large=True).values.features.tolist() == kept.tolist()


def test_snps_that_mark_populations_or_clones_are_kept(rng):
    X = genotypes(rng)
    X[:, :150] = rng.binomial(2, np.where(np.arange(200) % 2, 0.1, 0.9)[:, None], (200, 150))
    assert prepare(X).features.all()
    clones = np.where(rng.random(X.shape) < 0.1, genotypes(rng), genotypes(rng, 4).repeat(50, 0))
    assert prepare(clones).features.all()


def test_fragment_sizes_are_alleles_in_any_order(rng):
    populations, columns = np.arange(90) % 2, {}
    for locus in range(15):
        sizes = 100 + 2 * rng.permutation(12).reshape(2, 6)
        pairs = sizes[populations[:, None], rng.choice(6, (90, 2), p=[0.5, *[0.1] * 5])]
        columns[f"L{locus}a"], columns[f"L{locus}b"] = pairs.T
    table = pd.DataFrame(columns)
    table.iloc[0, :2] = 0
    found = discovered(table[:80])
    assert adjusted_rand_score(populations[:80], found.labels) == 1
    assert found.markers["feature"].str.fullmatch(r"L\d+a=1\d\d").all()
    swapped = pd.DataFrame(table.to_numpy()[:, np.arange(30) ^ 1], columns=table.columns)
    placed = found.predict(table[80:], details=True)
    assert placed.equals(found.predict(swapped[80:], details=True))
    assert placed.equals(found.predict(table.iloc[80:, ::-1].assign(age=1), details=True))
    assert placed[:1].equals(found.predict(table[80:81], details=True))
    assert adjusted_rand_score(populations[80:], placed["nearest"]) == 1


def test_two_readings_of_a_measurement_are_no_alleles(rng):
    readings = rng.normal(100, 10, (50, 3)).repeat(2, axis=1) + rng.normal(0, 0.4, (50, 6))
    table = pd.DataFrame(readings.round(), columns=[f"{m}_{n}" for m in "xyz" for n in "12"])
    assert discovered(table).preparation.scale == "table"


def logs_on_a_high_level(rng):
    groups = np.arange(60) % 3
    shifts = rng.normal(0, 0.6, (3, 300)) * (rng.random((3, 300)) < 0.2)
    return 25 + shifts[groups] + rng.normal(0, 0.3, (60, 300)), groups


@pytest.mark.parametrize("name", ["snmf-kim-park", "snmf-gao-church", "snmf-hoyer"])
def test_sparse_nmf_finds_groups_in_logs(rng, name):
    X, groups = logs_on_a_high_level(rng)
    model = unshuffle.method(name, n_clusters=3, n_init=1, random_state=0).fit(X)
    assert adjusted_rand_score(groups, model.labels_) == 1
    assert (model.predict(X) == model.labels_).all()
    assert np.std(model.inverse_transform(model.weights_) - X) < 0.33


def test_the_default_fit_finds_groups_in_logs(rng):
    X, groups = logs_on_a_high_level(rng)
    found = unshuffle.cluster(X, 3)
    assert adjusted_rand_score(groups, found.labels) == 1


def test_a_fit_by_anomalous_patterns_is_given_a_k():
    X, groups = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    found = unshuffle.cluster(X, method="ikmeans", kind="points")
    assert adjusted_rand_score(groups, found.labels) == 1


@pytest.mark.parametrize("k", [3, None])
def test_spectral_clusters_lie_across_the_sheets_of_a_rating(rng, k):
    X, groups = make_blobs(2000, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    X = np.column_stack([X, rng.integers(5, size=2000)])
    model = unshuffle.method("spectral", n_clusters=k).fit(X)
    assert adjusted_rand_score(groups, model.labels_) > 0.9
    assert np.mean(model.predict(X + 0.01) == model.labels_) > 0.98


@pytest.mark.parametrize("k", [3, None])
def test_parallel_lines_stay_clusters(rng, k):
    lines = np.arange(900) % 3
    X = np.column_stack([np.linspace(0, 10, 900), lines])
    assert (
        adjusted_rand_score(lines, unshuffle.method("spectral", n_clusters=k).fit_predict(X)) == 1
    )


def test_a_wide_step_is_a_gap(rng):
    sides = np.arange(600) % 2
    X = np.column_stack([rng.normal(size=600) + 8 * (np.arange(600) < 300), 100 * sides])
    labels = unshuffle.method("spectral").fit_predict(X)
    assert not set(labels[sides == 0]) & set(labels[sides == 1])


def test_a_staircase_and_short_bursts_are_phases(rng):
    stairs, bursts = rng.normal(size=(2, 300, 1))
    stairs += 3 * (np.arange(300) // 20)[:, None]
    bursts[(np.arange(300) - 20) % 40 < 3] += 15
    bursts[[10, 50, 90]] += 15
    assert [unshuffle.method("phases").fit(Y).n_clusters_ for Y in (stairs, bursts)] == [15, 15]


DRIFTS = {
    "trend": lambda rng: rng.normal(size=900) + np.linspace(0, 30, 900),
    "lingering": lambda rng: lfilter([0.6], [1, -0.8], rng.normal(size=900)),
    "skewed": lambda rng: rng.lognormal(size=900),
}


@pytest.mark.parametrize("drift", DRIFTS)
def test_phases_are_cut_at_jumps_alone(rng, drift):
    series, model = DRIFTS[drift](rng)[:, None], unshuffle.method("phases")
    assert model.fit(series).n_clusters_ == 1
    series[400:] += 12
    assert model.fit(series).breaks_.tolist() == pytest.approx([400, 900], abs=2)


@pytest.mark.parametrize("shape", [(30, 8), (200, 4)])
def test_boxes_of_noise_are_not_added(rng, shape):
    X, model = rng.normal(size=shape), unshuffle.method("box-biclusters")
    assert model.fit(X).n_clusters_ == 1
    X[:10, :2] += 6
    X[15:25, 2:4] -= 6
    assert model.fit(X).n_clusters_ == 2


@settings(max_examples=25)
@given(arrays(float, (5, 5), elements=st.sampled_from([1, 2, 3, np.nan])), st.integers(0, 3))
def test_a_wrong_allele_counts_once(X, mismatches):
    def differences(one, other):
        count = abs(one[2] - other[2]) > 0
        for a, b in ((one[:2], other[:2]), (one[3:], other[3:])):
            if not np.isnan([a, b]).any():
                count += min(np.sum(a != b), np.sum(a != b[::-1]))
        return count

    for one, other in combinations(X, 2):
        model = unshuffle.method("resolve", diploid=[0, 3], mismatches=mismatches, n_jobs=1)
        together = model.fit([one, other]).n_clusters_ == 1
        assert together == (differences(one, other) <= mismatches)


def test_diploid_loci_must_fit_the_columns():
    with pytest.raises(unshuffle.InputError, match="does not fit 3 columns"):
        unshuffle.method("resolve", diploid=True).fit(np.ones((2, 3)))
