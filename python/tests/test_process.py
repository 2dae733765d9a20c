"""Threads, forks, signals, settings and memory."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from conftest import assert_like, normal

import ufunctor as uf


@uf.fuse(strict=True)
def wave(x: np.ndarray, scale: float) -> np.ndarray:
    return np.sin(x * scale)


def test_threads_share_a_function() -> None:
    x = normal(100_000)
    with ThreadPoolExecutor(8) as pool:
        for scale, found in enumerate(pool.map(lambda scale: wave(x, scale), range(64))):
            assert_like(found, np.sin(x * scale))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_computes() -> None:
    x = normal(500_000)
    wave(x, 2.0)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for found in pool.starmap_async(wave, [(x, 2.0)] * 2).get(timeout=60):
            assert_like(found, np.sin(x * 2))


def test_another_thread_runs_during_a_call_and_can_interrupt_it() -> None:
    # This would take hours, and only a call that gives up the GIL lets the timer fire.
    a, b = normal(1 << 22, 1), normal(1 << 22)
    # A shell's background job starts with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        uf.fuse(lambda a, b: np.sin(a * b).sum(axis=1), strict=True)(a, b)
    assert_like(wave(b, 1.0), np.sin(b))


def test_the_thread_count_changes_no_bit() -> None:
    x, before = normal(1 << 20, dtype=np.float32), uf.configure()["threads"]
    totals = set()
    for threads in (1, 3, before):
        assert uf.configure(threads=threads)["threads"] == threads
        totals.add(uf.sum(x).tobytes())
    assert len(totals) == 1
    with pytest.raises(ValueError, match="sloppy"):
        uf.configure(precision="sloppy")


def test_a_freed_result_is_reused() -> None:
    x = normal(1 << 23)
    address = wave(x, 1.0).ctypes.data
    assert address % 64 == 0
    held = np.ones(len(x))
    assert wave(x, 1.0).ctypes.data == address != held.ctypes.data


def test_a_million_calls_leak_nothing() -> None:
    x = normal(8)
    wave(x, 0.0)
    references, memory = sys.getrefcount(x), psutil.Process().memory_info().rss
    for step in range(1_000_000):
        wave(x, step * 0.5)
    assert sys.getrefcount(x) == references
    assert psutil.Process().memory_info().rss - memory < 4 << 20


SURVIVED = {
    "a daemon thread that is still in a call at exit": """
threading.Thread(target=long_call, daemon=True).start()
time.sleep(0.2)
libc = ctypes.CDLL(None)
getattr(libc, "__cxa_atexit")(libc.usleep, ctypes.c_void_p(300_000), None)
""",
    "a loop that fails in a signal handler": """
signal.signal(signal.SIGALRM, lambda *_: uf.power(1, np.full(5000, -1)))
signal.setitimer(signal.ITIMER_REAL, 0.05)
with contextlib.suppress(ValueError):
    long_call()
""",
    "an interrupt in the child of a thread that had computed": """
def fork():
    uf.evaluate("sum(sin(a))", a=np.ones(10**6))
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
        return
    signal.alarm(30)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with contextlib.suppress(KeyboardInterrupt):
        long_call()
    os._exit(0)
thread = threading.Thread(target=fork)
thread.start()
thread.join()
""",
    "patching from two copies of the package": """
uf.patch_numpy()
importlib.reload(uf._patch).patch_numpy()
np.log(np.zeros(99))
""",
}


@pytest.mark.skipif(sys.platform != "linux", reason="it uses glibc and POSIX timers")
@pytest.mark.parametrize("script", SURVIVED.values(), ids=SURVIVED)
def test_the_interpreter_survives(script: str) -> None:
    start = """
import contextlib, ctypes, importlib, os, signal, threading, time, numpy as np, ufunctor as uf
def long_call():
    uf.evaluate("sum(sin(a * b))", a=np.ones((10**6, 1)), b=np.ones(10**6))
"""
    done = subprocess.run(
        [sys.executable, "-Wignore", "-c", start + script], capture_output=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_result_can_be_made_writable_again() -> None:
    result = wave(normal(9), 1.0)
    result.setflags(write=False)
    result.setflags(write=True)
    assert result.flags.writeable
