"""The scripts and styles that a page carries inside it."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from markupsafe import Markup

_FOLDER = Path(__file__).with_name("static")
# In this order they make one script: each uses only what those before it define.
_OWN = ("page", "tables", "figures", "features", "colouring", "plot", "explorer", "markers", "main")
_BOKEH = ("bokeh", "bokeh-api")


@cache
def style() -> Markup:
    return Markup((_FOLDER / "report.css").read_text("utf-8"))


@cache
def own_script() -> Markup:
    return Markup("\n".join((_FOLDER / f"{name}.js").read_text("utf-8") for name in _OWN))


@cache
def plotting_script() -> Markup:
    """BokehJS, from the installed package. Importing that would take as long as a small search."""
    folder = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js")))
    return Markup("\n".join((folder / f"{name}.min.js").read_text("utf-8") for name in _BOKEH))
