"""From a matrix to its Embedding: preparation, batches, and the choice of samples and features."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.seeds import stream
from unshuffle._core.wording import counted, listed
from unshuffle.data.annotations.checked import Annotations, checked_annotations
from unshuffle.data.dataset import Dataset
from unshuffle.data.matrix import as_matrix
from unshuffle.data.scales import EXPRESSION_SCALES, MANY_FEATURES
from unshuffle.preprocessing import (
    Adjusted,
    Prepared,
    Rows,
    as_allele_counts,
    columns_of,
    offsets_by_state,
    prepare_dataset,
    quality_table,
    remove_effects,
    robust_library_sizes,
    shared_states,
)
from unshuffle.search import thresholds
from unshuffle.search.burden import evened_without_singletons, with_even_noise
from unshuffle.search.depth import shallowness, without_depth
from unshuffle.search.embedding import EMPTY, OUTLIER, REPEAT, TOO_FEW_COUNTS, Embedding
from unshuffle.search.screening import Screen, screen_samples
from unshuffle.search.settings import Settings
from unshuffle.search.subsets import Space
from unshuffle.search.tables import without_rounding
from unshuffle.search.views import informative


def matrix_to_search(data: Any, scale: object) -> Dataset:
    """The checked numbers. Alleles become counts of their copies."""
    if isinstance(data, Dataset) and data.layers:  # each was checked before they were joined
        return data
    return as_allele_counts(as_matrix(data, to_group=True), guess=not scale)


def embed_bare(data: Any, scale: str | None, settings: Settings) -> Embedding:
    """For a matrix of whose samples nothing else is to count."""
    matrix = matrix_to_search(data, scale)
    return embed(matrix, scale, checked_annotations([], matrix.samples), settings)


def embed(
    matrix: Dataset,
    scale: str | None,
    annotations: Annotations,
    settings: Settings,
    *,
    is_layer: bool = False,
) -> Embedding:
    """Prepare the values, remove the effects of batches, and choose what is searched."""
    prepared = prepare_dataset(matrix, scale, settings.n_jobs)
    preparation = prepared.preparation
    usable = np.flatnonzero(prepared.samples)
    drawn = prepared.order[: thresholds.MOST_SEARCHED]
    design, batches = annotations.design(prepared.samples)
    design = design - design.mean(axis=0)
    protected = annotations.protected_design(prepared.samples)
    donors = annotations.categories_removed(prepared.samples)
    steps = list(prepared.steps)

    whole = prepared.values
    sizes: Floats | None = prepared.library_sizes
    adjusted = states = offsets = None
    if isinstance(whole, Rows):
        values, features = _candidates_of_rows(whole.some(drawn))
        if batches is not None:
            states = shared_states(values, donors[drawn], np.arange(len(drawn)), preparation.scale)
            adjusted = remove_effects(
                values, design[drawn], None, batches[drawn], protected[drawn], states
            )
            values = adjusted.values
    else:
        kept = _kept_input(matrix, prepared)
        sizes = robust_library_sizes(kept, preparation)
        searched = whole if prepared.damped is None else prepared.damped
        if batches is not None:
            missing = np.isnan(preparation.floored(kept))
            states = shared_states(searched, donors, prepared.order, preparation.scale)
            known = design, missing, batches, protected, states
            adjusted = remove_effects(whole, *known)
            whole = searched = adjusted.values
            if prepared.damped is not None:
                searched = remove_effects(prepared.damped, *known).values
            states = None if states is None else states[drawn]
        values, features = _candidates_of_array(searched[drawn], preparation.scale)
    if adjusted:
        steps += _adjustment_steps(annotations, adjusted, by_state=states is not None)

    values = without_depth(values, shallowness(prepared)[drawn])
    if states is not None:
        offsets = offsets_by_state(values, donors[drawn], states, design[drawn], protected[drawn])
        values -= offsets
    is_small_table = len(matrix.features) < MANY_FEATURES and prepared.pairs is None
    if is_small_table:
        values = without_rounding(values, stream(0, "rounding"))
    if preparation.scale == "binary" and values.shape[1] >= MANY_FEATURES:
        # The screen needs the singletons, which tell two samples from repeats.
        screen = _screened(with_even_noise(values), prepared, drawn, settings)
        evened = evened_without_singletons(values, stream(0, "singletons"))
        offsets = values - evened + (0 if offsets is None else offsets)
        values = evened
    else:
        screen = _screened(values, prepared, drawn, settings)
    family = screen.family if batches is None else _with_pairs(screen.family, batches[drawn])

    has_sizeable_batches = (
        batches is not None and np.median(np.bincount(batches)) > thresholds.HANDFUL
    )
    may_be_misaligned = has_sizeable_batches and states is None

    def space_of(rows: Ints) -> Space:
        return Space(
            values=np.ascontiguousarray(values[rows] if len(rows) < len(values) else values),
            family=family[rows],
            reliability=screen.reliability[rows],
            scale=preparation.scale,
            settings=settings,
            replicated=screen.replicated,
            batches=batches[drawn[rows]] if batches is not None and may_be_misaligned else None,
            design=design[drawn[rows]] if adjusted else None,
        )

    # A repeat shares the fate of its original.
    outlier = screen.outlier[screen.original]
    kept_rows = np.flatnonzero((screen.original == np.arange(len(drawn))) & ~outlier)
    space = space_of(kept_rows)
    if (strays := _strays(space)).any():
        outlier |= np.isin(screen.original, kept_rows[strays])
        kept_rows = kept_rows[~strays]
        space = space_of(kept_rows)

    samples = matrix.samples.rename("sample")
    originals = np.full(len(samples), -1)
    originals[usable[drawn]] = np.where(outlier, -1, kept_rows.searchsorted(screen.original))
    if len(drawn) < len(usable) and isinstance(matrix.values, np.ndarray) and is_small_table:
        originals = _with_equal_rows(originals, matrix.values)
    flags = np.where(prepared.small_libraries, TOO_FEW_COUNTS, EMPTY).astype(object)
    flags[usable] = ""
    # Of each set of repeats, the first in the file gives its name.
    firsts = pd.Series(drawn).groupby(screen.original).transform("min").to_numpy()
    repeats = firsts != drawn
    flags[usable[drawn[repeats]]] = [f"{REPEAT}{name}" for name in samples[usable[firsts[repeats]]]]
    flags[usable[drawn[outlier]]] = OUTLIER
    searched_rows = firsts[kept_rows]
    pairs = prepared.pairs
    fate = "taken to lack this layer" if is_layer else "given no group"
    steps += _screening_steps(flags, samples, screen.family[kept_rows], len(usable), fate)
    return Embedding(
        space=space,
        samples=samples,
        usable=usable,
        prepared=whole,
        design=design,
        effects=adjusted.effects if adjusted else np.empty((0, len(features))),
        offsets=None if offsets is None else offsets[kept_rows],
        aligned=states is not None,
        protected=annotations.protected if adjusted and adjusted.protected else [],
        searched_rows=searched_rows,
        originals=originals,
        flags=flags,
        preparation=preparation,
        columns=np.flatnonzero(prepared.features) if pairs is None else np.arange(0),
        searched_columns=features,
        pairs=None if pairs is None else pairs[np.ix_(searched_rows, searched_rows)],
        quality=quality_table(prepared, sizes).set_axis(samples[usable]),
        useful_depth=prepared.useful_depth,
        steps=steps,
    )


def _kept_input(matrix: Dataset, prepared: Prepared) -> Floats:
    """The kept samples and features before they were prepared. Of pairs, the coordinates."""
    if prepared.pairs is not None:
        return prepared.values
    if prepared.samples.all() and prepared.features.all():
        return matrix.values
    return matrix.values[np.ix_(prepared.samples, prepared.features)]


def _candidates_of_array(values: Floats, scale: str) -> tuple[Floats, Ints]:
    """The values of the features from which each subset takes its own, and their columns."""
    if scale in EXPRESSION_SCALES:  # the median leaves a trace of depth in them, and the mean less
        levels = values.mean(axis=1, dtype=np.float64)
        values -= (levels - levels.mean())[:, None]
    moments = columns_of(values).moments(np.ones(len(values)))
    features = _candidates(*moments, scale, len(values))
    return _by_content(values.take(features, axis=1), features)


def _candidates_of_rows(rows: Rows) -> tuple[Floats, Ints]:
    preparation = rows.preparation
    (offsets,), (variances,) = rows.moments(np.zeros(len(rows), int))
    features = _candidates(offsets + preparation.means, variances, preparation.scale, len(rows))
    return _by_content(rows.dense(features), features)


def _candidates(means: Floats, variances: Floats, scale: str, n: int) -> Ints:
    count = max(thresholds.WIDE, thresholds.MOST_VALUES // n)
    loudest = np.argsort(-variances, kind="stable")[: thresholds.FOCUS[1]]
    return np.union1d(informative(means, variances, scale)[:count], loudest)


def _by_content(values: Floats, features: Ints) -> tuple[Floats, Ints]:
    """The columns in an order that depends neither on the file's order nor on their units."""
    n = len(values)
    probe = np.cos(np.arange(n) ** 2.0)
    sums = values.sum(axis=0, dtype=np.float64)
    squares = np.einsum("ij,ij->j", values, values, dtype=np.float64) - sums**2 / n
    products = np.einsum("i,ij->j", probe - probe.mean(), values)
    order = np.argsort(products / np.sqrt(squares.clip(1e-300)), kind="stable")
    return values.take(order, axis=1), features[order]


def _with_equal_rows(originals: Ints, values: Floats) -> Ints:
    """A sample that was not drawn follows an equal one that was, whichever of them came first."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(values), index=False).to_numpy()
    of_equals = pd.Series(originals).groupby(hashes).transform("max").to_numpy()
    return np.where(originals >= 0, originals, of_equals)


def _screened(values: Floats, prepared: Prepared, drawn: Ints, settings: Settings) -> Screen:
    """A shallow library is noisy, even beside another that is like it, but it is no outlier."""
    scale = prepared.preparation.scale
    screen = screen_samples(values, scale, settings.n_jobs)
    if scale != "counts":
        return screen
    sizes = prepared.library_sizes[drawn]
    return screen._replace(
        outlier=screen.outlier & (sizes >= np.median(sizes) / 2),
        reliability=np.minimum(screen.reliability, np.sqrt(sizes / prepared.useful_depth)),
    )


def _strays(space: Space) -> Mask:
    """A handful of samples, such as damaged cells, that alone lie apart from very many."""
    n = len(space.values)
    parts = space.whole.parts
    if parts is None:
        return np.zeros(n, bool)
    apart = parts.labels != np.bincount(parts.labels).argmax()
    return apart & (apart.sum() < min(thresholds.HANDFUL, thresholds.STRAY_SHARE * n))


def _with_pairs(family: Ints, batches: Ints) -> Ints:
    """The two samples of a batch of two end up as mirror images, so they count once in a test."""
    _, first, inverse, sizes = np.unique(
        batches, return_index=True, return_inverse=True, return_counts=True
    )
    paired = np.where(sizes[inverse] == 2, family[first[inverse]], family)
    return paired if len(np.unique(paired)) >= MIN_SAMPLES else family


def _adjustment_steps(annotations: Annotations, adjusted: Adjusted, *, by_state: bool) -> list[str]:
    removed = [
        f"the trend with '{name}'" if cells.dtype.kind == "f" else f"the effect of '{name}'"
        for name, cells in annotations.adjusted.items()
    ]
    steps = [f"Removed {listed(removed)} from each feature."]
    if adjusted.unbalanced:
        steps.append("The batches differ in their make-up, and that difference was kept.")
    if by_state:
        steps.append("The batches were compared, and aligned, within each kind of sample.")
    if protected := listed([f"'{name}'" for name in annotations.protected]):
        steps.append(
            f"Kept the effect of {protected}, as far as it shows within batches."
            if adjusted.protected
            else f"No effect of {protected} shows within batches, so there was none to protect."
        )
    return steps


def _screening_steps(
    flags: np.ndarray, ids: pd.Index, family: Ints, n_usable: int, fate: str
) -> list[str]:
    steps = []
    if n_usable > thresholds.MOST_SEARCHED:
        steps.append(
            f"Searched a random {thresholds.MOST_SEARCHED:,} of the {n_usable:,} samples. The "
            "others joined the groups that they resemble most."
        )
    if len(repeats := ids[pd.Series(flags).str.startswith(REPEAT).to_numpy(bool)]):
        steps.append(
            f"Found {counted(len(repeats), 'near-identical repeat')} of other samples "
            f"({listed(repeats)}). Each set counts once, and shares one group."
        )
    if relatives := len(family) - len(np.unique(family)):
        steps.append(
            f"Found {counted(relatives, 'close relative')} of other samples, such as "
            "replicates or samples of one patient. Each set counts once in the test for groups."
        )
    if len(outliers := ids[flags == OUTLIER]):
        steps.append(
            f"Flagged {counted(len(outliers), 'outlier')} ({listed(outliers)}), far from the rest "
            f"and {fate}."
        )
    return steps
