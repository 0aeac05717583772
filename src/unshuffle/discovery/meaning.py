"""What a result's features and groups mean: gene symbols, and enriched gene sets."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import Failures
from unshuffle.analyses.enrichment import enrich, group_scores, metagene_scores
from unshuffle.analyses.scatter import Explanation
from unshuffle.analyses.symbols import reworded, with_symbols
from unshuffle.data.dataset import Dataset
from unshuffle.data.gene_sets import Collection, GeneSet, MatchedSets, matched_sets, most_genes
from unshuffle.data.layers import feature_lists
from unshuffle.discovery.result import Result

Found = TypeVar("Found", bound=Result)


def with_gene_symbols(found: Found, symbols: Mapping[str, str]) -> Found:
    """Keep the symbols of the features, and add them to each table with a column of features."""
    if not symbols:
        return found
    table = pd.Series(symbols, dtype=str).rename_axis("feature").to_frame("symbol")
    tables = {
        name: with_symbols(each, symbols) if "feature" in each.columns else each
        for name, each in found.tables.items()
    }
    if "contributions" in tables:
        explanation = Explanation(*(tables[name] for name in Explanation._fields))
        tables |= reworded(explanation, symbols)._asdict()
    if (members := tables.get("biclusters")) is not None:
        names = members["id"].astype(str).map(symbols).where(members["kind"] == "feature")
        tables["biclusters"] = members.assign(symbol=names.fillna("").astype(str))
    return replace(found, tables=tables | {"gene_symbols": table})


def sets_for(collection: Collection | None, dataset: Dataset) -> MatchedSets | None:
    """Layers have their own units, so one of them is ranked: that with the most genes.

    One of proportions or 0/1 values comes last, as methylation is no activity of a gene.
    """
    if not dataset.layers:
        return matched_sets(collection, dataset.features, dataset.descriptions)
    candidates = []
    errors = []
    for part in feature_lists(dataset):
        try:
            sets = matched_sets(collection, part.ids, part.descriptions)
        except InputError as error:
            errors.append(error)
            continue
        if sets:
            ids = dataset.features[part.columns].unique()
            merit = np.nanmax(dataset.values[:, part.columns], initial=0) > 1, len(sets.labels)
            candidates.append(
                (merit, sets._replace(genes=sets.genes.set_axis(ids), layer=part.layer))
            )
    if errors and not candidates:
        raise errors[0]
    return max(candidates, key=lambda each: each[0])[1] if candidates else None


def enriched_like(found: Found, earlier: Result, dataset: Dataset) -> Found:
    """Test the sets of an `earlier` result of the same data."""
    recorded = earlier.settings.get("gene_sets")
    if not recorded:
        return found
    collection = None
    if not recorded["bundled"]:
        rows = earlier.gene_sets.itertuples(index=False)
        sets = [GeneSet(name, about, genes.split("\t")) for name, about, genes in rows]
        collection = Collection(recorded["title"], sets)
    if dataset.descriptions is None:
        symbols = [earlier.symbol_of.get(str(name), "") for name in dataset.features]
        dataset = replace(dataset, descriptions=symbols)
    settings = {name: each for name, each in found.settings.items() if name != "gene_sets"}
    steps = [step for step in found.steps if step != recorded["step"]]
    found = replace(found, settings=settings, steps=steps)
    return with_enrichment(found, sets_for(collection, dataset))


def with_enrichment(found: Found, sets: MatchedSets | None) -> Found:
    """Add the tables `enrichment` and `metagene_enrichment`, and record how they came about."""
    if sets is None:
        return found
    failures = Failures(found.failures)
    tables = {}
    with failures.surviving("The enrichment of gene sets"), one_blas_thread():
        seed = found.settings["seed"]
        tables = {name: enrich(scores, sets, seed) for name, scores in _scores(found, sets).items()}
    tested = {name: table.attrs for name, table in tables.items() if table.attrs["tested"]}
    found = replace(found, failures=list(failures), input_paths=(*found.input_paths, *sets.files))
    if not tested:
        why = "no set has enough of the genes that were kept" if tables else "there are no groups"
        steps = [] if sets.is_bundled or failures else [f"No gene set was tested, as {why}."]
        return replace(found, steps=[*found.steps, *steps])
    counts = next(iter(tested.values()))
    step = _step(sets, counts["tested"], counts["genes"])
    recorded = {
        "title": sets.title,
        "bundled": sets.is_bundled,
        "sizes": [sets.fewest, most_genes(counts["genes"])],
        "layer": sets.layer,
        "step": step,
        **tested,
    }
    if not sets.is_bundled and _has_other_levels(found):
        tables["gene_sets"] = _set_table(sets)
    return replace(
        found,
        tables={**found.tables, **{name: table for name, table in tables.items() if len(table)}},
        steps=[*found.steps, step],
        settings=found.settings | {"gene_sets": recorded},
    )


def _has_other_levels(found: Result) -> bool:
    return "level" in found.tables.get("groups", ()) and (found.groups["level"] != "chosen").any()


def _set_table(sets: MatchedSets) -> pd.DataFrame:
    """The user's sets, kept so that another level can be tested without their files."""
    members = np.split(sets.labels[sets.members.genes], sets.members.starts[1:])
    return sets.sets.assign(genes=[*map("\t".join, members)]).reset_index(drop=True)


def _scores(found: Result, sets: MatchedSets) -> dict[str, pd.DataFrame]:
    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[table.index.isin(sets.genes.index)] if sets.layer else table

    if "usage" in found.tables:
        numbers = pd.RangeIndex(1, found.k + 1, name="programme")
        return {"enrichment": found.scores.set_axis(numbers, axis=1)}
    scores = {}
    centres = own(found.centres)
    if found.k > 1 and len(centres) and "spread" in centres and centres.shape[1] == found.k + 1:
        scores["enrichment"] = group_scores(centres, found.sizes.to_numpy(int))
    metagenes = own(found.tables.get("metagenes", pd.DataFrame()))
    if len(metagenes) and metagenes.shape[1] > 1:
        scores["metagene_enrichment"] = metagene_scores(metagenes)
    return {name: table for name, table in scores.items() if len(table)}


def _step(sets: MatchedSets, n_tested: int, n_genes: int) -> str:
    step = (
        f"Tested {counted(n_tested, 'gene set')} ({sets.title}), those with {sets.fewest} to "
        f"{most_genes(n_genes):,} of the {n_genes:,} genes that were ranked."
    )
    if (known := (sets.genes >= 0).mean()) < 1:
        step += f" {min(known, 0.99):.0%} of the features were matched to a human gene."
    return f"{sets.layer}: {step}" if sets.layer else step
