"""Fills in template.md. A section that names a value without data is left out."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from string import Template

from peers.compare import (
    NDARRAY,
    OURS,
    PEERS,
    RELAXED,
    UNCACHED,
    Times,
    cell,
    comparison,
    fastest,
    micros,
    ratios,
    summary,
    table,
)
from report.chart import chart
from report.results import SUITE_PARTS, Results

CATALOGUE_MARGIN = 1.5


def group_of(case: str) -> str:
    return case.partition("/")[0]


def name_of(case: str) -> str:
    return case.split("/")[1]


def formula_of(case: str) -> str:
    return case.rpartition("/")[0]


def size_of(case: str) -> int:
    return int(case.rpartition("/")[2])


def split(times: Times, key: Callable[[str], str]) -> dict[str, Times]:
    parts: dict[str, Times] = defaultdict(dict)
    for case, by_peer in times.items():
        parts[key(case)][case] = by_peer
    return parts


def mean(by_case: dict[str, float]) -> float | None:
    return geometric_mean(by_case.values()) if by_case else None


def below(limit: float, by_case: dict[str, float]) -> list[tuple[str, float]]:
    return sorted((item for item in by_case.items() if item[1] < limit), key=lambda item: item[1])


def folded(text: str) -> str:
    if (rows := text.count("\n") - 1) <= 20:
        return text
    return f"<details><summary>All {rows} rows</summary>\n\n{text}\n\n</details>"


def means(subsets: dict[str, Times]) -> str:
    rows = []
    for name, times in subsets.items():
        if strict := ratios(times):
            worst = min(strict, key=strict.__getitem__)
            others = mean(ratios(times, UNCACHED)), mean(ratios(times, among=NDARRAY))
            rows.append([name, len(strict), mean(strict), *others, strict[worst], worst])
    head = [
        "Cases",
        "Count",
        "Geometric mean",
        "Uncached",
        "Against ndarray",
        "Worst",
        "Worst case",
    ]
    return table(head, rows)


def losses(times: Times, results: Results) -> str:
    errors: dict[tuple[str, str | None], float] = {
        (formula_of(row["case"]), row["peer"]): row["ulp"]
        for row in results.rows("errors")
        if "ulp" in row
    }
    relaxed, rows = ratios(times, RELAXED), []
    for case, ratio in below(1, ratios(times)):
        peer = fastest(times[case])
        rows.append([case, peer, ratio, relaxed.get(case), errors.get((formula_of(case), peer))])
    text = table(["Case", "Fastest peer", "Ratio", "Relaxed", "Its error, ULP"], rows)
    text = text or "No peer is faster in any case."
    if slower := below(1, ratios(times, among=NDARRAY)):
        cases = ", ".join(f"{case} ({ratio:.2f})" for case, ratio in slower)
        text += f"\n\nndarray, with or without rayon, is faster in {cases}."
    return text


def suite(results: Results) -> dict[str, str]:
    times = results.times(*SUITE_PARTS)
    if not ratios(times):
        return {}
    by_size = split(times, lambda case: f"{size_of(case):,} elements")
    largest = max(map(size_of, ratios(times)))
    large = by_size[f"{largest:,} elements"]
    return {
        "mean": cell(mean(ratios(times))),
        "summary": summary(times),
        "means": means({"all": times} | split(times, group_of) | by_size),
        "comparison": comparison(times),
        "losses": losses(times, results),
        "largest": f"{largest:,}",
        "large_cached": cell(mean(ratios(large))),
        "large_uncached": cell(mean(ratios(large, UNCACHED))),
    }


def catalogue(results: Results) -> dict[str, str]:
    times = results.times("catalogue", "catalogue-numpy")
    by_case = ratios(times)
    if not by_case:
        return {}
    rows = [
        [name_of(case), micros(times[case]["numpy"]), micros(times[case][OURS]), ratio]
        for case, ratio in below(CATALOGUE_MARGIN, by_case)
    ]
    by_type = split(times, lambda case: formula_of(case).rpartition("_")[2])
    untimed = ", ".join(name_of(case) for case in times if case not in by_case)
    return {
        "catalogue_means": means({"all": times} | by_type)
        + (f"\n\nOne side could not run {untimed}." if untimed else ""),
        "catalogue_margin": str(CATALOGUE_MARGIN),
        "catalogue_close": folded(table(["Function", "NumPy µs", "Our µs", "Ratio"], rows))
        or "There are none.",
    }


def side_by_side(times: Times) -> str:
    """Every contender's time, and the best of the others over the first."""
    first, *others = names = list(dict.fromkeys(name for row in times.values() for name in row))
    if others:
        last = ratios(times, first, others)
        title = f"{others[0] if len(others) == 1 else 'Best other'} ÷ {first}"
    else:
        last, title = {case: row[first] / size_of(case) for case, row in times.items()}, "ns each"
    rows = [
        [name_of(case), size_of(case), *map(micros, map(row.get, names)), last.get(case)]
        for case, row in times.items()
    ]
    text = folded(table(["Case", "Size", *(f"{name} µs" for name in names), title], rows))
    if others and last:
        text = f"Ratios run from {min(last.values()):.2f} to {max(last.values()):.2f}.\n\n{text}"
    return text


def extras(results: Results) -> dict[str, str]:
    times = results.times("limits", "examples", "examples-numpy", "user_functor")
    groups = split(times, group_of)
    values = {group: side_by_side(cases) for group, cases in groups.items()}
    for by_peer in groups.get("idle", {}).values():
        values["idle"] = cell(micros(by_peer[OURS]))
    for part in ("random", "queue"):
        values[part] = "\n".join(row["text"] for row in results.rows(part) if "text" in row)
    return values


def setting(results: Results) -> dict[str, str]:
    parts = sorted(path.stem for path in results.directory.glob("*.jsonl"))
    runs = [row for row in results.rows(*SUITE_PARTS, *parts) if "date" in row]
    dates = sorted({run["date"] for run in runs})
    versions = {name: version for run in runs for name, version in run["versions"].items()}
    timed = {row["peer"] for row in results.rows(*PEERS) if "ns" in row}
    return {
        "date": " to ".join(dict.fromkeys(dates[:1] + dates[-1:])),
        "machine": "; ".join(dict.fromkeys(run["machine"] for run in runs)),
        "versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
        "peers": ", ".join(peer for peer in PEERS if peer in timed),
    }


def write(results: Results, docs: Path) -> None:
    values = suite(results) | catalogue(results) | extras(results) | setting(results)
    template = Path(__file__).with_name("template.md").read_text(encoding="utf-8")
    sections = map(Template, re.split(r"^(?=## )", template, flags=re.MULTILINE))
    page = "".join(
        section.substitute(values)
        for section in sections
        if all(map(values.get, section.get_identifiers()))
    )
    docs.mkdir(parents=True, exist_ok=True)
    (docs / "performance.md").write_text(page.rstrip() + "\n", encoding="utf-8")
    if by_case := ratios(results.times(*SUITE_PARTS)):
        (docs / "performance.svg").write_text(chart(by_case), encoding="utf-8")
