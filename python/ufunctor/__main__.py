"""Runs a script or a module with NumPy patched: `python -m ufunctor script.py ARGUMENT...`."""

import argparse
import runpy
import sys
from pathlib import Path

from . import patch_numpy


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ufunctor", description=__doc__)
    parser.add_argument("-m", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if not args.m and not Path(args.script).exists():
        parser.error(f"there is no file {args.script}")
    patch_numpy()
    # The parser would drop a `--` that is the script's.
    sys.argv = sys.argv[sys.argv.index(args.script, 1) :]
    if args.m:
        runpy.run_module(args.script, run_name="__main__", alter_sys=True)
        return
    if not sys.flags.safe_path:
        sys.path[0] = str(Path(args.script).resolve().parent)
    runpy.run_path(str(Path(args.script).absolute()), run_name="__main__")


if __name__ == "__main__":
    main()
