"""What lets several threads share a model."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Generic, TypeVar

from cachetools import LRUCache, cached

Value = TypeVar("Value")


def once(make: Callable[..., Value], most: int = 128) -> Callable[..., Value]:
    """Each value is made by whichever thread asks first, while those that want the same wait. A failure is not kept."""
    return cached(LRUCache(most), condition=threading.Condition())(make)


class cached_property(Generic[Value]):  # it stands in for the standard library's
    """Python 3.11's own holds one lock for all instances, so that threads would work on one page at a time."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            raise AttributeError(self._compute.__name__)
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


class SharedContext:
    """The first thread to come enters the context, and the last to go leaves it.

    If each did so itself, one would undo a setting that another still needs, and the last would leave it set.
    """

    def __init__(self, context: Callable[[], AbstractContextManager[object]]) -> None:
        self._context, self._stack = context, ExitStack()
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._stack.enter_context(self._context())
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stack.close()
