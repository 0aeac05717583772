"""The exact methods against brute force, and the worked examples."""

import sys
from functools import cache
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from helpers import seeds
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle import InputError, binary
from unshuffle.binary import Resolve, _graph, _solver, make_fingerprints
from unshuffle.binary._bits import as_bits, as_codes
from unshuffle.binary._buckets import by_hashing, by_lists
from unshuffle.binary._cover import as_sets, exact_cover, search_cover
from unshuffle.catalog import CATALOG
from unshuffle.metrics import clustering_error, minkowski_measure, pair_jaccard

NAMES = [name for name, entry in CATALOG.items() if entry.binary]


def rows(text):
    return np.array(
        [[np.nan if cell == "N" else int(cell) for cell in row] for row in text.split()], float
    )


def random_rows(seed, n, p, values=2, gaps=0.5):
    rng = np.random.default_rng(seed)
    return np.where(
        rng.random((n, p)) < gaps,
        np.nan,
        3 * rng.integers(values, size=(n, p)) if values > 2 else rng.integers(2, size=(n, p)),
    )


def conflicts(X, mismatches=0):
    return (np.abs(X[:, None] - X) > 0).sum(axis=2) > mismatches


def fewest(clash):
    n = len(clash)
    rivals = [sum(1 << int(j) for j in np.flatnonzero(row)) for row in clash]

    @cache
    def cliques(options):
        if not options:
            return [0]
        first = options.bit_length() - 1
        rest = options & ~(1 << first)
        return [1 << first | more for more in cliques(rest & ~rivals[first])] + cliques(rest)

    @cache
    def cost(left):
        first = left.bit_length() - 1
        rest = left & ~(1 << first) if left else 0
        return left and 1 + min(cost(rest & ~others) for others in cliques(rest & ~rivals[first]))

    return cost(2**n - 1)


def check(model, X, mismatches=0):
    clash, labels = conflicts(X, mismatches), model.labels_
    assert not clash[labels[:, None] == labels].any()
    fitting = sum(~clash[:, labels == group].any(axis=1) for group in range(model.n_clusters_))
    np.testing.assert_array_equal(model.n_fitting_, fitting)
    np.testing.assert_array_equal(model.filled_, np.where(np.isnan(X), model.consensus_[labels], X))
    for group, consensus in enumerate(model.consensus_ if not mismatches else ()):
        np.testing.assert_array_equal(consensus, np.fmax.reduce(X[labels == group]))
    if hasattr(model, "witness_"):
        witness = model.witness_
        assert clash[np.ix_(witness, witness)].sum() == len(witness) * (len(witness) - 1)
        assert len(witness) - 1e-6 <= model.witness_weights_.sum() <= model.lower_bound_ + 1e-6
        assert model.optimal_ == (model.lower_bound_ == model.n_clusters_)


@pytest.mark.slow
@parametrize_with_checks([unshuffle.method(name, binarize=0.0) for name in NAMES])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.slow
@settings(max_examples=300)
@given(
    seeds, st.integers(1, 13), st.sampled_from([1, 4, 7, 40]), st.integers(2, 4), st.integers(0, 2)
)
def test_resolve_is_the_fewest(seed, n, p, values, mismatches):
    X = random_rows(seed, n, p, values, gaps=(0.8 if p == 40 else 0.5) - 0.15 * mismatches)
    model = Resolve(mismatches=mismatches).fit(X)
    check(model, X, mismatches)
    assert model.n_clusters_ == model.lower_bound_ == fewest(conflicts(X, mismatches))


@settings(max_examples=150)
@given(seeds, st.integers(1, 13), st.integers(1, 5))
def test_one_gap_is_exact_with_no_time_at_all(seed, n, p):
    X, rng = random_rows(seed, n, p, gaps=0), np.random.default_rng(seed)
    X[np.flatnonzero(some := rng.random(n) < 0.85), rng.integers(p, size=some.sum())] = np.nan
    model = Resolve(time_limit=0).fit(X)
    check(model, X)
    assert model.n_clusters_ == len(model.witness_) == fewest(conflicts(X))


@settings(max_examples=100)
@given(seeds, st.integers(2, 12), st.floats(0.2, 0.7))
def test_the_search_on_any_graph(seed, n, density):
    rng = np.random.default_rng(seed)
    clash = np.triu(rng.random((n, n)) < density, 1)
    clash |= clash.T
    graph, least = _graph.as_set(~clash), fewest(clash)
    starts, members = np.zeros(999, np.int32), np.zeros(9999, np.int32)
    sets = as_sets(starts[: _graph.maximal_cliques(graph, starts, members, 10**9) + 1], members, n)
    subsets = np.array(list(product((False, True), repeat=n)))
    maximal = subsets[((subsets @ clash) != subsets).all(axis=1)]
    assert sorted(map(tuple, sets.toarray() > 0)) == sorted(map(tuple, maximal))
    assert exact_cover(sets, 60)[1] == search_cover(sets, least, 50, np.inf, rng).sum() == least
    found = _solver._ComponentSearch(graph, rng).solved(_solver.perf_counter() + 60)
    assert found.lower_bound == found.labels.max() + 1 == least


def test_a_bound_that_only_the_exhaustive_search_gives():
    clash = np.zeros(
        (11, 11), bool
    )  # Grötzsch's graph: no triangle, fractionally 2.9, and four colours
    for i in range(5):
        clash[i, (i + 1) % 5] = clash[5 + i, (i + 1) % 5] = clash[5 + i, (i - 1) % 5] = clash[
            10, 5 + i
        ] = True
    edges = np.argwhere(clash)
    X = np.full((11, len(edges)), np.nan)
    X[edges[:, 0], range(len(edges))], X[edges[:, 1], range(len(edges))] = 0, 1
    model = Resolve().fit(X)
    assert (model.n_clusters_, model.lower_bound_, len(model.witness_)) == (4, 4, 2)
    assert model.witness_weights_.sum() == pytest.approx(2.9)


@pytest.mark.parametrize(
    ("text", "least", "greedy"),
    [
        ("0N NN 1N", 2, 2),
        ("000 00N 01N N10 1N0 11N 1N1", 4, 4),
        ("N10 N11 0N0 00N 01N 1N0", 3, 3),
        ("0N0N NN01 N0N1 00N0 11NN 101N NN10 01N0", 4, 5),
        ("10NN0 010NN N010N NN010 0NN01", 3, 3),
        ("NN NN", 1, 1),
    ],
)
def test_worked_examples(text, least, greedy):
    model = Resolve().fit(rows(text))
    assert (model.n_clusters_, model.optimal_) == (least, True)
    for buckets in ("lists", "hash"):
        assert binary.GreedyCliques(buckets=buckets).fit(rows(text)).n_clusters_ == greedy
    assert binary.RoundedCover().fit(rows(text)).lower_bound_ == least


def test_a_row_of_gaps_is_flagged_and_a_code_is_never_thresholded():
    assert Resolve().fit(rows("0N NN 1N")).ambiguous_.tolist() == [False, True, False]
    assert Resolve(missing=-99).fit([[182, 5], [186, 5], [182, -99]]).labels_.tolist() == [0, 1, 0]
    with pytest.raises(InputError, match=r"Row 1, column 0 holds 0\.4"):
        Resolve().fit([[0, 1], [0.4, 1]])


@given(seeds, st.integers(1, 12), st.integers(1, 6), st.integers(2, 3))
def test_lists_are_the_hash_table_s_and_both_heuristics_are_valid(seed, n, p, values):
    X = random_rows(seed, n, p, values)
    codes = as_codes(X)
    lists, table, maximal = (
        sorted(tuple(members[a:b]) for a, b in pairwise(starts))
        for starts, members in (by_lists(codes), by_hashing(codes), by_lists(codes, maximal=True))
    )
    assert lists == table
    assert all(any(set(each) <= set(larger) for larger in maximal) for each in lists)
    least = fewest(conflicts(X))
    for model in (binary.GreedyCliques(), binary.RoundedCover(), binary.RoundedCover(prune=False)):
        check(model.fit(X), X)
        assert getattr(model, "lower_bound_", 1) <= least <= model.n_clusters_


@pytest.mark.parametrize("name", ["resolve-gcp", "resolve-lp"])
def test_too_many_gaps_are_refused(name):
    with pytest.raises(InputError, match="'resolve' takes any"):
        unshuffle.method(name).fit(make_fingerprints(20, 2, 64, 40)[0])


@pytest.mark.parametrize("seconds", [0, 0.3])
def test_a_search_that_is_cut_short_is_valid_and_claims_nothing(seconds):
    X = make_fingerprints(700, 100, 25, 15, step=1)[0]
    model = Resolve(time_limit=seconds).fit(X)
    check(model, X)
    assert 1 <= model.lower_bound_ < model.n_clusters_


def test_the_scans_alone_give_both_bounds():
    X = make_fingerprints(600, 60, 25, 8, step=1)[0]
    codes = as_codes(X)
    found = _solver._by_scans(
        as_bits(codes.cells, codes.starts), _solver.perf_counter() + 0.2, np.random.default_rng(0)
    )
    clash = conflicts(X)
    assert not clash[found.labels[:, None] == found.labels].any()
    assert clash[np.ix_(found.witness, found.witness)].sum() == found.lower_bound * (
        found.lower_bound - 1
    )


def test_planted_clones_with_and_without_typing_errors():
    X, y = make_fingerprints(30_000, 3000, 64, 20)
    model = Resolve().fit(X)
    assert (model.n_clusters_, len(model.witness_)) == (3000, 3000)
    X, y = make_fingerprints(2000, 200, 64, 8, errors=0.01)
    assert Resolve().fit(X).n_clusters_ > 800
    assert pair_jaccard(y, Resolve(mismatches=6).fit_predict(X)) >= 0.95


def test_the_generator():
    X, y = make_fingerprints(300, 40, 30, 0, step=3)
    clones = X[np.unique(y, return_index=True)[1]]
    np.testing.assert_array_equal(X, clones[y])
    assert all(3 in np.abs(clones[:i] - clones[i]).sum(axis=1) for i in range(1, 40))
    assert (np.isnan(make_fingerprints(50, 5, 30, 7)[0]).sum(axis=1) == 7).all()
    with pytest.raises(InputError):
        make_fingerprints(50, 9, 3, 0)


def test_calls_and_measures_by_hand():
    values = [[1, 1], [2, 4], [3, 5], [5, 6], [np.nan, 7]]
    np.testing.assert_array_equal(binary.call_by_thresholds(values, 2, 5), rows("00 NN NN N1 N1"))
    np.testing.assert_array_equal(
        binary.call_by_controls(values, [[5, 4], [9, 9]], [[2, 6]]), rows("00 0N NN 1N N1")
    )
    truth, labels = [0, 0, 0, 1, 1], [0, 0, 1, 1, 1]
    assert (pair_jaccard(truth, labels), minkowski_measure(truth, labels)) == (1 / 3, 1)
    assert (pair_jaccard([0, 1], [1, 0]), minkowski_measure([0, 1], [0, 0])) == (1, np.inf)


def partitions(ones, k, outside):
    """The cost of every partition into k blocks."""
    sides = [
        [np.array(s) for s in product(range(k), repeat=n) if len(set(s)) == k] for n in ones.shape
    ]
    return [np.sum(np.where(r[:, None] == c, 1 - ones, outside * ones)) for r, c in product(*sides)]


@settings(max_examples=100)
@given(seeds, st.integers(1, 4), st.integers(1, 5), st.floats(0.3, 0.95))
def test_biclique_partitions_are_those_of_brute_force(seed, n, p, density):
    ones = (np.random.default_rng(seed).random((n, p)) < density).astype(int)
    possible = [k for k in range(1, min(n, p) + 1) if 0 in partitions(ones, k, 0)]
    for k in [None, *range(1, 6)]:
        model = binary.BicliquePartition(k).fit(ones)
        assert model.optimal_
        assert model.feasible_ == (k in possible if k else bool(possible))
        if model.feasible_:
            assert (
                set(model.row_labels_) == set(model.column_labels_) == set(range(k or possible[0]))
            )
            assert ones[model.row_labels_[:, None] == model.column_labels_].all()


@pytest.mark.parametrize(
    ("text", "possible"),
    [
        ("1100 1110 0011 0011", [2, 3, 4]),
        ("110 011 101", [2, 3]),
        ("111 100 100", [2]),
        ("100 010 001", [3]),
        ("111 111", [1, 2]),
        ("10 10", []),
    ],
)
def test_worked_partitions(text, possible):
    assert [
        k for k in range(1, 6) if binary.BicliquePartition(k).fit(rows(text)).feasible_
    ] == possible


def test_the_sat_solver_leaves_ctrl_c_to_python(monkeypatch):
    solvers = pytest.importorskip("pysat.solvers")
    takes_the_signal, solve = [], solvers.Solver.solve_limited

    def noting(self):
        takes_the_signal.append(solvers.MainThread.check())
        return solve(self)

    monkeypatch.setattr(solvers.Solver, "solve_limited", noting)
    assert binary.BicliquePartition(2).fit(rows("1100 1110 0011 0011")).feasible_
    assert takes_the_signal == [False]


def test_a_partition_without_time_is_not_called_proven():
    ones = rows("1100 1110 0011 0011")
    model = binary.BicliquePartition(time_limit=0).fit(ones)
    assert (model.n_clusters_, model.optimal_) == (4, False)
    assert binary.BicliquePartition(2, time_limit=0).fit(ones).feasible_ is None


@given(seeds, st.integers(1, 4), st.integers(1, 4), st.sampled_from([0.5, 2 / 3, 1]))
def test_covers_and_quasi_bicliques_are_those_of_brute_force(seed, n, p, density):
    ones = np.random.default_rng(seed).random((n, p)) < 0.65
    sides = [
        [np.array(s) for s in product((False, True), repeat=size) if any(s)] for size in (n, p)
    ]
    blocks = [(np.outer(r, c), ones[np.ix_(r, c)]) for r, c in product(*sides)]
    dense = [
        b.sum() for _, b in blocks if min(b.mean(axis=0).min(), b.mean(axis=1).min()) >= density
    ]
    assert binary.QuasiBiclique(density=density).fit(ones).n_ones_ == max(dense, default=0)
    full = [cells for cells, b in blocks if b.all()]
    least = next(
        k
        for k in range(5)
        if any((sum(some, 0 * ones) > 0).sum() == ones.sum() for some in combinations(full, k))
    )
    cover = binary.BicliqueCover().fit(ones)
    assert (cover.n_clusters_, cover.optimal_) == (least, True)
    np.testing.assert_array_equal(cover.rows_.T @ cover.columns_, ones)


def test_worked_quasi_bicliques():
    ones = rows("1110 1100 1111 0011")
    assert [binary.QuasiBiclique(density=d).fit(ones).n_ones_ for d in (1, 0.75, 2 / 3, 0.5)] == [
        6,
        6,
        8,
        11,
    ]
    assert [
        binary.QuasiBicliquePartition(outside=cost).fit(ones).objective_ for cost in (0, 1)
    ] == [0, 3]


@given(seeds, st.sampled_from([0.5, 0.8, 1]))
def test_the_heuristics_give_what_they_claim(seed, density):
    ones = (np.random.default_rng(seed).random((14, 11)) < 0.5).astype(int)
    block = ones[np.ix_(*binary.QuasiBiclique(density=density, n_init=6).fit(ones).get_indices(0))]
    assert min(block.mean(axis=0).min(), block.mean(axis=1).min()) >= density - 1e-9
    model = binary.QuasiBicliquePartition(2).fit(small := ones[:4, :5])
    assert (
        model.objective_
        == np.sum((model.row_labels_[:, None] == model.column_labels_) != small)
        == min(partitions(small, 2, 1))
    )


def test_planted_blocks():
    rng = np.random.default_rng(0)
    ones = rng.random((400, 200)) < np.where(
        np.outer(np.arange(400) < 40, np.arange(200) < 30), 0.92, 0.1
    )
    found = binary.QuasiBiclique(density=0.7).fit(ones).get_indices(0)
    assert [side.tolist() for side in found] == [list(range(40)), list(range(30))]
    y = np.arange(300) % 6
    ones = (y[:, None] == np.arange(240) % 6) != (rng.random((300, 240)) < 0.15)
    assert clustering_error(y, binary.QuasiBicliquePartition(6).fit_predict(ones)) == 0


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


def test_only_the_exact_partition_needs_the_sat_solver(monkeypatch):
    monkeypatch.setitem(sys.modules, "pysat.solvers", None)
    ones = rows("1100 1110 0011 0011")
    with pytest.raises(InputError, match="pip install python-sat"):
        binary.BicliquePartition(2).fit(ones)
    cover = binary.BicliqueCover().fit(ones)  # through Resolve
    assert (cover.n_clusters_, cover.lower_bound_) == (3, 3)
