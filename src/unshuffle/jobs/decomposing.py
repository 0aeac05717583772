"""The command `decompose` as a function."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike
from typing import Any

from unshuffle import catalog
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_RUNS
from unshuffle._core.options import option, setting
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import RandomState
from unshuffle._core.wording import check_choice, listed
from unshuffle._runtime.checkpoints import checkpointing
from unshuffle._runtime.context import current_context
from unshuffle.analyses.symbols import symbols_of
from unshuffle.data.layers import are_several
from unshuffle.data.scales import PAIRWISE_SCALES, SCALES
from unshuffle.discovery.decomposition import Decomposition
from unshuffle.discovery.meaning import sets_for, with_enrichment, with_gene_symbols
from unshuffle.discovery.task import Task
from unshuffle.jobs.choice import choice_of, chosen
from unshuffle.jobs.gene_sets import collection_of
from unshuffle.jobs.inputs import (
    accepted,
    as_list,
    loaded,
    request_for,
    survival_names,
    uncertainties,
)
from unshuffle.jobs.network import network_setting
from unshuffle.search.settings import check_settings


def decompose(
    data: Any,
    k: int | Iterable[int] | None = None,
    *,
    method: str | None = None,
    network: Any = None,
    uncertainty: Any = None,
    runs: int | None = None,
    scale: str | None = None,
    annotations: Any = None,
    technical: str | Iterable[str] | None = None,
    survival: tuple[str, str] | None = None,
    gene_sets: Any = None,
    where: Any = None,
    features: Any = None,
    drop_features: Any = None,
    random_state: RandomState = 0,
    n_jobs: int = -1,
    device: str = "cpu",
    checkpoints: str | PathLike[str] | None = None,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
    ignore: str | Iterable[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Decomposition:
    """Find programmes of features, and how much each sample uses them.

    Parameters
    ----------
    data : path, DataFrame, array, sparse matrix or AnnData
        Samples × features: counts, or other values that are not negative.
    k : int or iterable of int, optional
        One number fixes the number of programmes; several are the candidates. By default it is
        chosen from the data, up to 30, and may be 0.
    method : str, optional
        An NMF of the catalog, "bayesian-nmf" or "nca". By default "consensus-nmf", or "nca" if
        there is a network.
    network : path or DataFrame, optional
        For nca: targets × regulators, or a file that `unshuffle.io.read_network` takes.
    uncertainty : path or matrix, optional
        For ls-nmf and bayesian-nmf: each cell's standard deviation.
    runs : int, optional
        The method's random starts or chains (100 for consensus-nmf), and the fits at each
        candidate for k (20).
    scale, annotations, technical, survival, gene_sets, where, features, drop_features : optional
        As in `discover`.
    random_state, n_jobs, device, checkpoints : optional
        As in `discover`.
    samples_in, layer, sheet, values, encoding, ignore : optional
        How the data are read, as in `discover`.
    settings : dict, optional
    **more_settings
        Parameters of the method's estimator, as `--set` gives them.

    Returns
    -------
    Decomposition
    """
    from unshuffle.discovery.decompose import Decomposing, run_decompose  # slow to import

    name = _checked_method(method, network, uncertainty)
    parameters = {**(settings or {}), **more_settings} | network_setting(network, name, encoding)
    if "n_clusters" in parameters:
        raise InputError(f"Give {option('k')}, not {setting('n_clusters')}.")
    if runs is not None:
        parameters["n_init"] = check_count("runs", runs, most=MAX_RUNS)
    if device != "cpu":
        parameters["device"] = device
    if scale is not None:
        check_choice("scale", scale, [each for each in SCALES if each not in PAIRWISE_SCALES])
    fixed = int(k) if isinstance(k, Integral) else None
    checked = check_settings(
        k=k if fixed is None else None, random_state=random_state, n_jobs=n_jobs
    )
    if checked.ks and network is not None:
        raise InputError(f"With a network, {option('k')} is one number: the regulators to keep.")
    if gene_sets is not None and network is not None:
        raise InputError(f"A network names its programmes, so leave out {option('gene_sets')}.")
    task = Task(name, fixed, parameters, checked.seed, n_jobs)
    task.check(())
    asked = Decomposing(checked.ks, runs, scale, as_list(technical), survival)
    collection = collection_of(gene_sets, encoding)
    choice = choice_of(where, features, drop_features, encoding)
    if are_several(data):
        raise InputError("decompose takes one matrix, not layers.")

    request = request_for(
        samples_in=samples_in,
        layer=layer,
        sheet=sheet,
        values=values,
        encoding=encoding,
        ignore=ignore,
        about_samples=[*asked.technical, *survival_names(survival), *choice.columns],
        n_jobs=n_jobs,
        edges=False,
    )
    dataset = chosen(accepted(loaded(data, request, annotations)), choice, scale)
    sigma = uncertainties(uncertainty, dataset, samples_in, encoding)
    sets = sets_for(collection, dataset)
    with checkpointing(checkpoints):
        found = run_decompose(dataset, task, asked, sigma, current_context())
    found = with_gene_symbols(found, symbols_of(dataset))
    return with_enrichment(found, sets if found.scores.size else None)


def _checked_method(method: str | None, network: Any, uncertainty: Any) -> str:
    name = method or ("consensus-nmf" if network is None else "nca")
    entry = catalog.lookup(name)
    if not entry.decomposes:
        able = [each for each, row in catalog.CATALOG.items() if row.decomposes]
        raise InputError(f"{name} gives no programmes. Those that do are {listed(able, 30)}.")
    if uncertainty is not None and entry.needs != "sigma":
        raise InputError(f"Only ls-nmf and bayesian-nmf take {option('uncertainty')}.")
    return name.lower()
