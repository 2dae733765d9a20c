"""Fits every coefficient and table of `kernels/src/math`: `python -m scripts.fit --help`.

A family is a module in `families/` with a function `fit(out: Output) -> None`.
"""

from mpmath import mp

from .floats import DOUBLE, SINGLE, Format, Number
from .minimax import Fit, polynomial, rational
from .output import Output

__all__ = ["DOUBLE", "SINGLE", "Fit", "Format", "Number", "Output", "polynomial", "rational"]

# Enough for a target such as (exp(x) - 1 - x) / x² to cancel and still be exact to a double word.
mp.prec = 256
