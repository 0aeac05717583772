"""help() on an estimator gives all its parameters and attributes, a reference and an example."""

import ast
import doctest
import inspect
import re
from importlib import import_module
from pydoc import locate

import pytest
from sklearn.base import BaseEstimator

from unshuffle._core.docstrings import split_sections
from unshuffle.catalog import CATALOG

FAMILIES = [
    "additive",
    "binary",
    "centroid",
    "hierarchy",
    "nmf",
    "preprocessing",
    "spectral",
    "subspace",
]


def our_estimators():
    """Those of the catalog, and the others that the families export, base classes aside."""
    paths = {entry.estimator for entry in CATALOG.values()}
    found = {path: locate(path) for path in paths if path.startswith("unshuffle.")}
    bases = {base for cls in found.values() for base in cls.__mro__[1:]}
    for family in FAMILIES:
        package = import_module(f"unshuffle.{family}")
        for name in package.__all__:
            cls = getattr(package, name)
            if inspect.isclass(cls) and issubclass(cls, BaseEstimator) and cls not in bases:
                found[f"{package.__name__}.{name}"] = cls
    return dict(sorted(found.items()))


ESTIMATORS = our_estimators()
pytestmark = pytest.mark.parametrize("cls", ESTIMATORS.values(), ids=list(ESTIMATORS))


def section(cls, title):
    _, sections = split_sections(cls.__doc__)
    return sections.get(title, "")


def entries(cls, title):
    """The type that is given for each name, all of which must have a description."""
    text = section(cls, title)
    described = re.findall(r"^(\w+) : (.+)\n    \S", text, re.MULTILINE)
    assert [name for name, _ in described] == re.findall(r"^\S+", text, re.MULTILINE)
    return dict(described)


def test_the_parameters_are_those_that_it_takes(cls):
    assert list(entries(cls, "Parameters")) == list(inspect.signature(cls).parameters)
    assert set(entries(cls, "Parameters")) == set(cls().get_params(deep=False))


def test_the_stated_defaults_are_the_real_ones(cls):
    stated = {
        name: ast.literal_eval(kind.rpartition(", default=")[2])
        for name, kind in entries(cls, "Parameters").items()
    }
    assert stated == cls().get_params(deep=False)


def test_it_has_a_summary_and_a_reference(cls):
    summary, _ = split_sections(cls.__doc__)
    assert summary
    assert re.search(r"\b(19|20)\d\d\b", section(cls, "References"))


def test_the_example_runs_and_every_fitted_attribute_is_listed(cls):
    example = doctest.DocTestParser().get_doctest(section(cls, "Examples"), {}, "", None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(example, clear_globs=False)
    assert outcome.failed == 0
    assert any(step.want for step in example.examples)

    models = [value for value in example.globs.values() if type(value) is cls]
    assert models, "The example must keep its fitted estimator in a variable."
    names = [name for name in dir(models[0]) if re.fullmatch(r"[a-z]\w*_", name)]
    fitted = {name for name in names if hasattr(models[0], name)}
    assert fitted
    assert fitted <= set(entries(cls, "Attributes"))
