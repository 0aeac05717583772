"""The overloads of `unshuffle.method` agree with the catalog."""

import ast
from pathlib import Path

import unshuffle
from unshuffle import _method
from unshuffle.catalog import CATALOG

STUB = ast.parse(Path(_method.__file__).with_suffix(".pyi").read_text("utf-8"))
*BY_NAME, FALLBACK = [node for node in STUB.body if isinstance(node, ast.FunctionDef)]


def test_each_name_is_typed_as_its_estimator():
    packages = {
        alias.name: node.module
        for node in STUB.body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    typed = [
        (node.value, f"{packages[overload.returns.value.id]}.{ast.unparse(overload.returns)}")
        for overload in BY_NAME
        for node in ast.walk(overload.args.args[0].annotation)
        if isinstance(node, ast.Constant)
    ]
    assert sorted(typed) == sorted((name, entry.estimator) for name, entry in CATALOG.items())


def test_any_other_string_has_a_general_signature():
    assert ast.unparse(FALLBACK.args) == "name: str, **parameters: Any"
    assert _method.method is unshuffle.method
