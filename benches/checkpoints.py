"""Times `ufunctor map` with a cast against `cp` and against the usual script, with a warm cache.

    cargo build --release
    benches/peers/run torch --python benches/checkpoints.py FOLDER... [--model FILE]

The outputs go to each folder in turn. Without a model, it makes a float32 one of about 1 GiB.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

UFUNCTOR = Path(__file__).resolve().parent.parent / "target/release/ufunctor"
RUNS = 7
SCRIPT = """
import sys, torch
from safetensors.torch import load_file, save_file
tensors = load_file(sys.argv[1])
save_file({k: v.to(getattr(torch, sys.argv[3])) for k, v in tensors.items()}, sys.argv[2])
"""


def make_model(path: Path) -> None:
    """A transformer's shapes: one large embedding, and layers of matrices and vectors."""
    shapes = {"embedding": (32000, 1024)}
    layer = {"qkv": (3072, 1024), "out": (1024, 1024), "up": (4096, 1024), "down": (1024, 4096)}
    for number in range(18):
        shapes |= {f"{number}.{name}": shape for name, shape in layer.items()}
        shapes[f"{number}.norm"] = (1, 1024)
    save_file({name: torch.randn(shape) for name, shape in shapes.items()}, path)


def command(*words: str | Path) -> Callable[[], object]:
    return lambda: subprocess.run(words, check=True)


def median_seconds(jobs: dict[str, Callable[[], object]], output: Path) -> dict[str, float]:
    """The jobs take turns, and each starts with no output and nothing waiting for the disk."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(RUNS):
        for name, job in jobs.items():
            output.unlink(missing_ok=True)
            os.sync()
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(all_runs) for name, all_runs in times.items()}


def compare(model: Path, output: Path, dtype: str) -> None:
    def in_process() -> None:
        tensors = load_file(model)
        save_file({key: value.to(getattr(torch, dtype)) for key, value in tensors.items()}, output)

    jobs = {
        "map": command(UFUNCTOR, "map", f"astype(x, {dtype})", model, "-o", output),
        "cp": command("cp", model, output),
        "cp, then sync": command("sh", "-c", 'cp "$0" "$1" && sync "$1"', model, output),
        "script": command(sys.executable, "-c", SCRIPT, model, output, dtype),
        "script, less its start": in_process,
    }
    times = median_seconds(jobs, output)
    for name, seconds in times.items():
        print(f"  {name:24}{seconds:7.3f} s   map takes {times['map'] / seconds:.2f} times as long")


def compare_counts(folder: Path) -> None:
    model, output, jobs = "{}.safetensors", folder / "output.safetensors", {}
    for count in (1000, 10000):
        path = folder / model.format(count)
        save_file({str(index): torch.ones(8, 4 + index % 50) for index in range(count)}, path)
        jobs[f"{count} entries"] = command(UFUNCTOR, "map", "x * 2", path, "-o", output)
    for name, seconds in median_seconds(jobs, output).items():
        print(f"  {name:24}{seconds:7.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--dtype", default="bfloat16")
    args = parser.parse_args()
    for parent in args.folders:
        with tempfile.TemporaryDirectory(dir=parent) as name:
            folder = Path(name)
            model = args.model or folder / "model.safetensors"
            if not args.model:
                make_model(model)
            print(f"{model.stat().st_size / 2**20:.0f} MiB to {args.dtype}, in {parent}")
            compare(model, folder / "output.safetensors", args.dtype)
            compare_counts(folder)


if __name__ == "__main__":
    main()
