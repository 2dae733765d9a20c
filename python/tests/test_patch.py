"""Our loops under NumPy's ufuncs. NumPy's own tests are the oracle for what must stay."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import normal

import ufunctor as uf
from ufunctor._patch import LOOPS


def test_patching_changes_the_loops_and_can_be_undone() -> None:
    x = normal(10_000, dtype=np.float32)
    before = np.tanh(x)
    for _ in range(2):
        uf.patch_numpy()
    during = np.tanh(x)
    uf.unpatch_numpy()
    assert during.tobytes() == uf.tanh(x).tobytes() != before.tobytes() == np.tanh(x).tobytes()


@pytest.mark.usefixtures("patched")
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("exp", 1e4, "overflow"),
        ("exp", -1e4, "underflow"),
        ("log", 0, "divide"),
        ("sin", np.inf, "invalid"),
    ],
)
def test_an_error_on_any_thread_is_raised(name: str, value: float, message: str) -> None:
    x = np.ones(1 << 20)
    with np.errstate(all="raise"):
        getattr(np, name)(x)
        x[-5] = value
        with pytest.raises(FloatingPointError, match=message):
            getattr(np, name)(x)


@pytest.mark.usefixtures("patched")
@pytest.mark.parametrize(("name", "dtype"), LOOPS)
def test_a_short_call_has_the_bits_of_a_long_one(name: str, dtype: type) -> None:
    ufunc = getattr(np, name)
    operands = [normal(300, dtype=dtype, seed=seed) * 3 for seed in range(ufunc.nin)]
    with np.errstate(all="ignore"):
        parts = [ufunc(*(of[at : at + 3] for of in operands)) for at in range(0, 300, 3)]
        np.testing.assert_array_equal(np.concatenate(parts), ufunc(*operands))


def test_a_power_of_one_half_keeps_numpys_special_values() -> None:
    x = np.tile([-np.inf, -0.0, 4.0], 20)
    with np.errstate(all="ignore"):
        before = np.power(x, 0.5)
        uf.patch_numpy()
        during = np.power(x, 0.5)
        uf.unpatch_numpy()
    assert during.tobytes() == before.tobytes()


def test_a_script_runs_with_its_arguments_and_status(tmp_path: Path) -> None:
    script = tmp_path / "script.py"
    script.write_text("import sys; print(__name__, sys.argv[1:]); sys.exit(3)")
    command = [sys.executable, "-m", "ufunctor", script, "-m", "--", "x"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "__main__ ['-m', '--', 'x']\n")


def test_numpys_own_tests_pass(tmp_path: Path) -> None:
    modules = [f"numpy._core.tests.test_umath{end}" for end in ("", "_accuracy", "_complex")]
    pytest_run = ["pytest", "-q", "-p", "no:cacheprovider", "--pyargs", *modules]
    command = [sys.executable, "-m", "ufunctor", "-m", *pytest_run]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-4000:]
