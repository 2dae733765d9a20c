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
DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>', re.DOTALL)
MEMBER = re.compile(r'<section id="[^"]*" class="([^"]*)".*?code-header">(.*?)</h[34]>', re.DOTALL)
AUTO_TRAITS = re.compile(r" (Send|Sync) for ")


def plain(markup: str) -> str:
    text = html.unescape(
        re.sub(r"<summary.*?</summary>|<[^>]+>", "", markup.replace("<div", " <div"))
    )
    return re.sub(r"(?<=\() |,? (?=\))", "", " ".join(text.split())).rstrip(", ⓘ")


def members(section: str) -> Iterator[str]:
    """Implementations, and the members of inherent ones."""
    return (plain(header) for kinds, header in MEMBER.findall(section) if "trait-impl" not in kinds)


def items(page: Path) -> Iterator[str]:
    text = page.read_text().partition('<h2 id="blanket-implementations"')[0]
    own, _, automatic = text.partition('<h2 id="synthetic-implementations"')
    yield from map(plain, DECLARATION.findall(own))
    # An alias's page repeats the members of its type.
    if not page.name.startswith("type."):
        yield from members(own)
        yield from filter(AUTO_TRAITS.search, members(automatic))


def main() -> None:
    for page in sorted(PAGES.rglob("*.*.html")):
        path = "::".join([*page.relative_to(PAGES).parts[:-1], page.name.split(".")[1]])
        for item in sorted(set(items(page))):
            print(f"{path}: {item}")


if __name__ == "__main__":
    main()
