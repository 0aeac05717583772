"""Placing a whole outside cohort, and the tests of which groups replicate in it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import IRIS, SPECIES, SPECIMENS, discovered, noise, rngs
from hypothesis import given
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

import unshuffle
from unshuffle import InputError
from unshuffle.prediction import replication
from unshuffle.prediction.replication import in_group_proportion, nearest_others, rotated

GENES = [f"g{j}" for j in range(400)]
LEVELS = np.random.default_rng(0).normal(7, 1.5, len(GENES))
MARKS = 2.0 * (np.arange(3)[:, None] == np.arange(len(GENES)) // 40)


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(replication, "DRAWS", 99)


def logs(sizes, seed, marks=MARKS):
    groups = np.repeat(range(len(sizes)), sizes)
    values = LEVELS + marks[groups] + 0.8 * noise(seed, len(groups), len(GENES))
    return pd.DataFrame(values, columns=GENES).rename(index="s{}".format), groups + 1


def as_counts(values, seed):
    """Another platform: half of the genes, each with its own level and gain, at uneven depth."""
    rng = np.random.default_rng(seed)
    gains = rng.lognormal(-0.2, 0.3, len(GENES))
    means = 2 ** ((values - LEVELS) * gains + rng.normal(6, 2, len(GENES)))
    counts = rng.poisson(means.to_numpy() * rng.lognormal(0, 0.4, (len(values), 1)))
    return pd.DataFrame(counts, values.index, GENES).sample(frac=0.5, axis=1, random_state=seed)


@pytest.fixture(scope="module")
def found():
    values, groups = logs([22, 20, 18], 0)
    found = discovered(values)
    assert found.labels.tolist() == groups.tolist()
    return found


@pytest.mark.parametrize("sizes", [(20, 20, 20), (6, 8, 80), (30, 0, 25)])
def test_another_platform_is_placed_whatever_its_proportions(found, sizes):
    values, groups = logs(sizes, 1)
    checked = found.validate(as_counts(values, 1))
    assert checked.labels.tolist() == groups.tolist()
    assert checked.replication["status"].tolist() == [
        "replicates" if n else "absent" for n in sizes
    ]
    assert checked.replication["size"].tolist() == list(sizes)


def test_a_cohort_of_one_group_is_not_cut_up(found):
    checked = found.validate(logs([0, 40, 0], 2)[0])
    assert set(checked.labels) == {2}
    assert checked.replication["status"].tolist() == ["absent", "alone", "absent"]
    assert "most like group 2" in checked.verdict


def test_groups_with_other_markers_do_not_replicate(found):
    for seed in range(5):
        marks = np.random.default_rng(seed).permutation(MARKS, axis=1)
        checked = found.validate(as_counts(logs([20, 20, 20], seed, marks)[0], seed))
        assert checked.replicated == []
        assert checked.labels.isna().all()
        assert checked.samples["nearest"].notna().all()


@pytest.mark.slow
def test_a_gradient_along_the_very_markers_does_not_replicate(found):
    results = []
    for seed in range(20):
        values = logs([60], seed, 0 * MARKS)[0] + 0.6 * noise(100 + seed, 60, 3) @ MARKS
        results.append(found.validate(as_counts(values, seed)))
    assert sum(bool(checked.replicated) for checked in results) <= 2
    assert set(results[0].replication["status"]) == {"not distinct"}


@given(rngs)
def test_the_in_group_proportion_is_that_of_kapp_and_tibshirani(rng):
    points = rng.normal(size=(30, 4))
    inside = np.arange(30) < rng.integers(6, 24)
    expected = NearestNeighbors(n_neighbors=5).fit(points).kneighbors(return_distance=False)
    for count in (1, 5):
        share = np.mean([inside[other] for row in expected[inside] for other in row[:count]])
        assert in_group_proportion(nearest_others(points, count), inside) == pytest.approx(share)


@given(rngs)
def test_a_rotation_keeps_the_covariance_and_nothing_else(rng):
    values = rng.exponential(size=(rng.integers(6, 30), rng.integers(2, 12)))
    values -= values.mean(axis=0)
    turned = rotated(values, rng)
    np.testing.assert_allclose(turned.T @ turned, values.T @ values, atol=1e-9)
    np.testing.assert_allclose(turned.mean(axis=0), 0, atol=1e-9)
    assert not np.allclose(turned, values)


def test_a_small_table_in_other_units_replicates():
    table = pd.DataFrame(IRIS, columns=[*"abcd"])
    found = unshuffle.cluster(table[::2], 2, method="ward", kind="table")
    checked = found.validate(table[1::2] * [10, 1, 25, 3] + 5)
    assert checked.replicated == [1, 2]
    assert ((checked.labels == 2) == (SPECIES[1::2] == 0)).mean() > 0.97


@pytest.mark.slow
def test_very_many_samples_are_placed_in_blocks(found):
    values, groups = logs([4000, 1500, 500], 3)
    counts = np.random.default_rng(0).poisson(2 ** (values.to_numpy() - 9))
    frame = pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(counts), columns=GENES)
    checked = found.validate(frame)
    assert checked.replicated == [1, 2, 3]
    assert (checked.labels == groups).mean() > 0.98


@pytest.mark.slow
def test_the_command_writes_a_result_with_annotations_and_survival(run, found):
    values, groups = logs([15, 15, 15], 4)
    counts = as_counts(values, 4)
    counts.iloc[-1] = 0
    counts.T.to_csv("new.csv")
    about = {"stage": np.array([*"abc"])[groups - 1], "time": 10 * groups + np.arange(45) % 7}
    pd.DataFrame(about, values.index).assign(event=1).to_csv("about.csv", index_label="sample")
    unshuffle.save(found, "first")
    done = run("validate", "first", "new.csv", "--annotations", "about.csv", "-o", "out")
    assert "All 3 groups replicate" in done.stdout
    assert "go with stage" in done.stdout
    assert "Survival (time)" in done.stdout

    loaded = unshuffle.load("out")
    direct = unshuffle.validate(found, "new.csv", annotations="about.csv")
    assert loaded.verdict == direct.verdict
    for name in ("samples", "replication", "markers", "associations", "survival"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(direct, name))
    assert loaded.samples["flag"].tolist() == [""] * 44 + ["empty"]
    assert pd.read_csv("out/samples.csv")["group"][:44].tolist() == groups[:44].tolist()
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["replicated"], summary["failures"]) == ([1, 2, 3], [])
    assert loaded.figures == ["samples", "agreement", "survival"]
    assert loaded.verdict in Path("out/report.html").read_text() + loaded._repr_html_()
    assert "would replace the input" in run("validate", "first", "new.csv", "-o", "first").stderr
    with pytest.raises(InputError, match="would replace the input"):
        unshuffle.save(unshuffle.validate("first", "new.csv"), "first")


def test_predict_points_to_validate_only_where_that_would_help(found):
    values = logs([10, 10, 10], 5)[0]
    with pytest.raises(InputError, match=r"use unshuffle\.validate"):
        found.predict(as_counts(values, 5))
    shifted = found.predict(values + 2 * noise(6, len(GENES)))
    assert "unshuffle.validate" in shifted.attrs["notes"][-1]
    assert "validate" not in " ".join(found.predict(values).attrs["notes"])
    with pytest.raises(InputError) as refusal:
        found.predict(values.add_prefix("other"))
    assert "validate" not in str(refusal.value)


def test_what_cannot_be_validated_is_refused_with_the_cause(found):
    values = logs([10, 10, 10], 5)[0]
    with pytest.raises(InputError, match=r"Only 0 of .* such as g0.*otherg0"):
        found.validate(values.add_prefix("other"))
    with pytest.raises(InputError, match="5 samples cannot be aligned"):
        found.validate(values[:5])
    with pytest.raises(InputError, match="has no groups"):
        discovered(logs([30], 0)[0]).validate(values)
    with pytest.raises(InputError, match="by their means"):
        unshuffle.load(SPECIMENS / "0.6/resolve").validate(values)
    with pytest.raises(InputError, match="it takes features"):
        found.validate(values, scale="distance")
    with pytest.raises(InputError, match="holds no model"):
        found.validate(values).validate(values)


@pytest.mark.parametrize("name", ["0.1", "0.4/discover", "0.5/discover", "0.6/discover"])
def test_a_result_of_an_earlier_version_can_be_validated(name):
    found = unshuffle.load(SPECIMENS / name)
    centres = found.centres.drop(columns="spread").T
    groups = np.repeat(range(found.k), 20)
    values = centres.iloc[groups].reset_index(drop=True)
    values += noise(0, *values.shape) * found.centres["spread"].to_numpy()
    checked = found.validate(values + noise(1, values.shape[1]), scale="log")
    assert checked.labels.tolist() == (groups + 1).tolist()
    assert len(checked.replicated) == found.k


@pytest.mark.slow
def test_the_lineages_of_leukemia_replicate_on_another_platform(shared_data):
    found = discovered(shared_data / "biology/all.npz")
    file = shared_data / "expression/yeoh.npz"
    checked = found.validate(file)
    assert checked.replicated == [1, 2]
    assert ((checked.labels == 2) == (np.load(file)["y"] == "T-ALL")).mean() >= 0.95
