from . import (
    additive as additive,
    binary as binary,
    catalog as catalog,
    centroid as centroid,
    datasets as datasets,
    discovery as discovery,
    hierarchy as hierarchy,
    io as io,
    metrics as metrics,
    nmf as nmf,
    preprocessing as preprocessing,
    similarity as similarity,
    spectral as spectral,
    subspace as subspace,
)
from ._core.errors import InputError as InputError
from ._method import method as method
from .discovery import Discovery as Discovery, Result as Result
from .io import read as read, read_annotations as read_annotations, read_edges as read_edges
from .jobs.commands import (
    bicluster as bicluster,
    cluster as cluster,
    compare as compare,
    discover as discover,
    predict as predict,
    resolve as resolve,
    segment as segment,
    validate as validate,
)
from .jobs.decomposing import decompose as decompose
from .jobs.inspection import inspect as inspect
from .store.folder import load as load, save as save

__version__: str
