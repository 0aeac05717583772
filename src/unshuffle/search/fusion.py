"""One set of components from those of several layers.

Each layer has the same say whatever its size and unit, unless it is little more than noise. Only
variances and correlations set the weights. They favour no grouping, so the tests stay valid.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import principal_scores
from unshuffle._core.memo import memoised
from unshuffle.search import thresholds
from unshuffle.search.subsets import Space, Subset
from unshuffle.search.views import View

_COMPARED = 3  # components of each layer
_RELATED_P = 0.001
_UNRELATED = 0.5  # of its weight


@dataclass(frozen=True, eq=False, kw_only=True)
class FusedSpace(Space):
    """The `layers` have the same samples, and the values are theirs side by side."""

    layers: Sequence[Space]

    def subset(self, members: Ints) -> Subset:
        parts = [layer.subset(members) for layer in self.layers]
        return self._subsets.setdefault(members.tobytes(), FusedSubset(self, members, parts))


@dataclass(frozen=True, eq=False)
class FusedSubset(Subset):
    """The layers are weighed afresh, as one that is quiet among all samples may divide a group."""

    layers: Sequence[Subset]

    @memoised
    def weights(self) -> Floats:
        return layer_weights(self.layers)

    @memoised
    def wide(self) -> View:
        return self._fused("wide")

    @memoised
    def focused(self) -> View:
        return self._fused("focused")

    @memoised
    def tested(self) -> View:
        if all(layer.tested is layer.wide for layer in self._weighed):
            return self.wide
        return self._fused("tested")

    @property
    def _weighed(self) -> list[Subset]:
        return [layer for layer, weight in zip(self.layers, self.weights, strict=True) if weight]

    def _fused(self, name: str) -> View:
        view = fused(
            [getattr(layer, name) for layer in self._weighed], self.weights[self.weights > 0]
        )
        widths = [layer.space.values.shape[1] for layer in self.layers]
        weights = np.zeros(sum(widths))
        weights[np.repeat(self.weights > 0, widths)] = view.weights
        return view._replace(weights=weights)


def fused_space(layers: Sequence[Space]) -> Space:
    """For layers that agree in all but their values and scales."""
    first = layers[0]
    if len(layers) == 1:
        return first
    return FusedSpace(
        values=np.hstack([layer.values for layer in layers], dtype=np.float32),
        family=first.family,
        reliability=first.reliability,
        scale="table",
        settings=first.settings,
        replicated=first.replicated,
        batches=first.batches,
        design=first.design,
        layers=layers,
    )


def layer_weights(layers: Sequence[Subset]) -> Floats:
    """For layers of the same samples. Where some agree, one that agrees with none counts less."""
    weights = above_noise(layers)
    weighed = np.flatnonzero(weights).tolist()
    related = [
        any(_are_related(layers[at], layers[other]) for other in weighed if other != at)
        for at in weighed
    ]
    if any(related):
        weights[weighed] *= np.where(related, 1, _UNRELATED)
    return weights


def _are_related(layer: Subset, other: Subset) -> bool:
    """Whether their leading components correlate more than chance allows."""
    ours, theirs = (each.wide.whitened[:, :_COMPARED] for each in (layer, other))
    correlations = ours.T @ theirs
    return bool(chdtrc(correlations.size, len(ours) * np.sum(correlations**2)) < _RELATED_P)


def above_noise(layers: Sequence[Subset]) -> Floats:
    """From 0 to 1. If all layers are noise, then none is worse than another."""
    weights = np.array([_weight(layer) for layer in layers], float)
    if weights.any():
        return weights
    return np.array([np.ptp(layer.values, axis=0).any() for layer in layers], float)


def _weight(layer: Subset) -> float:
    """The share of the first component's length that noise does not account for."""
    if not layer.testable:
        return 0
    view = layer.tested
    if not view.many_features and layer.parts:  # a few features hold groups without correlating
        return 1
    over_noise = np.sum(view.scores[:, 0] ** 2) / view.noise
    return float(np.sqrt(1 - 1 / over_noise)) if over_noise > thresholds.NOISE_MARGIN else 0


def fused(views: Sequence[View], weights: Floats) -> View:
    """The square roots of the layers' Gram matrices are summed, and the sum is squared.

    So the lengths of a component that layers share add up, where joining their features would add
    only the squares. It then leads over the strongest one that a single layer has, such as a batch.
    """
    if len(views) == 1:
        return views[0]
    blocks = []
    feature_weights = []
    floors = noise = first_of_noise = 0.0
    for view, weight in zip(views, weights, strict=True):
        lengths = np.linalg.norm(view.scores, axis=0)
        unit = weight / lengths[0]
        # The components that a view leaves out count as long as its last one. If they counted as
        # 0, the noise that two views happen to share would stand out.
        floor = lengths.min() if len(lengths) < np.count_nonzero(view.weights) else 0
        blocks.append(view.scores / lengths * np.sqrt(unit * (lengths - floor)))
        feature_weights.append(unit * view.weights)
        floors += unit * floor
        noise += unit * np.sqrt(view.noise)
        first_of_noise += unit * (lengths[view.signal] if view.signal < len(lengths) else floor)
    stacked = np.hstack(blocks)
    if not stacked.any():  # among very few samples, all components can be equally long
        stacked = np.hstack([view.scores / np.linalg.norm(view.scores) for view in views])
    roots = principal_scores(stacked, thresholds.COMPONENTS)
    squares = np.sum(roots**2, axis=0)
    lengths = squares + floors
    many_features = any(view.many_features for view in views)
    leading = np.sum(lengths**2 > thresholds.NOISE_MARGIN * first_of_noise**2)
    signal = max(leading, *(view.signal for view in views if view.many_features), 0)
    return View(
        scores=roots * lengths / np.sqrt(squares),
        weights=np.concatenate(feature_weights),
        many_features=many_features,
        signal=int(min(signal, len(lengths))),
        noise=float(noise**2),
    )
