"""`fuse` against the same function run by NumPy."""

import math
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import scipy.special
from conftest import assert_fused_like, assert_like, normal

import ufunctor as uf

TRACED = """
a + 2 * b - a / 3
-a ** 2 // 0.5 % 3
(a > 0) & ~(b < 0.5) | (a == b)
a - s * np.tanh(b / np.abs(b).max(axis=0))
np.exp(a - a.max(1, keepdims=True)).sum(axis=1)
a.sum()
a.mean(0), a.std(axis=1, ddof=1), a.argmax(1)
np.where(a > s, a, 0), np.clip(a, -s, s)
a[1:-1, ::2] * b[2:, 1::2]
a[:, None, :] - b[None, :, :]
a[2, 3] + b[1]
a[a > 0].sum()
a[a > 0]
a[[3, 0, 1]]
a.T.reshape(-1) + 1
a.reshape(2, -1, 8).transpose(2, 0, 1) * s
(a * 100).astype(np.int32) >> 2
a.astype("f2") * 2
np.cumsum(a, axis=1)
np.concatenate([a, b * 2], axis=1)
np.stack((a, b)).min(axis=0)
np.add.reduce(a, axis=1)
np.maximum.accumulate(a)
np.linalg.norm(a, axis=-1)
np.roll(a, 1, axis=0) + np.pad(b[1:], ((1, 0), (0, 0)))
np.diff(a)
np.frexp(a)
divmod(a, s)
np.zeros_like(a) + np.ones(a.shape) * len(a)
np.asarray(a) * np.arange(8)
a * math.sqrt(s) + np.sqrt(s)
a * np.float32(s)
(a + 1j * b).conj().imag
a / a.size if s > 0 else b
scipy.special.erf(a) + scipy.special.expit(b)
np.searchsorted(np.linspace(-1, 1, 9), a)
np.round(a, 1)
{"sum": a + b, "same": a, "number": s * 2}
""".strip().splitlines()

LEFT_TO_NUMPY = {
    "np.sort(a * 2, axis=0) + b": "sort",
    "a + 1 if a.sum() > 0 else a - 1": "branch",
    "(a + 1) @ b.T": "matmul",
    "np.median(a + b)": "median",
    "float((a * b).max())": "float",
    "(a * 2).tolist()": "tolist",
    "np.fft.rfft(a + 1).real": "rfft",
}

WRITES = [
    "a += b; a *= s; return a",
    "a -= s * b",
    "c = a * 2; c += b; c **= 2; return c",
    "a[1:-1] = a[2:] + a[:-2]",
    "a[1:, 2:5] += b[1:, :3]; return a.sum(0)",
    "a[a < 0] = 0",
    "m = b > 0; a[m] *= 2",
    "np.multiply(a, b, out=b); return a + b",
    "np.add(a, 1, out=a, where=b > 0)",
    "c = np.zeros_like(a); c[0] = b[1]; c[-1] = s; return c",
    "v = a[2]; a += 1; return v * 2",
    "c = a.copy(); a[...] = b; b[...] = c",
]


def function_of(body: str) -> Callable[..., Any]:
    namespace = {"np": np, "math": math, "scipy": scipy}
    exec(f"def function(a, b, s): {body}", namespace)
    return namespace["function"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("body", [f"return {line}" for line in TRACED] + WRITES)
def test_a_traced_function_does_what_numpy_does(body: str, dtype: type) -> None:
    a, b = (normal(6, 8, dtype=dtype, seed=seed) for seed in range(2))
    assert_fused_like(function_of(body), a, b, 0.75)


@pytest.mark.parametrize(("line", "cause"), LEFT_TO_NUMPY.items())
def test_what_cannot_be_traced_is_left_to_numpy_or_named(line: str, cause: str) -> None:
    function, args = function_of(f"return {line}"), (normal(6, 8), normal(6, 8, seed=1), 0.5)
    assert_fused_like(function, *args, strict=False)
    with pytest.raises(uf.TraceError, match=cause):
        uf.fuse(function, strict=True)(*args)
    assert cause in uf.fuse(function).explain(*args)


def test_a_write_before_an_untraceable_call_happens_once() -> None:
    function = function_of("a += 1; c = np.sort(a); a *= 2; return c")
    assert_fused_like(function, normal(9), normal(9), 1.0, strict=False)


def test_numpy_takes_over_while_errstate_asks_for_errors() -> None:
    fused, zeros = uf.fuse(lambda x: 1 / x + 1), np.zeros(4)
    for _ in range(2):
        assert np.isinf(fused(zeros)).all()
        with np.errstate(divide="raise"):
            with pytest.raises(FloatingPointError):
                fused(zeros)
            assert uf.logsumexp(zeros) == math.log(4)


def test_each_call_has_the_errstate_of_its_own_place() -> None:
    @uf.fuse
    def guarded(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            inverse = 1 / x
        with np.errstate(divide="raise"):
            return inverse / y

    assert np.isinf(guarded(np.zeros(4), np.ones(4))).all()
    with pytest.raises(FloatingPointError):
        guarded(np.ones(4), np.zeros(4))


def test_a_caught_exception_holds_only_for_its_own_values() -> None:
    @uf.fuse(strict=True)
    def scaled(x: np.ndarray, divisor: float) -> np.ndarray:
        try:
            return x * (1 / divisor)
        except ZeroDivisionError:
            return x * 0

    assert [scaled(np.ones(2), divisor)[0] for divisor in (2.0, 0.0, 2.0)] == [0.5, 0, 0.5]


@pytest.mark.parametrize("size", [5, 50_000])
def test_a_write_is_seen_through_another_name_of_its_array(size: int) -> None:
    class Field:
        def __init__(self) -> None:
            self.u = np.ones(size)

        def normalise(self, a: np.ndarray) -> None:
            a *= 2
            a /= self.u.sum()

    field, u = Field(), np.ones(size)

    @uf.fuse
    def normalise(a: np.ndarray) -> None:
        a *= 2
        a /= u.sum()

    normalise(np.ones(size))
    normalise(u)
    uf.fuse(Field.normalise)(field, field.u)
    assert u[0] == field.u[0] == 1 / size
    assert "pass 1" in uf.fuse(Field.normalise).explain(field, np.ones(size))


def test_a_copy_is_in_c_order_and_a_scalar_has_no_length() -> None:
    fused = uf.fuse(lambda x: (x.T.copy(), hasattr(x.sum(), "__len__")), strict=True)
    copy, has_length = fused(normal(2, 3))
    assert copy.flags.c_contiguous and not has_length
    assert_like(copy, normal(2, 3).T)


def test_a_refusal_leaves_real_arrays_in_objects_and_gives_its_line() -> None:
    state = {"v": np.zeros(3)}
    uf.fuse(lambda g: state.update(v=state["v"] + g)).explain(np.ones(3))
    assert type(state["v"]) is np.ndarray
    assert "test_fuse.py, line" in uf.fuse(lambda x: np.sort(x)).explain(np.ones(3))


def test_a_masked_array_keeps_its_mask() -> None:
    masked = np.ma.masked_less(normal(9), 0)
    assert uf.fuse(lambda x: (x * 2).min())(masked) == (masked * 2).min() > 0


def test_arguments_that_overlap_see_each_others_writes() -> None:
    function = function_of("a += 1; return a + b")
    fused, ours, numpys = uf.fuse(function), normal(9), normal(9)
    fused(normal(8), normal(8), 0)
    assert_like(fused(ours[1:], ours[:-1], 0), function(numpys[1:], numpys[:-1], 0))


def test_a_new_number_or_length_needs_no_new_trace() -> None:
    traces = []

    @uf.fuse(strict=True)
    def step(x: np.ndarray, rate: float) -> np.ndarray:
        traces.append(None)
        return x * (1 - rate)

    for length, rate in [(5, 0.5), (5, 0.25), (9, -3.0)]:
        assert_like(step(normal(length), rate), normal(length) * (1 - rate))
    assert len(traces) == 1


def test_a_number_that_steers_the_function_is_followed() -> None:
    function = function_of("return a.sum(axis=b) if s > 1 else a * s")
    fused = uf.fuse(function, strict=True)
    for axis, scale in [(0, 2.0), (1, 2.0), (1, 0.5), (0, 3.0)]:
        assert_like(fused(normal(4, 4), axis, scale), function(normal(4, 4), axis, scale))


def test_a_changed_global_closure_or_table_is_seen() -> None:
    function, x = function_of("return a * gain + table"), normal(3)
    fused, table = uf.fuse(function, strict=True), np.zeros(3)
    enclosed = uf.fuse(lambda x: x * factor, strict=True)
    for factor in [2.0, 3.0, 5]:
        table += 1
        function.__globals__.update(gain=factor, table=table)
        assert_like(fused(x, 0, 0), x * factor + table)
        assert_like(enclosed(x), x * factor)


def test_a_write_to_an_outer_dictionary_happens_on_each_call() -> None:
    state = {}

    @uf.fuse
    def step(x: np.ndarray) -> np.ndarray:
        state["ran"] = True
        return x * 2

    for _ in range(3):
        step(normal(3))
        assert state.pop("ran")


def test_a_result_that_is_a_view_of_another_stays_one() -> None:
    whole, part = uf.fuse(function_of("c = a * 2; return c, c[:2]"))(normal(3), 0, 0)
    assert np.shares_memory(whole, part)


def test_the_function_catches_its_own_bad_index() -> None:
    def pick(x: np.ndarray, index: np.ndarray) -> np.ndarray:
        try:
            return x[index] * 2
        except IndexError:
            return x * 0

    fused = uf.fuse(pick)
    for index in np.array([[1], [9], [2]]):
        assert_like(fused(normal(3), index), pick(normal(3), index))


def test_random_numbers_are_drawn_for_each_call() -> None:
    ours, numpys = np.random.default_rng(1), np.random.default_rng(1)
    noisy = uf.fuse(lambda x: x + ours.random(x.shape))
    for _ in range(3):
        assert_like(noisy(normal(4)), normal(4) + numpys.random(4))


def test_a_long_iteration_that_reuses_values_is_traced() -> None:
    def root(x: np.ndarray) -> np.ndarray:
        y = x
        for _ in range(60):
            y = (y + x / y) / 2
        return y

    assert_fused_like(root, np.arange(1.0, 99.0))


def test_methods_keywords_and_nested_calls_work() -> None:
    inner = uf.fuse(lambda x, *, shift=1: x + shift)

    class Layer:
        weight = 2.0

        @uf.fuse
        def forward(self, x: np.ndarray) -> np.ndarray:
            return inner(x, shift=3) * self.weight

    layer = Layer()
    for layer.weight in [2.0, 4.0]:
        assert_like(layer.forward(normal(5)), (normal(5) + 3) * layer.weight)


def test_an_array_that_the_function_keeps_is_real() -> None:
    kept = []
    uf.fuse(lambda x: kept.append(x * 2))(normal(4))
    assert_like(kept, [normal(4) * 2])


@uf.fuse
def doubled(x: np.ndarray) -> np.ndarray:
    return x * 2


def test_a_fused_function_pickles_by_name() -> None:
    doubled(normal(3))
    assert pickle.loads(pickle.dumps(doubled)) is doubled


def test_explain_shows_the_steps_and_writes_nothing() -> None:
    a = normal(99)
    plan = uf.fuse(function_of("a += np.tanh(b)")).explain(a, normal(99), 1)
    assert "tanh" in plan
    np.testing.assert_array_equal(a, normal(99))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("a + b[:2]", ValueError),
        ("a[99]", IndexError),
        ("a[np.array([0, 99])] * 2", IndexError),
        ("a << 1", TypeError),
        ("a[:0].max()", ValueError),
        ("np.broadcast_to(a[0], (1 << 25, 1 << 25)) * 2", MemoryError),
    ],
)
def test_bad_input_raises_what_numpy_does(line: str, error: type, strict: bool) -> None:
    function = function_of(f"return {line}")
    for each in (function, uf.fuse(function, strict=strict)):
        with pytest.raises(error):
            each(normal(5), normal(5), 1)


def test_nan_is_not_assigned_to_an_integer() -> None:
    fused = uf.fuse(function_of("a[0] = s"))
    fused(np.arange(3), 0, 1.5)
    with pytest.raises(ValueError, match="NaN"):
        fused(np.arange(3), 0, math.nan)


def test_a_read_only_array_is_never_written() -> None:
    fused, frozen = uf.fuse(function_of("a += 1")), normal(5)
    fused(normal(5), 0, 0)
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        fused(frozen, 0, 0)
    np.testing.assert_array_equal(frozen, normal(5))
