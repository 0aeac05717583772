"""Gene symbols beside the ids of features, and in their place in sentences."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from unshuffle.analyses.scatter import Explanation
from unshuffle.data.dataset import Dataset
from unshuffle.data.genes import feature_symbols
from unshuffle.data.layers import feature_lists


def symbols_by_id(ids: pd.Index, descriptions: Sequence[str] | None) -> dict[str, str]:
    """By id as text, the symbol of each feature that has one beside its id."""
    return _by_id(ids, feature_symbols(ids, descriptions))


def symbols_of(dataset: Dataset) -> dict[str, str]:
    """The same for a Dataset, layer by layer."""
    symbols: dict[str, str] = {}
    for part in feature_lists(dataset):
        own = feature_symbols(part.ids, part.descriptions)
        symbols |= _by_id(dataset.features[part.columns], own)
    return symbols


def _by_id(ids: pd.Index, symbols: list[str]) -> dict[str, str]:
    if not any(symbols):
        return {}
    pairs = zip(ids.astype(str).tolist(), symbols, strict=True)
    return {name: symbol for name, symbol in pairs if symbol}


def display_names(ids: Iterable[object], symbols: Mapping[str, str]) -> list[str]:
    return [symbols.get(name, name) for name in map(str, ids)]


def with_symbols(table: pd.DataFrame, symbols: Mapping[str, str]) -> pd.DataFrame:
    """With a column `symbol`: before the column `feature`, or first if that is the index."""
    in_column = "feature" in table.columns
    if not symbols or "symbol" in table.columns or not (in_column or table.index.name == "feature"):
        return table
    ids = table["feature"] if in_column else table.index
    table = table.copy()
    place = table.columns.get_loc("feature") if in_column else 0
    table.insert(place, "symbol", pd.array([symbols.get(str(name), "") for name in ids], str))
    return table


def reworded(explanation: Explanation, symbols: Mapping[str, str]) -> Explanation:
    """Each phrase of an explanation starts with its feature's id. That becomes the symbol."""
    descriptions, contributions, scatter = explanation
    if not symbols or contributions.empty:
        return explanation
    phrases = {
        phrase: symbols.get(name, name) + phrase.removeprefix(name)
        for name, phrase in zip(contributions["feature"], contributions["description"], strict=True)
        if phrase.startswith(name)
    }

    def in_symbols(sentence: str) -> str:
        return "; ".join(phrases.get(phrase, phrase) for phrase in sentence.split("; "))

    descriptions, contributions = (
        table.assign(description=table["description"].map(in_symbols))
        for table in (descriptions, contributions)
    )
    return Explanation(descriptions, with_symbols(contributions, symbols), scatter)
