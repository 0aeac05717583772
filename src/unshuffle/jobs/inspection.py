"""How a file is read. The search is slow to import, and only the preview needs it."""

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

    def facts(self) -> dict[str, Any]:
        return io.file_facts(self.dataset)

    def lines(self) -> list[str]:
        """The first cells and, for a matrix, what `discover` would make of it."""
        lines = io.file_summary(self.dataset)
        if self.kind not in (None, "table") or self.dataset.kind or self.dataset.source.obstacle:
            return lines
        from unshuffle.discovery.discover import Question, preview

        return lines + preview(self.dataset, Question(survival=self.survival))

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def inspect(
    data: Any,
    *,
    annotations: Any = None,
    survival: tuple[str, str] | None = None,
    kind: str | None = None,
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
    annotations, survival, samples_in, layer, sheet, values, encoding, ignore : optional
        As in `discover`.
    kind : str, optional
        As in `cluster`.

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
    if are_several(data):
        from unshuffle.jobs.layers import loaded_together  # slow to import

        return Inspection(loaded_together(data, request, annotations), kind, survival)
    return Inspection(loaded(data, request, annotations), kind, survival)
