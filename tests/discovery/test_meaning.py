"""Gene sets and symbols, from the input to the report."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import unshuffle
from unshuffle._core.errors import InputError
from unshuffle.analyses.enrichment import enrich, leading_sets
from unshuffle.data import genes
from unshuffle.data.gene_sets import matched_sets
from unshuffle.io import read_gmt
from unshuffle.jobs import commands
from unshuffle.jobs.gene_sets import collection_of

PLANTED = [f"g{number}" for number in range(30)]
SETS = {
    "planted <b>": PLANTED,
    "most of it": [*PLANTED[:20], "g100", "g101", "g102"],
    "other": [f"g{number}" for number in range(100, 130)],
    "too small": PLANTED[:3],
}
GMT = "".join("\t".join([name, "about", *members]) + "\n" for name, members in SETS.items())


@pytest.fixture(scope="module")
def human():
    """Versioned Ensembl ids. The last 12 samples are high in the B cell receptor's pathway."""
    ids = pd.Index([f"ENSG{number:011}.7" for number in genes._table("ensembl")[:16_000]])
    sets = matched_sets(None, ids)
    place = list(sets.sets["gene_set"]).index("B cell receptor signaling pathway")
    inside = sets.members.genes[sets.members.starts[place] :][: sets.members.sizes[place]]
    is_planted = sets.genes.isin(inside).to_numpy()
    is_kept = is_planted | (np.arange(len(ids)) % 16 == 0)
    values = np.random.default_rng(0).normal(8, 1, (30, is_kept.sum()))
    values[18:, is_planted[is_kept]] += 3
    return pd.DataFrame(values.round(2), columns=ids[is_kept]).rename(index="s{}".format)


@pytest.mark.slow
def test_human_genes_get_symbols_and_gene_sets_with_no_set_up(human, run):
    human.T.to_csv("cohort.csv")
    printed = run("discover", "cohort.csv", "-o", "out").stdout
    assert "Group 2: B cell receptor signaling pathway" in printed
    assert "ENSG" not in printed

    found = unshuffle.load("out")
    best = found.markers.query("group == 2").iloc[0]
    assert best["feature"] in human.columns
    assert found.feature_names([best["feature"], "x"]) == [best["symbol"], "x"]
    assert f"is marked by {best['symbol']}," in printed
    assert "ENSG" not in found.descriptions["description"][2]
    for name in ("markers", "metagenes", "features", "scatter", "contributions"):
        assert {"feature", "symbol"} <= set(pd.read_csv(f"out/{name}.csv"))
    for table in (found.enrichment, found.metagene_enrichment):
        assert leading_sets(table, 2, 1)["description"].item() == "GO:0050853"
        assert (table["q_value"] <= 0.05).all()
    page = Path("out/report.html").read_text("utf-8")
    assert "is no evidence for them" in page
    assert "CC BY 4.0" in page
    assert f"<td>{best['symbol']} <span" in page
    assert best["symbol"] in found._repr_html_()


@pytest.mark.slow
def test_a_file_of_sets_on_the_command_line_and_in_python(cohort, run):
    cohort.T.to_csv("cohort.csv")
    Path("sets.gmt").write_text(GMT)
    assert run("discover", "cohort.csv", "--gene-sets", "sets.gmt", "-o", "out").exit_code == 0
    table = unshuffle.discover(cohort, gene_sets=SETS).enrichment
    pd.testing.assert_frame_equal(
        unshuffle.load("out").enrichment, table.assign(description="about")
    )
    rows = pd.read_csv("out/enrichment.csv").query("group == 2").set_index("gene_set")
    assert rows["q_value"]["planted <b>"] < 1e-20
    assert set(rows["leading_edge"]["planted <b>"].split(", ")) == set(PLANTED)
    assert rows["redundant_with"]["most of it"] == "planted <b>"
    assert "too small" not in set(table["gene_set"])
    page = Path("out/report.html").read_text("utf-8")
    assert "planted &lt;b&gt;" in page
    assert "<td>most of it" not in page


def test_one_fit_has_them_too(human):
    found = unshuffle.cluster(human, 2, method="kmeans")
    assert leading_sets(found.enrichment, 2, 1)["description"].item() == "GO:0050853"
    assert found.contributions["description"][0].startswith(found.contributions["symbol"][0])


@pytest.mark.slow
def test_the_features_of_biclusters_have_symbols(human, tmp_path):
    assert unshuffle.save(unshuffle.bicluster(human, 2), tmp_path / "out") == []
    found = unshuffle.load(tmp_path / "out")
    features = found.biclusters.query("kind == 'feature'")
    assert list(features["symbol"]) == found.feature_names(features["id"]) != list(features["id"])
    assert not found.failures


def test_other_features_get_neither(golub_found):
    assert golub_found.enrichment.empty
    assert "gene_sets" not in golub_found.settings
    assert "symbol" not in golub_found.markers
    assert not any("gene set" in step for step in golub_found.steps)


def test_without_groups_the_user_is_told_why_no_set_was_tested(cohort):
    found = unshuffle.discover(cohort[:18], gene_sets=SETS)
    assert found.enrichment.empty
    assert found.steps[-1] == "No gene set was tested, as there are no groups."


def test_sets_and_features_may_use_any_kinds_of_id(human):
    places = genes.human_genes(human.columns)
    kinds = [
        human.columns,
        pd.Index(genes._table("entrez")[places]),
        pd.Index(genes._table("symbols")[places].astype(str)),
    ]
    scores = (human[18:].mean() - human[:18].mean()).to_frame(1).rename_axis(columns="group")
    top = np.argsort(-scores[1].to_numpy())[:60:3]
    answers = set()
    for features in kinds:
        for members in kinds:
            collection = collection_of({"top": [*members[top], members[top[0]]]}, None)
            table = enrich(scores.set_axis(features), matched_sets(collection, features), 0)
            answers.add(tuple(table.loc[0, ["size", "score", "p_value", "leading_edge"]]))
    assert len(answers) == 1
    assert answers.pop()[0] == 20


def test_the_file_s_symbols_are_preferred_to_its_titles(cohort, tmp_path):
    table = cohort.T.rename(index=lambda name: f"{name[1:]}_at").rename_axis("ID")
    table.insert(0, "Gene Symbol", cohort.columns.str.replace("g", "Sym"))
    table.insert(0, "Gene Title", "some long title")
    table.to_csv(tmp_path / "probes.csv")
    sets = {"planted": [name.replace("g", "SYM") for name in PLANTED]}
    found = unshuffle.cluster(tmp_path / "probes.csv", 2, method="kmeans", gene_sets=sets)
    assert found.feature_names(["7_at"]) == ["Sym7"]
    assert found.enrichment.query("group == 2")["size"].item() == 30


def test_sex_is_recognised_by_entrez_ids():
    values = np.random.default_rng(0).normal(8, 0.3, (30, 300))
    values[18:, 0] += 8
    values[:18, 1:4] += 8
    ids = [7503, 8653, 6192, 8284, *genes._table("entrez")[10_000:30_000:50][:296]]
    found = unshuffle.discover(pd.DataFrame(values, columns=ids), k=2)
    assert set(found.sex_splits["gene"]) == {"XIST", "DDX3Y", "RPS4Y1", "KDM5D"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"# nothing\n", "no gene set"),
        (GMT.replace("\t", ",").encode(), "line 1 .* has no tabs"),
        (f"{GMT}\nlast\tabout\t\t\n".encode(), "line 6 .* has no genes"),
        (b"\tabout\tg1\n", "has no name"),
        (bytes(range(256)), "not text"),
        (gzip.compress(GMT.encode())[:-20], "cut short"),
        (b"set\tabout\tTP53\tEGFR\n", "none of its genes .* TP53 and EGFR.* g0, g1 and g2"),
        (b"set\tabout\tg1\tg2\n", "at least 5 .* the largest has 2"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_file_is_refused_before_the_search(content, cause, cohort, tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "run_discover", None)
    if content is not None:
        (tmp_path / "sets.gmt").write_bytes(content)
    with pytest.raises(InputError, match=f"sets.gmt: .*{cause}"):
        unshuffle.discover(cohort, gene_sets=tmp_path / "sets.gmt")


@pytest.mark.parametrize("given", [3, {}, {"set": "g1"}, {"set": []}, [["g1", "g2"]]])
def test_other_things_are_no_gene_sets(given, cohort):
    with pytest.raises(InputError, match="gene_sets="):
        unshuffle.discover(cohort, gene_sets=given)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(GMT.encode()),
        GMT.replace("\n", "\t\t\r\n\t\t\r\n").encode("utf-8-sig"),
        GMT.replace("other", '"other"').encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(content, tmp_path):
    (tmp_path / "sets.gmt").write_bytes(content)
    assert {each.name: each.genes for each in read_gmt(tmp_path / "sets.gmt")} == SETS


@pytest.mark.slow
def test_the_leading_sets_name_the_cells_of_blood(shared_data):
    stored = np.load(shared_data / "cells/pbmc3k.npz")
    parts = stored["data"], stored["indices"].astype(np.int32), stored["indptr"]
    counts = sparse.csr_array(parts, tuple(stored["shape"]))[::4].toarray()
    found = unshuffle.discover(pd.DataFrame(counts, columns=stored["feature_names"]))
    words = {"B": "B cell", "NK": "natural killer", "CD14+ Mono": "myeloid|neutrophil|bacterium"}
    for cells, pattern in words.items():
        group = found.labels[stored["y"][::4] == cells].mode()[0]
        assert leading_sets(found.enrichment, group, 3)["gene_set"].str.contains(pattern).any()
