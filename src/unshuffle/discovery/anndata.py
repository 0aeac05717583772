"""Writing a result into an AnnData, where Scanpy's functions look for it."""

from typing import Any

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.discovery.names import group_name
from unshuffle.search.embedding import REPEAT


def write_to_anndata(found: Any, adata: Any, key: str) -> None:
    ids = pd.Index(adata.obs_names, dtype=str)
    samples = found.samples.set_axis(found.samples.index.astype(str))
    if not ids.isin(samples.index).any():
        raise InputError(
            f"None of these observations ({listed(list(ids), 3)}) is a sample of the result "
            f"({listed(list(samples.index), 3)})."
        )
    samples = samples.reindex(ids)
    groups = samples["group"].fillna(0).to_numpy(int) - 1
    adata.obs[key] = pd.Categorical.from_codes(groups, _plain(range(1, found.k + 1)))
    if "group_name" in samples:
        names = _plain(dict.fromkeys(group_name(found, g) for g in range(1, found.k + 1)))
        places = names.get_indexer(samples["group_name"])
        adata.obs[f"{key}_name"] = pd.Categorical.from_codes(places, names)
    adata.obs[f"{key}_confidence"] = samples["confidence"].to_numpy()
    subgroups = _plain(sorted(set(found.samples["subgroup"]) - {""}))
    adata.obs[f"{key}_subgroup"] = pd.Categorical.from_codes(
        subgroups.get_indexer(samples["subgroup"]), subgroups
    )

    originals = samples["flag"].str.extract(f"^{REPEAT}(.*)")[0].fillna(ids.to_series())
    coordinates = found.coordinates.set_axis(found.coordinates.index.astype(str))
    adata.obsm[f"X_{key}"] = coordinates.reindex(originals).to_numpy()
    tables = {
        name: getattr(found, name)
        for name in ("groups", "survey", "markers", "associations", "robustness")
    }
    adata.uns[key] = {
        "params": {
            name: value for name, value in found.settings.items() if value not in (None, [])
        },
        **{name: getattr(found, name) for name in ("k", "structure", "p_value", "verdict")},
        **{name: _storable(table) for name, table in tables.items() if len(table)},
    }
    adata.uns.pop(f"{key}_colors", None)  # Scanpy's colours for the groups of an earlier run


def _plain(labels: Any) -> pd.Index:
    """Text as Python objects, the one kind that every version of anndata can write."""
    return pd.Index([str(label) for label in labels], dtype=object)


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    text = [name for name, dtype in table.dtypes.items() if dtype.kind not in "biuf"]
    return table.astype(dict.fromkeys(text, object)).set_axis(_plain(table.index))
