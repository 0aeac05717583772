"""UMAP and t-SNE maps of the components that were searched."""

import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.options import option
from unshuffle.analyses.groups import Groups


def map_of(groups: Groups, view: str) -> pd.DataFrame:
    """By searched sample, its place under "umap" or "tsne". The groups have no say in it."""
    points = groups.selection.survey.points
    n = len(points)
    seed = groups.settings.seed % 2**32
    if view == "umap":
        try:
            umap = import_extra("umap", "umap")
        except InputError as error:
            raise InputError(f"UMAP: {error}. {option('view', 'tsne')} needs none.") from None
        model = umap.UMAP(n_neighbors=min(15, n - 1), min_dist=0.3, random_state=seed, n_jobs=1)
    else:
        from sklearn.manifold import TSNE

        start = "pca" if points.shape[1] > 1 else "random"
        model = TSNE(perplexity=min(30, (n - 1) / 3), init=start, random_state=seed)
    # With several threads, the order of the sums and so the map would differ from run to run.
    with groups.context.step("Making the map"), threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are about settings that the user does not choose
        places = model.fit_transform(points).astype(float)
    return groups.by_id(places, np.arange(n), [f"{view}_1", f"{view}_2"])
