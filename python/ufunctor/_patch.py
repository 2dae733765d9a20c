"""Our loops under NumPy's own ufuncs."""

import threading

import numpy as np

from . import _engine, _ufuncs

_NAMES = (
    "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh "
    "arccosh arctanh cbrt power arctan2 hypot"
)
# The loops that are faster than NumPy's, as `benches/package.py` measures them.
LOOPS = [(name, dtype) for name in _NAMES.split() for dtype in (np.float32, np.float64)]

_lock = threading.Lock()


def patch_numpy() -> None:
    """Puts ufunctor's float32 and float64 loops under NumPy's slow ufuncs, in the whole process.

    Types, warnings and `errstate` stay NumPy's. A result may change in its last bit.
    """
    with _lock:
        for slot, (name, dtype) in enumerate(LOOPS):
            ours = getattr(_ufuncs, name).__name__
            _engine.patch(slot, getattr(np, name), ours, dtype is np.float64)


def unpatch_numpy() -> None:
    """Gives NumPy its own loops back."""
    with _lock:
        _engine.unpatch()
