"""An attribute that is worked out when it is first asked for."""

from collections.abc import Callable
from threading import RLock
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class memoised(Generic[Value]):
    """Like `functools.cached_property`, for an object that several threads use.

    That one holds a single lock for all instances in Python 3.11, and none in later versions.
    """

    def __init__(self, method: Callable[[Any], Value]) -> None:
        self._method = method
        self._locks: dict[int, Any] = {}  # by instance, while its value is being worked out
        self.__doc__ = method.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        name = self._method.__name__
        known = vars(instance)
        try:
            with self._locks.setdefault(id(instance), RLock()):
                if name not in known:
                    known[name] = self._method(instance)
        finally:
            self._locks.pop(id(instance), None)
        return known[name]
