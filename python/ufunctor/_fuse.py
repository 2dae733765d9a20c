"""The decorator."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, Generic, ParamSpec, TypeVar, overload

from . import _tensors
from ._graph import TraceError
from ._nests import leaves
from ._program import MISS, Program
from ._reach import guard
from ._recording import Recording
from ._trace import Trace, is_tracer

P = ParamSpec("P")
R = TypeVar("R")

MOST_PROGRAMS = 16


class Fused(Generic[P, R]):
    """A function that runs as one fused kernel. `fuse` makes one."""

    _fused = True
    _heeds_errstate = True
    __wrapped__: Callable[P, R]

    def __init__(self, function: Callable[P, R], strict: bool) -> None:
        if not callable(function):
            raise TypeError(f"fuse takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._is_strict = strict
        self._programs: tuple[Program, ...] = ()
        self._is_opaque = False

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        for program in self._programs:
            result: R = program(args, kwargs)
            if result is not MISS:
                return result
        result = self._without_program(args, kwargs)
        return result

    def _without_program(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function, given = self.__wrapped__, leaves((*args, *kwargs.values()), (tuple,))
        if any(map(is_tracer, given)):
            return function(*args, **kwargs)
        if any(map(_tensors.is_tensor, given)):
            return _tensors.call(self, args, kwargs)
        recording = Recording(args, kwargs, Trace(self._is_strict, self._heeds_errstate))
        source = recording.trace.source
        plain = f"{source.constant(function)}(*args, **kwargs)"
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            recording.obstacle = "a generator or a coroutine"
        if recording.obstacle:
            if self._is_strict:
                raise TraceError(f"cannot fuse {recording.obstacle}")
            self._keep(source.finish(plain), recording)
            return function(*args, **kwargs)

        is_unchanged = None if self._is_opaque else guard(function, source)
        if not self._record(recording):
            result = function(*args, **kwargs)
            self._keep(source.finish(plain), recording)
            return result
        self._is_opaque = not (is_unchanged and is_unchanged())
        try:
            result, program = recording.finish()
        except (IndexError, ValueError):
            # A bad value shows only now, outside the function, which may have meant to catch it.
            has_handler = getattr(getattr(function, "__code__", None), "co_exceptiontable", b"")
            if self._is_strict or self._is_opaque or recording.trace.has_written or not has_handler:
                raise
            return function(*args, **kwargs)
        if recording.trace.refusal:
            self._keep(source.finish(plain), recording)
        elif program and not self._is_opaque:
            self._keep(program, recording)
        return result

    def _record(self, recording: Recording) -> bool:
        """Gives False if the function failed, and may have done so only because it was traced."""
        trace = recording.trace
        try:
            recording.record(self.__wrapped__)
        except Exception as error:
            is_of_tracers = "'Array'" in str(error) or "'Number'" in str(error)
            if self._is_strict and is_of_tracers and not trace.refusal:
                raise TraceError(f"cannot fuse a call that needs a real array: {error}") from error
            # Once NumPy has taken over, it may have written to an argument.
            if self._is_strict or not (
                trace.is_recording or (is_of_tracers and not trace.has_written)
            ):
                raise
            return False
        return True

    def _keep(self, program: Program, recording: Recording) -> None:
        if recording.trace.may_repeat and not recording.is_lazy:
            self._programs = (program, *self._programs[: MOST_PROGRAMS - 1])

    def explain(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """The plan for these arguments: each pass through memory, with its steps.

        If the function would be left to NumPy, this says why. No result is computed or written.
        """
        if any(map(_tensors.is_tensor, leaves((*args, *kwargs.values()), (tuple,)))):
            return str(_tensors.call(self.explain, args, kwargs))
        recording = Recording(args, kwargs, Trace(True, self._heeds_errstate))
        if recording.obstacle:
            return f"NumPy runs it: cannot fuse {recording.obstacle}"
        try:
            recording.record(self.__wrapped__)
        except TraceError as refusal:
            return f"NumPy runs it: {refusal}"
        code = getattr(self.__wrapped__, "__code__", None)
        names = (
            dict(zip(code.co_varnames[: code.co_argcount] if code else [], args, strict=False))
            | kwargs
        )
        return recording.explain({id(value): name for name, value in names.items()})

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        """By name if another process can import it, and else as its function, without programs."""
        name, function = getattr(self, "__qualname__", ""), self.__wrapped__
        found = functools.reduce(
            lambda within, part: getattr(within, part, None),
            name.split("."),
            sys.modules.get(self.__module__),
        )
        is_named = found is self  # type: ignore[comparison-overlap]
        cloudpickle = sys.modules.get("cloudpickle")
        by_value = cloudpickle.list_registry_pickle_by_value() if cloudpickle else ()
        if is_named and not any(
            f"{self.__module__}.".startswith(f"{of}.") for of in ("__main__", *by_value)
        ):
            return name
        if is_named and isinstance(function, FunctionType):
            function = self._copy
        return Fused, (function, self._is_strict)

    @functools.cached_property
    def _copy(self) -> Any:
        """The function under a name that pickle can find it by, since its own now leads to this."""
        old: Any = self.__wrapped__
        new = FunctionType(
            old.__code__, old.__globals__, old.__name__, old.__defaults__, old.__closure__
        )
        new.__kwdefaults__, new.__qualname__ = old.__kwdefaults__, f"{old.__qualname__}._copy"
        return new

    def __repr__(self) -> str:
        return f"<fused {self.__wrapped__!r}>"


@overload
def fuse(function: Callable[P, R], /, *, strict: bool = False) -> Fused[P, R]: ...
@overload
def fuse(*, strict: bool = False) -> Callable[[Callable[P, R]], Fused[P, R]]: ...
def fuse(function: Any = None, /, *, strict: bool = False) -> Any:
    """Makes a function of NumPy calls run as one fused, vectorised and parallel kernel.

    It takes NumPy's arrays, PyTorch's and JAX's on the CPU, and Dask's, and returns the same kind.
    What cannot be traced, such as a sort or a branch on data, is left to NumPy. With `strict=True`
    that raises `TraceError`. `.explain(*args)` shows the plan.
    """
    return functools.partial(Fused, strict=strict) if function is None else Fused(function, strict)
