"""All that follows once the groups are known. No part of it may cost the labels."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.data.matrix import Matrix
from unshuffle.discovery import _tables
from unshuffle.discovery._annotations import Known, associate, survival_curves
from unshuffle.discovery._criteria import gap_statistic, residuals
from unshuffle.discovery._failures import Failures
from unshuffle.discovery._intake import Intake
from unshuffle.discovery._large import Census, fit_atlas, layout
from unshuffle.discovery._markers import group_profiles, named_markers, rank_markers
from unshuffle.discovery._metagenes import fit_metagenes
from unshuffle.discovery._prediction import fit_classifier, namesakes_by_size, with_members
from unshuffle.discovery._result import Discovery
from unshuffle.discovery._robustness import robustness
from unshuffle.discovery._search import Search, Split, nested_splits
from unshuffle.discovery._settings import Progress


def describe(
    matrix: Matrix,
    intake: Intake,
    known: Known,
    found: Search,
    labels: Ints,
    confidence: Floats,
    progress: Progress,
) -> Discovery:
    """The result, but for the record of how it was made."""
    cohort, roster, k = intake.cohort, intake.roster, int(labels.max()) + 1
    values, scale, settings = cohort.values, cohort.scale, cohort.settings
    failures, has_features, crowd = Failures(found.failures), intake.pairs is None, intake.crowd
    placed = _placed(intake, labels)
    splits: list[Split] = []
    metagenes = None
    extras: dict[str, Any] = {}
    if k > 1:
        for group in range(0 if found.tangled else k):
            progress("Looking inside each group", group, k)
            with failures.surviving(f"The search inside group {group + 1}"):
                splits += list(nested_splits(cohort, np.flatnonzero(labels == group), (group + 1,)))
        progress("Trying other features and methods", 0, 2)
        with failures.surviving("NMF"):
            if has_features and not found.tangled:
                metagenes = fit_metagenes(values, scale, labels, k, settings, brief=bool(crowd))
        progress("Trying other features and methods", 1, 2)
        with failures.surviving("The check with other features and methods"):
            plain = found._replace(points=crowd.points[crowd.sketch]) if crowd else found
            extras["robustness"] = robustness(cohort, plain, labels, metagenes)
        progress("Trying other features and methods", 2, 2)
    survey, ks = found.survey, list(found.consensus)
    with failures.surviving("The further criteria for k"):
        survey = survey.join(
            gap_statistic(found.points, ks, settings.seed, settings.n_jobs), on="k"
        )
        if has_features:
            survey = survey.join(residuals(values, scale, ks, settings), on="k")
    with failures.surviving("The comparison with the annotations"):
        extras |= _annotation_tables(intake, known, placed)
    features = matrix.features[intake.features].rename("feature")
    with failures.surviving("The model for new samples"):
        if crowd:
            extras["atlas"] = fit_atlas(crowd, placed.to_numpy(), intake.shifts)
        elif has_features:
            ordered = namesakes_by_size(values, features, intake.preparation.means)
            classifier = fit_classifier(ordered, labels, scale, settings.seed, intake.shifts)
            if settings.spectral or found.pieces:
                classifier = with_members(classifier, ordered, labels, scale, settings.seed)
            extras["classifier"] = classifier

    searched = features[crowd.axes.leading] if crowd else features
    components, shares = _tables.metagene_tables(metagenes, searched, roster)
    structure, p_value = cohort.judged(found.evidence)
    by_rule = "gaps" if found.by_gaps else "cophenetic" if settings.factorises else "score"
    return Discovery(
        k=k,
        structure=structure,
        p_value=p_value,
        best_k=found.best_k,
        chosen_by="user" if settings.fixed else by_rule,
        samples=_tables.sample_table(roster, labels, confidence, found, splits, metagenes),
        survey=survey,
        evidence=_tables.evidence_table(found.evidence),
        splits=_tables.split_table(splits),
        consensus=_tables.consensus_tables(found, roster),
        coordinates=_tables.coordinate_table(
            layout(crowd) if crowd else found.points, placed.index
        ),
        metagenes=components,
        metagene_shares=shares,
        preparation=intake.preparation,
        steps=[],
        settings={},
        source={},
        failures=list(failures),
        **_feature_tables(matrix, intake, labels, placed.to_numpy()),
        **extras,
    )


def _placed(intake: Intake, labels: Ints) -> pd.Series:
    """The labels by id: of the searched samples, or of all that a sketch stands for."""
    if intake.crowd:
        return intake.roster.following(labels).spread(labels, float).dropna().astype(int)
    return pd.Series(labels, intake.roster.searched_ids)


def _feature_tables(matrix: Matrix, intake: Intake, labels: Ints, placed: Ints) -> dict[str, Any]:
    roster, values = intake.roster, intake.cohort.values[:, : len(intake.features)]
    features = matrix.features[intake.features].rename("feature")
    census = intake.crowd and Census(intake.crowd, placed)
    profiles = census.profiles if census else group_profiles(values, labels)
    one_unit = intake.cohort.scale != "table"
    markers = (
        census.markers(one_unit) if census else rank_markers(values, labels, profiles, one_unit)
    )
    leading = _tables.leading_markers(markers, labels.max() + 1)
    if intake.pairs is None:
        cells = census.sketched(leading) if census else values[:, leading]
        shown = pd.DataFrame(cells, roster.searched_ids, features[leading])
    else:
        shown = _tables.pair_table(intake.pairs, labels, roster)
    return {
        "markers": named_markers(markers, matrix.features, matrix.descriptions, intake.features),
        "marker_values": shown,
        "centres": _tables.centre_table(profiles, features),
    }


def _annotation_tables(intake: Intake, known: Known, placed: pd.Series) -> dict[str, pd.DataFrame]:
    """Repeated samples count once, as they do in the search."""
    measured = intake.measured.drop(columns=known.columns.columns, errors="ignore")
    columns = known.columns.join(measured).rename_axis("sample")
    if not placed.any():
        return {"annotations": columns}
    groups = placed + 1
    technical, seed = [*known.technical, *measured], intake.cohort.settings.seed
    return {
        "annotations": columns,
        "associations": associate(columns, technical, known.endpoints, groups, seed),
        "survival": survival_curves(known.endpoints, groups),
    }
