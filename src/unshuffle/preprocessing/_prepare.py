"""The rules for each kind of values, and for missing, negative and uninformative ones."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS, MIN_SAMPLES
from unshuffle._core.wording import counted
from unshuffle._runtime.parallel import parallel_map
from unshuffle.data.dataset import Dataset
from unshuffle.data.scales import EXPRESSION_SCALES, MAX_TABLE_FEATURES, PAIRWISE_SCALES, SCALES
from unshuffle.preprocessing._detection import detection_floor
from unshuffle.preprocessing._library_size import useful_depth
from unshuffle.preprocessing._linkage import unlinked
from unshuffle.preprocessing._matrix import Blockwise, InMemory, Matrix, feature_means
from unshuffle.preprocessing._normalisation import find_normalisation
from unshuffle.preprocessing._order import content_order
from unshuffle.preprocessing._pairwise import pairwise_table, prepare_pairwise
from unshuffle.preprocessing._preparation import Preparation, Prepared, decoded
from unshuffle.preprocessing._scales import missing_code, recognise_scale

_FAILED_LIBRARY = 0.01  # of the median library size
_FEWEST_DETECTIONS = 3
_MOST_LOOKED_AT = 500  # samples, for the depth


def prepare_dataset(dataset: Dataset, scale: str | None, n_jobs: int | None) -> Prepared:
    """Prepare checked numbers of any size, be they features or comparisons of the samples."""
    if dataset.large and scale in PAIRWISE_SCALES:
        raise InputError(f"A {scale} table must be square, with at most {MAX_CELLS:,} cells.")
    if not dataset.large and (pairs := pairwise_table(dataset, scale)) is not None:
        return prepare_pairwise(pairs, scale)
    return prepare(dataset.values, scale, large=dataset.large, n_jobs=n_jobs)


def prepare(
    X: Any, scale: str | None = None, *, large: bool = False, n_jobs: int | None = 1
) -> Prepared:
    """Prepare X (samples × features, NaN where missing); `scale` overrides what is recognised.

    A `large` array or CSR matrix is read in blocks of rows, on `n_jobs` threads, and never copied.
    """
    if scale is not None and scale not in SCALES:
        raise InputError(f"Unknown scale '{scale}'. The scales are {', '.join(SCALES)}.")
    matrix: Matrix
    if large:
        matrix = Blockwise(X, n_jobs)
        preparation, steps = _recognise_by_pilot(matrix, scale)
    else:
        X = np.asarray(X, np.float64)
        matrix = InMemory(X, content_order(X, n_jobs))
        preparation, steps = _recognise(matrix, scale)
    n, p = matrix.X.shape
    usable = _mask(matrix.samples, n)

    if preparation.scale == "binary":
        steps += _drop_linked(matrix)
    if preparation.scale == "counts":
        sizes = matrix.library_sizes(preparation)
        if (failed := _failed(sizes)).any():
            _drop_failed(matrix, failed)
            sizes = matrix.library_sizes(preparation)
    else:
        sizes = matrix.nonzero_by_sample.astype(float)
    samples = _mask(matrix.samples, n)
    small_libraries = usable & ~samples
    if count := small_libraries.sum():
        steps.append(f"Set aside {counted(count, 'sample')} with too few counts to be compared.")

    preparation = preparation.narrowed(matrix.features)
    useful = 0.0
    if preparation.scale == "counts":
        depth, useful = _common_depth(matrix, preparation, sizes)
        preparation = replace(preparation, depth=depth)
    preparation = _fit_transform(matrix, preparation)
    steps += _transform_steps(matrix, preparation, sizes, asked=scale is not None)
    shallower = [replace(preparation, depth=useful)] if useful < preparation.depth else []
    transform = partial(_transformed, matrix.pilot)
    # Only values in memory are searched at the useful depth and described at the common one.
    (values, preparation), *damped = parallel_map(transform, [preparation, *shallower], n_jobs)
    _check_variation(values, preparation.scale)
    return Prepared(
        values=matrix.prepared(values, preparation),
        samples=samples,
        features=_mask(matrix.features, p),
        preparation=preparation,
        steps=steps,
        small_libraries=small_libraries,
        library_sizes=sizes,
        missing_shares=matrix.missing_by_sample / len(matrix.features),
        order=matrix.order,
        useful_depth=useful,
        damped=damped[0][0] if damped else None,
    )


def _transformed(X: Floats, preparation: Preparation) -> tuple[Floats, Preparation]:
    """The prepared values, and the preparation with their means."""
    values = preparation.rescaled(X)
    preparation = replace(preparation, means=feature_means(values))
    return preparation.centred(values), preparation


def _mask(places: Ints, length: int) -> Mask:
    return np.bincount(places, minlength=length) > 0


def _recognise(matrix: InMemory, scale: str | None) -> tuple[Preparation, list[str]]:
    """Drop what is uninformative, and tell the kind of values. The answer covers all features."""
    steps = _drop_uninformative(matrix, scale)
    chosen = scale or recognise_scale(matrix.pilot)
    p = matrix.X.shape[1]
    blank = Preparation(chosen, means=np.empty(0), logged=np.zeros(p, bool))
    may_be_counts = chosen in EXPRESSION_SCALES and scale in (None, "counts")
    if may_be_counts and (normalisation := find_normalisation(matrix.pilot)):
        normalisation = normalisation.widened(matrix.features, p)
        return replace(blank, scale="counts", normalisation=normalisation), steps
    if scale in ("counts", "table"):
        return blank, steps
    if (code := missing_code(matrix.pilot)) is not None:
        chosen = scale or recognise_scale(decoded(matrix.pilot, code))
    floor = detection_floor(decoded(matrix.X, code), chosen, code)
    if code is not None or floor is not None:
        steps = _drop_uninformative(matrix, scale, code, floor)
    return replace(blank, scale=chosen, missing_code=code, floor=floor), steps


def _recognise_by_pilot(matrix: Blockwise, scale: str | None) -> tuple[Preparation, list[str]]:
    """Like `_recognise`. A few rows show the kind of values, and all say what to keep."""
    pilot = InMemory(matrix.pilot, matrix.pilot_order)
    preparation, _ = _recognise(pilot, scale)
    matrix.narrow_pilot(pilot.samples)
    del pilot  # tallying a block takes memory too
    gaps = preparation.missing_code, preparation.floor
    return preparation, _drop_uninformative(matrix, preparation.scale, *gaps)


def _drop_uninformative(
    matrix: Matrix, scale: str | None, code: float | None = None, floor: float | None = None
) -> list[str]:
    """Drop empty samples, and features that are constant or mostly missing. Say what went.

    With a `floor` a gap is information, so a feature need only be seen in a few samples.
    """
    steps = []
    if code is not None or floor is not None:
        matrix.restart(code)
    if code is not None:
        steps.append(f"Took {code} to mean a missing value.")
    n, p = matrix.X.shape
    filled = matrix.nonzero_by_sample > 0
    if p <= MAX_TABLE_FEATURES and filled.any() and matrix.all_zero_is_a_pattern(scale):
        filled = matrix.missing_by_sample < p
    matrix.keep_samples(filled)
    half = max(len(matrix.samples), 1) / 2
    covered = matrix.seen_by_feature >= (half if floor is None else min(half, _FEWEST_DETECTIONS))
    matrix.keep_features(covered)
    if floor is None:
        matrix.keep_samples(2 * matrix.missing_by_sample <= covered.sum())
    varies = matrix.varies
    if not varies.any():
        raise InputError("There is nothing to group by: every feature is constant or mostly empty.")
    zeros_are_empty = scale == "counts" or p > MAX_TABLE_FEATURES
    if matrix.constant_features_fill_a_sample:
        _drop_empty(matrix, zeros_are_empty=zeros_are_empty)
        matrix.keep_features(varies)
    else:
        matrix.keep_features(varies)
        _drop_empty(matrix, zeros_are_empty=zeros_are_empty)
    _check_enough(len(matrix.samples), n)

    empty = n - len(matrix.samples)
    rare = "missing in more than half of the samples"
    if floor is not None:
        rare = f"seen in under {_FEWEST_DETECTIONS} samples"
    dropped = [
        ("Set aside {}, all zero or more than half missing.", empty, "empty sample"),
        (f"Dropped {{}} {rare}.", (~covered).sum(), "feature"),
        ("Dropped {}.", (~varies).sum(), "constant feature"),
    ]
    return steps + [text.format(counted(count, noun)) for text, count, noun in dropped if count]


def _drop_empty(matrix: Matrix, *, zeros_are_empty: bool) -> None:
    matrix.keep_samples(matrix.missing_by_sample < len(matrix.features))
    if zeros_are_empty and len(matrix.features) > 1:
        matrix.keep_samples(matrix.nonzero_by_sample > 0)


def _check_enough(kept: int, n: int) -> None:
    if kept >= MIN_SAMPLES:
        return
    few = f"Only {kept} of the {n} samples hold data (the others are all zero or mostly missing)"
    if kept == n:
        few = f"There are only {n} samples"
    raise InputError(f"{few}; finding groups takes at least {MIN_SAMPLES}.")


def _drop_linked(matrix: Matrix) -> list[str]:
    kept = unlinked(matrix.pilot, matrix.pilot_order)
    matrix.keep_features(kept)
    if kept.all():
        return []
    return [f"Dropped {counted((~kept).sum(), 'feature')} linked to a nearby one that was kept."]


def _failed(library_sizes: Floats) -> Mask:
    """Libraries so small that scaling them up would give only noise."""
    failed = (library_sizes < _FAILED_LIBRARY * np.median(library_sizes)) | (library_sizes == 0)
    return failed & (np.sum(~failed) >= MIN_SAMPLES)


def _drop_failed(matrix: Matrix, failed: Mask) -> None:
    matrix.keep_samples(~failed)
    if not matrix.varies.any():
        raise InputError("There is nothing to group by: all samples with counts are alike.")
    matrix.keep_features(matrix.varies)


def _common_depth(matrix: Matrix, preparation: Preparation, sizes: Floats) -> tuple[float, float]:
    """The median library size, and the useful depth, which is at most that.

    Values that are read in blocks are prepared only once, so they get the useful depth.
    """
    median = float(np.median(sizes))
    some = matrix.pilot[matrix.pilot_order[:_MOST_LOOKED_AT]]
    useful = min(median, useful_depth(preparation.counts(some)))
    median, useful = (float(f"{depth:.3g}") for depth in (median, useful))
    return useful if isinstance(matrix, Blockwise) else median, useful


def _raises_negatives(preparation: Preparation) -> bool:
    return preparation.scale in ("counts", "linear") and not preparation.normalisation


def _fit_transform(matrix: Matrix, preparation: Preparation) -> Preparation:
    """Learn which features of a table get a log, how samples are centred, and any offset."""
    X = matrix.pilot
    some = X[matrix.pilot_order[:_MOST_LOOKED_AT]]
    if preparation.scale in EXPRESSION_SCALES and np.mean(some != 0) > 0.5:
        preparation = replace(preparation, by_median=True)
    if preparation.scale == "table":
        return replace(preparation, logged=_skewed(X))
    if not _raises_negatives(preparation):
        return preparation
    negative = X[X < 0]
    if negative.size > 0.45 * X.size or not (X > 0).any(axis=1).all():
        raise InputError(
            f"{counted(negative.size, 'value')} are negative, too many for "
            f"{SCALES[preparation.scale]}. Centred or log values need the scale 'log'."
        )
    if preparation.scale == "counts" or np.nanmin(X) > 0:
        return preparation
    # Negative intensities show how large the background noise is.
    noise = -np.median(negative) if negative.size > 0.01 * X.size else 0
    one_read = np.median(np.nansum(some, axis=1)) / useful_depth(some)
    offset = max(np.median(X[X > 0]) / 4, noise, one_read)
    return replace(preparation, offset=float(f"{offset:.2g}"))


def _skewed(X: Floats) -> Mask:
    """Positive features with a long right tail."""
    spreads = np.nanstd(X, axis=0, dtype=np.float64)
    deviations = (X - np.nanmean(X, axis=0)) / np.where(spreads > 0, spreads, 1)
    return (np.nanmin(X, axis=0) > 0) & (np.nanmean(deviations**3, axis=0) > 1)


def _check_variation(values: Floats, scale: str) -> None:
    if scale in EXPRESSION_SCALES and np.ptp(values, axis=0).max() <= 1e-5 * np.abs(values).max():
        raise InputError(
            f"There is nothing to group by: taken as {SCALES[scale]}, the samples differ only in "
            "their overall level. If that is what you measured, use the scale 'table'."
        )


def _transform_steps(
    matrix: Matrix, preparation: Preparation, library_sizes: Floats, *, asked: bool
) -> list[str]:
    """What `preparation` does to `matrix`, in sentences."""
    scale = preparation.scale
    how = "were taken, as you asked, for" if asked else "look like"
    steps = [f"The values {how} {SCALES[scale]}."]
    if _raises_negatives(preparation) and (raised := matrix.negative_by_sample.sum()):
        steps.append(f"Raised {counted(raised, 'negative value')} to zero.")
    normalisation = preparation.normalisation
    if normalisation and normalisation.log == "none" and normalisation.feature_units is None:
        steps.append(f"The lowest value, {normalisation.floor:g}, was removed as a pseudo-count.")
    elif normalisation:
        steps.append("They had been normalised or logged; the counts were recovered from them.")
    if logged := preparation.logged.sum():
        steps.append(f"Took log2 of {counted(logged, 'skewed feature')}.")
    offset = preparation.offset
    transforms = {
        "counts": (
            f"Library sizes ran from {library_sizes.min():,.0f} to {library_sizes.max():,.0f} "
            "counts. Each value became its expected log2(1 + count) at a common library size of "
            f"{preparation.depth:,.0f}."
        ),
        "linear": f"Took log2(value + {offset:g})." if offset else "Took log2 of each value.",
        "log": "No log was taken.",
        "proportion": "No log was taken, and samples were not rescaled.",
        "binary": "No log was taken, and samples were not rescaled.",
        "table": "Each feature was scaled to unit variance.",
    }
    steps.append(transforms[scale])
    if scale in EXPRESSION_SCALES:
        steps.append("The values were centred per sample.")
    if missing := matrix.missing_by_sample.sum():
        filling = "the mean of the feature"
        if preparation.floor is not None:
            filling = f"a floor of {preparation.floor:.3g}, as they lie below the detection limit"
        steps.append(f"Filled {counted(missing, 'missing cell')} with {filling}.")
    return steps
