"""The Python that repeats a traced call: it checks that the trace still holds, and runs the kernel.

    def program(args, kwargs):
        try:
            a0, a1, = args
            if not (type(a0) is k0 and a0.dtype == k1 and a0.ndim == 2): return MISS
            if not (type(a1) is k2): return MISS
            s3 = k4(k5, a1)
            r = k6(a0, s3)
        ...
        return r[0]

Its text holds only names and counts. Every value from the user's code is one of its constants.
"""

import functools
from collections.abc import Callable
from types import CodeType
from typing import Any

MISS = object()
"""What a program returns if it is not for these arguments."""

Program = Callable[[tuple[Any, ...], dict[str, Any]], Any]

# Whatever goes wrong is met again by the trace that follows, which knows what NumPy would do.
_FRAME = """
def program(args, kwargs):
    try:
        {}
    except MemoryError:
        raise
    except Exception:
        return MISS
    return {}
"""


class Source:
    """A program that is being written."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self.variables = 0

    def variable(self, prefix: str) -> str:
        self.variables += 1
        return f"{prefix}{self.variables}"

    def constant(self, value: Any) -> str:
        name = self.variable("k")
        self.constants[name] = value
        return name

    def assign(self, expression: str) -> str:
        name = self.variable("s")
        self.lines.append(f"{name} = {expression}")
        return name

    def require(self, condition: str) -> None:
        self.lines.append(f"if not ({condition}): return MISS")

    def require_type(self, name: str, value: Any) -> None:
        self.require(f"type({name}) is {self.constant(type(value))}")

    def require_equal(self, name: str, value: Any) -> None:
        """Zeros of both signs count as different, and all NaNs as the same."""
        if value == 0 or value != value:
            name, value = f"repr({name})", repr(value)
        self.require(f"{name} == {self.constant(value)}")

    def finish(self, result: str) -> Program:
        namespace = {**self.constants, "MISS": MISS}
        exec(_compiled(_FRAME.format("\n        ".join(self.lines), result)), namespace)
        program: Program = namespace.pop("program")
        return program


@functools.lru_cache(64)
def _compiled(text: str) -> CodeType:
    return compile(text, "<ufunctor program>", "exec")
