"""How much each sample uses fixed programmes."""

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.wording import counted
from unshuffle.nmf._nnls import nnls
from unshuffle.prediction.features import Overlap, check_overlap, matched
from unshuffle.preprocessing import Amounts


def usage_model(
    features: pd.Index, loadings: Floats, units: Floats, origin: Floats
) -> pd.DataFrame:
    """By feature: what is subtracted from it, the unit in which its error counts, its loadings."""
    names = ["origin", "unit", *map(str, range(1, loadings.shape[1] + 1))]
    return pd.DataFrame(np.column_stack([origin, units, loadings]), features, names)


def weights_on(amounts: Amounts, columns: Ints, model: pd.DataFrame, *, signed: bool) -> Floats:
    """By least squares, each sample on its own. `model` has a row for each of the `columns`."""
    loadings = _in_units(model)
    gram = loadings.T @ loadings
    readers = loadings / model[["unit"]].to_numpy()

    def solved(gram: Floats, products: Floats) -> Floats:
        return products @ np.linalg.pinv(gram, hermitian=True) if signed else nnls(gram, products)

    parts = []
    for _, block in amounts.blocks(columns):
        products = block @ readers
        weights = solved(gram, np.nan_to_num(products))
        for row in np.flatnonzero(np.isnan(products).any(axis=1)):
            cells = (block[[row]].toarray() if sparse.issparse(block) else block[[row]])[0]
            seen = ~np.isnan(cells)
            own = loadings[seen].T @ loadings[seen]
            weights[row] = solved(own, cells[None, seen] @ readers[seen])[0]
        parts.append(weights)
    return np.vstack(parts)


def as_shares(weights: Floats) -> Floats:
    """A sample that uses nothing has 0 throughout."""
    return weights / weights.sum(axis=1, keepdims=True).clip(1e-300)


def shared_features(model: pd.DataFrame, theirs: pd.Index) -> Overlap:
    """Refuses if some programme has too little of its weight among `theirs`."""
    columns, notes = matched(model.index, theirs)
    sizes = np.abs(_in_units(model))
    used = sizes.any(axis=0)
    least = np.min(sizes[columns >= 0].sum(axis=0)[used] / sizes.sum(axis=0)[used], initial=1)
    share = "all" if (columns >= 0).all() else f"at least {least:.0%}"
    summary = (
        f"The new data have {np.sum(columns >= 0):,} of the model's "
        f"{counted(len(columns), 'feature')}, and {share} of each programme's weight."
    )
    check_overlap(least, summary, model.index, theirs)
    return Overlap(columns, [summary, *notes])


def _in_units(model: pd.DataFrame) -> Floats:
    return model.drop(columns=["origin", "unit"]).to_numpy() / model[["unit"]].to_numpy()
