"""Print what NumPy and ml_dtypes say about types, as `promotion.txt` holds it.

    python tests/suite/promotion.py > tests/suite/promotion.txt

A line starts with its subject. `common` has NumPy's code for the result type of each non-empty
subset of `types`, counting in binary with the first type as the lowest bit. `can_cast` has a digit
for each ordered pair of them.
"""

import textwrap

import ml_dtypes
import numpy as np

TYPES = [np.dtype(code) for code in "?bBhHiIlLefdFD"]
FLOATS = ["float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64"]
FLOATS += ["complex64", "complex128"]
INTEGERS = [f"{sign}int{bits}" for bits in (4, 8, 16, 32, 64) for sign in ("", "u")]


def main() -> None:
    """Print every line."""
    print("types", *(f"{dtype.char}={dtype.name}" for dtype in TYPES))
    subsets = (
        [dtype for bit, dtype in enumerate(TYPES) if members >> bit & 1]
        for members in range(1, 1 << len(TYPES))
    )
    for line in textwrap.wrap("".join(np.result_type(*subset).char for subset in subsets), 128):
        print("common", line)
    for casting in ("no", "safe", "same_kind"):
        digits = (int(np.can_cast(a, b, casting)) for a in TYPES for b in TYPES)
        print("can_cast", casting, "".join(map(str, digits)))
    for name in FLOATS:
        f = ml_dtypes.finfo(getattr(ml_dtypes, name, name))  # type: ignore[no-untyped-call]
        limits = [f.eps, f.max, f.min, f.smallest_normal, f.smallest_subnormal]
        print("finfo", name, f.bits, f.nmant + 1, *map(float, limits))
    for name in INTEGERS:
        i = ml_dtypes.iinfo(getattr(ml_dtypes, name, name))  # type: ignore[no-untyped-call]
        print("iinfo", name, i.bits, i.min, i.max)


if __name__ == "__main__":
    main()
