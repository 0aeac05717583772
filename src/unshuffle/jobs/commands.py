"""The commands as functions. Each checks its options, loads its data and runs a workflow."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any

import pandas as pd

from unshuffle import catalog, io
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_SEGMENTS, MIN_SAMPLES
from unshuffle._core.manifest import MODEL
from unshuffle._core.options import option
from unshuffle._core.paths import full_path
from unshuffle._core.seeds import RandomState
from unshuffle._core.wording import check_choice
from unshuffle._runtime.checkpoints import checkpointing
from unshuffle._runtime.context import Event, Labels, Progress, current_context
from unshuffle._runtime.parallel import is_assisted
from unshuffle.analyses.symbols import symbols_of
from unshuffle.data.containers import of_any_kind
from unshuffle.data.dataset import Dataset, Source
from unshuffle.data.layers import are_several, joined_layers
from unshuffle.discovery.clustering import Clustering
from unshuffle.discovery.comparison.result import Comparison
from unshuffle.discovery.comparison.truth import truth_by_id
from unshuffle.discovery.discover import Discovery, Question, run_discover
from unshuffle.discovery.meaning import sets_for, with_enrichment, with_gene_symbols
from unshuffle.discovery.resolve import Resolution, Resolving, run_resolve
from unshuffle.discovery.result import ONE_MATRIX, Result
from unshuffle.discovery.segment import Segmentation, run_segment
from unshuffle.discovery.task import Task
from unshuffle.discovery.validation import Validation, of_one_layer, run_validate
from unshuffle.jobs.choice import Choice, about_some, choice_of, chosen, scale_of_kind
from unshuffle.jobs.gene_sets import collection_of
from unshuffle.jobs.inputs import (
    Location,
    accepted,
    as_list,
    each_input,
    is_path,
    loaded,
    loaded_as_before,
    named_column,
    names_a_file,
    only_column,
    request_for,
    survival_names,
    uncertainties,
)
from unshuffle.jobs.layers import loaded_together, named_inputs, read_layers
from unshuffle.jobs.network import network_setting
from unshuffle.jobs.stacking import stacked
from unshuffle.search.settings import check_settings
from unshuffle.store.folder import load
from unshuffle.store.tables import check_table_destination, save_table

Names = str | Sequence[str] | None


def discover(
    data: Any,
    k: int | Iterable[int] | None = None,
    *,
    method: Any = None,
    scale: str | Mapping[str, str] | None = None,
    runs: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    device: str = "cpu",
    checkpoints: Location | None = None,
    annotations: Any = None,
    adjust: str | Iterable[str] | None = None,
    technical: str | Iterable[str] | None = None,
    survival: tuple[str, str] | None = None,
    gene_sets: Any = None,
    covariates: str | Iterable[str] | None = None,
    protect: str | Iterable[str] | None = None,
    where: Any = None,
    features: Any = None,
    drop_features: Any = None,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
    ignore: Names = None,
    descriptions: Sequence[str] | None = None,
    progress: Callable[[str, int, int], object] | None = None,
    on_labels: Callable[[pd.DataFrame], object] | None = None,
) -> Discovery:
    """Say whether the samples fall into groups, how many, and what marks them.

    Parameters
    ----------
    data : path, DataFrame, array, sparse matrix or AnnData
        Samples × features, with values as they were measured or saved. NaN marks a missing cell.
        A dict or list of those holds several layers of the same samples, which are matched by id.
    k : int or iterable of int, optional
        One number fixes k; several are the candidates. By default as many as there are, up to
        50. Unless k is fixed, "no groups" is always a candidate.
    method : str or estimator, optional
        A name in the catalog, or any scikit-learn clusterer with `n_clusters`. By default
        k-means, whose clusters are joined along the neighbour graph where samples are many.
    scale : {"counts", "linear", "log", "proportion", "binary", "table", "similarity", "distance"}
        The kind of values. By default it is recognised. For layers it may be a dict by their names.
    runs : int, optional
        Resamples per k (100), or for NMF random starts per k (30).
    random_state : int, default=0
    n_jobs : int, default=-1
        Threads; -1 uses every core. The result does not depend on it.
    device : {"cpu", "cuda"}, default="cpu"
        Where NMF runs.
    checkpoints : str or path, optional
        A folder in which finished fits are kept, so that the same call goes on where it stopped.
    annotations : path, DataFrame, Series or a list of them, optional
        What is known about the samples, by id. Each column is tested against the groups. An
        AnnData's `obs` is used too.
    adjust : str or iterable of str, optional
        Annotations, such as a batch, whose effect is removed before the search.
    technical : str or iterable of str, optional
        Annotations to count as technical, beside those whose names say so.
    survival : (str, str), optional
        The annotations that hold the time and the event, if their names do not say so. Write
        "status=2" to say which value marks an event. A time in several columns is
        "event_time,follow_up" or, for dates, "start,end" or "start,event_date,last_contact".
    gene_sets : path, list of paths or dict, optional
        GMT files, or lists of genes by name, to test in each group and metagene. By default the
        biological processes of the Gene Ontology, if the features are human genes.
    covariates : str or iterable of str, optional
        Annotations, such as age or stage, for which the hazard ratios are adjusted.
    protect : str or iterable of str, optional
        Annotations, such as a diagnosis, whose effect is kept when that of `adjust` is removed.
    where : str, list of str or dict, optional
        Only the samples with these annotations: "lineage=B", "stage!=4" or {"stage": [1, 2]}. A
        sample needs one of the values given for each column.
    features, drop_features : path or list of ids, optional
        Only, or all but, these features. Samples are still normalised by all of them.
    samples_in : {"rows", "columns"}, optional
        Where a file has its samples, if not as recognised.
    layer : str, optional
        The matrix to take from an AnnData, or from a file that holds several.
    sheet : str, optional
        The sheet of a workbook.
    values : str, optional
        Which columns of a file hold the measurements, if it has several for each sample: a part of
        their names, such as "LFQ intensity". In a long table, the column of values.
    encoding : str, optional
        That of the files which are not Unicode, such as "windows-1251". By default Windows-1252.
    ignore : str or list of str, optional
        Columns that are annotations, not features.
    descriptions : sequence of str, optional
        One per feature, to be shown beside the markers.
    progress : callable, optional
        Called with a step's name, its parts done and its parts in all.
    on_labels : callable, optional
        Called with the groups and confidences as soon as they are known.

    Returns
    -------
    Discovery
    """
    settings = check_settings(
        k=k, method=method, runs=runs, random_state=random_state, n_jobs=n_jobs, device=device
    )
    question = Question(
        scale, as_list(adjust), as_list(technical), survival, as_list(covariates), as_list(protect)
    )
    choice = choice_of(where, features, drop_features, encoding)
    request = request_for(
        samples_in=samples_in,
        layer=layer,
        sheet=sheet,
        values=values,
        encoding=encoding,
        ignore=ignore,
        about_samples=_columns_named(question, choice),
        n_jobs=n_jobs,
        edges=False if scale else None,
    )
    collection = collection_of(gene_sets, encoding)
    if are_several(data):
        dataset = accepted(loaded_together(data, request, annotations, scale))
    else:
        dataset = accepted(loaded(data, request, annotations))
    if descriptions is not None:
        if len(descriptions) != len(dataset.features):
            raise InputError(
                f"There are {len(descriptions)} descriptions for {len(dataset.features)} features."
            )
        dataset = replace(dataset, descriptions=list(descriptions))
    dataset = chosen(dataset, choice, scale, MIN_SAMPLES)
    sets = sets_for(collection, dataset)

    def call_back(event: Event) -> None:
        if progress and isinstance(event, Progress):
            progress(*event)
        elif on_labels and isinstance(event, Labels):
            on_labels(event.samples)

    # Whatever watches or serves the run expects all of its work within this call.
    is_watched = bool(progress or current_context().listeners)
    context = current_context().listening(call_back)
    with checkpointing(checkpoints):
        at_once = is_watched or is_assisted()
        return run_discover(dataset, question, settings, context, sets, at_once=at_once)


def _columns_named(question: Question, choice: Choice) -> list[str]:
    """In a table that holds them beside the measurements, these are no features."""
    named = [*question.adjust, *question.technical, *question.covariates, *question.protect]
    return [*named, *survival_names(question.survival), *choice.columns]


def cluster(
    data: Any,
    k: int | None = None,
    *,
    method: str | None = None,
    kind: str | None = None,
    select: str | None = None,
    annotations: Any = None,
    gene_sets: Any = None,
    where: Any = None,
    features: Any = None,
    drop_features: Any = None,
    prepare: bool | None = None,
    uncertainty: Any = None,
    network: Any = None,
    classes: str | None = None,
    biclusters: bool = False,
    random_state: RandomState = 0,
    n_jobs: int = -1,
    device: str = "cpu",
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
    ignore: Names = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Clustering:
    """Fit one method once, without the test for groups.

    Parameters
    ----------
    data : path, DataFrame, array, sparse matrix, AnnData or strings
        Samples in rows; or one image, text or sequence per sample. For joint-nmf, a list of paths
        or of matrices.
    k : int, optional
        The number of groups. By default it is chosen from the data.
    method : str, optional
        A name in the catalog. By default, the one that suits the data.
    kind : str, optional
        What the data are, such as "mixed", "edges" or "text". By default it is recognised.
    select : {"pam", "clanc"}, optional
        Keep only the markers that this classifier uses.
    annotations, gene_sets, where, features, drop_features : optional
        As in `discover`.
    prepare : bool, optional
        Whether to prepare the values as `discover` does. By default a table of measurements is
        prepared, and points, images and other kinds of data are not.
    uncertainty : path or matrix, optional
        For ls-nmf and bayesian-nmf: each cell's standard deviation.
    network : path or DataFrame, optional
        For nca: targets × regulators, or a file that `unshuffle.io.read_network` takes.
    classes : str, optional
        For fisher-nmf and bach-jordan: the annotation with the known classes.
    biclusters : bool, default=False
        Read the factors of an NMF as biclusters.
    random_state : int, default=0
    n_jobs : int, default=-1
    device : {"cpu", "cuda"}, default="cpu"
    samples_in, layer, sheet, values, encoding, ignore : optional
        How the data are read, as in `discover`.
    settings : dict, optional
    **more_settings
        Parameters of the method's estimator or of the kind of data, as `--set` gives them.

    Returns
    -------
    Clustering
    """
    from unshuffle.discovery.cluster import check_task, run_cluster  # slow to import

    entry = catalog.lookup(method or "nmf")
    if uncertainty is not None and entry.needs != "sigma":
        raise InputError(f"Only ls-nmf and bayesian-nmf take {option('uncertainty')}.")
    if select is not None:
        check_choice("select", select, ["pam", "clanc"])
    parameters = {**(settings or {}), **more_settings}
    parameters |= network_setting(network, method, encoding)
    if device != "cpu":
        method = method or "nmf"
        check_settings(method=method, device=device)
        parameters["device"] = device
    if biclusters:
        method = method or "nmf"
    seed = check_settings(random_state=random_state, n_jobs=n_jobs).seed
    task = Task(
        method=method,
        k=k,
        parameters=parameters,
        seed=seed,
        n_jobs=n_jobs,
        prepare=prepare,
        biclusters=biclusters or entry.biclusters,
        select=select,
        classes=classes,
        kind=kind,
    )
    check_task(task)
    collection = collection_of(gene_sets, encoding)
    choice = choice_of(where, features, drop_features, encoding)

    request = request_for(
        kind,
        ignore,
        samples_in=samples_in,
        layer=layer,
        sheet=sheet,
        values=values,
        encoding=encoding,
        about_samples=[*as_list(classes), *choice.columns],
        n_jobs=n_jobs,
    )
    if isinstance(data, list | tuple) and len(data) == 1 and isinstance(data[0], PathLike):
        data = data[0]
    if entry.needs == "sets" and isinstance(data, list | tuple):
        dataset = stacked(data, request, annotations)
    else:
        dataset = loaded(data, request, annotations, partial(of_any_kind, kind=kind))
    dataset = chosen(accepted(dataset, numbers_only=False), choice, scale_of_kind(kind))
    sigma = uncertainties(uncertainty, dataset, samples_in, encoding)
    sets = sets_for(collection, dataset)
    found = run_cluster(dataset, task, sigma, current_context())
    return with_enrichment(with_gene_symbols(found, symbols_of(dataset)), sets)


def bicluster(
    data: Any, k: int | None = None, *, method: str | None = None, **options: Any
) -> Clustering:
    """Find blocks of samples and features.

    Parameters
    ----------
    data, k : optional
        As in `cluster`.
    method : str, default="nsnmf-biclusters"
        Any NMF, or a method for biclusters.
    **options
        Those of `cluster`.

    Returns
    -------
    Clustering
        Its table `biclusters` has the members.
    """
    return cluster(data, k, method=method or "nsnmf-biclusters", biclusters=True, **options)


def compare(
    data: Any,
    k: int | None = None,
    *,
    truth: Any = None,
    kind: str | None = None,
    prepare: bool | None = None,
    methods: Iterable[str] | None = None,
    budget: float = 120,
    annotations: Any = None,
    where: Any = None,
    features: Any = None,
    drop_features: Any = None,
    random_state: RandomState = 0,
    n_jobs: int = -1,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
    ignore: Names = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Comparison:
    """Run the methods that suit the data, and recommend one.

    Parameters
    ----------
    data : path, DataFrame, array, sparse matrix, AnnData or strings
        Samples in rows; or one image, text or sequence per sample.
    k : int, optional
        The number of groups, the same for all methods. By default it is chosen from the data.
    truth : Series by sample id, one class per sample, a file or an annotation's name, optional
        Each method is scored against it. It plays no part in k or in the recommendation.
    kind : str, optional
        What the data are, as in `cluster`. By default it is recognised.
    prepare : bool, optional
        Whether to prepare the values, as in `cluster`.
    methods : iterable of str, optional
        Names in the catalog, in place of those that suit the kind.
    budget : float, default=120
        Seconds. A method that would not end within them is left out; one always runs.
    annotations, where, features, drop_features : optional
        As in `discover`.
    random_state : int, default=0
    n_jobs : int, default=-1
    samples_in, layer, sheet, values, encoding, ignore : optional
        How the data are read, as in `discover`.
    settings : dict, optional
    **more_settings
        Those of the kind of data, such as `image_shape` or `window`.

    Returns
    -------
    Comparison
    """
    from unshuffle.discovery.comparison.workflow import (
        check_comparison,
        run_compare,
    )  # slow to import

    parameters = {**(settings or {}), **more_settings}
    image_shape = parameters.pop("image_shape", None)
    seed = check_settings(random_state=random_state, n_jobs=n_jobs).seed
    task = Task(None, k, parameters, seed, n_jobs, prepare=prepare, kind=kind)
    given = [methods] if isinstance(methods, str) else methods or ()
    names = [name.strip() for each in given for name in each.split(",")]
    check_comparison(task, names, budget)
    choice = choice_of(where, features, drop_features, encoding)

    truth_is_file = names_a_file(truth)
    named = [truth] if isinstance(truth, str) and not truth_is_file else []
    request = request_for(
        kind,
        ignore,
        samples_in=samples_in,
        layer=layer,
        sheet=sheet,
        values=values,
        encoding=encoding,
        about_samples=[*named, *choice.columns],
        n_jobs=n_jobs,
    )
    sheets = [truth, *as_list(annotations)] if truth_is_file else annotations
    dataset = loaded(data, request, sheets, partial(of_any_kind, kind=kind))
    dataset = accepted(dataset, numbers_only=False)
    tables = list(dataset.annotations)
    if truth_is_file:
        truth = only_column(tables.pop(0), truth)
    elif is_path(truth):
        truth = named_column(tables, str(truth))
    elif truth is not None:
        truth = truth_by_id(truth, dataset.samples)
    dataset = replace(
        dataset, annotations=tuple(tables), image_shape=image_shape or dataset.image_shape
    )
    if truth is not None and choice.conditions:
        truth = about_some(truth, dataset.samples)
    dataset = chosen(dataset, choice, scale_of_kind(kind))
    found = run_compare(dataset, task, truth, names, budget, current_context())
    return with_gene_symbols(found, symbols_of(dataset))


def resolve(
    data: Any,
    *,
    mismatches: int = 0,
    method: str | None = None,
    time_limit: float = 60,
    missing: Names = None,
    alleles: bool = False,
    diploid: bool = False,
    thresholds: str | float | tuple[float, float] | None = None,
    positive: Names = None,
    negative: Names = None,
    random_state: RandomState = 0,
    n_jobs: int = -1,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
    ignore: Names = None,
) -> Resolution:
    """Find the fewest individuals among genotypes with gaps.

    Parameters
    ----------
    data : path, DataFrame or array
        Samples × loci: 0/1 calls, alleles or letters. NaN and the usual codes mark a gap.
    mismatches : int, default=0
        Allow for typing errors: the alleles in which two samples of a group may differ.
    method : {"resolve", "resolve-gcp", "resolve-lp"}, default="resolve"
    time_limit : float, default=60
        Seconds after which the search ends, with the best answer so far.
    missing : str or list of str, optional
        Further codes for a gap.
    alleles : bool, default=False
        Take every symbol for an allele, however rare.
    diploid : bool, default=False
        Each two columns are one locus.
    thresholds : float or (float, float), optional
        The values are intensities: 0 below, 1 above, and a gap between.
    positive, negative : str or list of str, optional
        The values are intensities, and these samples are the controls that call them.
    random_state : int, default=0
    n_jobs : int, default=-1
    samples_in, layer, sheet, values, encoding, ignore : optional
        How the data are read, as in `discover`.

    Returns
    -------
    Resolution
    """
    asked = Resolving(
        method=(method or "resolve").lower(),
        mismatches=mismatches,
        time_limit=time_limit,
        missing=list(map(str, as_list(missing))),
        alleles=alleles,
        diploid=diploid,
        thresholds=",".join(map(str, as_list(thresholds))) or None,
        positive=as_list(positive),
        negative=as_list(negative),
        seed=check_settings(random_state=random_state, n_jobs=n_jobs).seed,
    )
    asked.check()
    request = request_for(
        None,
        ignore,
        samples_in=samples_in,
        layer=layer,
        sheet=sheet,
        values=values,
        encoding=encoding,
        n_jobs=n_jobs,
        edges=False,
    )
    if asked.of_intensities:
        request = request._replace(missing=asked.missing)
    else:
        request = request._replace(kind="codes")
    return run_resolve(accepted(loaded(data, request)), asked, n_jobs, current_context())


def segment(data: Any, k: int | None = None) -> Segmentation:
    """Divide an image into regions.

    Parameters
    ----------
    data : path, PIL image, or array of shape (height, width) or (height, width, 3)
    k : int, optional
        The number of segments. By default the graph's eigenvalues suggest one.

    Returns
    -------
    Segmentation
    """
    if k is not None and not (isinstance(k, Integral) and 1 <= k <= MAX_SEGMENTS):
        raise InputError(f"k = {k} cannot be used: k is a whole number up to {MAX_SEGMENTS}.")
    image, notes = io.read_image(data) if is_path(data) else (io.as_image(data), [])
    dataset = Dataset(
        image.reshape(1, -1),
        pd.RangeIndex(1),
        pd.RangeIndex(image.size),
        notes=tuple(notes),
        image_shape=image.shape,
        source=Source((full_path(data),) if is_path(data) else ()),
    )
    return run_segment(dataset, k, current_context())


def predict(
    result: Result | Location,
    data: Any,
    *,
    out: Location | None = None,
    details: bool = False,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Place new samples in the groups of an earlier result.

    Parameters
    ----------
    result : Result or path
        What `discover`, `cluster` or `compare` returned or wrote. That of `decompose` gives usages.
    data : path, DataFrame, array, sparse matrix or AnnData
        In the same form as the first samples. For a result of several layers, one of them, or a
        dict or list with any of them.
    out : path, optional
        A CSV file to write the table to.
    details : bool, default=False
        Add the nearest group, the distance from it, and a flag.
    samples_in, layer, sheet, values, encoding : optional
        How the data are read, as in `discover`. By default a file is read with the `layer`,
        `values` and `encoding` that the result was made with.

    Returns
    -------
    DataFrame
        As from `Result.predict`.
    """
    found = result if isinstance(result, Result) else load(result)
    found.checked_predictor()
    inputs: list[Any] = list(filter(is_path, [*each_input(data), result]))
    path = check_table_destination(out, inputs, found.tables.get("usage", ())) if out else None
    features = set(map(str, found.centres.index))
    request = request_for(
        samples_in=samples_in,
        layer=layer,
        sheet=sheet,
        values=values,
        encoding=encoding,
        features=features,
    )
    load_new = partial(loaded_as_before, settings=found.settings, in_memory=found.as_new_samples)
    if "layers" in found.settings and are_several(data):
        dataset = accepted(joined_layers(read_layers(named_inputs(data), request, load_new)))
    elif are_several(data) and all(map(is_path, each_input(data))):
        raise InputError(ONE_MATRIX)
    else:
        dataset = accepted(load_new(data, request))
    placed = found.predict(dataset, details=details)
    current_context().notes(placed.attrs["notes"])
    if path:
        save_table(placed.reset_index(allow_duplicates=True), path)
    return placed


def validate(
    result: Result | Location,
    data: Any,
    *,
    annotations: Any = None,
    technical: str | Iterable[str] | None = None,
    survival: tuple[str, str] | None = None,
    covariates: str | Iterable[str] | None = None,
    where: Any = None,
    scale: str | Mapping[str, str] | None = None,
    random_state: RandomState = 0,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
    ignore: Names = None,
) -> Validation:
    """Place a whole outside cohort in the groups of a result, and say which of them replicate.

    Parameters
    ----------
    result : Result or path
        What `discover`, `cluster` or `compare` returned or wrote.
    data : path, DataFrame, array, sparse matrix or AnnData
        The new cohort. It may come from another platform, and have only some of the features.
        For a result of several layers it is one of them, or a dict with that layer's name.
    annotations, technical, survival, covariates, where, scale : optional
        Those of the new cohort, as in `discover`.
    random_state : int, default=0
    samples_in, layer, sheet, values, encoding, ignore : optional
        How the data are read, as in `discover`.

    Returns
    -------
    Validation
    """
    seed = check_settings(random_state=random_state).seed
    found = result if isinstance(result, Result) else load(result)
    found.check_validation()
    question = Question(scale, (), as_list(technical), survival, as_list(covariates))
    name, data = _one_layer(found, data)
    choice = choice_of(where, None, None, encoding)
    request = request_for(
        samples_in=samples_in,
        layer=layer,
        sheet=sheet,
        values=values,
        encoding=encoding,
        ignore=ignore,
        about_samples=_columns_named(question, choice),
        features=set(map(str, found.centres.index)),
        edges=False,
    )
    dataset = chosen(accepted(loaded(data, request, annotations)), choice, fewest=MIN_SAMPLES)
    if is_path(result):
        read = (*dataset.source.other_files, full_path(result) / MODEL)
        dataset = replace(dataset, source=replace(dataset.source, other_files=read))
    if "layers" in found.settings:
        found = of_one_layer(found, name, dataset)
    return run_validate(found, dataset, question, seed, current_context())


def _one_layer(found: Result, data: Any) -> tuple[str, Any]:
    """What a new cohort is called in messages, which may be the name of a layer; and its data."""
    if not are_several(data):
        return "the new data", data
    named = named_inputs(data)
    if len(named) == 1:
        return next(iter(named.items()))
    if "layers" not in found.settings:
        raise InputError(ONE_MATRIX)
    raise InputError("Groups are validated in one layer at a time. Run it for each of them.")
