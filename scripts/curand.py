"""cuRAND's host generators, from the package `nvidia-curand-cu12`. They need no GPU."""

import ctypes
import importlib.metadata
import weakref
from typing import Any

from numpy.typing import NDArray

ALGORITHMS = {"xorwow": 101, "philox": 161, "mrg32k3a": 121, "sobol32": 201}
FUNCTIONS = {
    ("bits", "uint32"): "curandGenerate",
    ("uniform", "float32"): "curandGenerateUniform",
    ("uniform", "float64"): "curandGenerateUniformDouble",
    ("normal", "float32"): "curandGenerateNormal",
    ("normal", "float64"): "curandGenerateNormalDouble",
    ("lognormal", "float32"): "curandGenerateLogNormal",
    ("lognormal", "float64"): "curandGenerateLogNormalDouble",
}
SETTERS = {
    "seed": ("curandSetPseudoRandomGeneratorSeed", ctypes.c_uint64),
    "offset": ("curandSetGeneratorOffset", ctypes.c_uint64),
    "ordering": ("curandSetGeneratorOrdering", ctypes.c_int),
    "dimensions": ("curandSetQuasiRandomGeneratorDimensions", ctypes.c_uint),
}

_PACKAGE = importlib.metadata.distribution("nvidia-curand-cu12")
_LIBRARY = ctypes.CDLL(str(_PACKAGE.locate_file("nvidia/curand/lib/libcurand.so.10")))


class RefusedError(Exception):
    """cuRAND returned a status other than success."""


def _call(function: str, *arguments: object) -> None:
    if status := _LIBRARY[function](*arguments):
        raise RefusedError(f"{function} returned {status}")


class Generator:
    """A host generator with cuRAND's default settings."""

    def __init__(self, algorithm: str) -> None:
        self._handle = ctypes.c_void_p()
        _call("curandCreateGeneratorHost", ctypes.byref(self._handle), ALGORITHMS[algorithm])
        weakref.finalize(self, _call, "curandDestroyGenerator", self._handle)

    def set(self, name: str, value: int) -> None:
        """Changes one of `SETTERS`."""
        function, c_type = SETTERS[name]
        _call(function, self._handle, c_type(value))

    def fill(self, distribution: str, values: NDArray[Any], *moments: float) -> None:
        """Fills a contiguous array. Normals and log-normals take a mean and a deviation."""
        real = ctypes.c_float if values.itemsize == 4 else ctypes.c_double
        place = ctypes.c_void_p(values.ctypes.data), ctypes.c_size_t(values.size)
        _call(FUNCTIONS[distribution, values.dtype.name], self._handle, *place, *map(real, moments))
