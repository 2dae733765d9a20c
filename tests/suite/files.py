"""Writes fixtures/ with NumPy and the safetensors package.

    python tests/suite/files.py

Every array is [[0, 1, 2], [3, 4, 5]] in its own type, times 1 - 2j if that is complex. But
axes.npz holds a zero with each number of axes, and storage.npz has ml_dtypes' conversions.
"""

from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.lib.format import write_array
from numpy.typing import NDArray
from safetensors.numpy import save_file

SHARED = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
SHARED += ["float16", "float32", "float64", "complex64"]
STORAGE = ["float8_e8m0fnu", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn", "float8_e5m3fnu"]


def sample(name: str) -> NDArray[Any]:
    """The array in the type called `name`."""
    values = np.arange(6).reshape(2, 3) * (1 - 2j if name.startswith("complex") else 1)
    return values.astype(getattr(ml_dtypes, name, name))


def conversions() -> dict[str, Any]:
    """For each storage type, the value of every code, and its rounding at and beside ties."""
    found = {}
    for name in STORAGE:
        dtype = getattr(ml_dtypes, name)
        codes = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=np.uint8)
        values = codes.view(dtype).astype(np.float32)
        rising = np.unique(values[np.isfinite(values)])
        ties = np.append(rising[:-1] / 2 + rising[1:] / 2, rising[-1] * np.float32([1.03125, 1.5]))
        near = [np.nextafter(ties, np.float32(end)) for end in (-np.inf, np.inf)]
        special = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, -1, 1e-45])
        numbers = np.concatenate([rising, ties, *near, special])
        found |= {f"{name} values": values, f"{name} numbers": numbers}
        found[f"{name} rounded"] = numbers.astype(dtype)
    return found


def main() -> None:
    """Writes the files."""
    folder = Path(__file__).with_name("fixtures")
    folder.mkdir(exist_ok=True)
    arrays: dict[str, Any] = {name: sample(name) for name in [*SHARED, "complex128"]}
    np.savez(folder / "stored.npz", **arrays)
    swapped: dict[str, Any] = {
        name: array.astype(array.dtype.newbyteorder(">"), order="F")
        for name, array in arrays.items()
    }
    np.savez_compressed(folder / "compressed_big_endian_fortran.npz", **swapped)
    np.savez(
        folder / "not_numbers.npz",
        objects=np.array([None]),
        strings=np.array(["a"]),
        structured=np.zeros(1, [("a", "f4"), ("b", [("c", "i2")])]),
        dates=np.zeros(1, "datetime64[s]"),
        untyped=sample("bfloat16"),
    )
    np.savez_compressed(folder / "storage.npz", **conversions())
    zeros: dict[str, Any] = {str(axes): np.zeros((1,) * axes, "complex128") for axes in range(65)}
    np.savez_compressed(folder / "axes.npz", **zeros)
    for major, array in enumerate([arrays["float32"], swapped["float32"], arrays["float32"].T], 1):
        with (folder / f"version{major}.npy").open("wb") as file:
            write_array(file, array, version=(major, 0))
    tensors = {name: sample(name) for name in [*SHARED, "bfloat16", "float8_e4m3fn", "float8_e5m2"]}
    save_file(tensors, folder / "all.safetensors", metadata={"format": "pt"})


if __name__ == "__main__":
    main()
