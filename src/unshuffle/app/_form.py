"""The controls of a form, with the choices that its command and its files allow."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from unshuffle.app._analysis import Settings
from unshuffle.app._commands import options_of
from unshuffle.app._questions import FIELDS, Field
from unshuffle.catalog import CATALOG


class Control(NamedTuple):
    key: str  # unique on its page
    name: str
    field: Field
    values: list[str]
    is_asked: bool  # a message points to it

    @property
    def stands_out(self) -> bool:
        """Among the ways to read a file, whether it is shown without being asked for."""
        return self.field.widget == "select" or self.is_asked or bool(self.values)


class Known(NamedTuple):
    """What reading the files has shown."""

    offered: Mapping[str, list[str]] = {}
    columns: Sequence[str] = ()
    layers: Sequence[str] = ()
    asked: frozenset[str] = frozenset()


def controls(command: str, settings: Settings, known: Known) -> Iterator[Control]:
    for name, field in FIELDS.items():
        if name not in options_of(command):
            continue
        values = settings.get(name, [])
        is_asked = name in known.asked
        if name == "scale" and known.layers:
            for place, layer in enumerate(known.layers):
                choices = {f"{layer}={scale}": text for scale, text in field.choices.items()}
                own = field._replace(label=f"The values of {layer} are", choices=choices)
                chosen = [value for value in values if value in choices]
                yield Control(f"{name}-{place}", name, own, chosen, is_asked)
            continue
        field = _with_choices(field, name, command, known)
        if field.widget in ("select", "checks"):  # so that nothing is in force unseen
            lost = {value: value for value in values if value not in field.choices}
            field = field._replace(choices={**field.choices, **lost})
        if field.section != "annotations" or known.columns or values or is_asked:
            yield Control(name, name, field, values, is_asked)


def _with_choices(field: Field, name: str, command: str, known: Known) -> Field:
    if field.widget == "offered":
        offered = {v: "every column" if v == "*" else v for v in known.offered.get(name, [])}
        return field._replace(widget="select" if offered else "text", choices=offered)
    columns = {column: column for column in known.columns}
    if field.widget == "column":
        return field._replace(widget="text", choices=columns)
    if field.widget == "columns":
        return field._replace(widget="checks", choices=columns)
    if field.widget == "method":
        methods = {n: f"{n}: {e.title}" for n, e in CATALOG.items() if command in e.commands}
        if options_of(command)[name].multiple:
            return field._replace(widget="checks", choices=methods)
        return field._replace(widget="select", choices=methods)
    return field
