"""Symbols, gene sets, layers, chosen features, levels and validation, used with each other."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle import InputError
from unshuffle.data.genes import BUNDLED
from unshuffle.discovery.names import feature_labels
from unshuffle.preprocessing import prepare

N = 72
IDS = pd.Index([f"s{number}" for number in range(N)])
KINDS = pd.Series(np.arange(N) % 3, IDS)  # the first two are subgroups of one group

with np.load(BUNDLED / "ids.npz") as _table:
    _genes, _first = np.unique(_table["ensembl_genes"], return_index=True)
    ENSEMBL = [f"ENSG{number:011}" for number in _table["ensembl"][_first[:200]]]
    SYMBOLS = _table["symbols"][_genes[:200]].astype(str).tolist()
SETS = {"first": SYMBOLS[40:60], "second": SYMBOLS[60:80], "third": SYMBOLS[:40]}


def expression(seed=0, ids=ENSEMBL):
    values = np.random.default_rng(seed).normal(8, 1, (N, 200))
    values[KINDS == 2, :40] += 5
    values[KINDS == 0, 40:60] += 2
    values[KINDS == 1, 60:80] += 2
    return pd.DataFrame(values, IDS, ids)


def proteins():
    """They share their ids with genes, and every fourth sample lacks them."""
    values = np.random.default_rng(3).normal(20, 1, (N, 60))
    values[KINDS == 2, 45:] += 5
    values[KINDS == 0, :10] += 2
    return pd.DataFrame(values, IDS, ENSEMBL[:60])[np.arange(N) % 4 > 0]


def clinical():
    rng = np.random.default_rng(1)
    columns = {"age": rng.normal(60, 9, N), "time": rng.exponential(1 + KINDS), "event": 1}
    columns |= {"batch": rng.choice(["x", "y"], N), "kind": KINDS.map("kind {}".format)}
    return pd.DataFrame(columns, IDS).assign(event=rng.binomial(1, 0.9, N))


def reloaded(found, folder):
    unshuffle.save(found, folder / "result")
    assert "could not be" not in (folder / "result/report.html").read_text("utf-8")
    return unshuffle.load(folder / "result")


def searched(data, **options):
    options |= {"annotations": clinical(), "covariates": "age", "gene_sets": SETS, "runs": 10}
    return unshuffle.discover(data, 2, **options)


@pytest.fixture(scope="module")
def found():
    return searched(expression(), adjust="batch", protect="kind", features=SYMBOLS[:120])


@pytest.fixture(scope="module")
def layers():
    return {"rna": expression(), "protein": proteins()}


@pytest.fixture(scope="module")
def layered(layers):
    return searched(layers, drop_features=SYMBOLS[150:])


def leading_sets(found):
    return found.enrichment.query("rank == 1").set_index("group")["gene_set"]


def test_features_are_chosen_and_predicted_by_another_kind_of_id(found):
    assert list(found.centres.index) == ENSEMBL[:120]
    placed = found.predict(expression(1, SYMBOLS))
    pd.testing.assert_frame_equal(placed, found.predict(expression(1)))


@pytest.mark.slow
def test_another_level_of_a_stored_result_has_all_that_the_first_had(found, tmp_path):
    below = reloaded(found, tmp_path).with_data(expression()).renamed(level="below")
    assert below.failures == []
    assert adjusted_rand_score(KINDS, below.labels) == 1
    assert list(leading_sets(below)[below.labels[:3]]) == list(SETS)
    assert sum(step.startswith("Tested") for step in below.steps) == 1
    assert list(below.hazards["term"]) == ["group 2", "group 3", "age"]
    assert set(below.markers["symbol"]) <= set(SYMBOLS)
    direct = found.renamed(level="below")
    pd.testing.assert_frame_equal(below.hazards, direct.hazards)
    pd.testing.assert_frame_equal(below.centres, direct.centres)
    assert below.predict(expression(1))["group"].eq(below.labels).sum() > 0.8 * N


def test_a_validation_has_the_names_symbols_and_hazards(found, tmp_path):
    named = found.renamed({1: "Common", "1a": "Part"}, colours={2: "#123456"})
    checked = named.validate(expression(1, SYMBOLS), annotations=clinical(), covariates="age")
    checked = reloaded(checked, tmp_path)
    assert checked.replicated == [1, 2]
    assert "48 in group 1 (Common)" in checked.verdict
    assert set(checked.markers["symbol"]) <= set(SYMBOLS)
    columns = ["term", "hazard_ratio"]
    pd.testing.assert_frame_equal(checked.hazards[columns], found.hazards[columns])
    assert len(checked.survival_pairs) == 1
    page = (tmp_path / "result/report.html").read_text("utf-8")
    assert "#123456" in page
    assert "adjusted for age" in page


def test_probes_are_validated_and_chosen_through_their_symbols():
    probes = expression(0, [f"{number}_at" for number in range(200)])
    names = [f"Sym{number}" for number in range(200)]
    found = unshuffle.discover(probes, 2, descriptions=names, drop_features=["Sym7"], runs=10)
    assert "7_at" not in found.centres.index
    assert found.validate(expression(1, names)).replicated == [1, 2]
    assert list(found.with_figures(genes="sym8").chosen_values) == ["Sym8"]


def test_a_feature_of_two_layers_is_named_and_drawn_for_each(layered):
    both = [f"{SYMBOLS[50]} (rna)", f"{SYMBOLS[50]} (protein)"]
    assert feature_labels(layered, [ENSEMBL[50], f"{ENSEMBL[50]} (protein)"]) == both
    drawn = layered.with_figures(genes=SYMBOLS[50], colour_by=both[1])
    assert list(drawn.chosen_values) == both
    texts = {text.get_text() for text in layered.figure("markers").findobj(Text)}
    assert any(text.endswith("(protein)") for text in texts)


def test_gene_sets_are_tested_in_one_layer(layered):
    assert layered.settings["gene_sets"]["layer"] == "rna"
    assert leading_sets(layered)[2] == "third"


def test_a_layer_is_normalised_by_the_features_that_were_dropped_too(layered, layers):
    values = layered.export("matrix")[ENSEMBL[0]]
    np.testing.assert_allclose(values, prepare(layers["rna"].to_numpy()).values[:, 0], rtol=1e-5)
    assert layered.predict(expression(1))["group"].eq(layered.labels).sum() > 0.8 * N


def test_no_table_counts_a_layer_that_a_sample_lacks(layered, layers):
    matrix = layered.export("matrix")
    assert set(matrix.dropna().index) == set(layers["protein"].index)
    marker = layered.subgroup_markers.query("layer == 'protein'").iloc[0]
    values = matrix[f"{marker['feature']} (protein)"]
    means = values[layered.labels == 1].groupby(layered.samples["subgroup"] == marker["group"])
    assert marker["difference"] == pytest.approx(means.mean().diff().iloc[1], rel=1e-4)

    row = layered.export("statistics").query("layer == 'protein'").iloc[0]
    assert row["marker_rank"] > 0
    assert row["t"] == pytest.approx(row["effect_size"] / np.sqrt(1 / 36 + 1 / 18))


@pytest.mark.slow
def test_stored_layers_take_their_data_again(layered, layers, tmp_path):
    back = reloaded(layered, tmp_path)
    with pytest.raises(InputError, match="made from the layers rna and protein"):
        back.with_data(layers["rna"])
    below = back.with_data(list(layers.values())).renamed(level="below")
    assert below.failures == []
    assert adjusted_rand_score(KINDS, below.labels) == 1
    assert list(leading_sets(below)[below.labels[:3]]) == list(SETS)
    assert list(below.layers["layer"]) == list(layers)
    reloaded(below.with_figures(paper=True), tmp_path)


def test_layers_are_validated_by_the_one_that_the_cohort_has(layered, layers):
    checked = layered.validate(expression(1, SYMBOLS))
    assert (checked.replicated, checked.settings["by_layer"]) == ([1, 2], "rna")
    assert "by the layer protein" in layered.validate({"protein": proteins()}).verdict
    with pytest.raises(InputError, match="one layer at a time"):
        layered.validate(layers)
    with pytest.raises(InputError, match="No layer of the model"):
        layered.validate(expression().add_prefix("x").rename(columns=lambda name: name[::-1]))


def test_layers_are_narrowed_to_samples_and_features(layers):
    found = unshuffle.discover(layers, where="kind!=kind 2", annotations=clinical(), runs=10)
    assert adjusted_rand_score(KINDS[KINDS < 2], found.labels) == 1
    found = unshuffle.discover(layers, 2, features=SYMBOLS[60:], runs=10)
    assert list(found.layers["layer"]) == ["rna"]
    assert "That leaves out all of protein." in found.steps


def test_an_unknown_scale_is_refused_before_any_file_is_read(run):
    result = run("validate", "absent", "absent.csv", "--scale", "cuonts")
    assert result.exit_code == 2
    assert "counts" in result.output
