"""Griffe extension: it reads the source, where a `documented` class's docstring is incomplete."""

from typing import Any

from griffe import Class, Extension, Object, dynamic_import


class ComposedDocstrings(Extension):
    def on_instance(self, *, obj: Object, **_: Any) -> None:
        if not isinstance(obj, Class) or not obj.docstring:
            return
        decorators = [decorator.callable_path for decorator in obj.decorators]
        if "unshuffle._core.docstrings.documented" in decorators:
            obj.docstring.value = dynamic_import(obj.path).__doc__
