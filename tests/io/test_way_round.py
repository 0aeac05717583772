"""Which way round a plain table is, by its content."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from unshuffle import InputError

CODES = [f"JK{n}" for n in range(12)]
METABOLITES = ["Alanine", "Citrate", "Glucose", "Lactate", "Serine", "Taurine", "Urea"]


def words(count, seed):
    """Ids that tell nothing."""
    letters = np.random.default_rng(seed).choice(list("bdjkqvwxz"), (count, 8))
    return ["".join(word) for word in letters]


def noise(samples, features):
    values = np.random.default_rng(0).normal(0, 1, (len(samples), len(features)))
    return pd.DataFrame(values.round(3), samples, features)


def check_both_ways(table, data, corner):
    for written in (data, data.T):
        read = table(written.to_csv(index_label=corner))
        assert read.samples.tolist() == list(map(str, data.index))
        np.testing.assert_allclose(read.values, data.to_numpy(float))


@pytest.mark.parametrize("corner", ["", "sample", "gene"])
@pytest.mark.parametrize(
    "features",
    [
        ["TP53", "EGFR", "ZNF91", "SLC2A1", "XIST", "FOS", "JUN", "NEAT1"],
        ["Trp53", "Gapdh", "Actb", "Col1a1", "Cd8a", "Xist", "Fos", "Jun"],
        [f"ENSG{n:011}.4" for n in range(8)],
        [f"cg{n:08}" for n in range(8)],
        [f"20{n}_s_at" for n in range(8)],
        [f"k__Bacteria;p__P{n}" for n in range(8)],
        [f"OTU_{n}" for n in range(8)],
    ],
)
def test_ids_of_features_outweigh_the_corner(table, features, corner):
    check_both_ways(table, noise(words(9, 1), features), corner)


@pytest.mark.parametrize("corner", ["", "sample", "gene"])
@pytest.mark.parametrize("form", ["TCGA-A1-A0S{}-01", "GSM1000{}", "p{}_AAACCTGAGCTAGTGG-1"])
def test_ids_of_samples_outweigh_the_corner(table, form, corner):
    check_both_ways(table, noise([form.format(n) for n in range(8)], words(9, 1)), corner)


def test_patients_who_are_named_like_one_family_of_genes_stay_samples(table):
    data = noise([f"CD{n}" for n in range(1, 9)], words(9, 1))
    assert table(data.to_csv(index_label="patient")).samples[0] == "CD1"


@pytest.mark.parametrize("corner", ["", "id", "sample"])
@pytest.mark.parametrize("name", ["wine", "breast_cancer"])
def test_features_are_in_units_of_their_own(table, name, corner):
    data = getattr(datasets, f"load_{name}")(as_frame=True).data
    check_both_ways(table, data.set_axis(words(len(data), 1)), corner)


@pytest.mark.parametrize("corner", ["", "sample", "feature"])
@pytest.mark.parametrize("whole", [1, 100])
def test_the_shares_of_a_sample_add_up(table, whole, corner):
    shares = whole * np.random.default_rng(0).dirichlet(np.ones(12), 10)
    check_both_ways(table, pd.DataFrame(shares.round(4), words(10, 1), words(12, 2)), corner)


def test_groups_at_different_levels_do_not_outweigh_the_corner(table):
    data = noise(words(30, 1), words(10, 2)).add(np.repeat([0, 20, 40], 10), axis=0)
    assert table(data.to_csv(index_label="sample")).values.shape == (30, 10)


def test_a_count_and_a_share_for_each_sample_are_not_taken_for_features(table):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(6, 1, (200, 1)), (200, 8)), words(200, 1))
    counts.columns = words(8, 2)
    both = counts.add_suffix("_num").join((counts / 1e6).add_suffix("_frac"))
    assert table(both.to_csv(index_label="name")).features[0] == counts.index[0]


def test_only_the_shape_of_an_expression_matrix_is_trusted(table):
    assert table(noise(words(300, 1), CODES).to_csv()).values.shape == (12, 300)
    assert table(noise(words(2000, 1), words(12, 2)).to_csv()).values.shape == (12, 2000)
    with pytest.raises(InputError, match="nothing shows"):
        table(noise(words(300, 1), words(12, 2)).to_csv())
    text = noise(words(30, 1), words(12, 2)).to_csv()
    with pytest.raises(InputError, match=r"the 30 rows .* or the 12 columns .*samples_in='rows'"):
        table(text)
    assert table(text, samples_in="rows").values.shape == (30, 12)
    assert table(text, samples=set(words(12, 2))).values.shape == (12, 30)


def at_levels(samples, features):
    return noise(samples, features) + np.linspace(0, 30, len(features))


def test_rows_at_other_levels_are_features_only_beside_the_codes_of_samples(table):
    assert table(at_levels(CODES, words(40, 1)).T.to_csv()).samples.tolist() == CODES
    with pytest.raises(InputError, match="nothing shows"):
        table(at_levels(words(12, 2), words(40, 1)).T.to_csv())


@pytest.mark.parametrize(
    "features", [METABOLITES, ["IL-6", "IL-8", "TNFa", "IP-10"], ["Q1", "Q2", "Q3"]]
)
def test_the_features_of_small_panels(table, features):
    check_both_ways(table, noise(CODES, features), "")


def test_conditions_that_are_named_like_features_do_not_turn_a_matrix(table):
    assert table(at_levels(METABOLITES, words(2000, 1)).T.to_csv()).samples.tolist() == METABOLITES


def test_one_word_for_a_quantity_is_a_label(table):
    data = noise([f"Area {code}" for code in CODES], words(120, 1))
    assert table(data.T.to_csv()).samples.tolist() == CODES


def test_sample_may_head_the_row_of_names(table):
    written = at_levels(CODES, METABOLITES).T.to_csv(index_label="Sample")
    assert table(written).samples.tolist() == CODES
    written = noise(CODES, words(9, 1)).T.to_csv(index_label="Sample")
    found = table(written.replace("\n", "\nLabel" + ",0,1" * 6 + "\n", 1))
    assert (found.values.shape, list(found.annotations[0])) == ((12, 9), ["Label"])


def test_the_shape_of_an_expression_matrix_does_not_decide_against_the_values(table):
    rng = np.random.default_rng(0)
    plain = noise(words(300, 1), [f"m{n}z" for n in range(60)])
    by_gene = plain.add(rng.normal(8, 0.5, 300), axis=0) + rng.normal(0, 0.3, 60)
    z_scores = plain.sub(plain.mean(axis=1), axis=0).div(plain.std(axis=1), axis=0)
    for expression in (by_gene, z_scores):
        assert table(expression.to_csv()).values.shape == (60, 300)
    ratings = (plain + 3).round().clip(1, 5)
    for records in (plain + rng.normal(0, 0.7, 60), (plain - plain.mean()) / plain.std(), ratings):
        with pytest.raises(InputError, match="nothing shows"):
            table(records.to_csv())
