"""Whether NumPy has been told to act on floating-point errors, which only its own loops report."""

import contextvars

import numpy as np

from ._program import Source

# NumPy keeps its settings in a context variable, which is far quicker to read than `geterr`.
_context = contextvars.Context()
_context.run(np.seterr, all="ignore")
[_settings] = _context


def acts_on_errors() -> bool:
    return _settings.get(None) is not None and not {"ignore", "warn"} >= {*np.geterr().values()}


def guard(source: Source) -> None:
    """Checks that `acts_on_errors` is still what it is now."""
    get, acts = source.constant(_settings.get), source.constant(acts_on_errors)
    source.require(f"({get}(None) is not None and {acts}()) is {acts_on_errors()}")
