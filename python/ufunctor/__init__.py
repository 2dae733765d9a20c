"""Fused, vectorised and parallel NumPy code.

    @ufunctor.fuse
    def step(w, g, rate):
        return w - rate * np.tanh(g / np.abs(g).max(axis=0))

`evaluate` takes numexpr's call, each elementwise function is a `numpy.ufunc`, and `patch_numpy`
puts those under NumPy's own.
"""

from . import _engine
from ._evaluate import evaluate as evaluate
from ._fuse import fuse as fuse
from ._graph import TraceError as TraceError
from ._patch import patch_numpy as patch_numpy
from ._patch import unpatch_numpy as unpatch_numpy
from ._reductions import *  # noqa: F403
from ._settings import configure as configure
from ._ufuncs import *  # noqa: F403

__version__ = _engine.VERSION
