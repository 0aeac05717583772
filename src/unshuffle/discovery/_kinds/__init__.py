"""The kinds of data that one fit takes."""

from unshuffle import catalog
from unshuffle._core.errors import InputError
from unshuffle._core.wording import check_choice
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery._kinds.base import Data, Fitted, Given
from unshuffle.discovery._kinds.counts import Counts, Flows
from unshuffle.discovery._kinds.measurements import Measurements, OneUnit, Stream
from unshuffle.discovery._kinds.mixed import Mixed
from unshuffle.discovery._kinds.pairs import Edges, SquareTable
from unshuffle.discovery._kinds.series import Phases, Series
from unshuffle.discovery._kinds.spatial import Spatial
from unshuffle.discovery._kinds.strings import Sequences, Texts
from unshuffle.discovery._pairwise import pairwise_kind, pairwise_table
from unshuffle.discovery._task import Task

__all__ = ["KINDS", "Data", "Fitted", "Given", "as_kind"]

KINDS: dict[str, type[Data]] = {
    "table": Measurements,
    "points": Measurements,
    "mixed": Mixed,
    "one-unit": OneUnit,
    "counts": Counts,
    "flows": Flows,
    "similarity": SquareTable,
    "distance": SquareTable,
    "edges": Edges,
    "sequences": Sequences,
    "text": Texts,
    "spatial": Spatial,
    "series": Series,
    "phases": Phases,
    "stream": Stream,
}


def as_kind(given: Given, task: Task) -> Data:
    """What the task says that the data are, or else what they look like."""
    if given.graph is not None:
        return Edges(given, task)
    if task.kind is not None:
        check_choice("kind", task.kind, list(KINDS))
        if KINDS[task.kind] is Edges:
            raise InputError("A list of edges is given as the matrix that read_edges returns.")
        if KINDS[task.kind] is not SquareTable:
            return KINDS[task.kind](given, task)
    matrix = as_matrix(given.frame)
    takes = catalog.lookup(task.method or "spectral").takes
    images = task.kind is None and task.parameters.get("image_shape", given.image_shape)
    as_it_is = images or task.prepare or takes in ("amounts", "values", "measurements")
    if not as_it_is and (pairs := pairwise_table(matrix, task.kind)) is not None:
        return SquareTable(given, task, matrix, pairs, task.kind or pairwise_kind(pairs))
    return Measurements(given, task, matrix)
