"""What a result's features and groups mean: gene symbols, and enriched gene sets."""

from dataclasses import replace
from typing import TypeVar

import pandas as pd

from unshuffle._core.wording import counted
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import Failures
from unshuffle.analyses.enrichment import enrich, group_scores, metagene_scores
from unshuffle.analyses.scatter import Explanation
from unshuffle.analyses.symbols import reworded, symbol_table, with_symbols
from unshuffle.data.dataset import Dataset
from unshuffle.data.gene_sets import MatchedSets, most_genes
from unshuffle.discovery.result import Result

Found = TypeVar("Found", bound=Result)


def with_gene_symbols(found: Found, dataset: Dataset) -> Found:
    """Keep the symbols of the features, and add them to each table with a column of features."""
    table = symbol_table(dataset)
    if table.empty:
        return found
    symbols = table["symbol"].to_dict()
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


def with_enrichment(found: Found, sets: MatchedSets | None) -> Found:
    """Add the tables `enrichment` and `metagene_enrichment`, and record how they came about."""
    if sets is None:
        return found
    failures = Failures(found.failures)
    tables = {}
    with failures.surviving("The enrichment of gene sets"), one_blas_thread():
        seed = found.settings["seed"]
        tables = {name: enrich(scores, sets, seed) for name, scores in _scores(found).items()}
    tested = {name: table.attrs for name, table in tables.items() if table.attrs["tested"]}
    found = replace(found, failures=list(failures), input_paths=(*found.input_paths, *sets.files))
    if not tested:
        why = "no set has enough of the genes that were kept" if tables else "there are no groups"
        steps = [] if sets.is_bundled or failures else [f"No gene set was tested, as {why}."]
        return replace(found, steps=[*found.steps, *steps])
    counts = next(iter(tested.values()))
    recorded = {
        "title": sets.title,
        "bundled": sets.is_bundled,
        "sizes": [sets.fewest, most_genes(counts["genes"])],
        **tested,
    }
    return replace(
        found,
        tables={**found.tables, **{name: table for name, table in tables.items() if len(table)}},
        steps=[*found.steps, _step(sets, counts["tested"], counts["genes"])],
        settings=found.settings | {"gene_sets": recorded},
    )


def _scores(found: Result) -> dict[str, pd.DataFrame]:
    if "usage" in found.tables:
        numbers = pd.RangeIndex(1, found.k + 1, name="programme")
        return {"enrichment": found.scores.set_axis(numbers, axis=1)}
    scores = {}
    if found.k > 1 and "spread" in found.centres and found.centres.shape[1] == found.k + 1:
        scores["enrichment"] = group_scores(found.centres, found.sizes.to_numpy(int))
    if (metagenes := found.tables.get("metagenes", pd.DataFrame())).shape[1] > 1:
        scores["metagene_enrichment"] = metagene_scores(metagenes)
    return {name: table for name, table in scores.items() if len(table)}


def _step(sets: MatchedSets, n_tested: int, n_genes: int) -> str:
    step = (
        f"Tested {counted(n_tested, 'gene set')} ({sets.title}), those with {sets.fewest} to "
        f"{most_genes(n_genes):,} of the {n_genes:,} genes that were ranked."
    )
    if (known := (sets.genes >= 0).mean()) < 1:
        step += f" {min(known, 0.99):.0%} of the features were matched to a human gene."
    return step
