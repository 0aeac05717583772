"""The paragraph that a user pastes into a paper."""

from unshuffle._core.wording import listed
from unshuffle.catalog import CATALOG
from unshuffle.discovery import Discovery
from unshuffle.search.embedding import EMPTY, OUTLIER, TOO_FEW_COUNTS

NULL_NAMES = {
    "cloud": "unimodal distribution with the same covariance",
    "gentle curve": "cubic gradient",
    "winding curve": "principal curve",
    "blend": "Dirichlet mixture of sources",
    "thin line": "uniform line",
}
_EXCLUDED = {EMPTY: "empty", TOO_FEW_COUNTS: "having too small a library", OUTLIER: "outlying"}
_CHOICE = {
    "user": "The number of groups was fixed in advance at {k}.",
    "gaps": "The number of groups, {k}, was that of the sets of samples separated by "
    "significant gaps.",
    "isolation": "The number of groups, {k}, was that of the significantly isolated pieces of the "
    "mutual nearest-neighbour graph, divided further at any significant gap.",
    "replicates": "The number of groups, {k}, was that of the tight sets of replicates, divided "
    "further at any significant gap.",
    "density": "The number of groups, {k}, was that of the modes of the density that were "
    "separated by significant dips.",
    "score": "The number of groups, {k}, maximised the eigengap of the nearest-neighbour graph "
    "multiplied by the mean consensus within groups.",
    "cophenetic": "Among the values of k whose cophenetic coefficient was within 0.02 of the "
    "highest, k = {k} maximised the eigengap of the nearest-neighbour graph multiplied by the mean "
    "consensus within groups.",
}


def methods_paragraph(found: Discovery) -> str:
    settings = found.settings
    source = found.source
    nulls = listed([f"a {NULL_NAMES[null]}" for null in found.evidence["null"].unique()], 10)
    also = ""
    if "isolation" in set(found.evidence["statistic"]):
        also = ", the isolation of pieces of the neighbour graph"
    sentences = [
        f"Samples were clustered with unshuffle {source['versions']['unshuffle']} "
        f"(seed {settings['seed']}), from a matrix of {source['n_samples']:,} samples and "
        f"{source['n_features']:,} features.",
        _preparation(found),
        _adjustment(found),
        _exclusions(found),
        "The presence of groups was tested on the leading principal components of the most "
        f"variable features, by comparing k-means separation{also} and the widest gap between two "
        f"sets of samples with {settings['null_draws']} draws from each of several group-free null "
        f"models ({nulls}; p = {found.p_value:.2f}).",
    ]
    if sketch := settings.get("sketch"):
        sentences[-1] = (
            "All samples were projected on the leading principal components of the most "
            "variable features. Groups were taken to be present where the density between two sets "
            "of samples fell significantly under half of that on both sides "
            f"(p = {found.p_value:.2f})."
        )
    if found.k == 1:
        return " ".join(filter(None, [*sentences, "The test gave no evidence of discrete groups."]))

    method = settings["method"] or "k-means with Hartigan's moves"
    method = CATALOG[method].title if method in CATALOG else method
    runs = f"{settings['runs']} random starts (Brunet et al. 2004)"
    if settings["consensus_over"] == "resamples":
        share = f"{settings['resampled_share']:.0%}"
        runs = f"{settings['runs']} resamples of {share} of the samples (Monti et al. 2003)"
    ks = settings["k"]
    tried = f"{ks[0]} to {ks[-1]}" if ks[-1] - ks[0] == len(ks) - 1 > 1 else listed(ks, len(ks))
    if sketch:
        sentences.append(
            f"A sketch of {sketch:,} samples, stratified by those sets, was clustered, and every "
            "other sample joined the majority of its nearest neighbours in it."
        )
    sentences.append(
        f"For k = {tried}, {method} was run on {runs}, and the consensus matrix was cut by "
        "average linkage."
    )
    sentences.append(_CHOICE[found.chosen_by].format(k=found.best_k))
    if not settings.get("non_convex"):
        sentences.append("Each group was tested again in the same way for subgroups.")
    if len(found.markers):
        sentences.append(
            "Markers were ranked by the score of nearest shrunken centroids (Tibshirani et al. "
            "2002)."
        )
    if len(found.metagenes):
        sentences.append(
            "Metagenes were fitted by non-negative matrix factorisation under the Kullback-Leibler "
            f"divergence (Lee and Seung 2001) to {len(found.metagenes):,} features."
        )
    sentences.append(_associations(found))
    return " ".join(filter(None, sentences))


def _preparation(found: Discovery) -> str:
    preparation = found.preparation
    offset = f" after adding {preparation.offset:g}" if preparation.offset else ""
    return {
        "counts": "Counts were transformed to their expected log2(1 + count) under binomial "
        f"thinning to a library size of {preparation.depth:,.0f}, and each sample was centred.",
        "linear": f"Values were log2-transformed{offset}, and each sample was centred.",
        "log": "Values were taken to be on a log scale, and each sample was centred.",
        "binary": "Values were treated as presence or allele counts, and each feature was centred.",
        "table": "Features were standardised"
        + (", skewed ones after a log2 transform." if preparation.logged.any() else "."),
        "similarity": "The similarities were turned into coordinates by classical scaling.",
        "distance": "The distances were turned into coordinates by classical scaling.",
    }[preparation.scale]


def _adjustment(found: Discovery) -> str:
    if not (names := found.settings.get("adjust")):
        return ""
    return f"The effect of {listed(names, 20)} was removed from each feature by linear regression."


def _associations(found: Discovery) -> str:
    if found.associations.empty:
        return ""
    tests = list(found.associations["test"].str.partition(",")[0].unique())
    return (
        f"Annotations were compared with the groups by {listed(tests)} tests, and the p-values "
        "were adjusted by the method of Benjamini and Hochberg (1995)."
    )


def _exclusions(found: Discovery) -> str:
    counts = {reason: (found.samples["flag"] == flag).sum() for flag, reason in _EXCLUDED.items()}
    counts["repeating another sample"] = found.repeats.sum()
    parts = [f"{count} as {reason}" for reason, count in counts.items() if count]
    return f"Samples were left out of the search: {listed(parts)}." if parts else ""
