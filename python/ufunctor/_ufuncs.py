"""The elementwise functions. `_ufuncs.pyi` lists them."""

from . import _engine

__all__ = []

for _ufunc, _aliases in _engine.ufuncs():
    vars(_ufunc).update(__module__="ufunctor", __qualname__=_ufunc.__name__)
    for _name in [_ufunc.__name__, *_aliases]:
        globals()[_name] = _ufunc
        __all__.append(_name)
