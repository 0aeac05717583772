"""Placing new samples in the groups of a result."""

import numpy as np
import pandas as pd
import prediction
import pytest
from helpers import SPECIMENS, TRUTH
from hypothesis import given, settings, strategies as st
from sklearn.datasets import load_iris

import unshuffle
from unshuffle import InputError
from unshuffle.metrics import misplaced

GROUPS = np.arange(160) % 4
TRAIN = (np.arange(160) < 80) & (GROUPS < 3)
NEW = (np.arange(160) >= 80) & (GROUPS < 3)


def simulated(kind):
    """Four classes, of which the models see three."""
    rng = np.random.default_rng(0)
    logs = (
        rng.normal(4, 2, 600)
        + (rng.normal(0, 2.5, (4, 600)) * (rng.random((4, 600)) < 0.15))[GROUPS]
    )
    reads = rng.poisson(2**logs * rng.gamma(8, 1 / 8, logs.shape) * rng.lognormal(0, 0.3, (160, 1)))
    values = {
        "counts": reads,
        "log CPM": np.log2(1 + 1e6 * reads / reads.sum(axis=1, keepdims=True)),
        "intensities": 2 ** (logs + rng.normal(5, 0.7, logs.shape)),
        "logs": logs + rng.normal(4, 0.7, logs.shape),
        "genotypes": rng.binomial(2, rng.beta(1, 1, (4, 600))[GROUPS]),
    }[kind]
    ids = [f"ENSG{number:011d}.{1 + number % 9}" for number in range(600)]
    return pd.DataFrame(values, [f"s{i}" for i in range(160)], ids, float)


@pytest.fixture(scope="module", params=["counts", "log CPM", "intensities", "logs", "genotypes"])
def fitted(request):
    data = simulated(request.param)
    return unshuffle.discover(data[TRAIN]), data


@pytest.mark.slow
def test_new_samples_get_their_group_and_a_new_class_none(fitted):
    found, data = fitted
    placed = found.predict(data[NEW])
    assert list(placed) == ["group", "confidence"]
    assert (placed["group"] == GROUPS[NEW] + 1).sum() >= 0.9 * NEW.sum()
    assert (placed["group"] != GROUPS[NEW] + 1).sum() == 0
    assert (placed["confidence"][placed["group"].notna()] > 0.9).all()
    strangers = found.predict(data[GROUPS == 3], details=True)
    assert (strangers["flag"] == "like no group").all()
    assert strangers["group"].isna().all()
    assert "Most samples resemble no group" in strangers.attrs["notes"][-1]


@pytest.mark.slow
@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_a_sample_gets_the_same_answer_alone_and_in_any_order(fitted, seed):
    (found, data), rng = fitted, np.random.default_rng(seed)
    new = data[80:92].mask(rng.random((12, 600)) < 0.05).iloc[:, rng.random(600) < 0.8]
    together = found.predict(new, details=True)
    alone = [found.predict(sample.iloc[::-1], details=True) for _, sample in new.iterrows()]
    pd.testing.assert_frame_equal(pd.concat(alone), together, check_exact=True)


@pytest.mark.slow
def test_ids_may_differ_in_case_and_version_and_the_overlap_is_reported(fitted):
    found, data = fitted
    renamed = data[NEW].rename(columns=lambda name: name.lower().partition(".")[0]).assign(extra=1)
    pd.testing.assert_frame_equal(found.predict(renamed), found.predict(data[NEW]))
    most = found.predict(data[NEW].iloc[:, 200:])
    assert (most["group"] == GROUPS[NEW] + 1).sum() >= 0.85 * NEW.sum()
    assert "(67%)" in most.attrs["notes"][0]
    with pytest.raises(InputError, match=r"\(33%\).* too small"):
        found.predict(data[NEW].iloc[:, :200])


@pytest.mark.slow
def test_a_stored_model_predicts_the_same(fitted, tmp_path):
    found, data = fitted
    unshuffle.save(found, tmp_path / "out")
    loaded = unshuffle.load(tmp_path / "out").predict(data, details=True)
    pd.testing.assert_frame_equal(loaded, found.predict(data, details=True), check_exact=True)


@pytest.mark.slow
def test_another_scale_is_refused(fitted):
    found, data = fitted
    new = data[NEW]
    is_log = new.to_numpy().max() < 50
    others = [2**new * 10 if is_log else np.log2(1 + new), (new - new.mean()) / new.std() * 1.5]
    for other in others:
        with pytest.raises(InputError, match="another scale"):
            found.predict(other)
    mixed = found.predict(pd.concat([others[0][:1], new[1:]]), details=True)
    assert mixed["flag"].iloc[0] == "another scale"
    pd.testing.assert_frame_equal(mixed[1:], found.predict(new[1:], details=True))


@pytest.mark.slow
def test_shuffled_and_empty_samples_are_unassigned(fitted):
    found, data = fitted
    odd = pd.DataFrame([np.random.default_rng(0).permutation(data.iloc[0]), [np.nan] * 600])
    placed = found.predict(odd.set_axis(data.columns, axis=1), details=True)
    assert placed["flag"].tolist() == ["like no group", "empty"]
    assert placed["confidence"].tolist() == [0, 0]


def test_features_that_share_an_id_are_matched_whatever_their_order():
    data = simulated("logs").rename(columns=lambda name: f"gene{int(name[4:15]) // 2}")
    found = unshuffle.discover(data[TRAIN])
    placed = found.predict(data[NEW])
    assert placed["group"].count() >= 0.8 * NEW.sum()
    pd.testing.assert_frame_equal(found.predict(data[NEW].iloc[:, ::-1]), placed)


def test_data_without_the_markers_are_refused_for_that_reason(cohort):
    with pytest.raises(InputError, match="markers are missing"):
        unshuffle.discover(cohort).predict(cohort.iloc[:, 30:])


def test_arrays_and_small_tables():
    X, species = load_iris(return_X_y=True)
    found = unshuffle.discover(X[50::2], k=2)
    placed = found.predict(X[51::2])["group"]
    assert misplaced(species[51::2], placed.fillna(0)) <= 12
    assert found.predict(X[:50])["group"].isna().mean() >= 0.8
    with pytest.raises(InputError, match="3 features and the model 4"):
        found.predict(X[:, :3])


def test_a_result_from_before_there_was_a_classifier_predicts():
    found = unshuffle.load(SPECIMENS / "0.1")
    typical = found.centres[["group_1", "group_2"]].T.reset_index(drop=True)
    placed = found.predict(np.log2(1 + (3 * (2**typical - 1)).clip(0).round()), details=True)
    assert placed["nearest"].tolist() == [1, 2]


@pytest.mark.slow
def test_cross_validation_on_golub(golub, golub_found):
    placed = prediction.left_out_samples(golub[0].to_numpy(), golub_found, seed=0)
    sure = golub_found.confidence >= prediction.CONFIDENT
    assert (placed == golub_found.labels)[sure].mean() >= 0.85
    assert np.sum((placed != golub_found.labels)[sure & (placed > 0)]) <= 1


@pytest.mark.slow
@pytest.mark.parametrize(("cohort", "name"), [("lung", "COID"), ("gordon", "MPM"), ("su", "PR")])
def test_a_distinct_tumour_that_was_left_out_is_unassigned(shared_data, cohort, name):
    with np.load(shared_data / f"expression/{cohort}.npz") as stored:
        X, inside = stored["X"], stored["y"] == name
    assert unshuffle.discover(X[~inside]).predict(X[inside])["group"].isna().mean() >= 0.8


def test_the_command(cohort, run, tmp_path):
    cohort.T.to_csv("cohort.csv")
    run("discover", "cohort.csv", "-o", "out")
    new = cohort.iloc[[0, 29, 5]].set_axis(["=1+1", "01005", "blank"])
    new.loc["blank"] = np.nan
    new.to_csv("new.csv")  # the other way round, which only the ids can tell
    result = run("predict", "out", "new.csv", "-o", "placed.csv")
    assert result.stdout.splitlines() == [
        "3 samples: 1 in group 1, 1 in group 2 and 1 unassigned.",
        "Table: placed.csv",
    ]
    assert "200 of the model's 200 features" in result.stderr
    written = (tmp_path / "placed.csv").read_text()
    assert [line.rpartition(",")[0] for line in written.splitlines()] == [
        "sample,group",
        "'=1+1,1",
        "01005,2",
        "blank,",
    ]
    assert run("predict", "out", "new.csv").stdout == written
    for single in (new[1:2], new[1:2].T):
        single.to_csv("one.csv")
        assert run("predict", "out", "one.csv").stdout.splitlines()[1] == written.splitlines()[2]

    new.iloc[:, :50].to_csv("few.csv")
    for words in (
        ["few.csv", "-o", "placed.csv"],
        ["new.csv", "-o", "new.csv"],
        ["new.csv", "-o", "out/samples.csv"],
    ):
        before = {path: path.read_bytes() for path in tmp_path.rglob("*.csv")}
        assert run("predict", "out", *words).exit_code == 2
        assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.csv")}


def test_ensembl_versions_are_kept_and_overlooked_and_collisions_reported(cohort):
    ids = [f"ENSG{number:011d}.5" for number in range(200)]
    ids[1], ids[3] = ids[0] + "_PAR_Y", ids[2][:-1] + "6"
    found = unshuffle.discover(cohort.set_axis(ids, axis=1))
    assert ids[1] in found.markers["feature"].tolist()
    new = cohort.set_axis([name[:15] for name in ids], axis=1).iloc[:, [0, 2, *range(4, 200)]]
    placed = found.predict(new)
    assert placed["group"].tolist() == TRUTH
    assert "197 of the model's 200" in placed.attrs["notes"][0]
    assert f"could mean several features: {ids[2]} and {ids[3]}." in placed.attrs["notes"][2]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["logs", "log CPM"])
def test_logs_to_another_base_are_refused_but_a_cohort_of_one_group_is_not(kind):
    data = simulated(kind)
    found = unshuffle.discover(data[TRAIN], runs=10)
    for factor in (np.log(2), np.log10(2), *([1 / np.log(2)] if kind == "logs" else [])):
        with pytest.raises(InputError, match=r"another scale.*validate"):
            found.predict(data[NEW] * factor)
    for group in range(3):
        placed = found.predict(data[NEW & (group == GROUPS)])
        assert (placed["group"] == group + 1).sum() >= 0.8 * len(placed)
