"""Fills in template.md. A section that names a value without data is left out."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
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
    fastest,
    ratios,
    table,
)
from report.chart import chart
from report.results import SUITE_PARTS, Results

SUITES = {
    "cases": "Formulas",
    "jobs": "Steps of real programs",
    "fresh": "Fresh steps",
    "routines": "Row functions, indexing, searching, counting and padding",
}
CLEAR_LOSS = 0.9
CHARTED = ("cases", "jobs")
EXTRAS = (
    "compiled catalogue catalogue-numpy limits examples examples-numpy"
    " rounding rounding-torch user_functor user_kernels random queue"
)

# What the ratios of each group of cases mean. Each is the best later contender over the first.
OTHERS = {
    "ndarray": "The formulas in ndarray, with or without rayon ÷ ours",
    "catalogue": "NumPy ÷ ours",
    "rounding_cost": "Correctly rounded ÷ strict, on one thread and in cache; lower is better",
    "rounding_special": "The same, where the first has a NaN in every 32 elements",
    "rounding_hard": "The same, where the first has nothing but hard cases",
    "rounding_torch": "PyTorch's ordinary function ÷ our correctly rounded one",
    "examples": "The programs of `examples/` in NumPy or ndarray with rayon ÷ ours",
    "bandwidth": "The best plain streaming loop on all cores ÷ ours, into an existing array",
    "against_ndarray": "ndarray's `&a + &b` or parallel `Zip` ÷ `ufunctor::add`, at any size",
    "awake": "One thread ÷ the default threads, with calls back to back",
    "asleep": "The same, with a pause of 3 ms before each call",
    "compute_bound": "The same, on costly float64 formulas",
    "layouts": "`a + b` with an awkward layout of `b` ÷ contiguous; lower is better",
    "allocation": "Into a cached buffer or an existing array ÷ into fresh pages",
    "user_functor": "A built-in function ÷ the same work as a functor in another crate",
    "user_sum": "The built-in `sum` ÷ a user's reducer",
    "user_welford": "The built-in `var` ÷ Welford's method as a user's reducer",
    "stencil_slices": "An expression of slices ÷ a user's stencil, of 5 and of 9 points",
    "stencil_wrapped": "The same, where the stencil also computes wrapped edges",
    "stencil_windows": "ndarray's parallel `Zip` over windows ÷ those stencils",
    "parallel_for": "A plain rayon loop into an existing array ÷ `parallel_for!`",
    "random_curand": "cuRAND's host library ÷ ours",
    "random_numpy": "NumPy's default generator ÷ ours",
    "random_rand": "`rand`'s `SmallRng` ÷ ours",
}

Saved = dict[str, Results]
"""The results of each suite, by its name. The first also has those of no suite."""


def mean(by_case: dict[str, float]) -> float | None:
    return geometric_mean(by_case.values()) if by_case else None


def means(saved: Saved) -> str:
    rows = []
    for name, results in saved.items():
        times = results.times(*SUITE_PARTS)
        if strict := ratios(times):
            lost = sum(ratio < 1 for ratio in strict.values())
            others = mean(ratios(times, UNCACHED)), lost, min(strict.values())
            rows.append([SUITES.get(name, name), len(strict), mean(strict), *others])
    return table(["Suite", "Cases", "Geometric mean", "Uncached", "Lost", "Worst"], rows)


def losses(saved: Saved) -> str:
    rows = []
    for results in saved.values():
        # A formula's error is mostly its own cancellation, which we share.
        functions = (row for row in results.rows("errors") if "ulp" in row)
        measured = (row for row in functions if row["case"].startswith("math/"))
        errors = {(row["case"].rpartition("/")[0], row["peer"]): row["ulp"] for row in measured}
        times = results.times(*SUITE_PARTS)
        relaxed = ratios(times, RELAXED)
        for case, ratio in sorted(ratios(times).items(), key=lambda item: item[1]):
            if ratio < CLEAR_LOSS:
                peer = fastest(times[case])
                error = errors.get((case.rpartition("/")[0], peer))
                rows.append([case, peer, ratio, relaxed.get(case), error])
    text = table(["Case", "Fastest peer", "Ratio", "Relaxed", "Its error, ULP"], rows)
    return text or "No peer is clearly faster in any case."


def extras(saved: Saved) -> dict[str, Times]:
    """The cases outside the suites, by group."""
    groups: dict[str, Times] = defaultdict(dict)
    for results in saved.values():
        for case, by_name in results.times(*EXTRAS.split()).items():
            groups[case.partition("/")[0]][case] = by_name
        for case, by_name in results.times("ufunctor", "ndarray").items():
            if fastest(by_name, NDARRAY):
                groups["ndarray"][f"ndarray/{case.partition('/')[2]}"] = by_name
    return groups


def against_first(times: Times) -> dict[str, float]:
    rows = ((case, list(by_name.values())) for case, by_name in times.items())
    return {case: min(row[1:]) / row[0] for case, row in rows if row[1:]}


def others(groups: dict[str, Times]) -> dict[str, str]:
    rows = [
        [f"`{group}`", meaning, mean(found), min(found.values()), max(found.values())]
        for group, meaning in OTHERS.items()
        if (found := against_first(groups.get(group, {})))
    ]
    values = {"others": table(["Name", "Ratio", "Mean", "Least", "Most"], rows)}
    if found := against_first(groups.get("compiled", {})):
        values["compiled"] = (
            f"{cell(mean(found))} by the geometric mean of {len(found)} cases,"
            f" and {cell(max(found.values()))} at most"
        )
    return values


def setting(saved: Saved) -> dict[str, str]:
    rows = [
        row for results in saved.values() for row in results.rows(*SUITE_PARTS, *EXTRAS.split())
    ]
    runs = [row for row in rows if "date" in row]
    dates = sorted({run["date"] for run in runs})
    versions = {name: version for run in runs for name, version in run["versions"].items()}
    timed = {row["peer"] for row in rows if "ns" in row}
    return {
        "date": " to ".join(dict.fromkeys(dates[:1] + dates[-1:])),
        "machine": "; ".join(dict.fromkeys(run["machine"] for run in runs)),
        "versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
        "peers": ", ".join(peer for peer in PEERS if peer in timed),
    }


def data(saved: Saved, groups: dict[str, Times]) -> Iterator[list[str]]:
    yield ["case", "timed", "timed_us", "fastest_other", "other_us", "other_over_timed"]
    in_suites = (results.times(OURS, *PEERS) for results in saved.values())
    for times in (*in_suites, *groups.values()):
        found = against_first(times)
        for case in filter(times.get, times):
            first, *rest = times[case].items()
            shown = [first, *sorted(rest, key=lambda item: item[1])[:1]]
            row = [text for name, ns in shown for text in (name, f"{ns / 1e3:.3f}")]
            yield [case, *row, f"{found[case]:.2f}"] if rest else [case, *row, "", "", ""]


def write(saved: Saved, docs: Path) -> None:
    groups = extras(saved)
    values = {"means": means(saved), "losses": losses(saved)} | others(groups) | setting(saved)
    template = Path(__file__).with_name("template.md").read_text(encoding="utf-8")
    sections = map(Template, re.split(r"^(?=## )", template, flags=re.MULTILINE))
    page = "".join(
        section.substitute(values)
        for section in sections
        if all(map(values.get, section.get_identifiers()))
    )
    docs.mkdir(parents=True, exist_ok=True)
    (docs / "performance.md").write_text(page.rstrip() + "\n", encoding="utf-8")
    with (docs / "performance.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(data(saved, groups))
    for name in CHARTED:
        if name in saved and (by_case := ratios(saved[name].times(*SUITE_PARTS))):
            (docs / f"performance-{name}.svg").write_text(chart(by_case), encoding="utf-8")
