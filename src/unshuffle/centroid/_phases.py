"""Cutting one series into phases of steady level."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import median_filter
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import validate_data

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import frame_of, principal_axes
from unshuffle._core.errors import InputError
from unshuffle._core.parameters import check_above, check_count, check_n_clusters
from unshuffle.centroid._change_points import phase_ends
from unshuffle.centroid._trends import long_run_noise, without_trends

_JUMP = 6  # times the median difference, which for one channel is four deviations
_OUTLIER = 2  # deviations from the median of three steps
_CHANCE_OF_PAIR = 0.02  # that two outliers are adjacent
_WORTH_RAISING = 1.1
_MAX_PHASES = 200  # that can be asked for; the search for a given number grows with its cube


def _noise(Y: Floats) -> Floats:
    """First differences without the jumps, scaled to the noise of one step."""
    steps = np.diff(Y, axis=0)
    sizes = row_norms(steps)
    moving = sizes > 0
    if moving.mean() > 0.5:
        return steps[sizes <= _JUMP * np.median(sizes[moving])] / np.sqrt(2)
    # Most values repeat. A change that stands alone is then a jump, since noise comes back.
    padded = np.pad(moving, 1)
    return steps * (padded[:-2] | padded[2:])[:, None] / np.sqrt(2)


def _clip_outliers(Y: Floats) -> Floats:
    """Clip single outliers, which would each get a short phase."""
    medians = median_filter(Y, size=(3, 1), mode="reflect")
    medians[0] = medians[1]
    medians[-1] = medians[-2]
    reach = _OUTLIER * np.sqrt(np.mean(_noise(Y) ** 2, axis=0))
    n_outliers = np.sum(np.abs(Y - medians) > 2 * reach, axis=0)
    in_pairs = (n_outliers > 2) & (n_outliers**2 > _CHANCE_OF_PAIR * len(Y))  # as in skewed noise
    if in_pairs.any():
        medians[:, in_pairs] = median_filter(Y[:, in_pairs], size=(5, 1), mode="mirror")
    return Y.clip(medians - reach, medians + reach)


def noise_penalty(Y: Floats) -> float:
    return _chance_gain(_noise(Y), len(Y)) if len(Y) > 1 else 0.0


def _chance_gain(noise: Floats, n: int) -> float:
    """A gain that such noise hardly ever brings in `n` steps.

    The usual 2 × variance × ln n is one term of Laurent and Massart's bound on a weighted χ². The
    whole bound holds also for channels that are unequal or correlated.
    """
    total = np.vdot(noise, noise) / len(noise)
    largest = principal_axes(noise, 1)[0][0] / len(noise)
    log_n = np.log(n)
    bound = total + 2 * np.sqrt(total * largest * log_n) + 2 * largest * log_n
    return float(bound * (1 + 4 / np.sqrt(n) + 15 / n))  # the noise is only estimated


def _jumps(Y: Floats, penalty: float, min_size: int) -> Ints:
    """The ends of the phases, under a penalty that is raised until it suits the residuals."""

    def ends_at(trial_penalty: float) -> Ints:
        return without_trends(Y, phase_ends(Y, None, trial_penalty, min_size), trial_penalty)

    ends = ends_at(penalty)
    # Missed jumps look like autocorrelation, so it must also show after a finer segmentation.
    noise = long_run_noise(Y, ends) if len(ends) > 1 else None
    if noise is not None and long_run_noise(Y, ends_at(penalty / 2)) is None:
        return ends
    while noise is not None:
        needed = _chance_gain(noise, len(Y))
        if needed <= _WORTH_RAISING * penalty:
            break
        penalty = needed
        ends = ends_at(penalty)
        noise = long_run_noise(Y, ends)
    return ends


@dataclass(eq=False, repr=False)
class Phases(ClusterMixin, BaseEstimator):
    """Cuts one time series at the points where its mean changes.

    Rows are time steps and columns are channels. The cuts leave the least squared error.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Exactly this many phases, up to 200. None makes every cut that is worth its penalty.
    penalty : float or None, default=None
        The squared error that a cut must save. None sets it from the noise, allowing for
        autocorrelation and outliers, and leaves a linear trend uncut.
    min_size : int, default=2
        The fewest steps in a phase; lowered if `n_clusters` phases would not fit.

    Attributes
    ----------
    labels_ : ndarray of shape (n_steps,)
        The phase of each step, numbered in time order. A level that comes back is a new phase.
    breaks_ : ndarray of shape (n_clusters_,)
        The step after each phase's last, so it ends with n_steps.
    cluster_centers_ : ndarray of shape (n_clusters_, n_channels)
        The mean of each phase.
    n_clusters_ : int
        The number of phases found.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    Killick et al. (2012).

    Examples
    --------
    >>> import numpy as np
    >>> from unshuffle.centroid import Phases
    >>> levels = np.repeat([0, 10, 3], [40, 30, 50])
    >>> series = levels + np.random.default_rng(0).normal(size=120)
    >>> model = Phases().fit(series[:, None])
    >>> model.breaks_.tolist()
    [40, 70, 120]
    """

    n_clusters: int | None = None
    _: KW_ONLY
    penalty: float | None = None
    min_size: int = 2

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cut X, of shape (n_steps, n_channels)."""
        values = validate_data(self, X, dtype=np.float64)
        min_size = check_count("min_size", self.min_size)
        k = None if self.n_clusters is None else check_n_clusters(self.n_clusters, len(values))
        if (k or 0) > _MAX_PHASES:
            raise InputError(
                f"At most {_MAX_PHASES} phases can be asked for, not {k:,}. "
                "Leave n_clusters out, and lower the penalty to get more."
            )
        frame = frame_of(values)
        Y = frame.enter(values)
        if self.penalty is None:
            penalty = noise_penalty(Y)
        else:
            penalty = check_above("penalty", self.penalty, 0) / frame.unit / frame.unit
        min_size = min(min_size, len(Y) // (k or 1))
        penalty = max(penalty, 1e-13 * max(float(np.vdot(Y, Y)), 1))  # above rounding
        if k is None and self.penalty is None:
            searched = _clip_outliers(Y) if min_size > 1 and len(Y) > 2 else Y
            self.breaks_ = _jumps(searched, penalty, min_size)
        else:
            self.breaks_ = phase_ends(Y, k, penalty, min_size)
        sizes = np.diff(self.breaks_, prepend=0)
        self.n_clusters_ = len(sizes)
        self.labels_ = np.repeat(np.arange(len(sizes)), sizes)
        sums = np.add.reduceat(Y, self.breaks_ - sizes)
        self.cluster_centers_ = frame.leave(sums / sizes[:, None])
        return self
