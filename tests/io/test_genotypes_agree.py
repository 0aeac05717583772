"""Genotypes mean the same to every command, whatever their format."""

from dataclasses import replace

import genotype_writers as files
import numpy as np
import pandas as pd
import pytest
from genotype_writers import OF_ALLELES, OF_SNPS, saved, two_populations
from helpers import discovered
from sklearn.metrics import adjusted_rand_score

import unshuffle

SIZES = two_populations(np.random.default_rng(1), 40, 12)
SNPS = two_populations(np.random.default_rng(2), 40, 60, snps=True)
POPULATIONS = files.populations(SIZES)
WRITERS = OF_ALLELES | OF_SNPS | {"pairs": files.in_pairs}
CASES = [
    *(pytest.param(name, SIZES, id=f"fragments, {name}") for name in [*OF_ALLELES, "pairs"]),
    *(pytest.param(name, SNPS, id=f"SNPs, {name}") for name in [*OF_ALLELES, *OF_SNPS]),
]


def are_the_populations(labels):
    return adjusted_rand_score(POPULATIONS, labels) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("name", "alleles"), CASES)
def test_each_format_gives_the_same_groups_and_individuals(tmp_path, name, alleles):
    path = saved(tmp_path, WRITERS[name](alleles))
    found = discovered(path)
    assert are_the_populations(found.labels)
    assert found.preparation.scale == "binary"
    assert are_the_populations(found.predict(unshuffle.read(path), details=True)["nearest"])
    for data in (path, unshuffle.read(path)):
        labels = unshuffle.resolve(data, n_jobs=1).labels
        assert (labels.nunique(), labels.iloc[20]) == (39, labels.iloc[39])


@pytest.mark.slow
def test_the_numbers_and_the_order_of_alleles_change_nothing(tmp_path):
    by_size = discovered(saved(tmp_path, files.genalex(SIZES)))
    ranks = np.where(SIZES == 0, 0, 1 + (SIZES - 100) % 10 // 2)[:, :, ::-1]
    path = saved(tmp_path, files.genepop(ranks))
    for data in (path, unshuffle.read(path)):
        by_rank = discovered(data)
        pd.testing.assert_frame_equal(by_rank.samples, by_size.samples)
        assert by_rank.markers["feature"].str.fullmatch(r"m\d+=[1-4]").all()
    assert unshuffle.discover(path, scale="table", runs=10, n_jobs=1).centres.index.equals(
        by_rank.centres.index
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Genepop", "pairs"])
def test_cluster_and_compare_count_alleles_and_their_models_take_any_format(tmp_path, name):
    path = saved(tmp_path, WRITERS[name](SIZES))
    fitted = unshuffle.cluster(path, 2, method="kmeans")
    unshuffle.save(fitted, tmp_path / "result")
    compared = unshuffle.compare(path, 2, methods=["ward", "kmeans"], n_jobs=1)
    for found in (unshuffle.load(tmp_path / "result"), compared):
        assert are_the_populations(found.labels)
        assert found.centres.index.str.contains("=").all()
        for other in ("FSTAT", "152156", "pairs"):
            new = saved(tmp_path / "new", WRITERS[other](SIZES))
            assert are_the_populations(unshuffle.predict(found, new, details=True)["nearest"])
        one = saved(tmp_path / "new", "\n".join(WRITERS["152156"](SIZES).split("\n")[:2]))
        assert unshuffle.predict(found, one, details=True)["nearest"].item() == found.labels.iloc[0]


def test_a_model_of_an_earlier_version_finds_its_pairs(tmp_path):
    table = unshuffle.read(saved(tmp_path, files.in_pairs(SIZES)))
    found = unshuffle.cluster(table, 2, method="kmeans")
    as_stored = {f"{locus}a": f"{locus}b" for locus in files.loci(SIZES)}
    earlier = replace(found, settings=found.settings | {"alleles": as_stored})
    assert earlier.predict(table, details=True).equals(found.predict(table, details=True))


def test_new_samples_may_count_the_other_allele_but_not_the_other_strand(tmp_path):
    found = unshuffle.cluster(saved(tmp_path, files.vcf(SNPS)), 2, method="kmeans")
    right = unshuffle.predict(found, tmp_path / "data.txt", details=True)
    # In one population, or in one person, the minor allele is often another.
    for name, count in [("ped", 20), ("AG", 20), ("ped", 1), ("raw", 40), ("bed", 40)]:
        new = saved(tmp_path / "new", WRITERS[name](SNPS[:count]))
        for data in (new, unshuffle.read(new)):
            placed = unshuffle.predict(found, data, details=True)
            assert np.allclose(placed["distance"], right["distance"][:count])
            assert placed["nearest"].tolist() == right["nearest"][:count].tolist()
    other_strand = saved(tmp_path / "new", files.bed(np.where(SNPS == 0, 0, 5 - SNPS)))
    with pytest.raises(unshuffle.InputError, match="overlap is too small"):
        unshuffle.predict(found, other_strand)


def test_haploids_and_polyploids_are_resolved_by_their_alleles(tmp_path):
    haploid = "2,3,1,3\nT\nInd,Pop,L1,L2\nx,A,1,2\ny,A,1,0\nz,A,2,1\n"
    polyploid = "1,3,1,3\nT\nInd,Pop,L1,,\nx,A,5,7,0\ny,A,0,7,5\nz,A,5,7,9\n"
    for text in (haploid, polyploid):
        assert unshuffle.resolve(saved(tmp_path, text), n_jobs=1).labels.tolist() == [1, 1, 2]


@pytest.mark.parametrize("cells", ["101/103,200/200,90/90", "AG,CC,TT"])
def test_the_sex_tells_individuals_apart_unless_it_is_ignored(tmp_path, cells):
    path = saved(tmp_path, f"sample,sex,L1,L2,L3\nx,F,{cells}\ny,,{cells}\nz,M,{cells}\n")
    assert unshuffle.resolve(path, n_jobs=1).k == 2
    assert unshuffle.resolve(path, ignore="sex", n_jobs=1).k == 1
