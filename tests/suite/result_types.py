"""Print NumPy's result types for each function, as `result_types.txt` holds them.

    python tests/suite/result_types.py > tests/suite/result_types.txt

A table starts with `=` and the functions that share it; `name:1` is a second result. It has a
character for each combination of OPERANDS, the last operand varying along a row. The character is
NumPy's code for the result type, or `-` where NumPy refuses the types.
"""

import itertools
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

OPERANDS: list[Any] = [np.ones(1, code) for code in "?bBhHiIlLefdFD"] + [True, 1, 1.0, 1j]

# The functions that are not ufuncs, and their numbers of operands.
PLAIN = dict.fromkeys(
    ["angle", "i0", "imag", "isneginf", "isposinf", "nan_to_num", "real", "round", "sinc"], 1
) | {"isclose": 2, "clip": 3, "where": 3}


def functions() -> Iterator[tuple[str, Callable[..., Any], int, int]]:
    """Yield each function with its name and its numbers of operands and results."""
    for name, value in sorted(vars(np).items()):
        if isinstance(value, np.ufunc) and value.signature is None and name != "isnat":
            yield name, value, value.nin, value.nout
    for name, operands in PLAIN.items():
        yield name, getattr(np, name), operands, 1


def code(function: Callable[..., Any], operands: tuple[Any, ...], output: int) -> str:
    """Give the character for one result of one call."""
    try:
        results = function(*operands)
    except TypeError:
        return "-"
    dtype = np.asarray(results[output] if isinstance(results, tuple) else results).dtype
    return np.dtype(dtype.name).char


def table(function: Callable[..., Any], operands: int, output: int) -> str:
    """Give a row for each choice of the other operands."""

    def row(others: tuple[Any, ...]) -> str:
        return "".join(code(function, (*others, last), output) for last in OPERANDS)

    rows = map(row, itertools.product(OPERANDS, repeat=operands - 1))
    return textwrap.fill(" ".join(rows), 6 * (len(OPERANDS) + 1), break_on_hyphens=False)


def main() -> None:
    """Print each distinct table once."""
    warnings.simplefilter("ignore")
    names = defaultdict(list)
    for name, function, operands, outputs in functions():
        for output in range(outputs):
            names[table(function, operands, output)].append(f"{name}:{output}" if output else name)
    print(f"# Written by result_types.py from NumPy {np.__version__}.")
    for text, sharing in names.items():
        print("=", *sharing)
        print(text)


if __name__ == "__main__":
    main()
