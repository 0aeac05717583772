"""The kinds of data that one fit takes."""

from unshuffle import catalog
from unshuffle._core.errors import InputError
from unshuffle._core.wording import check_choice
from unshuffle.data.dataset import Dataset
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery.inputs.base import Data
from unshuffle.discovery.inputs.counts import Counts, Flows
from unshuffle.discovery.inputs.measurements import Measurements, OneUnit, Stream
from unshuffle.discovery.inputs.mixed import Mixed
from unshuffle.discovery.inputs.pairs import Edges, SquareTable
from unshuffle.discovery.inputs.series import Phases, Series
from unshuffle.discovery.inputs.spatial import Spatial
from unshuffle.discovery.inputs.strings import Sequences, Texts
from unshuffle.discovery.task import Task
from unshuffle.preprocessing import as_allele_counts, pairwise_kind, pairwise_table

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


def as_kind(dataset: Dataset, task: Task) -> Data:
    """What the task says that the data are, or else what they look like."""
    if dataset.graph is not None:
        return Edges(dataset, task)
    if "diploid" not in task.parameters:  # that setting is about the columns as they are
        is_prepared = task.kind in (None, "table") and task.prepare is not False
        dataset = as_allele_counts(dataset, guess=is_prepared)
    if task.kind is not None:
        check_choice("kind", task.kind, list(KINDS))
        if KINDS[task.kind] is Edges:
            raise InputError("A list of edges is given as the matrix that read_edges returns.")
        if KINDS[task.kind] is not SquareTable:
            return KINDS[task.kind](dataset, task)
    matrix = as_matrix(dataset)
    takes = catalog.lookup(task.method or "spectral").takes
    images = task.kind is None and task.parameters.get("image_shape", dataset.image_shape)
    as_it_is = images or task.prepare or takes in ("amounts", "values", "measurements")
    if not as_it_is and (pairs := pairwise_table(matrix, task.kind)) is not None:
        return SquareTable(matrix, task, pairs, task.kind or pairwise_kind(pairs))
    return Measurements(matrix, task)
