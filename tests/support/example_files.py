"""Small files under the names that the manual's examples and a few tests use."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from genotype_writers import two_populations, vcf
from PIL import Image
from scipy import sparse

GROUPS = np.repeat([0, 1, 2], 14)
IDS = [f"s{number}" for number in range(len(GROUPS))]


def _rng():
    return np.random.default_rng(0)


def _expression():
    values = _rng().normal(8, 1, (len(GROUPS), 120)) + 3 * (GROUPS[:, None] == np.arange(120) // 20)
    return pd.DataFrame(values.round(3), IDS).add_prefix("g")


def _methylation():
    betas = _rng().beta(2, 8, (len(GROUPS), 90)) + 0.3 * (GROUPS[:, None] == np.arange(90) // 15)
    return pd.DataFrame(betas.clip(max=1).round(3), IDS).add_prefix("cg")[3:]


def _by_sample(values, prefix="c"):
    return pd.DataFrame(values, pd.Index(IDS, name="sample")).add_prefix(prefix)


def _clinical(path):
    sheet = pd.DataFrame({"sample": IDS, "batch": ["a", "b"] * 21, "stage": GROUPS + 1})
    rng = _rng()
    sheet["age"] = rng.integers(30, 80, len(IDS))
    sheet["time"] = rng.exponential(300 * (GROUPS + 1)).round()
    sheet["event"] = rng.binomial(1, 0.8, len(IDS))
    sheet.to_excel(path, index=False)


def _pathways(path):
    sets = _expression().columns.to_numpy().reshape(6, 20)
    lines = ["\t".join([f"pathway {n}", "", *genes]) for n, genes in enumerate(sets, 1)]
    Path(path).write_text("\n".join(lines))


def _photo(path):
    tiles = _rng().integers(0, 256, (2, 3, 3), np.uint8)
    Image.fromarray(tiles.repeat(40, axis=0).repeat(40, axis=1)).save(path)


def _protein_groups(path):
    intensities = (2 ** (_expression().T + 15)).round()
    intensities = intensities.where(intensities > 2**21, 0)
    blocks = intensities.add_prefix("LFQ intensity "), (intensities // 20).add_prefix("iBAQ ")
    pd.concat(blocks, axis=1).to_csv(path, sep="\t", index_label="Protein IDs")


def _snps(path):
    Path(path).write_text(vcf(two_populations(_rng(), 40, 60, snps=True)))


def _measurements(path):
    table = _by_sample(GROUPS[:, None] + _noise(4))
    table.assign(postcode=_rng().integers(1000, 9999, len(GROUPS))).to_csv(path)


def _survey(path):
    answers = {
        "age": 30 + 10 * GROUPS + _rng().integers(5, size=len(GROUPS)),
        "town": np.array(["Oslo", "Bergen", "Bodø"])[GROUPS],
        "postcode": _rng().integers(1000, 9999, len(GROUPS)),
    }
    pd.DataFrame(answers).to_csv(path, index=False)


def _network(path):
    ends = np.argwhere(np.triu(GROUPS[:, None] == GROUPS, 1) | np.eye(len(GROUPS), k=1, dtype=bool))
    pd.DataFrame(np.array(IDS)[ends], columns=["source", "target"]).to_csv(path, index=False)


def _blocks(rate):
    return _rng().poisson(np.where(GROUPS[:, None] == np.arange(30) // 10, rate, 0.5))


def _cells(path):
    anndata = pytest.importorskip("anndata")
    counts = sparse.csr_matrix(np.tile(_blocks(9), 3) + _rng().poisson(1, (len(GROUPS), 90)))
    donors = pd.DataFrame({"donor": ["a", "b"] * 21}, IDS)
    anndata.AnnData(counts.log1p(), donors, layers={"counts": counts}).write_h5ad(path)


def _noise(columns):
    return _rng().normal(0, 0.1, (len(GROUPS), columns))


def _published(folder):
    def copy(path):
        if "UNSHUFFLE_DATA" not in os.environ:
            pytest.skip("UNSHUFFLE_DATA is not set")
        shutil.copyfile(Path(os.environ["UNSHUFFLE_DATA"], folder, path), path)

    return copy


WRITERS = {
    "all.npz": _published("biology"),
    "all_clinical.csv": _published("biology"),
    "yeoh.npz": _published("expression"),
    "cohort.csv": lambda path: _expression().T.to_csv(path),
    "new_cohort.csv": lambda path: _expression()[::5].T.to_csv(path),
    "pathways.gmt": _pathways,
    "rna.csv": lambda path: _expression().T.to_csv(path),
    "new_rna.csv": lambda path: _expression()[::5].T.to_csv(path),
    "methylation.csv": lambda path: _methylation().T.to_csv(path),
    "other_study.csv": lambda path: (2 ** _expression().iloc[:, ::2]).T.to_csv(path),
    "clinical.xlsx": _clinical,
    "cells.h5ad": _cells,
    "network.csv": _network,
    "proteinGroups.txt": _protein_groups,
    "snps.vcf": _snps,
    "measurements.csv": _measurements,
    "survey.csv": _survey,
    "photo.jpg": _photo,
    "points.csv": lambda path: _by_sample(GROUPS[:, None] + _noise(2)).to_csv(path),
    "genotypes.csv": lambda path: _by_sample(1 * (_blocks(40) > 9)).to_csv(path),
}


def write_missing(words):
    for word in words:
        name = word.rpartition("=")[2]  # a layer is NAME=FILE
        if name in WRITERS and not Path(name).exists():
            WRITERS[name](name)
