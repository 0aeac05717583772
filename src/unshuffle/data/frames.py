"""DataFrames from other containers. anndata itself is never imported: the caller has it."""

from os import PathLike
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_SAMPLES
from unshuffle._core.options import offer, option
from unshuffle._core.paths import full_path
from unshuffle._core.wording import folded, listed

Labelled = TypeVar("Labelled", pd.DataFrame, pd.Series)

BY_POSITION = "position in the CLS file"  # the name of an index that stands for no ids
_INPUT_PATH = "unshuffle_input_path"
_SYMBOLS = ("genesymbols", "genesymbol", "symbol", "genename", "featurename", "description")


class Unpacked(NamedTuple):
    matrix: Any  # an array or a sparse matrix
    samples: pd.Index
    features: pd.Index
    note: str
    descriptions: list[str] | None


def read_from(table: Labelled, path: str | PathLike[str]) -> Labelled:
    """Note on a DataFrame or Series which file it came from, so that `save` can spare that file."""
    table.attrs[_INPUT_PATH] = str(full_path(path))
    return table


def input_paths(*inputs: object) -> tuple[str, ...]:
    """The files that `read_from` noted on any of the inputs."""
    tables = (each for each in inputs if isinstance(each, pd.DataFrame | pd.Series))
    return tuple(table.attrs[_INPUT_PATH] for table in tables if _INPUT_PATH in table.attrs)


def is_anndata(data: Any) -> bool:
    return all(hasattr(type(data), name) for name in ("obs", "var", "layers"))


def is_sparse(matrix: Any) -> bool:
    """Like SciPy's `issparse`, without the wait for its import."""
    return hasattr(type(matrix), "tocsc")


def from_anndata(adata: Any, layer: str | None) -> Unpacked:
    """Take X, a layer or `raw`, and say which."""
    names = [] if adata.X is None else ["X"]
    names += [name for name in adata.layers if name is not None]
    if adata.raw is not None and "raw" not in names:
        names.append("raw")
    if len(names) > 1:
        offer("layer", names)
    if layer is None and names[:1] != ["X"] and len(names) != 1:
        raise InputError(f"There is no X. Pick a layer: {listed(names, 20) or 'there is none'}.")
    if (layer := names[0] if layer is None else layer) not in names:
        raise InputError(f"There is no layer '{layer}', only {listed(names, 20)}.")
    is_layer = layer in adata.layers
    holder = adata.raw if layer == "raw" and not is_layer else adata
    matrix = adata.layers[layer] if is_layer else holder.X
    if not is_sparse(matrix):
        matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else np.asarray(matrix)

    note = f"Used the matrix '{layer}'."
    if others := [f"'{name}'" for name in names if name != layer]:
        note += f" There is also {listed(others, 10)}; {option('layer')} picks one."
    symbols = [name for name in holder.var if folded(str(name)) in _SYMBOLS]
    descriptions = list(holder.var[symbols[0]].to_numpy(object, na_value="")) if symbols else None
    return Unpacked(matrix, as_ids(adata.obs_names), as_ids(holder.var_names), note, descriptions)


def as_floats(matrix: Any) -> Any:
    """In double precision, unless it is in single and has very many rows."""
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"the matrix holds {matrix.dtype.name}, not real numbers.")
    spares_memory = matrix.dtype == np.float32 and matrix.shape[0] > MAX_SAMPLES
    return matrix if spares_memory else matrix.astype(np.float64, copy=False)


def as_array(values: Any) -> Any:
    """A DataFrame or a sparse matrix as an array. It spares readers the import of SciPy."""
    return np.asarray(values) if isinstance(values, np.ndarray | pd.DataFrame) else values.toarray()


def labelled_frame(matrix: Any, samples: Any, features: Any) -> pd.DataFrame:
    """A frame of floats with ids as text. A sparse matrix stays sparse."""
    matrix = as_floats(matrix)
    if isinstance(matrix, np.ndarray):
        return pd.DataFrame(matrix, as_ids(samples), as_ids(features), copy=False)
    frame = pd.DataFrame.sparse.from_spmatrix(matrix.tocsc())
    if frame.shape[1] and frame.dtypes.iloc[0].fill_value != 0:  # pandas 3.0 makes the zeros NaN
        frame = frame.astype(pd.SparseDtype(matrix.dtype, 0))
    frame.index = as_ids(samples)  # set_axis would copy the values
    frame.columns = as_ids(features)
    return frame


def as_ids(ids: Any) -> pd.Index:
    return pd.Index(np.asarray(ids, object), dtype=str)


def numbered(count: int) -> list[str]:
    """The ids of rows or columns that have none."""
    return [str(number) for number in range(1, count + 1)]
