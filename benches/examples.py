"""Time the programs of examples/ as a NumPy user would write them, at the sizes of examples.rs."""

import json
from collections.abc import Callable
from itertools import count

import ml_dtypes
import numpy as np
from scipy.special import ndtr

from peers.peers import median_ns

Case = tuple[int, Callable[[], object]]
rng = np.random.default_rng(0)


def checkpoint() -> Case:
    weights = rng.uniform(-0.2, 0.2, (30522, 384)).astype(np.float32)

    def run() -> object:
        rounded = weights.astype(ml_dtypes.bfloat16)
        largest = np.abs(weights).max(axis=1, keepdims=True)
        scales = np.maximum(largest / 7, np.finfo(np.float32).tiny)
        levels = np.rint(weights / scales).astype(np.int8)
        norm = np.linalg.norm(weights)
        bf16_error = np.linalg.norm(rounded.astype(np.float32) - weights) / norm
        int4_error = np.linalg.norm(levels * scales - weights) / norm
        return rounded, levels, scales, bf16_error, int4_error

    return weights.size, run


def image() -> Case:
    pixels = rng.integers(0, 256, (2160, 3840, 3), dtype=np.uint8)
    mean = np.array([0.485, 0.456, 0.406], np.float32)
    std = np.array([0.229, 0.224, 0.225], np.float32)

    def run() -> object:
        normalised = (pixels.astype(np.float32) / 255 - mean) / std
        return np.ascontiguousarray(normalised.transpose(2, 0, 1))

    return pixels.size, run


def black_scholes() -> Case:
    size, rate, volatility = 10_000_000, 0.02, 0.3
    spots, strikes = rng.uniform(50, 150, size), rng.uniform(60, 140, size)
    years = rng.uniform(0.25, 2, size)

    def run() -> object:
        spread = volatility * np.sqrt(years)
        discounted = strikes * np.exp(-rate * years)
        d1 = np.log(spots / discounted) / spread + 0.5 * spread
        calls = spots * ndtr(d1) - discounted * ndtr(d1 - spread)
        return calls, calls - spots + discounted

    return size, run


def adam() -> Case:
    size, steps = 10_000_000, count(1)
    weights = rng.uniform(-1, 1, size).astype(np.float32)
    gradient = rng.uniform(-0.1, 0.1, size).astype(np.float32)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)

    def run() -> None:
        nonlocal weights, mean, square
        step = next(steps)
        mean *= 0.9
        mean += 0.1 * gradient
        square *= 0.999
        square += 0.001 * gradient**2
        weights -= 0.01 / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)

    return size, run


def radio() -> Case:
    size = 10_000_000
    capture = rng.integers(-20_000, 20_000, 2 * size, dtype=np.int16).tobytes()

    def run() -> object:
        z = np.frombuffer(capture, "<i2").astype(np.float32).view(np.complex64)
        return 10 * np.log10((z.real**2 + z.imag**2) / 32768.0**2)

    return size, run


def vegetation() -> Case:
    no_data = -9999
    bands = [rng.integers(-high // 20, high, (4096, 4096), np.int16) for high in (3000, 6000)]
    for band in bands:
        band[band < 0] = no_data

    def run() -> object:
        red, infrared = (band.astype(np.float32) for band in bands)
        total = infrared + red
        is_known = (bands[0] != no_data) & (bands[1] != no_data) & (total != 0)
        index = np.where(is_known, (infrared - red) / total, np.nan)
        return index, np.nanmean(index)

    return bands[0].size, run


def main() -> None:
    np.seterr(divide="ignore", invalid="ignore")
    for prepare in (checkpoint, image, black_scholes, adam, radio, vegetation):
        size, run = prepare()
        case = f"examples/{prepare.__name__}/{size}"
        print(json.dumps({"case": case, "peer": "numpy", "ns": median_ns(run)}), flush=True)


if __name__ == "__main__":
    main()
