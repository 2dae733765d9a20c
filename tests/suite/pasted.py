"""Print what the real libraries give for pasted code, as `pasted.txt` holds it.

    pip install jax ml_dtypes scipy torch
    python tests/suite/pasted.py > tests/suite/pasted.txt

The code is in `pasted_code.txt`. Each line of the output is one of:

    input NAME ARRAY
    operands OPERAND...
    values ARRAY | ARRAY <= FORMULA ; FORMULA
    types CODES <= TEMPLATE ; TEMPLATE

An array is its type, its shape and its elements. A template has a code for each choice of operands
for its X and Y, the last varying fastest. The code is the type of the first result, or `-` where
the library refuses the operands.
"""

import itertools
import math
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import ml_dtypes
import numpy as np
import scipy
import torch

TYPES = {
    "b": ("bool", "?"),
    "i8": ("int8", "b"),
    "u8": ("uint8", "B"),
    "i16": ("int16", "h"),
    "i32": ("int32", "i"),
    "u32": ("uint32", "I"),
    "i64": ("int64", "l"),
    "f16": ("float16", "e"),
    "bf16": ("bfloat16", "E"),
    "f32": ("float32", "f"),
    "f64": ("float64", "d"),
    "c64": ("complex64", "F"),
    "c128": ("complex128", "D"),
}
CODES = dict(TYPES.values()) | {"uint16": "H", "uint64": "L", "complex32": "G"}
OPERANDS = [*TYPES, "i64[2]", "f64[2]", "c128[2]", "True", "2", "2.5", "1j"]

# The operands whose values are compared too, for templates of one and of two.
VALUED: dict[int, list[tuple[str, ...]]] = {
    1: [("u8",), ("f32",)],
    2: [("i8", "u8"), ("f32", "f32"), ("f16", "2.5")],
}

# The elements of an X and of a Y, by NumPy's kind of type.
ELEMENTS: dict[str, tuple[list[Any], list[Any]]] = {
    "b": ([1, 0, 1, 1, 0], [1, 1, 1, 1, 1]),
    "i": ([-3, 0, 2, 12, 1], [2, 1, 3, 2, 5]),
    "u": ([200, 0, 2, 12, 1], [2, 1, 3, 2, 5]),
    "f": ([-2.5, -0.0, 0.75, 12, math.nan], [1.5, 2, 0.75, -5, 4]),
    "c": ([-2.5 + 1j, 0.5j, 0.75 - 2j, 3 + 0.25j, 1 + 1j], [1.5 - 1j, 2, 0.75 - 2j, -1j, 4]),
}


def inputs() -> dict[str, Any]:
    """Make the arrays that the code names. A Y is the input whose name ends in `y`."""
    arrays: dict[str, Any] = {}
    for short, (name, code) in TYPES.items():
        x, y = ELEMENTS["f" if code == "E" else np.dtype(code).kind]
        dtype = ml_dtypes.bfloat16 if code == "E" else name
        arrays |= {short: np.array(x, dtype), f"{short}y": np.array(y, dtype)}
    return arrays | {
        "m": np.array([[1, -7, 3], [6, 5, 6]], "float32"),
        "n": np.array([[200, 100, 3], [0, 9, 9]], "uint8"),
        "t": np.arange(12, dtype="int16").reshape(2, 1, 3, 2),
        "h": np.array([0.5, 3], "float16"),
        "odd": np.array([math.nan, math.inf, -math.inf, 1], "float32"),
    }


INPUTS = inputs()
MODULES = {
    "np": np,
    "math": math,
    "ml_dtypes": ml_dtypes,
    "scipy": scipy,
    "torch": torch,
    "F": torch.nn.functional,
    "jnp": jax.numpy,
}


def native(library: str, array: Any) -> Any:
    """Give an input as the library's own array."""
    if library == "torch" and array.dtype == ml_dtypes.bfloat16:
        return torch.tensor(array.astype("float32")).bfloat16()
    if library == "torch":
        return torch.tensor(array)
    return jax.numpy.asarray(array) if library == "jax" else array.copy()


def run(library: str, formula: str, *, only_types: bool = False) -> list[Any]:
    """Give the results of one formula. JAX is in 64-bit mode if that names a 64-bit type."""
    names = set(re.findall(r"\w+", formula))
    is_x64 = any(re.fullmatch(r"([if]|u?int|float)64y?|c(omplex)?128y?", name) for name in names)

    def evaluate(arrays: dict[str, Any]) -> Any:
        return eval(formula, MODULES | arrays)

    with jax.enable_x64(is_x64):
        arrays = {name: native(library, INPUTS[name]) for name in names & INPUTS.keys()}
        is_traced = only_types and library == "jax"
        results = jax.eval_shape(evaluate, arrays) if is_traced else evaluate(arrays)
    return list(results) if isinstance(results, tuple) else [results]


def type_name(result: Any) -> str:
    """Give the name of a result's type."""
    dtype = result.dtype if hasattr(result, "dtype") else np.asarray(result).dtype
    return str(dtype).removeprefix("torch.")


def shown(result: Any) -> str:
    """Write an array, with the digits that its type has."""
    name = type_name(result)
    digits = 17 if name in ("float64", "complex128") else 7
    array = np.array(result.tolist() if hasattr(result, "tolist") else result, object)

    def element(x: Any) -> str:
        if isinstance(x, complex):
            return f"{element(x.real)},{element(x.imag)}"
        return (
            repr(float(f"{x:.{digits}g}")).removesuffix(".0") if isinstance(x, float) else f"{x:d}"
        )

    shape = ",".join(map(str, np.shape(result)))
    return " ".join([name, f"({shape})", *map(element, array.flat)])


def filled(template: str, operands: tuple[str, ...]) -> str:
    """Put operands in the place of X and Y."""
    y = re.sub(r"^[a-z]\w*", r"\g<0>y", operands[-1])
    return template.replace("X", operands[0]).replace("Y", y)


def code(library: str, formula: str) -> str:
    """Give the character for the type of a formula."""
    # NumPy has no rules of its own for bfloat16.
    if library == "numpy" and "bf16" in formula:
        return "-"
    try:
        return CODES[type_name(run(library, formula, only_types=True)[0])]
    except Exception:
        return "-"


def lines() -> Iterator[tuple[str, str]]:
    """Yield each line of the code with its library, once for each choice in `{this|that}`."""
    library = ""
    text = Path(__file__).with_name("pasted_code.txt").read_text()
    for line in re.sub(r"\|\n +", "|", text).splitlines():
        if line.startswith("= "):
            library = line[2:]
        elif line and not line.startswith("#"):
            parts = re.split(r"[{}]", line)
            choices = [part.split("|") if i % 2 else [part] for i, part in enumerate(parts)]
            yield from ((library, "".join(choice)) for choice in itertools.product(*choices))


def answers(library: str, template: str) -> Iterator[tuple[str, str]]:
    """Yield what the library says of one line, with the formula that it says it of."""
    count = ("X" in template) + ("Y" in template)
    formulas = [template]
    if count:
        choices = itertools.product(OPERANDS, repeat=count)
        codes = {choice: code(library, filled(template, choice)) for choice in choices}
        if set(codes.values()) == {"-"}:
            raise ValueError(f"{library} never runs {template}")
        yield "types " + "".join(codes.values()), template
        formulas = [filled(template, choice) for choice in VALUED[count] if codes[choice] != "-"]
    for formula in formulas:
        yield "values " + " | ".join(map(shown, run(library, formula))), formula


def main() -> None:
    """Print each distinct answer once."""
    warnings.simplefilter("ignore")
    sharing = defaultdict(list)
    for library, template in lines():
        for answer, formula in answers(library, template):
            sharing[answer].append(formula)
    versions = (f"{of.__name__} {of.__version__}" for of in (np, scipy, ml_dtypes, torch, jax))
    print(f"# Written by pasted.py from Python {sys.version.split()[0]}, {', '.join(versions)}.")
    for name, array in INPUTS.items():
        print("input", name, shown(array))
    print("operands", *OPERANDS)
    for answer, formulas in sharing.items():
        print(answer, "<=", " ; ".join(formulas))


if __name__ == "__main__":
    main()
