"""A cache for what is costly to make, and is asked for by several threads."""

import threading
from collections.abc import Callable
from typing import TypeVar

from cachetools import LRUCache, cached

Value = TypeVar("Value")


def once(make: Callable[..., Value], most: int = 128) -> Callable[..., Value]:
    """Each value is made by whichever thread asks first, while those that want the same wait. A failure is not kept."""
    return cached(LRUCache(most), condition=threading.Condition())(make)
