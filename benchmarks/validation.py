"""How well `validate` places an outside cohort, and how often it claims what is not there.

Usage: UNSHUFFLE_DATA=... python benchmarks/validation.py [DRAWS]

Groups are found in half of each real cohort. The other half is distorted as by another platform,
and its placement is compared with that of `predict` on the half as it was.
"""

import os
import sys
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

import unshuffle
from unshuffle.preprocessing import prepare

SPLIT = (
    "omics/yeast_snf2 omics/montpick omics/tcga_crc omics/tcga_lusc omics/coad_meth "
    "omics/brca_mixomics__mrna omics/brca_jive__expression omics/acc__rna omics/gtex_tissues "
    "omics/dice_immune expression/lung expression/su expression/lymphoma"
)
# Cohorts of different tissues on the same kind of array, so their ids match.
TISSUES = "biology/all expression/lung expression/nutt expression/singh"


def read(name):
    with np.load(Path(os.environ["UNSHUFFLE_DATA"], f"{name}.npz")) as stored:
        values = pd.DataFrame(stored["X"].astype(float), columns=stored["feature_names"])
        return values.loc[:, ~values.columns.duplicated()].rename(index="s{}".format), stored["y"]


def discovered(values):
    return unshuffle.discover(values, runs=30)


def distorted(values, rng):
    """Six in ten features, each with another level and gain, and more noise. Counts become logs."""
    values = values.loc[:, rng.random(values.shape[1]) < 0.6]
    prepared = prepare(values.to_numpy())
    if prepared.preparation.scale == "proportion":
        return values ** rng.lognormal(0, 0.4, values.shape[1])
    logs = prepared.values
    means = logs.mean(axis=0)
    unit = np.median(logs.std(axis=0))
    logs = means + (logs - means) * rng.lognormal(-0.3, 0.4, len(means))
    logs += unit * (rng.normal(0, 1.5, len(means)) + rng.normal(0, 0.4, logs.shape))
    return pd.DataFrame(logs, values.index[prepared.samples], values.columns[prepared.features])


def right(checked, expected):
    return checked.labels.eq(expected[checked.labels.index]).fillna(False).mean()


def shuffled(values, rng, draw):
    """In turn each feature's values, which leaves no groups; and the ids, which leaves others."""
    if draw % 2:
        return values.set_axis(rng.permutation(values.columns), axis=1)
    return pd.DataFrame(rng.permuted(values.to_numpy(), axis=0), values.index, values.columns)


def leukemia(draws):
    first, lineages = read("biology/all")
    new, subtypes = read("expression/yeoh")
    found = discovered(first)
    t_group = found.labels[lineages == "T"].mode()[0]
    expected = pd.Series(np.where(subtypes == "T-ALL", t_group, 3 - t_group), new.index)
    is_t = subtypes == "T-ALL"
    place = np.arange(len(new))
    parts = {
        "whole": place >= 0,
        "few T": ~is_t | (place % 7 == 0),
        "few B": is_t | (place % 35 == 0),
        "no T": ~is_t,
        "no B": is_t,
    }
    for name, part in parts.items():
        checked = found.validate(new[part])
        print(
            f"all to yeoh, {name}: {right(checked, expected):.1%} of {part.sum()} right, "
            f"{checked.labels.isna().sum()} unplaced, groups {checked.replicated} replicate"
        )
    rng = np.random.default_rng(0)
    claims = [bool(found.validate(shuffled(new, rng, draw)).replicated) for draw in range(draws)]
    print(f"all to shuffled yeoh: a group replicates in {sum(claims)} of {draws}", flush=True)


def split_cohort(name, draws):
    rng = np.random.default_rng(0)
    values, _ = read(name)
    order = rng.permutation(len(values))
    found = discovered(values.iloc[order[::2]])
    if found.k == 1:
        return {"k": 1}
    other = values.iloc[order[1::2]]
    expected = found.predict(other, details=True)["nearest"]
    new = distorted(other, rng)
    expected = expected[new.index]
    largest = expected.mode()[0]
    inside = expected.eq(largest).fillna(False).to_numpy(bool)
    whole = found.validate(new)
    rare = found.validate(new[~inside | (inside.cumsum() <= max(3, (~inside).sum() // 10))])
    row = {"k": found.k, "n": len(new), "replicate": len(whole.replicated)}
    row |= {"right": right(whole, expected), "largest made rare": right(rare, expected)}
    if (~inside).sum() >= 6:
        without = found.validate(new[~inside])
        row["largest absent"] = right(without, expected)
        row["absent one replicates"] = int(largest in without.replicated)
    claims = [bool(found.validate(shuffled(new, rng, draw)).replicated) for draw in range(draws)]
    return row | {"shuffled replicate": sum(claims), "of": draws}


def unrelated():
    cohorts = {name: read(name)[0] for name in TISSUES.split()}
    others = {name: read(f"expression/{name}")[0] for name in ("gordon", "su", "armstrong")}
    related = {("lung", "gordon"), ("lung", "su"), ("singh", "su"), ("all", "armstrong")}
    results = {name: discovered(values) for name, values in cohorts.items()}
    pairs = [*permutations(cohorts, 2), *((first, new) for first in cohorts for new in others)]
    claims = {
        (first, new): results[first].validate((cohorts | others)[new]).replicated
        for first, new in pairs
        if results[first].k > 1 and (Path(first).name, new) not in related
    }
    wrong = {pair: groups for pair, groups in claims.items() if groups}
    print(f"Other tissues: a group replicates in {len(wrong)} of {len(claims)} pairs {wrong}")


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 40
    leukemia(count)
    rows = {Path(name).name: split_cohort(name, count // 10) for name in SPLIT.split()}
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="%.3g"))
    unrelated()
