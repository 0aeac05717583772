"""`decompose`: the rank and the usages on simulated cells, noise, real data, cNMF, and memory.

python benchmarks/programmes.py ranks [DRAWS]
python benchmarks/programmes.py noise [DRAWS]
python benchmarks/programmes.py real                            # needs UNSHUFFLE_DATA
python benchmarks/programmes.py peer PYTHON [LOW HIGH STARTS]   # a Python that has cnmf
python benchmarks/programmes.py memory
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from mixtures import cells, matched
from real_sets import real_sets
from scipy import sparse
from timing import cores

import unshuffle

FIRST_SEED = 10_000
REAL = ("pbmc3k", "cellbench5", "zheng_sorted", "golub", "tcga_crc", "tcga_lusc", "dice_immune")
PEER = """
import sys
from cnmf import cNMF

file, folder, low, high, starts, k = *sys.argv[1:3], *map(int, sys.argv[3:])
run = cNMF(output_dir=folder, name="p")
run.prepare(counts_fn=file, components=list(range(low, high + 1)), n_iter=starts, seed=1)
run.factorize()
run.combine()
run.k_selection_plot(close_fig=True)
run.consensus(k=k, density_threshold=0.5, close_clustergram_fig=True)
"""


def ranks(draws=20):
    """Each draw has its own size, depth, overdispersion and strength of the programmes."""
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + int(draws)):
        rng = np.random.default_rng(seed)
        design = {
            "identities": int(rng.integers(3, 13)),
            "activities": int(rng.integers(1, 4)),
            "n": int(rng.choice([1200, 2000, 3000])),
            "depth": int(rng.choice([2000, 3000, 5000])),
            "dispersion": rng.choice([0, 0.1, 0.3]),
            "fold": rng.choice([4, 6, 8]),
        }
        counts, truth = cells(rng, **design)
        found = unshuffle.decompose(counts, runs=30)
        row = design | {"k": found.k, "right": found.k == truth.shape[1]}
        if row["right"]:
            columns, correlations = matched(truth, found.usage)
            is_identity = found.overview["kind"].to_numpy()[columns] == "identity"
            kinds_right = (is_identity == (np.arange(found.k) < design["identities"])).all()
            row |= {"least_correlation": correlations.min(), "kinds_right": kinds_right}
        rows.append(row)
    table = pd.DataFrame(rows)
    print(table.round(3).to_string())
    print(f"Right rank: {table['right'].sum()} of {len(table)}")
    print(f"Lowest correlation of a usage: {table['least_correlation'].min():.3f}")


def noise(draws=10):
    kinds = {
        "Poisson cells": lambda rng: cells(rng, 1, 0, n=600, genes=1000)[0],
        "overdispersed cells": lambda rng: cells(rng, 1, 0, n=600, genes=3000, dispersion=1)[0],
        "shallow cells": lambda rng: cells(rng, 1, 0, n=600, genes=3000, depth=200)[0],
        "bulk counts": lambda rng: cells(rng, 1, 0, 24, 8000, 10**7, 0.1)[0],
        "log-normal": lambda rng: rng.lognormal(0, 2, (40, 3000)),
        "uniform": lambda rng: rng.random((200, 60)),
        "logs": lambda rng: rng.normal(rng.uniform(6, 12, 1000), 0.5, (12, 1000)),
    }
    for name, draw in kinds.items():
        rngs = map(np.random.default_rng, range(FIRST_SEED, FIRST_SEED + int(draws)))
        with_some = sum(unshuffle.decompose(draw(rng)).k > 0 for rng in rngs)
        print(f"{name:20} programmes in {with_some} of {draws}")


def real():
    for each in real_sets(
        "bulk", "cohorts", "cells", "bulk without groups", "cells without groups"
    ):
        if each.name in REAL or "without" in each.collection:
            X, classes = each.read()
            try:
                verdict = unshuffle.decompose(X, runs=20).verdict
            except unshuffle.InputError as error:
                verdict = f"Refused: {error}"
            print(f"{each.name} (classes: {len(set(classes))}): {verdict}")


def peer(python, low=5, high=10, starts=100):
    """From the same file on one core. Each fits all ranks, and takes the consensus at ours."""
    with tempfile.TemporaryDirectory() as name, cores(1):
        folder = Path(name)
        with np.load(Path(os.environ["UNSHUFFLE_DATA"], "cells", "pbmc3k.npz")) as stored:
            parts = stored["data"].astype("f"), stored["indices"].astype("i"), stored["indptr"]
            counts = sparse.csr_matrix(parts, tuple(stored["shape"]))
            file = _h5ad(counts, folder, stored["feature_names"])
        ours = _decompose(file, "--k", f"{low}-{high}", "--runs", starts)
        found = unshuffle.load(folder / "result")
        theirs = _measured(python, "-c", PEER, file, folder, low, high, starts, found.k)
        print(f"CPU seconds at k = {found.k}: ours {ours[0]:.1f}, cnmf {theirs[0]:.1f}")
        compare(found, folder / "p")


def compare(found, folder):
    def table(name):
        return pd.read_csv(next(folder.glob(f"p.{name}.k_{found.k}.*txt")), sep="\t", index_col=0)

    usage = table("usages")
    for name, ours, theirs in [
        ("programmes", found.programmes, table("gene_spectra_tpm").T),
        ("gene scores", found.scores, table("gene_spectra_score").T),
        ("usages", found.usage, usage.div(usage.sum(axis=1), axis=0)),
    ]:
        print(f"{name:12}", matched(ours.to_numpy(), theirs.to_numpy())[1].round(3))


def memory(starts=100):
    with tempfile.TemporaryDirectory() as name:
        counts, truth = cells(np.random.default_rng(FIRST_SEED), 8, 2, 100_000, 10_000, 2000)
        file = _h5ad(sparse.csr_matrix(counts), Path(name), [f"g{n}" for n in range(10_000)])
        print(f"{counts.nnz:,} values")
        del counts
        seconds, peak = _decompose(file, "--k", 10, "--runs", starts)
        least = matched(truth, unshuffle.load(Path(name, "result")).usage)[1].min()
        print(f"{peak:.2f} GB, {seconds:.0f} CPU seconds, lowest correlation {least:.3f}")


def _h5ad(counts, folder, genes):
    import anndata

    cells = pd.DataFrame(index=[f"c{n}" for n in range(counts.shape[0])])
    anndata.AnnData(counts, cells, pd.DataFrame(index=genes)).write_h5ad(folder / "counts.h5ad")
    return folder / "counts.h5ad"


def _decompose(file, *options):
    command = "decompose", file, "-o", file.with_name("result"), *options
    return _measured(sys.executable, "-m", "unshuffle", *command)


def _measured(*command):
    """CPU seconds and peak GB, from a small process, since a child inherits its parent's peak."""
    watcher = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9)"
    )
    output = subprocess.check_output([sys.executable, "-c", watcher, *map(str, command)], text=True)
    return tuple(map(float, output.split()))


if __name__ == "__main__":
    task, *arguments = sys.argv[1:] or ["ranks"]
    {each.__name__: each for each in (ranks, noise, real, peer, memory)}[task](*arguments)
