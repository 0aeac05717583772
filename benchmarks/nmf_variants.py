"""The NMF variants beside R's NMF and scikit-learn, on one core.

Usage: python benchmarks/nmf_variants.py [agreement] [r] [frobenius] [sparse]
"""

import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from scipy.special import kl_div
from sklearn.decomposition import NMF as PeerNMF
from sklearn.exceptions import ConvergenceWarning
from timing import cores, seconds

import unshuffle
from unshuffle.datasets import load_golub

GOLUB = np.ascontiguousarray(load_golub()[0])
IN_R = {
    "brunet": ("nmf", {}),
    "lee": ("nmf-frobenius", {}),
    "nsNMF": ("nsnmf", {}),
    "snmf/r": ("snmf-kim-park", {}),
    "snmf/l": ("snmf-kim-park", {"sparse": "components"}),
    "ls-nmf": ("ls-nmf", {}),
}


def sigma_of(X):
    return 0.1 * X + 10


def start_of(X, k, seed):
    rng = np.random.default_rng(seed)
    return rng.uniform(0.1, 1, (len(X), k)), rng.uniform(0.1, 1, (k, X.shape[1]))


def ours(name, X, start, **settings):
    method, parameters = IN_R[name]
    model = unshuffle.method(method, n_clusters=len(start[1]), init=start, **parameters, **settings)
    return model.fit(X, **{"sigma": sigma_of(X)} if name == "ls-nmf" else {})


def plain(name, X, start, max_iter):
    solver = {"solver": "mu"} if name == "lee" else {}
    return ours(name, X, start, max_iter=max_iter, tol=0, momentum=False, **solver)


def in_r(name, X, start, *iterations):
    """Return R's seconds, its fit, and our objective at its factors."""
    with TemporaryDirectory() as folder, cores(1):
        for file, values in zip(
            ["X", "sigma", "weights", "components"], [X, sigma_of(X), *start], strict=True
        ):
            np.savetxt(Path(folder, file), values)
        command = ["Rscript", Path(__file__).with_name("variants.R"), folder, name, *iterations]
        took = float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        A, C = (np.loadtxt(Path(folder, f"fitted {part}")) for part in ("weights", "components"))
    fit = A @ (np.eye(len(C)) / 2 + 0.5 / len(C) if name == "nsNMF" else np.eye(len(C))) @ C
    if name in ("brunet", "nsNMF"):
        return took, fit, kl_div(X, fit).sum()
    penalties = 0
    if name.startswith("snmf"):
        lasso, ridge = (A, C) if name == "snmf/r" else (C.T, A)
        penalties = 0.01 * np.sum(lasso.sum(axis=1) ** 2) + X.max() ** 2 * np.sum(ridge**2)
    return (
        took,
        fit,
        np.sum(((X - fit) / (sigma_of(X) if name == "ls-nmf" else 1)) ** 2) + penalties,
    )


def agreement():
    start = start_of(GOLUB, 3, 0)
    for name in IN_R:
        _, fit, objective = in_r(name, GOLUB, start, "30")
        model = plain(name, GOLUB, start, 30)
        apart = np.linalg.norm(model.inverse_transform(model.weights_) - fit) / np.linalg.norm(fit)
        print(f"{name}: fits {apart:.0e} apart; R {objective:.7g}, ours {model.objective_:.7g}")


def time_to_reach(target, fit, objective):
    """The time of the shortest fit that reaches `target`, to a fifth; infinite if none does."""
    iterations = 2
    while objective(fit(max_iter=iterations)) > target:
        if (iterations := max(iterations + 1, int(1.2 * iterations))) > 3000:
            return np.inf
    return seconds(partial(fit, max_iter=iterations), 5)


def against_r():
    """R stops by its own rule. From the same start, we go to within 0.01% of its objective."""
    for name in IN_R:
        pairs = []
        for k in (2, 3, 4):
            start = start_of(GOLUB, k, k)
            took, _, objective = in_r(name, GOLUB, start)
            with cores(1):
                fits = partial(ours, name, GOLUB, start, tol=0), partial(plain, name, GOLUB, start)
                times = (time_to_reach(1.0001 * objective, f, lambda m: m.objective_) for f in fits)
                # Momentum can lead to another local minimum. The plain updates go R's way.
                pairs.append((took, next((time for time in times if time < np.inf), np.inf)))
        theirs, our_time = np.sum(pairs, axis=0)
        each = ", ".join(f"{a / b:.0f}×" for a, b in pairs)
        print(
            f"{name}: R {theirs:.1f} s, ours {our_time * 1e3:.0f} ms, "
            f"{theirs / our_time:.0f}× ({each})",
            flush=True,
        )


def _counts(n, p, k, mean):
    rng = np.random.default_rng(0)
    rates = rng.gamma(0.5, 1, (n, k)) @ rng.gamma(0.5, 1, (k, p))
    return rng.poisson(mean * rates / rates.mean()).astype(np.float32)


def frobenius():
    """Each side has its faster start, and scikit-learn its faster orientation, in float32."""
    cases = [(GOLUB.astype(np.float32), k) for k in (3, 5)] + [(_counts(1000, 2000, 10, 5), 10)]
    for X, k in cases:

        def ours(init, max_iter, X=X, k=k):
            settings = {"n_init": 1, "tol": 0, "random_state": 0, "max_iter": max_iter}
            model = unshuffle.method("nmf-frobenius", n_clusters=k, init=init, **settings)
            return model.fit(X).objective_

        def peer(init, matrix, max_iter, k=k):
            model = PeerNMF(k, init=init, solver="cd", tol=0, max_iter=max_iter, random_state=0)
            return model.fit(matrix).reconstruction_err_ ** 2

        target = 1.0001 * max(ours("nndsvd", 300), peer("nndsvda", X, 1000))
        with cores(1):
            fits = [partial(peer, i, m) for i in ("nndsvda", "random") for m in (X, X.T.copy())]
            theirs = min(time_to_reach(target, fit, float) for fit in fits)
            our_time = min(
                time_to_reach(target, partial(ours, i), float) for i in ("nndsvd", "random")
            )
        print(
            f"{X.shape}, k={k}: scikit-learn {theirs * 1e3:.1f} ms, "
            f"ours {our_time * 1e3:.1f} ms, {theirs / our_time:.1f}×",
            flush=True,
        )


def sparse_divergence():
    """Fifty iterations each, although ours go several times as far."""
    for mean in (0.013, 0.026, 0.053):
        X = sparse.csr_array(_counts(4000, 5000, 10, mean))
        model = unshuffle.method("nmf", n_clusters=10, n_init=1, max_iter=50, tol=0, random_state=0)
        peer = PeerNMF(
            10, init="random", solver="mu", beta_loss=1, max_iter=50, tol=0, random_state=0
        )
        with cores(1):
            our_time, theirs = seconds(partial(model.fit, X), 3), seconds(partial(peer.fit, X))
        print(
            f"{X.nnz / np.prod(X.shape):.1%} non-zero: ours {our_time:.2f} s "
            f"({our_time / 50 / X.nnz * 1e9:.1f} ns each per iteration), "
            f"scikit-learn {theirs:.1f} s, {theirs / our_time:.0f}×; "
            f"objective {model.objective_ / (peer.reconstruction_err_**2 / 2):.3f} of theirs"
        )


PARTS = {
    "agreement": agreement,
    "r": against_r,
    "frobenius": frobenius,
    "sparse": sparse_divergence,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
