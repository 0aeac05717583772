"""How a file is read. The search is slow to import, and only the preview needs it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from unshuffle import io
from unshuffle._core.errors import InputError
from unshuffle._core.wording import check_choice
from unshuffle.data.dataset import Dataset
from unshuffle.data.kinds import Kind
from unshuffle.data.layers import are_several
from unshuffle.jobs.inputs import each_input, is_path, loaded, request_for, survival_names


class Inspection(NamedTuple):
    """`facts()` is for programs, and `lines()` for people."""

    dataset: Dataset
    kind: str | None
    survival: tuple[str, str] | None
    scale: str | Mapping[str, str] | None = None

    def facts(self) -> dict[str, Any]:
        return io.file_facts(self.dataset)

    def lines(self) -> list[str]:
        """The first cells and, for a matrix, what `discover` would make of it."""
        return io.file_summary(self.dataset) + self.steps()

    def steps(self) -> list[str]:
        """What `discover` would do with the values and the annotations."""
        dataset = self.dataset
        if self.kind not in (None, "table") or dataset.kind or dataset.source.obstacle:
            return []
        from unshuffle.discovery.discover import Question, preview

        return preview(dataset, Question(self.scale, survival=self.survival))

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def inspect(
    data: Any,
    *,
    annotations: Any = None,
    survival: tuple[str, str] | None = None,
    kind: str | None = None,
    scale: str | Mapping[str, str] | None = None,
    codes: bool = False,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
    ignore: Any = None,
) -> Inspection:
    """Say how a file is read, without searching it.

    Parameters
    ----------
    data : path, or a list or dict of them
        Several are joined as in `discover`.
    annotations, survival, scale, samples_in, layer, sheet, values, encoding, ignore : optional
        As in `discover`.
    kind : str, optional
        As in `cluster`.
    codes : bool, default=False
        Read calls, alleles or letters, as `resolve` does.

    Returns
    -------
    Inspection
        Print it to read it. `facts()` is a dict.
    """
    if not all(map(is_path, each_input(data))):
        raise InputError("inspect says how a file is read, so it takes a path.")
    if kind is not None:
        check_choice("kind", kind, get_args(Kind))
    request = request_for(
        kind,
        ignore,
        samples_in=samples_in,
        layer=layer,
        sheet=sheet,
        values=values,
        encoding=encoding,
        about_samples=survival_names(survival),
    )
    if scale:
        request = request._replace(edges=False)
    if codes:
        kind = "codes"
        request = request._replace(kind=kind, edges=False)
    if are_several(data):
        from unshuffle.jobs.layers import loaded_together  # slow to import

        return Inspection(loaded_together(data, request, annotations, scale), kind, survival, scale)
    return Inspection(loaded(data, request, annotations), kind, survival, scale)
