"""Every method by the name that users know it under."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_LINKED, MAX_SAMPLES
from unshuffle._core.wording import listed


class Entry(NamedTuple):
    """One method. What it `takes` is one of:

    - "points": features on which distances mean something;
    - "distances" or "similarities": a table of all pairs where the data are one, else points;
    - "amounts": the table itself, whose columns are part of the answer;
    - "ratios": logs of all features, about a reference or about their means;
    - "values": the values, never prepared;
    - "measurements": the values, which it prepares itself.
    """

    estimator: str  # import path, so that listing the catalog imports nothing
    title: str
    source: str
    parameters: dict[str, Any] = {}  # noqa: RUF012
    takes: str = "points"
    needs: str = ""  # beside the matrix: "sets", "sigma", "classes", "examples" or "network"
    biclusters: bool = False
    discovers: bool = True  # `discover` can take a consensus over it
    k_name: str = "n_clusters"  # its word for the number of groups
    overcounts: bool = False  # left to itself it finds too many groups, so `cluster` gives it a k
    ranked: bool = False  # without a k, `cluster` takes it from the rule of `decompose`
    most_samples: int | None = None  # where it holds all pairs
    finds: tuple[str, ...] = ()  # functions from a FittedModel to Findings, by path in unshuffle
    may_find_none: bool = False  # a proof that there is no partition is an answer
    orders_groups: bool = False  # it numbers and counts them itself; or else they go by size
    when_scaled: dict[str, Any] = {}  # noqa: RUF012 (settings for values that a kind has scaled)

    @property
    def family(self) -> str:
        return self.estimator.split(".")[1]

    @property
    def factorises(self) -> bool:
        """It has two non-negative factors, and its consensus is taken over starts."""
        return self.family == "nmf" and self.needs != "network"

    @property
    def decomposes(self) -> bool:
        """It gives programmes of one matrix, without being told any classes."""
        return (
            self.family == "nmf" and not self.biclusters and self.needs not in ("sets", "classes")
        )

    @property
    def spectral(self) -> bool:
        """It suggests its own k, and its groups can have any shape."""
        return self.family == "spectral"

    @property
    def subspace(self) -> bool:
        return self.family == "subspace"

    @property
    def mixture(self) -> bool:
        return self.family == "mixture"

    @property
    def binary(self) -> bool:
        return self.family == "binary"

    @property
    def resolves(self) -> bool:
        return self.binary and not self.biclusters

    @property
    def proves(self) -> bool:
        """It says whether its answer is the best."""
        return "analyses.structures.proof" in self.finds

    @property
    def compares(self) -> bool:
        is_told = self.needs in ("classes", "examples", "network")
        return not (self.biclusters or self.binary or is_told)

    @property
    def commands(self) -> list[str]:
        takes_it = {
            "discover": self.discovers,
            "cluster": True,
            "bicluster": self.factorises or self.biclusters,
            "compare": self.compares,
            "decompose": self.decomposes,
            "resolve": self.resolves,
        }
        return [command for command in takes_it if takes_it[command]]


def _family(package: str, **usual: Any) -> Callable[..., Entry]:
    def row(estimator: str, *about: Any, **own: Any) -> Entry:
        return Entry(f"unshuffle.{package}.{estimator}", *about, **usual | own)

    return row


def _structures(*names: str) -> tuple[str, ...]:
    return tuple(f"analyses.structures.{name}" for name in names)


_FACTORS = ("analyses.factors.factors",)
_ABOVE_BASELINE = (*_FACTORS, "analyses.factors.baseline")
_SPECTRUM = _structures("confidence", "spectrum")
_GRAPH = (*_SPECTRUM, *_structures("graph"))
_PROVEN = _structures("confidence", "proof")
_BICLIQUES = ("analyses.blocks.bicliques", *_structures("proof"))
_OVERLAPS = _structures("overlaps", "explained")

_nmf = _family("nmf", takes="amounts", finds=_FACTORS, orders_groups=True)
_spectral = _family("spectral", takes="similarities", finds=_GRAPH, orders_groups=True)
_subspace = _family("subspace", takes="values", discovers=False, finds=_GRAPH, orders_groups=True)
_binary = _family("binary", takes="values", discovers=False, finds=_PROVEN, orders_groups=True)
_bicliques = partial(_binary, biclusters=True, finds=_BICLIQUES)
_centroid = _family("centroid")
_additive = _family("additive", takes="similarities", discovers=False, orders_groups=True)
_LINKAGE = "sklearn.cluster.AgglomerativeClustering"
_TREE: dict[str, Any] = {"compute_distances": True}

CATALOG = {
    "nmf": _nmf(
        "NMF", "NMF with the Kullback-Leibler divergence", "Lee and Seung 2001", ranked=True
    ),
    "nmf-frobenius": _nmf("FrobeniusNMF", "least-squares NMF", "Cichocki and Phan 2009"),
    "consensus-nmf": _nmf(
        "ConsensusNMF", "consensus NMF", "Kotliar et al. 2019", discovers=False, ranked=True
    ),
    "snmf-hoyer": _nmf("SparseCodingNMF", "non-negative sparse coding", "Hoyer 2002"),
    "snmf-hoyer-constrained": _nmf("SparsenessNMF", "NMF at a fixed sparseness", "Hoyer 2004"),
    "snmf-liu": _nmf("LiuNMF", "sparse NMF with the divergence", "Liu et al. 2003"),
    "snmf-gao-church": _nmf(
        "GaoChurchNMF",
        "sparse NMF by ridge regression",
        "Gao and Church 2005",
        finds=_ABOVE_BASELINE,
    ),
    "snmf-kim-park": _nmf(
        "KimParkNMF", "SNMF/R or SNMF/L", "Kim and Park 2007", finds=_ABOVE_BASELINE
    ),
    "nsnmf": _nmf("NonsmoothNMF", "non-smooth NMF", "Pascual-Montano et al. 2006"),
    "hnmf": _nmf("HierarchicalNMF", "hierarchical NMF", "after Li et al. 2013"),
    "convex-nmf": _nmf("ConvexNMF", "convex NMF, for signed data", "Ding et al. 2010"),
    "joint-nmf": _nmf("JointNMF", "NMF of several matrices", "after Badea 2008", needs="sets"),
    "ls-nmf": _nmf(
        "WeightedNMF",
        "NMF with uncertain or missing cells",
        "Wang et al. 2006",
        needs="sigma",
    ),
    "fisher-nmf": _nmf(
        "FisherNMF",
        "supervised NMF",
        "after Wang et al. 2004",
        needs="classes",
        discovers=False,
    ),
    "nsnmf-biclusters": _nmf(
        "NonsmoothBiclustering",
        "biclusters of non-smooth NMF",
        "Carmona-Saez et al. 2006",
        biclusters=True,
        discovers=False,
    ),
    "bayesian-nmf": _nmf(
        "BayesianNMF",
        "Bayesian Decomposition with the atomic prior",
        "after Ochs et al. 1999",
        needs="sigma",
        finds=(*_FACTORS, "analyses.posterior.posterior"),
        discovers=False,
    ),
    "nca": _nmf(
        "NetworkComponents",
        "network component analysis",
        "Liao et al. 2003",
        takes="ratios",
        needs="network",
        finds=("analyses.regulators.regulators",),
        discovers=False,
        orders_groups=False,
    ),
    "spectral": _spectral(
        "SpectralClustering", "spectral clustering without tuning", "after Shi and Malik 2000"
    ),
    "fiedler": _spectral(
        "RecursiveCut", "recursive bisection", "Fiedler 1973", {"criterion": "ratio"}
    ),
    "shi-malik": _spectral("RecursiveCut", "recursive normalised cuts", "Shi and Malik 2000"),
    "kannan-vempala-vetta": _spectral(
        "KannanVempalaVetta", "recursive cuts by conductance", "Kannan et al. 2000"
    ),
    "perona-freeman": _spectral(
        "PeronaFreeman",
        "peeling off foreground groups",
        "after Perona and Freeman 1998",
    ),
    "scott-longuet-higgins": _spectral(
        "ScottLonguetHiggins",
        "relocalised eigenvectors",
        "after Scott and Longuet-Higgins 1990",
    ),
    "ng-jordan-weiss": _spectral(
        "NgJordanWeiss", "k-means on normalised eigenvectors", "Ng et al. 2002"
    ),
    "meila-shi": _spectral("MeilaShi", "the random walk's eigenvectors", "Meila and Shi 2001"),
    "spectral-nmf": _spectral("SpectralNMF", "symmetric NMF of a graph", "after Wang and Fu 2011"),
    "spectral-ica": _spectral(
        "SpectralICA", "independent components of a graph", "after Wang and Fu 2011"
    ),
    "spectral-margin": _spectral(
        "MarginSpectral", "margin-based spectral clustering", "Zhang and Jordan 2008"
    ),
    "spectral-ensemble": _spectral(
        "SpectralEnsemble",
        "a bagged spectral ensemble",
        "after Jia et al. 2011",
        takes="points",
        finds=_SPECTRUM,
    ),
    "kernel-kmeans": _spectral("KernelKMeans", "weighted kernel k-means", "Dhillon et al. 2004"),
    "kernel-spectral": _spectral(
        "KernelSpectral",
        "sparse kernel spectral clustering",
        "Alzate and Suykens 2011",
        finds=_SPECTRUM,
        takes="points",
    ),
    "bach-jordan": _spectral(
        "BachJordan",
        "spectral clustering with a learnt similarity",
        "Bach and Jordan 2004",
        finds=_SPECTRUM,
        needs="examples",
        takes="points",
        discovers=False,
    ),
    "coclustering": _spectral(
        "Coclustering",
        "spectral co-clustering",
        "Dhillon 2001",
        finds=("analyses.blocks.coclusters", *_structures("confidence")),
        takes="amounts",
        biclusters=True,
        discovers=False,
    ),
    "subspace": _subspace(
        "SubspaceClustering",
        "ridge or elastic-net self-expression",
        "after Lu et al. 2012",
        finds=(*_GRAPH, *_structures("subspace_choice")),
    ),
    "ssc": _subspace("SparseSubspace", "sparse subspace clustering", "Elhamifar and Vidal 2013"),
    "ssc-blocks": _subspace(
        "BlockSubspace", "sparse subspace clustering in random blocks", "after Zhang et al. 2022"
    ),
    "ssc-omp": _subspace(
        "PursuitSubspace", "subspace clustering by matching pursuit", "You et al. 2016"
    ),
    "s3comp": _subspace(
        "StochasticSubspace", "stochastic sparse subspace clustering", "Chen et al. 2020"
    ),
    "resolve": _binary(
        "Resolve", "the fewest compatible groups, with a bound", "after Figueroa et al. 2004"
    ),
    "resolve-gcp": _binary(
        "GreedyCliques",
        "greedy clique partition",
        "after Figueroa et al. 2004",
        finds=_structures("confidence"),
    ),
    "resolve-lp": _binary(
        "RoundedCover", "rounding of the set-cover programme", "after Vazirani 2001"
    ),
    "biclique-partition": _bicliques(
        "BicliquePartition",
        "an exact partition into all-ones blocks",
        "after Bein et al. 2008",
        may_find_none=True,
    ),
    "biclique-cover": _bicliques(
        "BicliqueCover", "the fewest all-ones blocks that hold every 1", "after Ene et al. 2008"
    ),
    "quasi-biclique": _bicliques("QuasiBiclique", "the largest dense block", "our definition"),
    "quasi-biclique-partition": _bicliques(
        "QuasiBicliquePartition", "a partition into dense blocks", "our definition"
    ),
    "kmeans": Entry("sklearn.cluster.KMeans", "Lloyd's k-means", "Lloyd 1982", {"n_init": 3}),
    "ikmeans": _centroid(
        "IKMeans", "k-means from anomalous patterns", "Chiang and Mirkin 2010", overcounts=True
    ),
    "imwk-means": _centroid(
        "MinkowskiKMeans",
        "Minkowski k-means with feature weights",
        "de Amorim and Mirkin 2012",
        finds=_structures("feature_weights"),
        overcounts=True,
    ),
    "kmedoids": _centroid(
        "KMedoids",
        "partitioning around medoids",
        "Kaufman and Rousseeuw 1990",
        finds=_structures("medoids"),
        takes="distances",
        most_samples=MAX_SAMPLES,
    ),
    "fuzzy-cmeans": _centroid(
        "FuzzyCMeans", "fuzzy c-means", "Bezdek 1981", finds=_structures("memberships")
    ),
    "mixture": Entry(
        "sklearn.mixture.GaussianMixture",
        "a mixture of Gaussians",
        "Dempster et al. 1977",
        {"n_init": 5},
        k_name="n_components",
        finds=_structures("memberships"),
    ),
    "som": _centroid(
        "SelfOrganisingMap", "a self-organising map", "Kohonen 2001", finds=_structures("units")
    ),
    "stream-kmeans": _centroid(
        "StreamKMeans",
        "k-means in one pass",
        "after Sculley 2010",
        finds=_structures("explained"),
        discovers=False,
        when_scaled={"standardise": False},
    ),
    "phases": _centroid(
        "Phases",
        "the stable phases of one series",
        "Killick et al. 2012",
        discovers=False,
        orders_groups=True,
    ),
    "spatial-agents": _centroid(
        "SpatialAgents",
        "spatial clustering by recruiting agents",
        "after Mirkin 2011",
        discovers=False,
    ),
    "ward": Entry(
        _LINKAGE,
        "Ward's linkage",
        "Ward 1963",
        _TREE | {"linkage": "ward"},
        most_samples=MAX_LINKED,
        finds=_structures("tree"),
    ),
    "average-linkage": Entry(
        _LINKAGE,
        "average linkage",
        "Sokal and Michener 1958",
        _TREE | {"linkage": "average"},
        takes="distances",
        most_samples=MAX_LINKED,
        finds=_structures("tree"),
    ),
    "divisive": Entry(
        "unshuffle.hierarchy.Divisive",
        "splitting by principal directions",
        "after Boley 1998",
        finds=_structures("tree"),
    ),
    "single-cluster": _additive(
        "SingleCluster", "one tight cluster at a time", "after Mirkin 1987", finds=_OVERLAPS
    ),
    "adclus": _additive(
        "Adclus", "overlapping additive clusters", "Shepard and Arabie 1979", finds=_OVERLAPS
    ),
    "block-model": _additive(
        "BlockModel",
        "groups and the links between them",
        "after Mirkin 2011",
        finds=_structures("links", "explained"),
        orders_groups=False,
    ),
    "box-biclusters": _additive(
        "BoxBiclusters",
        "additive boxes",
        "Mirkin et al. 1995",
        takes="amounts",
        biclusters=True,
        finds=("analyses.blocks.boxes", *_structures("explained")),
    ),
    "consensus": Entry(
        "unshuffle.discovery.ConsensusKMeans",
        "the groups of discover at a given k",
        "after Monti et al. 2003",
        takes="measurements",
        finds=_structures("confidence"),
        orders_groups=True,
        discovers=False,
    ),
}


def lookup(name: str) -> Entry:
    if not isinstance(name, str):
        raise InputError(f"Give the name of a method, such as 'kmeans', not {name!r}.")
    if name.lower() in CATALOG:
        return CATALOG[name.lower()]
    hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, CATALOG, n=1))
    names = listed(list(CATALOG), most=len(CATALOG))
    raise InputError(f"Unknown method '{name}'.{hint} The methods are {names}.")


def method(name: str, **parameters: Any) -> Any:
    """Return the scikit-learn estimator of that name, with `parameters` set.

    `random_state` is accepted for every method, and ignored by those that draw nothing.
    """
    entry = lookup(name)
    estimator = _imported(entry.estimator)(**entry.parameters)
    if "random_state" not in estimator.get_params():
        parameters.pop("random_state", None)
    if "n_clusters" in parameters:
        parameters[entry.k_name] = parameters.pop("n_clusters")
    return estimator.set_params(**parameters)


def finders(name: str) -> list[Callable[[Any], Any]]:
    """The functions that read what this method finds beside its labels."""
    paths = (*lookup(name).finds, *_structures("convergence"))
    return [_imported(f"unshuffle.{path}") for path in paths]


def _imported(path: str) -> Any:
    return resolve_name(":".join(path.rsplit(".", 1)))


def k_name_of(estimator: Any) -> str:
    """The parameter that holds its number of groups."""
    entry = entry_of(estimator)
    return entry.k_name if entry else "n_clusters"


def entry_of(estimator: Any) -> Entry | None:
    """The row of one of our own estimators, or of the nearest class that it derives from."""
    paths = [
        f"{home}.{kind.__name__}"
        for kind in type(estimator).__mro__
        for home in (kind.__module__, kind.__module__.split("._")[0])
    ]
    rows = {entry.estimator: entry for entry in CATALOG.values()}
    return next((rows[path] for path in paths if path in rows), None)
