"""The iterative path of `shoal lstsq` and `shoal solve --spd`."""

import gzip
import os
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import reference as ref
from cli_support import (  # noqa: F401
    attempt,
    child_environment,
    refusal,
    run,
    scratch_folder,
    shared,
    write,
)
from shoal import _host_memory
from shoal._cli import iterative
from sparse_support import M, N, assert_near, definite, dense_answer, laplacian, published, tall
from test_cli_matrices import BANNER, save

COMMANDS = pytest.mark.parametrize("command", [["lstsq"], ["solve", "--spd"]], ids=" ".join)


def save_sparse(a, name="a.mtx"):
    scipy.io.mmwrite(name, a)
    return name


@pytest.fixture
def system(rng):
    return save_sparse(definite(rng)), save("b.npy", rng.standard_normal(N))


def test_lsmr_on_well1850_at_default_settings(on_device):
    a, b = published("well1850").toarray(), published("well1850_rhs1")
    paths = shared("mtx/well1850.mtx"), shared("mtx/well1850_rhs1.mtx")
    outcome = run("lstsq", *paths, "--iterative", *on_device)
    assert_near(outcome.matrix().T, np.linalg.lstsq(a, b, rcond=None)[0].T)
    assert outcome.err == ""


def test_cg_on_bcsstk01_at_default_settings(on_device, rng):
    a, b = published("bcsstk01").toarray(), rng.standard_normal((48, 3))
    paths = shared("mtx/bcsstk01.mtx"), save("b.npy", b)
    x = run("solve", *paths, "--spd", "--iterative", *on_device).matrix()
    assert_near(x.T, np.linalg.solve(a, b).T)


FILES = {
    "general": "coordinate real general\n3 3 6\n1 1 4\n2 2 5\n3 3 6\n2 1 1\n1 2 -3\n1 3 2\n",
    "lower": "coordinate real general\n3 3 4\n1 1 4\n2 2 5\n3 3 6\n3 1 1.5\n",
    "symmetric": "coordinate real symmetric\n3 3 4\n1 1 4\n2 2 5\n3 3 6\n3 1 1.5\n",
    "symmetric, upper": "coordinate real symmetric\n3 3 4\n1 1 4\n2 2 5\n3 3 6\n1 3 1.5\n",
    "integer": "coordinate integer symmetric\n3 3 4\n1 1 4\n2 2 5\n3 3 6\n3 2 -2\n",
    "pattern": "coordinate pattern general\n3 3 4\n1 1\n2 2\n3 3\n1 3\n",
    "repeats": "coordinate real general\n3 3 6\n1 1 4\n2 2 5\n3 3 6\n2 1 1\n2 1 1\n1 1 3\n",
    "skew": "coordinate real skew-symmetric\n3 3 2\n2 1 4\n3 2 5\n",
    "no entries": "coordinate real general\n3 3 0\n",
    "NaN above": "coordinate real general\n3 3 4\n1 1 4\n2 2 5\n3 3 6\n1 3 nan\n",
    "array": "array real general\n3 3\n4\n1\n0\nnan\n5\n0\n7\n0\n6\n",
}


@COMMANDS
@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzipped"])
def test_both_paths_read_a_file_alike(command, kind, pack):
    paths = write("a", pack(f"{BANNER} {FILES[kind]}".encode())), write("b", "1,0\n2,1\n4,3\n")
    dense, sparse = attempt(*command, *paths), attempt(*command, *paths, "--iterative")
    assert dense.status == sparse.status < 2
    np.testing.assert_allclose(sparse.matrix(), dense.matrix(), atol=1e-10)
    assert ("repeated entries were added" in sparse.err) == (kind == "repeats")


@COMMANDS
@pytest.mark.parametrize(
    "a_batch, b_shape", [((), (3, 2)), ((4,), (4, 3)), ((4,), (3,)), ((1, 2), (7, 1, 3, 2))]
)
def test_dense_files_and_batches(command, a_batch, b_shape, rng):
    a = ref.positive_definite(rng, a_batch)
    a.reshape(-1, 3, 3)[0] = np.diag([1, 2, 3])
    paths = save("a.npy", a), save("b.npy", ref.normal(rng, b_shape))
    run(*command, *paths, "-o", "dense.npy")
    run(*command, *paths, "-o", "x.npy", "--iterative")
    np.testing.assert_allclose(np.load("x.npy"), np.load("dense.npy"), atol=1e-9, strict=True)


def test_single_precision_only_if_both_are(rng):
    a, b = tall(rng), rng.standard_normal(M)
    for kind in ("float32", "float64"):
        paths = save("a.npy", a.toarray().astype("float32")), save("b.npy", b.astype(kind))
        run("lstsq", *paths, "--iterative", "-o", "x.npy")
        assert np.load("x.npy").dtype == kind
        assert_near(np.load("x.npy"), dense_answer(a, b), 1e-4)


@COMMANDS
def test_a_large_sparse_file_is_never_made_dense(command, on_device, rng):
    a = laplacian(150)
    a.setdiag(8)
    expected = rng.standard_normal(a.shape[0])
    paths = save_sparse(a), save("b.npy", a @ expected)
    tracemalloc.start()
    try:
        outcome = run(*command, *paths, *on_device, "-o", "x.npy")
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
    assert "a.mtx is too large to hold dense (4.05GB), so the iterative path" in outcome.err
    assert_near(np.load("x.npy"), expected)


def test_the_limit_on_entries(system, monkeypatch):
    monkeypatch.setattr(iterative, "MOST_DENSE_ENTRIES", N * N)
    dense = run("lstsq", *system)
    monkeypatch.setattr(iterative, "MOST_DENSE_ENTRIES", N * N - 1)
    assert dense.err == "" and "iterative path was taken: LSMR" in run("lstsq", *system).err
    assert run("lstsq", *system, "--no-iterative") == dense
    assert run("lstsq", *system, "--iterative").err == run("solve", *system).err == ""


def test_the_limit_on_memory(system, monkeypatch):
    monkeypatch.setattr(_host_memory, "memory_limit", lambda: 2 * 8 * N * N - 1)
    assert "was taken: conjugate gradients" in run("solve", *system, "--spd").err
    assert "of memory; pass --spd if it is positive definite" in refusal("solve", *system)
    assert "leave out --no-iterative" in refusal("lstsq", *system, "--no-iterative")
    assert "z.npy is complex" in refusal("lstsq", system[0], save("z.npy", np.ones(N, complex)))


def test_the_settings_imply_the_path(rng):
    a, b = tall(rng), rng.standard_normal(M)
    arguments = "lstsq", save_sparse(a), save("b.npy", b)
    for scaling in ([], ["--scale-columns"]):
        x = run(*arguments, "--damp", 3, *scaling).matrix()[:, 0]
        assert_near(x, dense_answer(a, b, 3))
    rough = run(*arguments, "--tol", 0.01).matrix()[:, 0]
    assert 1e-6 < np.linalg.norm(rough - dense_answer(a, b)) < 0.1


@COMMANDS
def test_the_last_iterate_is_written(command, system):
    b = save("b.npy", np.array([np.zeros(N), np.ones(N), np.full(N, np.inf)]).T)
    outcome = attempt(*command, system[0], b, "--max-iter", 2)
    x = outcome.matrix()
    assert outcome.status == 1
    assert not x[:, 0].any() and np.all(abs(x[:, 1]) > 0) and np.isnan(x[:, 2]).all()
    unfinished, failed = outcome.err.splitlines()
    assert "(the first at [1]): not converged after 2 iterations, so x is the last" in unfinished
    assert "try a larger --max-iter, a looser --tol" in unfinished
    assert ("--scale-columns" in unfinished) == (command == ["lstsq"])
    assert failed.endswith("(the first at [2]): failed, so x is NaN: 1 not_finite")


@pytest.mark.parametrize(
    "line, message",
    [
        ("solve a.mtx b.npy --iterative", "--iterative needs --spd"),
        ("solve a.mtx b.npy --max-iter 5", "--max-iter needs --spd"),
        ("solve a.mtx b.npy --spd --damp 1", "unrecognized arguments: --damp"),
        ("lstsq a.mtx b.npy --damp 0 --no-iterative", "--damp is for the iterative path"),
        ("lstsq a.mtx b.npy --tol nan", "'nan' is not a finite number of at least 0"),
        ("lstsq a.mtx b.npy --damp -1", "'-1' is not a finite number of at least 0"),
        ("lstsq a.mtx b.npy --max-iter 2.5", "'2.5' is not a whole number"),
        ("lstsq z.mtx b.npy --iterative", "z.mtx is complex; expected real numbers"),
        ("lstsq a.mtx z.mtx --iterative", "z.mtx is complex; expected real numbers"),
        ("lstsq vast.mtx b.npy --iterative", "vast.mtx, row 2: the header claims the shape"),
    ],
)
def test_refusals(line, message, system):
    save_sparse(scipy.sparse.eye(N) * 1j, "z.mtx")
    write("vast.mtx", f"{BANNER} coordinate real general\n{N} {10**15} 1\n1 1 1\n")
    assert message in refusal(*line.split())


def test_ctrl_c_ends_a_long_iteration(rng):
    paths = save_sparse(laplacian(200)), save("b.npy", rng.standard_normal((200 * 200, 8)))
    script = """
import signal, sys
from shoal import _host_memory
from shoal._cli import iterative, main
signal.signal(signal.SIGINT, signal.default_int_handler)
solver = iterative.lsmr
iterative.lsmr = lambda *a, **k: print(flush=True) or solver(*a, **k)
main(sys.argv[1:])
"""
    line = [sys.executable, "-c", script, "lstsq", *paths, "--tol=0", "--device=cpu", "-o", "x.npy"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, env=child_environment()) as child:
        try:
            child.stdout.readline()
            time.sleep(0.1)
            child.send_signal(signal.SIGINT)
            assert child.wait(10) == -signal.SIGINT
        finally:
            child.kill()
    assert sorted(os.listdir()) == ["a.mtx", "b.npy"]
