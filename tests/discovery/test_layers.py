"""Several layers of the same samples."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import sqrtm
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle import InputError
from unshuffle.data.annotations.checked import checked_annotations
from unshuffle.data.layers import joined_layers, split_layers
from unshuffle.data.matrix import as_matrix
from unshuffle.search.fusion import fused
from unshuffle.search.layers import embed_layers
from unshuffle.search.settings import check_settings
from unshuffle.search.views import View

N = 96
IDS = pd.Index([f"s{number}" for number in range(N)])
TRUTH = pd.Series(np.arange(N) % 4, IDS)


def planted(seed=0):
    """Four groups. The counts tell 0 and 1 from 2 and 3, and the betas tell even from odd."""
    rng = np.random.default_rng(seed)
    means = np.outer(rng.lognormal(0, 0.3, N), np.random.default_rng(0).lognormal(4, 1, 200))
    means[TRUTH >= 2, :30] *= 4
    counts = rng.poisson(means * rng.gamma(8, 1 / 8, means.shape))
    betas = rng.beta(4, 12, (N, 80)) + 0.25 * np.outer(TRUTH % 2, np.arange(80) < 15)
    return {
        "rna": pd.DataFrame(counts, IDS).add_prefix("gene"),
        "meth": pd.DataFrame(betas.clip(max=1), IDS).add_prefix("cg"),
    }


def noise(seed=5, p=400):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(N, p)), IDS).add_prefix("n")


def ari(labels):
    return adjusted_rand_score(TRUTH[labels.index], labels.fillna(0))


def embedded(layers):
    matrix = joined_layers({name: as_matrix(table) for name, table in layers.items()})
    annotations = checked_annotations([], matrix.samples)
    return embed_layers(matrix, None, annotations, check_settings(n_jobs=1))


@pytest.fixture(scope="module")
def given():
    layers = planted()
    return layers | {"meth": layers["meth"].sample(frac=0.7, random_state=0), "junk": noise()}


@pytest.fixture(scope="module")
def found(given):
    return unshuffle.discover(given, runs=20)


def test_groups_that_no_layer_shows_alone_are_found(found, given):
    assert (found.k, found.structure, found.failures) == (4, "groups", [])
    assert ari(found.labels[given["meth"].index]) == 1


def test_a_sample_that_lacks_a_layer_is_placed_as_far_as_the_others_tell(found, given):
    lacking = found.samples[found.samples["lacks"] == "meth"]
    assert set(lacking.index) == set(IDS) - set(given["meth"].index)
    of_groups = TRUTH[given["meth"].index].groupby(found.labels).first()
    assert (of_groups[lacking["group"]].to_numpy() // 2 == TRUTH[lacking.index] // 2).all()
    assert lacking["confidence"].median() < 0.75 < found.confidence[given["meth"].index].min()
    assert "lacks meth" in set(found.associations["annotation"])
    assert not found.confounders


def test_the_table_says_what_each_layer_contributes(found):
    layers = found.layers.set_index("layer")
    assert list(layers["scale"]) == ["counts", "proportion", "log"]
    assert list(layers["role"]) == ["searched", "searched", "noise"]
    assert layers.loc["junk", ["weight", "explained", "markers"]].max() < 0.01
    assert (layers.loc[["rna", "meth"], ["weight", "explained"]] > 0.05).all(axis=None)
    assert (layers.loc[["rna", "meth"], "ari_without"] < 0.6).all()
    assert found.robustness.query("change == 'features'")["ari"].min() > 0.9


def test_markers_name_their_layer_and_have_its_units(found, given):
    assert set(found.markers.query("rank <= 2")["layer"]) == {"rna", "meth"}
    marker = found.markers.query("layer == 'meth'").iloc[0]
    betas = given["meth"][marker["feature"]]
    inside = found.labels[betas.index] == marker["group"]
    difference = betas[inside].mean() - betas[~inside].mean()
    assert marker["difference"] == pytest.approx(difference, rel=1e-4)


def test_new_samples_are_placed_by_all_layers_or_some(found):
    new = planted(seed=1)
    both = found.predict(new)
    assert ari(both["group"].dropna()) == 1
    assert both["group"].count() > 0.9 * N
    pd.testing.assert_frame_equal(found.predict([new["meth"], new["rna"]]), both)

    by_rna = found.predict(new["rna"], details=True)
    assert TRUTH.floordiv(2).groupby(by_rna["nearest"]).nunique().max() == 1
    assert by_rna["confidence"].median() < 0.75 < both["confidence"].median()
    some = found.predict(new | {"meth": new["meth"][:40]})
    assert np.allclose(some["confidence"], [*both["confidence"][:40], *by_rna["confidence"][40:]])


def test_new_data_that_fit_no_layer_are_refused(found):
    with pytest.raises(InputError, match="does not use junk"):
        found.predict(noise())
    with pytest.raises(InputError, match="No layer of the model"):
        found.predict(noise().add_prefix("other"))
    with pytest.raises(InputError, match=r"^meth: .* overlap is too small"):
        found.predict({"meth": planted()["rna"]})


def test_a_result_of_one_matrix_takes_no_layers(cohort):
    found = unshuffle.discover(cohort, k=2, runs=5)
    for layers in ({"a": cohort, "b": cohort}, ["a.csv", "b.csv"]):
        with pytest.raises(InputError, match="made from one matrix"):
            unshuffle.predict(found, layers)


@pytest.mark.slow
def test_a_saved_result_comes_back_whole(found, tmp_path):
    assert unshuffle.save(found, tmp_path / "out") == []
    back = unshuffle.load(tmp_path / "out")
    pd.testing.assert_frame_equal(back.layers, found.layers)
    pd.testing.assert_frame_equal(back.markers, found.markers)
    new = planted(seed=2)
    pd.testing.assert_frame_equal(back.predict(new, details=True), found.predict(new, details=True))
    assert "What each layer contributes" in (tmp_path / "out/report.html").read_text("utf-8")
    assert list(pd.read_csv(tmp_path / "out/layers.csv")["layer"]) == ["rna", "meth", "junk"]


def test_neither_noise_nor_any_order_changes_what_is_searched():
    layers = planted()
    plain = embedded(layers)
    others = {"junk": noise()[:50], "b": layers["meth"][::-1], "a": layers["rna"]}
    changed = embedded(others)
    assert list(changed.searched) == list(plain.searched)
    np.testing.assert_allclose(
        changed.space.whole.wide.scores[:, :2], plain.space.whole.wide.scores[:, :2], atol=1e-5
    )


def test_a_layer_that_a_whole_group_lacks_is_not_searched():
    rng = np.random.default_rng(0)
    layers = planted()
    layers["rna"] = noise() + rng.normal(size=(4, 400))[TRUTH]
    embedding = embedded(layers | {"meth": layers["meth"][TRUTH != 3]})
    assert [layer.role for layer in embedding.layers] == ["searched", "places samples"]
    assert len(embedding.searched) == N


def test_samples_with_no_link_to_the_search_get_no_group():
    layers = planted()
    chain = {"a": layers["rna"][:50], "b": layers["meth"][40:70], "c": planted(1)["rna"][60:]}
    found = unshuffle.discover(chain, k=2, runs=5)
    assert list(found.layers["role"]) == ["searched", "places samples", "too few shared"]
    assert list(found.labels.isna()) == [False] * 70 + [True] * 26
    assert not found.failures


@pytest.mark.slow
@pytest.mark.parametrize("share", [1, 0.7])
def test_layers_without_groups_are_rarely_called_grouped(share):
    grouped = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        causes = rng.normal(size=(N, 2))
        tables = [noise(3 * seed + at, 100) + causes @ rng.normal(size=(2, 100)) for at in range(3)]
        layers = {str(at): t.sample(frac=share, random_state=rng) for at, t in enumerate(tables)}
        grouped += embedded(layers).space.whole.has_groups
    assert grouped <= 1


def test_the_joint_components_are_those_of_the_summed_square_roots(rng):
    views = []
    total = np.zeros((30, 30))
    for weight in (1, 0.5):
        points = rng.normal(size=(30, 4))
        left, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
        views.append(View(left * lengths, np.ones(4), False, 4, 1.0))
        total += weight / lengths[0] * sqrtm(left * lengths**2 @ left.T + 1e-12 * np.eye(30)).real
    scores = fused(views, np.array([1, 0.5])).scores
    np.testing.assert_allclose(scores @ scores.T, total @ total, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_joined_layers_split_into_what_was_given(seed):
    rng = np.random.default_rng(seed)
    tables = {name: noise(seed, 5).sample(rng.integers(6, N), random_state=rng) for name in "abc"}
    joined = joined_layers({name: as_matrix(table) for name, table in tables.items()})
    assert joined.features.is_unique
    for name, part in split_layers(joined).items():
        pd.testing.assert_frame_equal(part.frame().sort_index(), tables[name].sort_index())


def test_tcga_barcodes_of_any_length_are_matched():
    patients = [f"TCGA-A1-{number:04}" for number in range(N)]
    barcodes = [f"{patient}-01A-11R".replace("-", ".") for patient in patients]
    parts = {"a": as_matrix(noise().set_axis(patients)), "b": as_matrix(noise().set_axis(barcodes))}
    assert list(joined_layers(parts).samples) == patients
    assert list(joined_layers(dict(reversed(parts.items()))).samples) == barcodes


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda meth: meth.add_prefix("other_", axis=0), "share no samples: rna has ids such as"),
        (lambda meth: meth[:3], "share only 3 samples"),
        (lambda meth: meth.T, "transpose it"),
        (lambda meth: meth.assign(cg1="high"), "^meth: Feature 'cg1'"),
        (lambda meth: meth * 0, "^meth: There is nothing to group by"),
        (lambda meth: meth.T.corr(), "^meth: .* a layer needs features"),
    ],
)
def test_layers_that_cannot_be_joined_are_refused(change, cause):
    layers = planted()
    with pytest.raises(InputError, match=cause):
        unshuffle.discover(layers | {"meth": change(layers["meth"])})


def test_arrays_must_have_as_many_samples():
    with pytest.raises(InputError, match="have no ids"):
        unshuffle.discover([noise().to_numpy(), noise().to_numpy()[1:]])


def test_a_scale_must_name_a_layer():
    with pytest.raises(InputError, match="names protein, but the layers are rna and meth"):
        unshuffle.discover(planted(), scale={"protein": "log"})


@pytest.mark.slow
def test_the_commands_take_layers(run):
    layers = planted()
    layers["rna"].T.to_csv("rna.csv")
    layers["meth"][10:].to_csv("betas.tsv", sep="\t")
    pd.DataFrame({"batch": np.arange(N) // 48}, IDS).to_csv("sheet.csv")
    files = "rna.csv", "meth=betas.tsv"
    assert "Samples with every layer: 86 of 96" in run("inspect", *files).stdout
    facts = json.loads(run("inspect", *files, "--json").stdout)
    assert facts["layers"]["meth"] == {"n_samples": 86, "n_features": 80}

    options = "--annotations", "sheet.csv", "--adjust", "batch", "--scale", "meth=table"
    result = run("discover", *files, *options, "--runs", 10, "-o", "out")
    assert "4 groups" in result.stdout
    assert "Layer meth: weight" in result.stdout
    assert "failed" not in result.output
    assert list(pd.read_csv("out/layers.csv")["scale"]) == ["counts", "table"]
    assert run("predict", "out", "betas.tsv", "rna.csv", "-o", "new.csv").exit_code == 0
    assert ari(pd.read_csv("new.csv", index_col=0)["group"][IDS[10:]].dropna()) == 1
    assert run("predict", "out", *files, "-o", "betas.tsv").exit_code == 2


def test_files_of_further_samples_are_one_matrix_unless_they_are_named(run):
    rna = planted()["rna"]
    rna[:50].T.to_csv("first.csv")
    rna[50:].T.to_csv("second.csv")
    assert "taken as one matrix" in run("inspect", "first.csv", "second.csv").stdout
    refused = run("discover", "a=first.csv", "b=second.csv")
    assert refused.exit_code == 2
    assert "share no samples" in refused.stderr


@pytest.mark.slow
def test_three_layers_of_breast_tumours_give_their_subtypes(shared_data):
    layers = {}
    for path in shared_data.glob("omics/brca_mixomics__*.npz"):
        with np.load(path) as stored:
            layers[path.stem] = pd.DataFrame(stored["X"], stored["sample_names"])
            subtypes = stored["y"]
    assert adjusted_rand_score(subtypes, unshuffle.discover(layers, k=3).labels) >= 0.85
