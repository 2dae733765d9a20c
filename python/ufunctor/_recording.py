"""The trace of one call: from its arguments to its results, and to a program for later calls."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from types import CellType
from typing import Any

import numpy as np

from . import _dask
from ._arrays import Array, Memory
from ._engine import Kernel, can_update, is_supported
from ._graph import Node, Untraceable, formula, kernel_of
from ._nests import kind_of, leaves, mapped
from ._numbers import Number, is_number
from ._program import Program
from ._reach import is_unchanging
from ._shims import with_shims
from ._trace import Slot, Trace, is_tracer, real, slots


@dataclass(eq=False, slots=True)
class _Result:
    """What is left of a tracer that the function returned."""

    slot: Slot
    node: Node | None = None
    """What to compute. Without it, the result is a number, an argument, or a view of one."""
    is_scalar: bool = False
    name: str = ""
    value: Any = None
    view: Callable[[Any], Any] | None = None


class Recording:
    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any], trace: Trace) -> None:
        self.trace = trace
        self.obstacle = ""
        """Why the arguments rule a trace out."""
        self.is_lazy = False
        """Whether some are Dask's arrays."""
        self._memories: list[Memory] = []
        self._returned: dict[Memory, Slot] = {}
        source = self.trace.source
        source.require(f"len(args) == {len(args)} and len(kwargs) == {len(kwargs)}")
        self._args = self._take_all("args", args)
        self._kwargs = {
            key: self._take(source.assign(f"kwargs[{source.constant(key)}]"), value)
            for key, value in kwargs.items()
        }

    def _take_all(self, name: str, values: tuple[Any, ...]) -> list[Any]:
        names = [self.trace.source.variable("a") for _ in values]
        self.trace.source.lines.append(f"({''.join(f'{own}, ' for own in names)}) = {name}")
        return [self._take(own, value) for own, value in zip(names, values, strict=True)]

    def _take(self, name: str, value: Any) -> Any:
        """The stand-in for an argument, and the checks that a later one is like it."""
        trace, source, kind = self.trace, self.trace.source, type(value)
        if (
            is_number(value)
            and kind is not bool
            and (not isinstance(value, np.generic) or is_supported(value.dtype))
        ):
            return Number(trace, name, value)
        source.require_type(name, value)
        if kind_of(value) is tuple:
            items = self._take_all(name, value)
            return tuple(items) if kind is tuple else value._make(items)
        if is_unchanging(value):
            source.require(f"{name} == {source.constant(value)}")
            return value
        self.is_lazy |= _dask.is_array(value)
        if _dask.is_array(value) and type(value._meta) not in (np.ndarray, np.memmap):
            self.obstacle = f"chunks of {type(value._meta).__name__}"
        elif kind in (np.ndarray, np.memmap) or _dask.is_array(value):
            source.require(
                f"{name}.dtype == {source.constant(value.dtype)} and {name}.ndim == {value.ndim}"
            )
            if is_supported(value.dtype) and all(type(length) is int for length in value.shape):
                node = trace.leaf(name, value)
                trace.arguments.append(node)
                self._memories.append(Memory(node))
                return Array(trace, node, self._memories[-1])
            self.obstacle = f"an array of {value.dtype} with the shape {value.shape}"
        elif hasattr(kind, "__array_ufunc__") or hasattr(kind, "__array_priority__"):
            self.obstacle = f"a {kind.__name__}"
        else:
            trace.may_repeat = False
            trace.roots.append(value)
        return value

    def record(self, function: Callable[..., Any]) -> None:
        """Runs the function. The trace then has either a graph for its results, or their values."""
        trace = self.trace
        args, kwargs, self._args, self._kwargs = self._args, self._kwargs, [], {}
        trace.roots.append(function)
        try:
            result = with_shims(function, trace)(*args, **kwargs)
        finally:
            # A tracer that outlives a failure must still give its value.
            is_strict, trace.is_strict = trace.is_strict, False
        if is_strict and trace.refusal:
            raise trace.refusal
        try:
            self._result = mapped(self._detached, result) if trace.is_recording else slots(result)
        except Untraceable as cause:
            trace.is_strict = is_strict
            trace.give_up(f"its result: {cause}")
            self._result = slots(result)
        del args, kwargs, result
        self._replace_kept_tracers()
        trace.is_strict = is_strict
        if is_strict and trace.refusal:
            raise trace.refusal

    def _detached(self, leaf: Any) -> Any:
        if not is_tracer(leaf):
            self.trace.may_repeat &= is_unchanging(leaf)
            return leaf
        if leaf._trace is not self.trace:
            raise Untraceable("it is from another fused call")
        if type(leaf) is Number:
            return _Result(leaf._slot, name=leaf._name, value=leaf._slot.value)
        if argument := leaf._memory.argument:
            leaf._current()
            return _Result(leaf._slot, name=argument.text, value=argument.value, view=leaf._view)
        node = leaf._current()
        first = self._returned.setdefault(leaf._memory, leaf._slot)
        if first is not leaf._slot and node.function != "split":
            raise Untraceable("one may be a view of another")
        return _Result(leaf._slot, node, leaf._is_scalar)

    def _replace_kept_tracers(self) -> None:
        """Gives real values to lists, objects and closures that the function left tracers in."""
        for generation in range(3):
            if not any(tracer() is not None for tracer in self.trace.tracers):
                return
            gc.collect(generation)
        kept = [tracer for reference in self.trace.tracers if (tracer := reference()) is not None]
        self.trace.may_repeat &= not kept
        if any(type(tracer) is Array for tracer in kept):
            self.trace.may_repeat = True
            self.trace.give_up("a function that keeps an array beyond its call")
        values = {id(tracer): tracer._slot.value for tracer in kept}
        for holder in gc.get_referrers(*kept):
            if type(holder) is CellType:
                holder.cell_contents = values[id(holder.cell_contents)]
            elif holder is not kept and not is_tracer(holder):
                items = (
                    holder if isinstance(holder, list | dict) else getattr(holder, "__dict__", [])
                )
                for key, item in list(
                    items.items() if isinstance(items, dict) else enumerate(items)
                ):
                    if id(item) in values:
                        items[key] = values[id(item)]

    def _graph(self) -> tuple[list[_Result], list[Memory], Kernel | None, list[Node]]:
        """The results to compute, the arguments to write, their kernel and its operands."""
        results = [leaf for leaf in leaves(self._result) if type(leaf) is _Result and leaf.node]
        results = list({result.slot: result for result in results}.values())
        written = [memory for memory in self._memories if memory.node]
        roots: list[Any] = [of.node for of in results] + [of.node for of in written]
        if not roots:
            return results, written, None, []
        text, operands = formula(roots)
        return results, written, kernel_of(text, len(operands)), operands

    def explain(self, names: dict[int, str]) -> str:
        _, _, kernel, operands = self._graph()
        values = [
            operand.stand_in() if _dask.is_array(operand.value) else operand.value
            for operand in operands
        ]
        shown = [names.get(id(of.value), "a constant") for of in operands if of.dtype is not None]
        return kernel.explain(shown, *values) if kernel else "nothing is computed"

    def finish(self) -> tuple[Any, Program | None]:
        """The call's result, and the program that repeats it, if one can."""
        trace = self.trace
        if trace.is_recording:
            try:
                value = self._lazily() if self.is_lazy else self._computed()
            except MemoryError:
                raise
            except (Untraceable, TypeError, ValueError, IndexError, OverflowError) as error:
                trace.may_repeat = False
                trace.give_up_at_the_end(error)
            else:
                trace.is_recording = False
                is_kept = trace.may_repeat and not (self.is_lazy or trace.has_large_constants)
                return value, self._program() if is_kept else None
        return real(
            mapped(lambda leaf: leaf.slot if type(leaf) is _Result else leaf, self._result)
        ), None

    def _computed(self) -> Any:
        results, written, kernel, operands = self._graph()
        values, targets = (
            [of.value for of in operands],
            [of.argument.value for of in written if of.argument],
        )
        arrays: tuple[np.ndarray, ...] = ()
        if kernel and results:
            arrays = _compute_and_write(kernel, targets, *values)
        elif kernel:
            kernel.write(targets, *values)
        return self._filled(
            {
                of.slot: array[()] if of.is_scalar else array
                for of, array in zip(results, arrays, strict=False)
            }
        )

    def _lazily(self) -> Any:
        if any(memory.node for memory in self._memories):
            raise Untraceable("a write to an argument")
        results = self._graph()[0]
        arrays = _dask.lower([result.node for result in results if result.node])
        return self._filled(
            {result.slot: array for result, array in zip(results, arrays, strict=True)}
        )

    def _filled(self, computed: dict[Slot, Any]) -> Any:
        def fill(leaf: Any) -> Any:
            if type(leaf) is not _Result:
                return leaf
            return (
                computed[leaf.slot]
                if leaf.node
                else leaf.view(leaf.value)
                if leaf.view
                else leaf.value
            )

        return mapped(fill, self._result)

    def _program(self) -> Program | None:
        (results, written, kernel, operands), source = self._graph(), self.trace.source
        targets = [memory.argument.text for memory in written if memory.argument]
        for target in targets:
            others = [argument.text for argument in self.trace.arguments if argument.text != target]
            others += map(source.constant, self.trace.other_arrays or ())
            source.require(f"{source.constant(can_update)}({', '.join([target, *others])})")
        values = ", ".join(operand.text for operand in operands)
        if kernel and not results:
            source.lines.append(
                f"{source.constant(kernel.write)}([{', '.join(targets)}], {values})"
            )
        elif kernel and targets:
            call = f"{source.constant(_compute_and_write)}({source.constant(kernel)}"
            source.lines.append(f"r = {call}, [{', '.join(targets)}], {values})")
        elif kernel:
            source.lines.append(f"r = {source.constant(kernel)}({values})")
        computed = {
            result.slot: f"r[{index}]{'[()]' * result.is_scalar}"
            for index, result in enumerate(results)
        }

        def spelled(value: Any) -> str:
            if type(value) is _Result:
                return (
                    computed[value.slot]
                    if value.node
                    else f"{source.constant(value.view)}({value.name})"
                    if value.view
                    else value.name
                )
            if type(value) is dict:
                pairs = (f"{source.constant(key)}: {spelled(of)}" for key, of in value.items())
                return f"{{{', '.join(pairs)}}}"
            if kind_of(value) in (tuple, list):
                items = f"({''.join(f'{spelled(item)}, ' for item in value)})"
                return (
                    items
                    if type(value) is tuple
                    else f"{source.constant(getattr(value, '_make', list))}({items})"
                )
            return source.constant(value)

        return source.finish(spelled(self._result))


def _compute_and_write(
    kernel: Kernel, targets: list[np.ndarray], *values: Any
) -> tuple[np.ndarray, ...]:
    """The last of the kernel's results go to the targets."""
    arrays = kernel(*values)
    for target, array in zip(targets, arrays[len(arrays) - len(targets) :], strict=True):
        np.copyto(target, array)
    return arrays
