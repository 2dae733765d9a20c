"""The real arrays that a function can reach other than as its array arguments.

A trace puts off its writes to arguments, so it is wrong if the function reads the same memory by
another name.
"""

import gc
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ._bytecode import scan
from ._reach import is_unchanging
from ._tensors import is_tensor

MOST_OBJECTS = 2000


def reachable_arrays(roots: list[Any]) -> list[np.ndarray] | None:
    """None if there are too many objects to look through, or another library's array."""
    arrays, pending, seen = [], list(roots), dict[int, Any]()
    while pending:
        value = pending.pop()
        if id(value) in seen or is_unchanging(value):
            continue
        seen[id(value)] = value
        if len(seen) > MOST_OBJECTS or is_tensor(value):
            return None
        if isinstance(value, np.ndarray):
            arrays.append(value)
        elif type(value) is FunctionType:
            pending += _named_by(value)
        elif hasattr(type(value), "_fused"):
            pending.append(value.__wrapped__)
        elif type(value) is not CodeType:
            pending += gc.get_referents(value)
    return arrays


def _named_by(function: FunctionType) -> Iterator[Any]:
    """Its defaults, its closure, and the globals and modules' attributes that it names."""
    if str(function.__module__).partition(".")[0] in ("numpy", "scipy", "ufunctor"):
        return
    yield from (function.__defaults__, function.__kwdefaults__, function.__closure__)
    for read in scan(function.__code__).reads:
        value = function.__globals__.get(read.name) if read.is_global else None
        for name in read.attributes:
            if isinstance(value, ModuleType):
                value = inspect.getattr_static(value, name, None)
        yield value
