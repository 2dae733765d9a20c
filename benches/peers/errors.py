"""Measure a peer's worst error in ULP on the inputs of a suite, printing one JSON line per case.

    run PEER --errors [--suite cases.toml] [--only REGEX]

The default is the `math` group. The reference is NumPy in a wider type, and each formula is
measured on at most 65,536 elements. A complex error is in ULP of the result's magnitude.
"""

from dataclasses import replace

import ml_dtypes
import numpy as np

from peers.peers import Case, as_arrays, call_of, report, select, with_numpy

LARGEST = 65536


def widen(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind in "biu":
        return array
    if ml_dtypes.finfo(array.dtype).bits < 64:
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
    if np.finfo(np.longdouble).nmant <= np.finfo(np.float64).nmant:
        raise TypeError("this platform has no float wider than float64")
    return array.astype(np.clongdouble if array.dtype.kind == "c" else np.longdouble)


def worst_ulp(result: np.ndarray, exact: np.ndarray, dtype: np.dtype) -> float:
    if dtype.kind in "biu" or exact.dtype.itemsize <= dtype.itemsize:
        raise TypeError(f"the formula gives no reference wider than {dtype}")
    info = ml_dtypes.finfo(dtype)
    _, exponent = np.frexp(np.maximum(np.abs(exact), float(info.tiny)))
    errors = np.ldexp(np.abs(result.astype(exact.dtype) - exact), info.nmant + 1 - exponent)
    in_range = np.abs(exact) <= float(info.max)
    return float(np.max(errors, where=in_range, initial=0))


def error_ulp(peer: str, case: Case) -> float:
    inputs = case.inputs()
    results = as_arrays(call_of(peer, case, inputs)())
    exact = as_arrays(with_numpy(case.formula, {name: widen(of) for name, of in inputs.items()})())
    dtypes = (result.dtype for result in as_arrays(with_numpy(case.formula, inputs)()))
    return max(map(worst_ulp, results, exact, dtypes))


def main() -> None:
    peer, cases = select(__doc__, only="^math/")
    capped = (replace(case, size=min(case.size, LARGEST)) for case in cases)
    for case in {case.label: case for case in capped}.values():
        report(peer, case, "ulp", error_ulp)


if __name__ == "__main__":
    main()
