"""The answer of one fit, in plain words."""

from typing import Any

from unshuffle import catalog
from unshuffle._core.limits import MAX_K
from unshuffle._core.wording import counted, listed
from unshuffle.discovery.cautions import sex_caution
from unshuffle.discovery.names import sizes_by_name

_TESTABLE = (None, "table", "points", "one-unit", "counts", "similarity", "distance")


def fit_verdict(found: Any) -> str:
    samples = counted(found.labels.count(), "sample")
    sizes = [f"{size:,}" for size in found.sizes if size]
    groups = counted(len(sizes), "group")
    result = f"divided the {samples} into {groups}, of {listed(sizes, MAX_K)}."
    if found.names:
        result = f"divided the {samples} into {groups}: {sizes_by_name(found)}."
    if len(found.levels):
        clusters = counted(len(sizes), "overlapping cluster" if found.overlap else "cluster")
        result = f"put {samples} into {clusters}, of {listed(sizes, MAX_K)}."
    if len(found.biclusters):
        kinds = [list(rows["kind"]) for _, rows in found.biclusters.groupby("bicluster")]
        shapes = [f"{kind.count('sample'):,} × {kind.count('feature'):,}" for kind in kinds]
        result = (
            f"gave {counted(len(kinds), 'bicluster')}, of {listed(shapes, MAX_K)} "
            "(samples × features)."
        )
    if proof := found.settings.get("proof"):
        result = _with_proof(result, proof, found.settings["parameters"])
        return f"{found.settings['method']} {result}"
    if not len(found.biclusters) and (left := int(found.labels.isna().sum())):
        result += f" {left:,} more {'are in none' if len(found.levels) else 'could not be placed'}."
    if (idle := found.metagenes.shape[1] - len(sizes)) > 0:
        whole = "bicluster" if len(found.biclusters) else "group"
        result += f" {counted(idle, 'further metagene')} gave no {whole}."
    if names := [repr(name) for name in found.confounders]:
        result += f" They follow {listed(names, 3)}, so they may be technical."
    if by_sex := sex_caution(found):
        result += f" {by_sex}"
    if found.settings["classes"]:
        result += " It was told the classes, so its groups, markers and tests are no evidence."
    testable = (
        found.settings.get("kind") in _TESTABLE
        and not catalog.lookup(found.settings["method"]).subspace
    )
    test = "; discover says whether there are groups" if testable else ""
    noise = f" It would divide pure noise too{test}."
    if found.settings["method"] == "phases" and not found.settings["parameters"]["n_clusters"]:
        noise = ""  # its penalty leaves noise whole
    return f"{found.settings['method']} {result}{noise}"


def _with_proof(result: str, proof: dict[str, Any], parameters: dict[str, Any]) -> str:
    k = parameters.get("n_clusters")
    if proof.get("feasible", True) is None:
        return f"ran out of time before it could say whether {k} blocks are possible."
    if not proof.get("feasible", True):
        blocks = counted(k, "all-ones block") if k else "all-ones blocks"
        return f"proved that there is no partition into {blocks}."
    if "feasible" in proof and k:
        return result
    if proof["optimal"]:
        return f"{result} That is proven to be the best."
    least = f"; at least {proof['lower_bound']} are needed" if "lower_bound" in proof else ""
    return f"{result} That is not proven to be the best{least}."
