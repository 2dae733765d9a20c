"""What a function's code reads from outside itself."""

import dis
import functools
from dataclasses import dataclass, field
from types import CodeType

PURE_MODULES = frozenset(["numpy", "math", "cmath", "operator", "scipy", "ml_dtypes", "ufunctor"])
IMPURE_NAMES = frozenset(
    "random rvs stats io datasets load loadtxt genfromtxt fromfile fromregex memmap open_memmap "
    "save savez savez_compressed savetxt tofile datetime64 seterr geterr configure evaluate "
    "patch_numpy unpatch_numpy".split()
)
"""What those modules have that gives another result each time, or acts on the world."""

_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_WITHIN_COUNTING = (
    "LOAD_CONST",
    "LOAD_SMALL_INT",
    "COPY",
    "SWAP",
    "BINARY_OP",
    "BINARY_SUBSCR",
    "LOAD_ATTR",
)
_OUTER_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "STORE_SUBSCR")


@dataclass(frozen=True)
class Read:
    """A global or a variable of a closure, and the attributes that are taken of it in turn."""

    name: str
    is_global: bool
    attributes: tuple[str, ...]
    only_counts: bool
    """Whether it is as in `calls += 1` or `calls[0] += 1`, which no result depends on."""


@dataclass
class Scan:
    reads: dict[Read, None] = field(default_factory=dict)
    is_opaque: bool = False
    """Whether it has effects, or reads what the reads do not show."""
    needs_own_globals: bool = False


@functools.lru_cache(512)
def scan(code: CodeType) -> Scan:
    found = Scan()
    _scan(code, code.co_freevars, found)
    return found


def _scan(code: CodeType, free: tuple[str, ...], found: Scan) -> None:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    counting_until = -1
    for at, step in enumerate(steps):
        kind, name = step.opname, step.argval
        is_free = kind.endswith("_DEREF") and name in free
        if kind == "LOAD_GLOBAL" or (is_free and kind.startswith("LOAD")):
            end = next(
                end for end in range(at + 1, len(steps)) if steps[end].opname not in _ATTRIBUTES
            )
            store = _end_of_counting(steps, at)
            counting_until = store or counting_until
            attributes = tuple(of.argval for of in steps[at + 1 : end])
            found.reads[Read(name, not is_free, attributes, store is not None)] = None
            found.needs_own_globals |= name in ("globals", "eval", "exec")
        elif kind == "IMPORT_NAME":
            parts = name.split(".")
            found.is_opaque |= parts[0] not in PURE_MODULES or not IMPURE_NAMES.isdisjoint(parts)
        elif kind in (*_ATTRIBUTES, "IMPORT_FROM"):
            found.is_opaque |= name in IMPURE_NAMES
        elif kind in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR") or (
            is_free and kind[0] in "SD"
        ):
            found.is_opaque |= at != counting_until
            found.needs_own_globals |= kind.endswith("GLOBAL")
        elif kind in ("LOAD_NAME", "LOAD_BUILD_CLASS"):
            found.is_opaque = found.needs_own_globals = True
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            _scan(inner, free, found)


def _end_of_counting(steps: list[dis.Instruction], start: int) -> int | None:
    """The statement's store, if it only adds a constant to what is loaded at `start`."""
    end = next(
        end for end in range(start + 1, len(steps)) if steps[end].opname not in _WITHIN_COUNTING
    )
    operators = [
        step.argrepr
        for step in steps[start:end]
        if step.opname == "BINARY_OP" and step.argrepr != "[]"
    ]
    is_own = steps[end].argval == steps[start].argval or any(
        step.opname == "COPY" for step in steps[start:end]
    )
    return end if operators == ["+="] and steps[end].opname in _OUTER_STORES and is_own else None
