"""Imports, the interpreter lock, and references to the arguments."""

import os
import subprocess
import sys
import threading
import time
import weakref

import numpy as np

import reference as ref
import shoal


def test_no_optional_library_is_imported(tmp_path):
    optional = ["torch", "cupy", "jax", "pandas", "scipy", "dask"]
    # Empty modules of those names make an import succeed, and show, on any machine.
    for name in optional:
        (tmp_path / f"{name}.py").touch()
    script = f"""
import sys, numpy, shoal
shoal.solve(numpy.eye(2), [1, 2])
shoal.regress([1, 2, 3], [2, 3, 7], ["a"] * 3).summary()
print([name for name in {optional} if name in sys.modules])
"""
    path = os.pathsep.join([str(tmp_path), *sys.path])
    environment = {**os.environ, "PYTHONPATH": path}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"[]\n"


def test_the_interpreter_lock_is_released(rng):
    a, b = ref.normal(rng, (32, 32)), ref.normal(rng, (20_000, 32, 1))
    worker = threading.Thread(target=shoal.solve, args=(a, b), kwargs={"return_status": True})
    interval = sys.getswitchinterval()
    # With no forced switch, this thread sees the worker only where that lets go of the lock.
    sys.setswitchinterval(1000)
    seen = set()
    try:
        worker.start()
        while frame := sys._current_frames().get(worker.ident):
            seen.add(frame.f_code.co_name)
            time.sleep(0.001)
    finally:
        sys.setswitchinterval(interval)
        worker.join()
    assert "launch" in seen


def test_no_array_is_kept_alive(lib):
    a, b = lib(np.eye(ref.N)), lib(np.ones((ref.N, ref.K)))
    x = shoal.solve(a, b)
    references = [weakref.ref(array) for array in (a, b, x)]
    del a, b, x
    assert [reference() is None for reference in references] == [True] * 3


def test_every_public_name_is_documented():
    assert [name for name in shoal.__all__ if not getattr(shoal, name).__doc__] == []
