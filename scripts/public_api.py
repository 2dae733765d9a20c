"""Print the public interface of the ufunctor crate, one item per line.

    cargo doc --no-deps -p ufunctor && python -m scripts.public_api > docs/public-api.txt

It reads rustdoc's pages, because those include what is re-exported from the kernels crate.
"""

import html
import os
import re
from collections.abc import Iterator
from pathlib import Path

PAGES = Path(os.environ.get("CARGO_TARGET_DIR", "target")) / "doc" / "ufunctor"
LINK = re.compile(r'<li><a href="([^"]*\.html)">([^<]*)</a></li>')
REEXPORT = re.compile(r'id="reexport\.(\w+)"><code>(.*?)</code>')
DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>', re.DOTALL)
MEMBER = re.compile(
    r'<section id="[^"]*" class="([^"]*)"(?:(?!<section).)*?code-header">(.*?)</h[34]>', re.DOTALL
)
# The compiler adds these by itself, and which of them rustdoc shows depends on its version.
INCIDENTAL = re.compile(r"\b(StructuralPartialEq|Freeze|\w*Unpin|\w*UnwindSafe) for ")


def plain(markup: str) -> str:
    text = html.unescape(
        re.sub(r"<summary.*?</summary>|<[^>]+>", "", markup.replace("<div", " <div"))
    )
    text = " ".join(re.sub(r"//.*", "", text).split())
    return re.sub(r"(?<=\() |,? (?=\))", "", text).rstrip(", ⓘ")


def items(page: Path) -> Iterator[str]:
    """The declaration, each implementation, and the members that those do not imply."""
    text = page.read_text(encoding="utf-8").partition('<h2 id="blanket-implementations"')[0]
    yield plain(DECLARATION.findall(text)[0])
    block = None
    for kinds, markup in MEMBER.findall(text):
        header = plain(markup)
        if "impl" in kinds.split():
            block = header
            if not INCIDENTAL.search(header):
                yield header
        elif block and ("trait-impl" not in kinds or "associatedtype" in kinds):
            yield f"{block} {{ {header} }}"


def main() -> None:
    index, everything = (
        (PAGES / n).read_text(encoding="utf-8") for n in ("index.html", "all.html")
    )
    lines = {(name, plain(markup)) for name, markup in REEXPORT.findall(index)}
    lines |= {(name, item) for to, name in LINK.findall(everything) for item in items(PAGES / to)}
    for name, item in sorted(lines):
        print(f"{name}: {item}")


if __name__ == "__main__":
    main()
