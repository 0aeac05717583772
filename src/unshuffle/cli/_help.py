"""One layout for the help of every command."""

from typing import Any

from typer.core import TyperCommand

_ARGUMENTS = "Arguments"
_MAIN = "Options"
ANNOTATIONS = "Annotations"
CHOOSING = "Choosing samples and features"
READING = "Reading the file"
INTENSITIES = "Calling intensities"
PARTICULAR = "For particular methods"
FIGURES = "Figures"
RUNNING = "Running"


class SectionedCommand(TyperCommand):
    """Plain help in sections. Typer's own has sections only in boxes, beside Python's types."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        titles = [_ARGUMENTS, _MAIN, FIGURES, ANNOTATIONS, CHOOSING]
        titles += [READING, INTENSITIES, PARTICULAR, RUNNING]
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in titles}
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                text = getattr(parameter, "help", None) or ""
                sections[_ARGUMENTS].append((str(parameter.metavar), text))
            elif record := parameter.get_help_record(ctx):
                sections[getattr(parameter, "rich_help_panel", None) or _MAIN].append(record)
        width = max(len(name) for records in sections.values() for name, _ in records)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl([(name.ljust(width), text) for name, text in records])
