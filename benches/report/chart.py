"""A dot for each case's ratio on a log axis, in colours that suit light and dark pages."""

import math
from html import escape

GREY = "#7a828c"
COLOURS = ("#2f81f7", "#e0750b")
MARKERS = (
    "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "m0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z",
)
WIDTH, LEFT, RIGHT, TOP, ROW, GAP = 760, 190, 735, 76, 15, 9


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" {style}>{escape(words)}</text>'


def line(path: str, opacity: float) -> str:
    return f'<path d="{path}" stroke="{GREY}" opacity="{opacity}"/>'


def marker(x: float, y: float, is_largest: bool) -> str:
    shape, colour = MARKERS[is_largest], COLOURS[is_largest]
    return f'<path d="M{x} {y}{shape}" fill="{colour}" opacity="0.9"/>'


def chart(ratios: dict[str, float]) -> str:
    sizes: dict[str, dict[str, dict[int, float]]] = {}
    for case, ratio in ratios.items():
        group, name, size_text = case.split("/")
        sizes.setdefault(group, {}).setdefault(name, {})[int(size_text)] = ratio
    low = math.floor(math.log2(min(0.5, *ratios.values())))
    high = math.ceil(math.log2(max(2, *ratios.values())))

    def position(ratio: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low), 1)

    title = "The fastest peer's time over ufunctor's: to the right of 1×, ufunctor is faster"
    body = [text(8, 12, title, 'font-size="14" font-weight="bold"')]
    for is_largest, words in ((False, "Smaller sizes"), (True, "The largest size")):
        body += [
            marker(14 + 120 * is_largest, 36, is_largest),
            text(24 + 120 * is_largest, 36, words),
        ]

    y = TOP
    for group, names in sizes.items():
        body.append(text(8, y, group, 'font-weight="bold"'))
        for name, by_size in names.items():
            body += [text(LEFT - 10, y, name, 'text-anchor="end"')]
            body += [line(f"M{LEFT} {y}H{RIGHT}", 0.15)]
            body += [
                marker(position(ratio), y, size == max(by_size)) for size, ratio in by_size.items()
            ]
            y += ROW
        y += GAP

    axis = []
    for ratio in (2.0**power for power in range(low, high + 1)):
        x = position(ratio)
        axis.append(line(f"M{x} {TOP - 9}V{y - 15}", 1 if ratio == 1 else 0.25))
        axis += [text(x, at, f"{ratio:g}×", 'text-anchor="middle"') for at in (TOP - 18, y - 5)]

    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {y + 8}"'
        f' font-family="sans-serif" font-size="12" fill="{GREY}">'
    )
    return "\n".join([head, f"<title>{title}</title>", *axis, *body, "</svg>\n"])
