"""Putting the numbers and categories of a table on one scale."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api import types
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.wording import check_choice, counted

MAX_CATEGORIES = 1000  # in one column


@dataclass(eq=False, repr=False, kw_only=True)
class TableScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Puts numbers and categories on one scale: shifts, scales and one-hot encodes the columns.

    Categories are the columns of a DataFrame that hold text or booleans, or have the category
    dtype; each may have up to 1,000. One with two categories becomes one column. A missing cell
    goes to the origin, 0. A category that `fit` did not see is 0 in every 0/1 column.

    Parameters
    ----------
    shift : {"mean", "midrange"}, default="mean"
        The origin of a number. That of a category is always its share.
    scale : {"range", "quantile", "sd"}, default="range"
        What a number is divided by. "quantile" is the range from 1% to 99%, for data with
        outliers. The standard deviation shrinks the very features that split into groups.
    categories : {"equal", "chi2"}, default="equal"
        Divide by the root of the number of categories, or by that of the category's share. With
        the second, the scatter that a partition explains is the χ² of their cross-table.
    one_unit : bool, default=False
        All cells are comparable: subtract their grand mean, and do not scale.

    Attributes
    ----------
    shift_ : ndarray of shape (n_features_out,)
        What is subtracted from each output column.
    scale_ : ndarray of shape (n_features_out,)
        What each output column is then divided by.
    sources_ : ndarray of shape (n_features_out,)
        The input column that each output column comes from.
    categories_ : dict
        The sorted categories of each input column that has them, by its position.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    Mirkin (2005).

    Examples
    --------
    >>> import pandas as pd
    >>> from unshuffle.preprocessing import TableScaler
    >>> table = pd.DataFrame({"age": [20, 40, 60, 40], "sex": ["f", "m", "f", "m"]})
    >>> model = TableScaler()
    >>> model.fit_transform(table).tolist()
    [[-0.5, -0.5], [0.0, 0.5], [0.5, -0.5], [0.0, 0.5]]
    >>> model.get_feature_names_out().tolist()
    ['age', 'sex=m']
    """

    shift: str = "mean"
    scale: str = "range"
    categories: str = "equal"
    one_unit: bool = False

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the origin and the scale of each column."""
        check_choice("shift", self.shift, ("mean", "midrange"))
        check_choice("scale", self.scale, ("range", "quantile", "sd"))
        check_choice("categories", self.categories, ("equal", "chi2"))
        table = self._table(X, reset=True)
        self.categories_ = _categories_of(table)
        if self.one_unit and self.categories_:
            name = table.columns[min(self.categories_)]
            raise InputError(
                f"A table in one unit holds only numbers, but column '{name}' has categories. "
                "Set it aside."
            )
        widths = np.ones(self.n_features_in_, dtype=np.intp)
        for source, levels in self.categories_.items():
            widths[source] = len(_coded(levels))
        self.sources_ = np.repeat(np.arange(len(widths)), widths)
        self._learn(self._numbers(table))
        return self

    def _learn(self, values: Floats) -> None:
        empty = np.isnan(values).all(axis=0)
        if self.one_unit:
            self.shift_ = np.full(values.shape[1], 0.0 if empty.all() else np.nanmean(values))
            self.scale_ = np.ones(values.shape[1])
            return
        values[:, empty] = 0
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        ranges = np.where(high > low, high - low, 1)
        # Between 0 and 1, squares neither overflow nor vanish, and a constant is exactly 0.
        values -= low
        values /= ranges
        means = low + ranges * np.nanmean(values, axis=0)
        self.shift_ = means.copy() if self.shift == "mean" else low / 2 + high / 2
        spreads = _spreads(values, self.scale)
        self.scale_ = ranges * np.where(spreads > 0, spreads, 1)
        for source, levels in self.categories_.items():
            own = self._outputs(source)
            shares = means[own]
            self.shift_[own] = shares
            if self.categories == "equal":
                self.scale_[own] = np.sqrt(len(shares))
            else:  # the one column of a yes/no feature stands for both
                self.scale_[own] = np.sqrt(shares * (1 - shares) if len(levels) == 2 else shares)

    def transform(self, X: ArrayLike) -> Floats:
        """Return the scaled table, of shape (n_samples, n_features_out)."""
        check_is_fitted(self)
        values = self._numbers(self._table(X, reset=False))
        values -= self.shift_
        values /= self.scale_
        values[np.isnan(values)] = 0
        return values

    def inverse_transform(self, X: ArrayLike) -> Any:
        """Return rows in the original units; a DataFrame of the likeliest categories, if any."""
        check_is_fitted(self)
        values = check_array(X, dtype=np.float64)
        if values.shape[1] != len(self.sources_):
            raise InputError(
                f"A scaled table has {counted(len(self.sources_), 'column')}, "
                f"not {values.shape[1]:,}."
            )
        values = values * self.scale_ + self.shift_
        if not self.categories_:
            return values
        columns = {}
        for source, name in enumerate(super().get_feature_names_out()):
            own = values[:, self._outputs(source)]
            levels = self.categories_.get(source)
            if levels is None:
                columns[name] = own[:, 0]
            else:
                chosen = (own[:, 0] > 0.5).astype(int) if len(levels) == 2 else own.argmax(axis=1)
                columns[name] = levels[chosen]
        return pd.DataFrame(columns)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Return the names of the output columns, such as "length" and "colour=red"."""
        names = super().get_feature_names_out(input_features)[self.sources_]
        for source, levels in self.categories_.items():
            own = self._outputs(source)
            names[own] = [f"{names[own.start]}={level}" for level in _coded(levels)]
        return names

    def _outputs(self, source: int) -> slice:
        return slice(*np.searchsorted(self.sources_, [source, source + 1]))

    def _table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and X.size:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if not reset and self.categories_:
            raise InputError("The table had categories, so new rows must come as a DataFrame too.")
        values = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        return pd.DataFrame(values, copy=False)

    def _numbers(self, table: pd.DataFrame) -> Floats:
        """A new array with the output's columns, not yet scaled; NaN where a cell is missing."""
        cells = len(table) * len(self.sources_)
        if cells > MAX_CELLS:
            raise InputError(
                f"With a column for each category the table would have {cells:,} cells; the limit "
                f"is {MAX_CELLS:,}. Set columns aside, or merge rare categories."
            )
        values = np.empty((len(table), len(self.sources_)))
        plain = ~np.isin(self.sources_, list(self.categories_))
        values[:, plain] = _as_floats(table.iloc[:, self.sources_[plain]])
        for source, levels in self.categories_.items():
            column = table.iloc[:, source]
            coded = _coded(levels)
            places = pd.Index(coded, dtype=object).get_indexer(column.astype(object))
            own = values[:, self._outputs(source)]
            own[:] = places[:, None] == np.arange(len(coded))
            own[column.isna().to_numpy()] = np.nan
        return values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _categories_of(table: pd.DataFrame) -> dict[int, NDArray[Any]]:
    found = {}
    for source, dtype in enumerate(table.dtypes):
        if dtype.kind in "iuf":
            continue
        column = table.iloc[:, source].dropna()
        if dtype.kind not in "ObU":
            raise InputError(
                f"Column '{column.name}' holds {dtype}, which is neither a number nor a category. "
                "Convert it, or set it aside."
            )
        if column.empty or types.infer_dtype(column) in ("floating", "mixed-integer-float"):
            continue
        count = column.nunique()
        if count > MAX_CATEGORIES:
            raise InputError(
                f"Column '{column.name}' has {count:,} categories; the limit is "
                f"{MAX_CATEGORIES:,}. If it holds ids or free text, set it aside."
            )
        found[source] = np.asarray(pd.factorize(column, sort=True)[1], dtype=object)
    return found


def _coded(levels: NDArray[Any]) -> NDArray[Any]:
    """The categories that get a column."""
    return levels[1:] if len(levels) == 2 else levels


def _as_floats(table: pd.DataFrame) -> Floats:
    if any(dtype.kind == "O" for dtype in table.dtypes):
        table = table.astype(object).where(table.notna(), np.nan)
    try:
        values = table.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"A column that held numbers now holds something else: {error}.") from None
    infinite = np.isinf(values).any(axis=0)
    if infinite.any():
        raise InputError(
            f"Column '{table.columns[infinite.argmax()]}' holds infinity. Replace it by a number, "
            "or leave the cell empty."
        )
    return values


def _spreads(values: Floats, scale: str) -> Floats:
    """The spread of each column, as a share of its range."""
    if scale == "sd":
        return np.nanstd(values, axis=0)
    if scale == "quantile":
        quantile = np.nanquantile if np.isnan(values).any() else np.quantile
        return np.ptp(quantile(values, [0.01, 0.99], axis=0), axis=0)
    return np.ones(values.shape[1])
