"""The settings of the process."""

import operator
import os

from . import _engine


def configure(
    *,
    threads: int | None = None,
    precision: str | None = None,
    buffer_cache_limit: int | None = None,
) -> dict[str, int | str]:
    """Changes the settings that are given, for every thread of the process.

    threads: how many share a large call. The default is `RAYON_NUM_THREADS`, or else
        `OMP_NUM_THREADS`, or else every core.
    precision: "strict", for core functions under 1 ULP, "relaxed", for faster ones within 4, or
        "correctly-rounded", for slower ones that give the nearest float.
    buffer_cache_limit: the bytes of freed results that are kept for reuse. The default is 512 MiB.

    It returns the threads, the precision and the instruction set that are now in use.
    """
    for name, count in [("threads", threads), ("buffer_cache_limit", buffer_cache_limit)]:
        if count is not None and not 0 <= operator.index(count) < 2**63:
            raise ValueError(f"{name} cannot be {count}")
    chosen = _engine.configure(threads, precision, buffer_cache_limit)
    return dict(zip(["threads", "precision", "isa"], chosen, strict=True))


def _follow_openmp() -> None:
    """Dask, joblib and batch systems say through this how many threads a worker may take."""
    count = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if "RAYON_NUM_THREADS" not in os.environ and count.isdecimal() and 1 <= int(count) <= 1024:
        configure(threads=int(count))


_follow_openmp()
