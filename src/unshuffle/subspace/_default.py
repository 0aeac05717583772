"""Our default subspace clustering."""

from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.labels import indicators
from unshuffle._core.wording import check_choice
from unshuffle._runtime.parallel import parallel_map
from unshuffle.spectral import Embedding, round_embedding, spectral_gaps
from unshuffle.subspace._atoms import ELASTIC_NET, RIDGE, Atoms, Regression
from unshuffle.subspace._base import (
    GAP_POWER,
    Model,
    Partition,
    Samples,
    SelfExpressive,
    among_all,
)
from unshuffle.subspace._choices import choose_atoms, connected, spectrum_size
from unshuffle.subspace._dictionary import as_features
from unshuffle.subspace._flats import Mixture, can_fit, fit_flats, responsibilities

_CANDIDATES = {
    "raw": [RIDGE, Regression("ridge", 0.1), Regression("ridge", 10.0), ELASTIC_NET],
    "contrast": [RIDGE, Regression("ridge", 10.0)],
}
_ASYMMETRY_PENALTY = 0.5  # on the difference between the weights of an edge's two directions
_DISCONNECTED = 1e-5  # a k-th eigenvalue under which the graph has k components already
_SMALLEST_SIDE = 4  # pixels, for local contrast
_PARALLEL = 0.5  # the median cosine above which samples are nearly parallel
_CLOSE = 0.003  # the median squared sine to the nearest sample
_LOW_RANK = 1e-4  # the share of the sum of squares beyond half the dimensions
_WEAK_RIDGES = [Regression("ridge", penalty) for penalty in (1e-2, 1e-3, 1e-4)]


class _Candidate(NamedTuple):
    features: str
    regression: Regression
    coefficients: Sparse
    graph: Sparse
    embedding: Embedding

    def eigengap(self, k: int) -> float:
        """How far the next eigenvalue stands above the mean of the first k."""
        values = self.embedding.values
        if not 1 < k < len(values):
            return 0.0
        return float(values[k] ** 0.15 - values[1:k].mean() ** 0.15)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SubspaceClustering(SelfExpressive):
    """Clusters that lie near linear subspaces, found without tuning.

    Each sample is written as a combination of the others, by ridge regression and by the elastic
    net. The graph of coefficients with the clearest eigengap is cut by spectral clustering.
    Do not centre X: the subspaces pass through the origin.

    Past 3,000 samples, all are written in terms of a random 3,000, so time and memory grow in
    proportion to their number. Many samples in few dimensions are relabelled by a mixture model,
    if it finds every cluster to be a subspace.

    Parameters
    ----------
    image_shape : (height, width), (height, width, channels) or None, default=None
        Says that the rows are images. Their local contrast, which does not change with the
        lighting, is then tried as well.
    features : {"auto", "raw", "contrast"}, default="auto"
        The values as given, or their local contrast. "auto" tries both if there is an
        `image_shape`.
    regression : {"auto", "ridge", "elastic-net"}, default="auto"
        How the coefficients are found. "auto" tries both.

    Attributes
    ----------
    choice_ : dict
        The `features`, `regression` and `strength` that were chosen, and under `flats` whether the
        mixture model gave the labels.

    Notes
    -----
    Rows are scaled to unit length. The candidates are ridge regression with its ten largest
    coefficients, at several penalties, and the elastic net. The graph wins whose eigenvalue k + 1
    stands highest above the mean of the first k.

    The suggested number of clusters is unreliable where subspaces overlap heavily, or where groups
    have about ten members. Groups of about 20 beside one of 1,000 can be missed, and so can some of
    three or more moving bodies. `predict` needs every feature, and places a sample however unlike
    the clusters it is.

    References
    ----------
    After Lu et al. (2012), for ridge self-expression.

    You, Li, Robinson and Vidal (2016), for the elastic net.

    Tyler (1987), for the angular Gaussians of the mixture.

    Examples
    --------
    Samples from two planes in ten dimensions:

    >>> import numpy as np
    >>> from unshuffle.subspace import SubspaceClustering
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(size=(n, 2)) @ rng.normal(size=(2, 10)) for n in (30, 20)])
    >>> model = SubspaceClustering(n_clusters=2).fit(X)
    >>> model.labels_.tolist() == [0] * 30 + [1] * 20
    True
    >>> model.predict([X[0] + X[1], X[-1] + X[-2]]).tolist()
    [0, 1]
    """

    image_shape: Any = None
    features: str = "auto"
    regression: str = "auto"

    def _check_parameters(self, n: int, p: int) -> None:
        check_choice("features", self.features, ["auto", *_CANDIDATES])
        check_choice("regression", self.regression, ["auto", "ridge", "elastic-net"])
        shape = self.image_shape
        if shape is None:
            if self.features == "contrast":
                raise InputError("Local contrast takes an image_shape.")
            return
        is_sizes = np.ndim(shape) == 1 and all(
            isinstance(side, Integral) and int(side) > 0 for side in shape
        )
        if not is_sizes or len(shape) not in (2, 3) or np.prod(shape) != p:
            raise InputError(
                f"image_shape={shape!r} is not the height and width of an image of {p:,} values."
            )

    def _partition(self, samples: Samples) -> Partition:
        chosen = choose_atoms(samples.rows, self.n_clusters, samples.seed)
        rows = samples.rows if len(chosen) == len(samples.rows) else samples.rows[chosen]
        kinds = self._feature_kinds()
        features = [as_features(rows, self._contrast_shape(kind), self.n_jobs) for kind in kinds]
        atoms = dict(zip(kinds, parallel_map(Atoms, features, self.n_jobs), strict=True))
        candidates = self._candidates(atoms, rows)
        k = self.n_clusters or self._suggest_k(
            max((c.embedding for c in candidates), key=_widest_gap)
        )
        best = max(candidates, key=lambda candidate: round(candidate.eigengap(k), 6))
        kind, regression, coefficients, graph, embedding = best
        if len(chosen) < len(samples.rows):
            coefficients = self._all_coefficients(samples, chosen, atoms[kind], best)
            graph = _affinities(coefficients)
            graph += among_all(best.graph, chosen, len(samples.rows))
            embedding = self._embed(graph, k, self.n_jobs)
        labels, confidence = self._cut(graph, embedding.first(k))
        ridge = regression.strength if regression.kind == "ridge" else 0.0
        model = Model(chosen, atoms[kind].rows, ridge, self._contrast_shape(kind))
        if can_fit(rows, labels[chosen]) and embedding.values[k - 1] > _DISCONNECTED:
            others = [round_embedding(c.embedding.first(k)) for c in candidates if c is not best]
            if mixture := self._best_mixture(rows, [labels[chosen], *others]):
                model = model._replace(whiteners=mixture.whiteners)
                shares = responsibilities(samples.rows, mixture.whiteners)
                labels = shares.argmax(axis=1)
                confidence = shares.max(axis=1)
        self.choice_ = {
            "features": kind,
            "regression": regression.kind,
            "strength": regression.strength,
            "flats": len(model.whiteners) > 0,
        }
        return Partition(coefficients, graph, labels, confidence, model)

    def _best_mixture(self, rows: Floats, starts: list[Ints]) -> Mixture | None:
        fits = parallel_map(lambda start: fit_flats(rows, start), starts, self.n_jobs)
        return max(filter(None, fits), key=lambda fit: round(fit.log_likelihood, 3), default=None)

    def _feature_kinds(self) -> list[str]:
        if self.features != "auto":
            return [self.features]
        are_images = self.image_shape is not None and min(self.image_shape[:2]) >= _SMALLEST_SIDE
        return ["raw", "contrast"] if are_images else ["raw"]

    def _contrast_shape(self, kind: str) -> Ints:
        return np.array(self.image_shape if kind == "contrast" else (), int)

    def _regressions(self, kind: str, atoms: Atoms) -> list[Regression]:
        if self.regression == "elastic-net":
            return [ELASTIC_NET]
        suitable = _suitable(atoms) if kind == "raw" else _CANDIDATES[kind]
        return [each for each in suitable if self.regression in ("auto", each.kind)]

    def _candidates(self, atoms: dict[str, Atoms], rows: Floats) -> list[_Candidate]:
        weak_edges = cache(lambda: (atoms.get("raw") or Atoms(rows)).code(RIDGE, None, 1))

        def tried(choice: tuple[str, Regression]) -> _Candidate:
            kind, regression = choice
            coefficients = atoms[kind].code(regression, None, 1)
            graph = connected(_affinities(coefficients), self.n_clusters, weak_edges)
            embedding = self._embed(graph, spectrum_size(self.n_clusters, len(rows)))
            return _Candidate(kind, regression, coefficients, graph, embedding)

        choices = [(kind, each) for kind in atoms for each in self._regressions(kind, atoms[kind])]
        return list(parallel_map(tried, choices, self.n_jobs if len(rows) > 100 else 1))

    def _all_coefficients(
        self, samples: Samples, chosen: Ints, atoms: Atoms, best: _Candidate
    ) -> Sparse:
        """The coefficients of all samples on the `chosen` ones."""
        n = len(samples.rows)
        others = np.setdiff1d(np.arange(n), chosen, assume_unique=True)
        features = as_features(
            samples.rows[others], self._contrast_shape(best.features), self.n_jobs
        )
        codes = sparse.vstack(
            [best.coefficients, atoms.code(best.regression, features, self.n_jobs)], "csr"
        )
        return codes[np.append(chosen, others).argsort()] @ indicators(chosen, n)


def _suitable(atoms: Atoms) -> list[Regression]:
    """Spectra and tracks are nearly parallel, and the usual penalties hide how they differ."""
    step = 1 + len(atoms.gram) // 100
    cosines = np.abs(atoms.gram[::step])
    nearest = np.median(1 - np.sort(cosines)[:, -2:][:, 0] ** 2)
    if np.median(cosines) <= _PARALLEL or nearest > _CLOSE:
        return _CANDIDATES["raw"]
    squares = np.linalg.svd(atoms.rows[::step], compute_uv=False) ** 2
    low_rank = len(squares) >= 16 and squares[len(squares) // 2 :].sum() < _LOW_RANK * squares.sum()
    return _WEAK_RIDGES if low_rank else [*_CANDIDATES["raw"], *_WEAK_RIDGES]


def _widest_gap(embedding: Embedding) -> float:
    return float(spectral_gaps(embedding.values, GAP_POWER)[1:].max(initial=0))


def _affinities(coefficients: Sparse) -> Sparse:
    """Absolute coefficients over their row's largest, made symmetric."""
    sizes = abs(coefficients)
    sizes.data /= np.repeat(sizes.max(axis=1).toarray().ravel(), np.diff(sizes.indptr))
    return sizes + sizes.T - _ASYMMETRY_PENALTY * abs(sizes - sizes.T)
