"""The paragraph that a user pastes into a paper."""

from unshuffle._core.limits import MAX_LAYERS, MIN_SAMPLES
from unshuffle._core.wording import counted, listed, p_text
from unshuffle.catalog import CATALOG
from unshuffle.data.scales import MANY_FEATURES, PAIRWISE_SCALES
from unshuffle.discovery import Discovery
from unshuffle.discovery.verdicts import level_of
from unshuffle.prediction.layers import LayeredPredictor
from unshuffle.preprocessing import Preparation
from unshuffle.search import thresholds
from unshuffle.search.embedding import EMPTY, OUTLIER, TOO_FEW_COUNTS
from unshuffle.search.layers import NOISE, SEARCHED

NULL_NAMES = {
    "cloud": "unimodal distribution with the same covariance",
    "gentle curve": "cubic gradient",
    "winding curve": "principal curve",
    "blend": "Dirichlet mixture of sources",
    "thin line": "uniform line",
}
_EXCLUDED = {EMPTY: "empty", TOO_FEW_COUNTS: "having too small a library", OUTLIER: "outlying"}
_SCORE = (
    "a score that combines silhouette width, consensus, and the eigengap and modularity of the "
    "nearest-neighbour graph"
)
_CHOICE = {
    "user": "The number of groups was fixed in advance at {k}.",
    "gaps": "The {k} groups were the sets of samples that significant gaps set apart.",
    "isolation": "The {k} groups were the significantly isolated pieces of the mutual "
    "nearest-neighbour graph.",
    "replicates": "The {k} groups were tight sets of replicates that significant gaps set apart.",
    "score": f"The partition with the best of {_SCORE} was taken. Its cuts through a set that gaps "
    "set apart were kept only if that set was more than one cloud, and distant sets with clear "
    "gaps were added, which gave {k} groups.",
    "cophenetic": "Among the values of k whose cophenetic coefficient was within "
    f"{thresholds.COPHENETIC_FALL} of the highest, k = {{k}} had the best of {_SCORE}.",
}
_VIEWS = {
    "umap": "The samples were drawn by UMAP (McInnes et al. 2018) of the searched components.",
    "tsne": "The samples were drawn by t-SNE (van der Maaten 2014) of the searched components.",
}
_OTHER_LEVEL = {
    "below": "Each group was searched for subgroups on its own components, and the resulting {k} "
    "groups were analysed.",
    "above": "The groups were joined by average linkage of their centres, and the resulting {k} "
    "groups were analysed.",
}


def methods_paragraph(found: Discovery) -> str:
    source = found.source
    sentences = [
        f"Samples were clustered with unshuffle {source['versions']['unshuffle']} "
        f"(seed {found.settings['seed']}), from a matrix of {source['n_samples']:,} samples and "
        f"{source['n_features']:,} features.",
        _choice(found),
        _preparation(found),
        _adjustment(found),
        _exclusions(found),
    ]
    if "test" not in found.settings:
        sentences.append(
            f"Its test for groups gave {p_text(found.p_value)}. That version had another search, "
            "which the report that it wrote describes."
        )
    elif found.k == 1:
        sentences += [_components(found), _test(found)]
    else:
        sentences += [_components(found), _test(found), _consensus(found)]
        sentences += [_CHOICE[found.chosen_by].format(k=found.best_k), _levels(found)]
    if found.k > 1:
        sentences += [_markers(found), _metagenes(found), _robustness(found), _associations(found)]
        sentences.append(_enrichment(found))
    sentences.append(_VIEWS.get(found.settings.get("figures", {}).get("view"), ""))
    return " ".join(filter(None, sentences))


def _components(found: Discovery) -> str:
    if "layers" in found.settings:
        return _layer_components(found)
    focused = found.settings["features"]["focused"]
    wide = found.settings["features"]["wide"]
    features = f"{counted(wide, 'feature')} with evened-out variances"
    if found.preparation.scale in PAIRWISE_SCALES:
        features = "those coordinates"
    if found.preparation.scale == "binary" and wide >= MANY_FEATURES:
        features += ", after each sample's deviations were scaled by its own variance"
    if found.preparation.scale in thresholds.FOCUSED_SCALES:
        features = f"the {counted(focused, 'most variable feature')}, and of {features}"
    sentence = f"The search used the leading principal components of {features}."
    if (searched := found.settings["searched"]) < (found.samples["flag"] == "").sum():
        sentence += (
            f" It ran on a random {searched:,} samples, and the others were assigned by a Gaussian "
            "mixture fitted to the groups."
        )
    return sentence


def _test(found: Discovery) -> str:
    test = found.settings["test"]
    p = p_text(found.p_value)
    if test["of"] == "gap":
        sentence = (
            f"Gaps divided the samples into {test['sets']} sets more clearly than any division of "
            f"one Gaussian cloud (Pillai's trace, corrected for all possible divisions; {p})."
        )
    elif test["of"] == "isolation":
        sentence = (
            f"The mutual nearest-neighbour graph fell into {test['sets']} pieces that were more "
            f"isolated than those of samples along a uniform line ({p})."
        )
    elif test["of"] == "curve":
        sentence = "No clear gap divided the samples, and one principal curve accounted for them."
    else:
        nulls = listed([f"a {NULL_NAMES[null]}" for null in found.evidence["null"].unique()], 10)
        sentence = (
            "No clear gap divided the samples. The tightness of k-means clusters was compared with "
            f"draws from several group-free null models ({nulls}; {p})."
        )
    return sentence + {
        "groups": "",
        "faint": " Under 1% of the features differed twofold, so the split was called faint.",
    }.get(found.structure, " The tests gave no evidence of discrete groups.")


def _consensus(found: Discovery) -> str:
    settings = found.settings
    method = settings["method"] or "k-means"
    method = CATALOG[method].title if method in CATALOG else method
    runs = f"{settings['runs']} random starts (Brunet et al. 2004)"
    if settings["consensus_over"] == "resamples":
        share = f"{settings['resampled_share']:.0%}"
        runs = f"{settings['runs']} resamples of {share} of the samples (Monti et al. 2003)"
    ks = settings["k"]
    tried = f"{ks[0]} to {ks[-1]}" if ks[-1] - ks[0] == len(ks) - 1 > 1 else listed(ks, len(ks))
    sentence = (
        f"For k = {tried}, {method} was run on {runs}, and the consensus matrix was cut by "
        "average linkage."
    )
    pieces = min(settings["searched"], thresholds.MOST_RESAMPLED) // thresholds.PIECE_SIZE
    if not settings["method"] and ks[0] < pieces:
        sentence += (
            f" For k under {pieces}, each run made that many clusters and joined them by average "
            "linkage on the nearest-neighbour graph."
        )
    if settings["searched"] > thresholds.MOST_RESAMPLED:
        sentence += (
            f" The runs drew on {thresholds.MOST_RESAMPLED:,} samples, and the others followed "
            "their nearest neighbours."
        )
    if settings.get("parted"):
        sentence += (
            " Sets of samples that significant gaps set apart were kept apart, and the runs "
            "decided only between groups that no gap parts."
        )
    if settings.get("across_batches"):
        sentence += " Neighbouring groups that held different batches, if any, were joined."
    return sentence


def _levels(found: Discovery) -> str:
    if found.settings.get("non_convex") or found.sizes.max() < MIN_SAMPLES:
        return ""
    if level := found.settings.get("level"):
        return _OTHER_LEVEL[level].format(k=found.k)
    subgroups = len(level_of(found, "below"))
    outcome = f"gave {subgroups} subgroups" if subgroups else "found none"
    return (
        f"Each group of {MIN_SAMPLES} or more samples was searched for subgroups on its own "
        f"components, at a level of {thresholds.SUBGROUP_ALPHA:g}, which {outcome}."
    )


def _markers(found: Discovery) -> str:
    if found.markers.empty:
        return ""
    tested = " passed a moderated t-test (Smyth 2004) and" if "test" in found.settings else ""
    return (
        f"Markers{tested} were ranked by the score of nearest shrunken centroids (Tibshirani et "
        "al. 2002)."
    )


def _metagenes(found: Discovery) -> str:
    if found.metagenes.empty:
        return ""
    return (
        "Metagenes were fitted by non-negative matrix factorisation under the Kullback-Leibler "
        f"divergence (Lee and Seung 2001) to {len(found.metagenes):,} features."
    )


def _enrichment(found: Discovery) -> str:
    if not (about := found.settings.get("gene_sets")):
        return ""
    fewest, most = about["sizes"]
    return (
        f"Gene sets of {fewest} to {most} genes ({about['title']}) were tested by pre-ranked GSEA "
        "(Subramanian et al. 2005), with genes ranked by the ratio of their mean in a group to "
        "that in the rest and weighted by their normal scores. P-values refer to random sets of "
        "the same size, and were corrected by the method of Benjamini and Hochberg."
    )


def _robustness(found: Discovery) -> str:
    if found.robustness.empty:
        return ""
    held = found.robustness["holds"].sum()
    repeats = counted(len(found.robustness), "repeat")
    return (
        f"Of {repeats} of the clustering with other features or methods, "
        f"{held or 'none'} gave back every group (Jaccard index of {thresholds.STABLE} or more)."
    )


def _preparation(found: Discovery) -> str:
    if "layers" not in found.settings:
        return _transform(found.preparation, found.settings.get("useful_depth"))
    models = found.predictor.layers if isinstance(found.predictor, LayeredPredictor) else []
    transforms = [f"{model.name}: {_transform(model.preparation, None)}" for model in models]
    return " ".join(["The features were in layers, each of which was prepared alone.", *transforms])


def _layer_components(found: Discovery) -> str:
    layers = found.layers
    if layers.empty:
        return ""
    names = listed(list(layers["layer"][layers["role"] == SEARCHED]), MAX_LAYERS)
    sentence = f"The search used the leading principal components of {names}."
    if (layers["role"] == SEARCHED).sum() > 1:
        sentence += (
            " Each layer was divided by its first singular value and weighted by how far that "
            "stood above noise, and the square roots of the layers' Gram matrices were summed."
        )
    if noise := list(layers["layer"][layers["role"] == NOISE]):
        sentence += f" No component stood above noise in {listed(noise, MAX_LAYERS)}."
    if (searched := found.settings["searched"]) < (found.samples["flag"] == "").sum():
        sentence += (
            f" The search ran on the {searched:,} samples with every searched layer, and the "
            "others were assigned by linear discriminant analysis of the layers that they had."
        )
    return sentence


def _transform(preparation: Preparation, useful_depth: float | None) -> str:
    useful = preparation.depth if useful_depth is None else useful_depth
    damped = f" ({useful:,.0f} for the search)" if useful < preparation.depth else ""
    floor = ""
    if preparation.floor is not None:
        floor = f"Undetected values were set to {preparation.floor:.3g}, the 1% quantile. "
    offset = f" after adding {preparation.offset:g}" if preparation.offset else ""
    transforms = {
        "counts": "Counts were transformed to their expected log2(1 + count) under binomial "
        f"thinning to a library size of {preparation.depth:,.0f}{damped}, and each sample was "
        "centred.",
        "linear": f"Values were log2-transformed{offset}, and each sample was centred.",
        "log": "Values were taken to be on a log scale, and each sample was centred.",
        "proportion": "Proportions were used as they are.",
        "binary": "Values were treated as presence or allele counts, and each feature was centred.",
        "table": "Features were standardised"
        + (", skewed ones after a log2 transform." if preparation.logged.any() else "."),
        "similarity": "The similarities were turned into coordinates by classical scaling.",
        "distance": "The distances were turned into coordinates by classical scaling.",
    }
    return floor + transforms[preparation.scale]


def _choice(found: Discovery) -> str:
    sentences = []
    if conditions := found.settings.get("where"):
        sentences.append(f"The samples were those with {listed(conditions, 20)}.")
    if among := found.settings.get("chosen_from"):
        relative = ", all of which served to normalise the samples" * bool(len(found.background))
        sentences.append(f"The features were chosen beforehand among {among:,}{relative}.")
    return " ".join(sentences)


def _adjustment(found: Discovery) -> str:
    if not (names := found.settings.get("adjust")):
        return ""
    sentence = (
        f"The effect of {listed(names, 20)} was removed from each feature by linear regression"
    )
    if found.settings.get("aligned"):
        sentence += ", within soft clusters that mix the batches (after Korsunsky et al. 2019)"
    if protected := found.settings.get("protect"):
        sentence += f". Effects of {listed(protected, 20)} that showed within batches were kept"
    return f"{sentence}."


def _associations(found: Discovery) -> str:
    if found.associations.empty:
        return ""
    tests = list(found.associations["test"].str.partition(",")[0].unique())
    return (
        f"Annotations were compared with the groups by {listed(tests)} tests, and the p-values "
        "were adjusted by the method of Benjamini and Hochberg (1995)."
    ) + _hazards(found)


def _hazards(found: Discovery) -> str:
    if found.hazards.empty:
        return ""
    covariates = found.settings["covariates"]
    adjusted = f", adjusted for {listed(covariates, 20)}" if covariates else ""
    return (
        " Survival was estimated by the Kaplan-Meier method, and hazard ratios by Cox regression "
        f"with Efron's handling of ties (statsmodels){adjusted}."
    )


def _exclusions(found: Discovery) -> str:
    counts = {reason: (found.samples["flag"] == flag).sum() for flag, reason in _EXCLUDED.items()}
    counts["repeating another sample"] = found.repeats.sum()
    parts = [f"{count:,} as {reason}" for reason, count in counts.items() if count]
    return f"Samples were left out of the search: {listed(parts)}." if parts else ""
