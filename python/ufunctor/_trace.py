"""One run of a function on stand-ins for its arguments.

A trace notes each call twice: as a node of the graph, and in a log of what NumPy was asked. At the
first call that the graph cannot take, NumPy replays the log, and the run goes on with real arrays.
So the function's own code runs once, whatever it does, and each write happens in its order.
"""

import contextvars
import functools
import sys
import traceback
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _errstate
from ._aliases import reachable_arrays
from ._engine import FormulaError, is_supported
from ._graph import Node, Shape, TraceError, Untraceable, describe
from ._nests import mapped
from ._program import Source

MOST_CALLS = 50_000
# A program keeps the arrays that its function made without any argument, up to this many bytes.
MOST_CONSTANT_BYTES = 16 << 20
NUMBERS = (float, int, bool, complex)


@dataclass(eq=False, slots=True)
class Slot:
    """Where the log finds a tracer's value. It does not keep the tracer alive."""

    value: Any = None


class Tracer:
    """Stands for an array or a number while a function is traced."""

    __slots__ = ("__weakref__", "_slot", "_trace")

    def __init__(self, trace: "Trace", value: Any = None) -> None:
        self._trace, self._slot = trace, Slot(value)
        trace.tracers.append(weakref.ref(self))


def is_tracer(value: Any) -> bool:
    return issubclass(type(value), Tracer)


def real(value: Any) -> Any:
    """The value with what each tracer stands for."""

    def of_leaf(leaf: Any) -> Any:
        return leaf._real() if is_tracer(leaf) else leaf.value if type(leaf) is Slot else leaf

    return mapped(of_leaf, value)


def slots(value: Any) -> Any:
    return mapped(lambda leaf: leaf._slot if is_tracer(leaf) else leaf, value)


def _preferred(ours: BaseException | None, numpys: Exception) -> BaseException:
    """Our error, if NumPy has found the same fault."""
    return (
        ours
        if ours and type(ours) is not FormulaError and isinstance(numpys, type(ours))
        else numpys
    )


def _place() -> str:
    """The line of the user's code that is being traced, if one is."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        module = str(frame.f_globals.get("__name__"))
        if module == "ufunctor._recording":
            break
        if module.partition(".")[0] not in ("numpy", "scipy", "ufunctor"):
            return f" ({frame.f_code.co_filename}, line {line})"
    return ""


class Trace:
    def __init__(self, is_strict: bool, heeds_errstate: bool) -> None:
        self.source = Source()
        self.is_strict = is_strict
        self._heeds_errstate = heeds_errstate
        if heeds_errstate:
            _errstate.guard(self.source)
        self.is_recording = True
        self.refusal: Exception | None = None
        """Why it stopped recording."""
        self.may_repeat = True
        """Whether what it found holds for every call that passes the checks of its source."""
        self.has_written = False
        self.arguments: list[Node] = []
        self.roots: list[Any] = []
        """The function, and its arguments that are neither arrays nor numbers."""
        self.shapes: set[Shape] = set()
        self.tracers: list[weakref.ref[Tracer]] = []
        self._log: deque[tuple[Any, ...]] = deque()
        """Each call's context, function, arguments, keywords and results."""
        self._nodes: dict[Any, Node] = {}
        self._are_shapes_fixed = False
        self._constant_bytes = 0

    def call(
        self,
        name: str,
        function: Callable[..., Any],
        args: Any,
        kwargs: Any,
        record: Callable[..., Any],
    ) -> Any:
        """`function(*args, **kwargs)`, which `record` adds to the graph from the same arguments."""
        error = None
        if self.is_recording:
            try:
                if len(self._log) >= MOST_CALLS:
                    raise Untraceable(f"a trace has at most {MOST_CALLS} calls")
                if self._heeds_errstate and _errstate.acts_on_errors():
                    raise Untraceable("`errstate` asks NumPy to act on floating-point errors")
                own_args, own_kwargs = mapped(self._frozen, (args, kwargs))
                result = record(*own_args, **own_kwargs)
            except Untraceable as cause:
                error = cause.__cause__
                self.give_up(f"{name}: {cause}", error)
            else:
                context = contextvars.copy_context()
                self._log.append((context, function, *slots((own_args, own_kwargs, result))))
                return result
        try:
            return function(*real(args), **real(kwargs))
        except Exception as numpys:
            if _preferred(error, numpys) is numpys:
                raise
            raise _preferred(error, numpys) from None

    def give_up(self, reason: str, error: BaseException | None = None) -> None:
        """Gives every tracer its real value."""
        if not self.is_recording:
            return
        is_bad_input = isinstance(error, Exception) and type(error) is not FormulaError
        self.refusal = error if is_bad_input else TraceError(f"cannot fuse {reason}{_place()}")  # type: ignore[assignment]
        if self.is_strict and self.refusal:
            raise self.refusal from None
        self.is_recording = False
        while self._log:
            context, function, args, kwargs, results = self._log.popleft()
            values = context.run(function, *real(args), **real(kwargs))
            pairs = (
                zip(results, values, strict=True)
                if isinstance(results, tuple | list)
                else [(results, values)]
            )
            for slot, value in pairs:
                if slot is not None:
                    slot.value = value

    def give_up_at_the_end(self, error: Exception) -> None:
        """The same, after the graph has failed on the real values."""
        try:
            self.give_up(str(error), None if isinstance(error, Untraceable) else error)
        except Exception as numpys:
            raise _preferred(error, numpys) from None

    def _frozen(self, leaf: Any) -> Any:
        """An array that is no argument, as it is now. The function could still change it."""
        if is_tracer(leaf) and leaf._trace is not self:
            raise Untraceable("an operand is from another fused call")
        if type(leaf) not in (np.ndarray, np.memmap):
            return leaf
        distinct = leaf[(*(slice(None if stride else 1) for stride in leaf.strides), ...)]
        self._constant_bytes += distinct.nbytes
        return np.broadcast_to(np.array(distinct), leaf.shape)

    @functools.cached_property
    def other_arrays(self) -> list[np.ndarray] | None:
        return reachable_arrays(self.roots)

    @property
    def has_large_constants(self) -> bool:
        return self._constant_bytes > MOST_CONSTANT_BYTES

    def leaf(self, name: str, value: Any) -> Node:
        if type(value) in NUMBERS:
            return self._nodes.setdefault(name, Node(name, (), None, (), value))
        if not is_supported(value.dtype):
            raise Untraceable(f"ufunctor has no type for {value.dtype}")
        self.shapes.add(value.shape)
        return self._nodes.setdefault(
            name, Node(name, (), value.dtype.newbyteorder("="), value.shape, value)
        )

    def constant(self, value: Any) -> Node:
        key = (type(value), repr(value) if type(value) is not np.ndarray else id(value))
        if key not in self._nodes:
            self._nodes[key] = self.leaf(self.source.constant(value), value)
        return self._nodes[key]

    def nodes(self, text: str, operands: list[Node], **facts: Any) -> list[Node]:
        """A node for each result of a line. Equal lines give the same nodes."""
        try:
            results, depends_on_values = describe(text, operands)
        except (TypeError, ValueError, IndexError, OverflowError) as error:
            raise Untraceable(str(error)) from error
        is_known = not depends_on_values and all(operand.has_true_shape for operand in operands)
        nodes = []
        for index, (dtype, shape) in enumerate(results):
            own = (
                f"{text}[{index}]"
                if len(results) > 1
                or facts.get("function") in ("nonzero", "meshgrid", "split", "unravel_index")
                else text
            )
            node = Node(
                own, tuple(operands), dtype, shape, has_true_shape=is_known or not shape, **facts
            )
            nodes.append(self._nodes.setdefault((own, *operands), node))
            self.shapes.add(shape)
        return nodes

    def elementwise(self, text: str, *operands: Node) -> Node:
        return self.nodes(text, list(operands), function="elementwise")[0]

    def shape_of(self, node: Node) -> Shape:
        """From now on, the trace holds only for arguments of these shapes."""
        if not node.has_true_shape:
            raise Untraceable("a length depends on the values")
        if not self._are_shapes_fixed:
            self._are_shapes_fixed = True
            for argument in self.arguments:
                self.source.require(
                    f"{argument.text}.shape == {self.source.constant(argument.shape)}"
                )
        return node.shape
