"""Fits the coefficients in kernels/src/math/coefficients, or checks that they are current."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from . import families
from .output import Output, index

DESTINATION = Path(__file__).parents[2] / "kernels/src/math/coefficients"


def generate(family: str) -> str:
    """Runs a family's fits, and gives its Rust module."""
    print(f"fitting {family}", file=sys.stderr)
    out = Output()
    importlib.import_module(f"{families.__name__}.{family}").fit(out)
    return out.source()


def main() -> None:
    """Runs the command line."""
    known = sorted(module.name for module in pkgutil.iter_modules(families.__path__))
    parser = argparse.ArgumentParser(prog="python -m scripts.fit", description=__doc__)
    parser.add_argument("family", nargs="*", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if out of date")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.family) - set(known)):
        parser.error(f"no family {', '.join(unknown)}; the families are {', '.join(known)}")

    sources = {family: generate(family) for family in arguments.family or known}
    for name, source in (sources | {"mod": index(known)}).items():
        path = DESTINATION / f"{name}.rs"
        if path.exists() and path.read_text(encoding="utf-8") == source:
            continue
        if arguments.check:
            sys.exit(f"{path} is out of date; run `{parser.prog}`")
        path.write_text(source, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
