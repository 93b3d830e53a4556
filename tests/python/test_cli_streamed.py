"""`shoal matmul`, and the commands on mapped files and under `--gpu-memory`."""

import errno
import os
import re
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import reference as ref
from cli_support import (  # noqa: F401
    attempt,
    child_environment,
    on_a_terminal,
    refusal,
    run,
    scratch_folder,
    write,
)
from omp_reference import coefficients, unit_atoms
from shoal import _host_memory, _streaming
from shoal._cli import device, npy, progress


def save(name, array):
    np.save(name, array)
    return name


@pytest.fixture
def all_mapped(monkeypatch):
    """Small files are treated as large ones."""
    monkeypatch.setattr(npy, "LEAST_MAPPED_BYTES", 1)
    monkeypatch.setattr(device, "MOST_DIRECT_BYTES", 0)


def tightly(*arguments, slack=1):
    """The command with the budget that its refusal of a smaller one names, times `slack`."""
    arguments = (*map(str, arguments), "--device", "cuda", "--gpu-memory")
    least, unit = re.search(r"needs --gpu-memory (\d+)(\w+)", refusal(*arguments, "1")).groups()
    return *arguments, f"{slack * int(least)}{unit}"


def test_matmul_of_text():
    a = write("a.csv", "1,2\n3,4\n5,6\n")
    assert run("matmul", a, write("b.csv", "1,0\n1,2\n")).out == "3,4\n7,8\n11,12\n"
    for vector in ("1\n-1\n", "1,-1\n"):
        assert run("matmul", a, write("v.csv", vector), "--gpu-memory", "2GB").out == "-1\n" * 3
    assert "a row for each of A's columns" in refusal("matmul", a, a)
    assert "holds one number" in refusal("matmul", a, save("s.npy", 2.0))


@pytest.mark.parametrize(
    "left, right", [((4,), (4,)), ((4,), (2, 4, 3)), ((5, 1, 3, 4), (2, 4, 1)), ((3, 0), (0, 2))]
)
def test_matmul_has_the_shapes_of_numpy(left, right, rng, all_mapped):
    a, b = ref.normal(rng, left), ref.normal(rng, right, "complex64")
    run("matmul", save("a.npy", a), save("b.npy", b), "-o", "c.npy")
    assert np.load("c.npy").shape == (a @ b).shape
    assert_allclose(np.load("c.npy"), a @ b, atol=1e-13)


@pytest.mark.parametrize("stored", ["<f8", ">f8", "int8"])
@pytest.mark.parametrize("command", ["matmul", "solve", "solve --spd"])
def test_files_larger_than_memory(command, stored, pipe, rng, all_mapped, monkeypatch):
    n = 2 * pipe.n
    a = np.tril(rng.integers(-1, 2, (n, n)), -1)
    a = a + (a.T if "spd" in command else 0) + 127 * np.eye(n)
    b = ref.normal(rng, (n, n))
    files = save("a.npy", np.asfortranarray(a.astype(stored))), save("b.npy", b)
    line = tightly(*command.split(), *files, "-o", "c.npy", slack=2)
    monkeypatch.setattr(_host_memory, "memory_limit", lambda: b.nbytes // 2)
    tracemalloc.start()
    try:
        outcome = run(*line)
        assert tracemalloc.get_traced_memory()[1] < b.nbytes / 2
    finally:
        tracemalloc.stop()
    assert pipe.last.tiled_calls > 0
    assert_allclose(
        np.load("c.npy"), a @ b if command == "matmul" else np.linalg.solve(a, b), atol=1e-10
    )
    assert ("no check of its condition" in outcome.err) == (command != "matmul")
    assert sorted(os.listdir()) == ["a.npy", "b.npy", "c.npy"]
    assert "or -o with a .npy file" in refusal(*command.split(), *files, "-o", "c.csv")


@pytest.mark.parametrize("command", ["solve", "lstsq"])
def test_a_batch_in_chunks(command, pipe, rng, all_mapped):
    a, b = ref.well_conditioned(rng, (pipe.count,)), ref.normal(rng, (pipe.count, ref.N))
    a[-1, 0, 0], a[4] = np.nan, np.diag([1, 1, 1e-20])
    files = save("a.npy", a), save("b.npy", b)
    outcome = attempt(command, *files, "--device=cuda", "--gpu-memory", pipe.budget, "-o", "x.npy")
    assert outcome.status == 1 and "1 not_finite" in outcome.err
    assert f"[4]): {'singular to' if command == 'solve' else 'the rank is'}" in outcome.err
    assert pipe.last.chunks > 1
    ref.assert_solves(a[5:-1], np.load("x.npy")[5:-1], b[5:-1], vector=True)


@pytest.mark.parametrize("path", ["--iterative", "--no-iterative"])
def test_least_squares_that_do_not_fit_go_to_the_cpu_unless_told(path, pipe, rng, monkeypatch):
    monkeypatch.setattr(device, "_LEAST_FLOPS", 0)
    monkeypatch.setattr(device, "_LEAST_FLOPS_A_BYTE", 0)
    a, b = ref.normal(rng, (50, 4)), ref.normal(rng, (50, 1))
    line = "lstsq", path, save("a.npy", a), save("b.npy", b), "--gpu-memory", "1kB"
    assert_allclose(run(*line).matrix(), np.linalg.lstsq(a, b, rcond=None)[0])
    assert len(pipe.pipelines) == 1
    assert "needs --gpu-memory" in refusal(*line, "--device", "cuda")


def test_a_large_system_is_checked_only_when_asked(pipe, monkeypatch):
    monkeypatch.setattr(_streaming, "TILED_BYTES", 0)
    a = save("a.npy", np.diag([1, 1e-20]))
    line = "solve", a, save("b.npy", np.ones(2)), "--device", "cuda"
    for flags, message in [([], "solved in tiles"), (["--check-condition"], "singular to the")]:
        outcome = run(*line, *flags)
        assert message in outcome.err and (pipe.last.tiled_calls == 0) == bool(flags)
        assert_allclose(outcome.matrix(), [[1], [1e20]])


def test_omp_and_regress_stream(pipe, rng, all_mapped):
    on_gpu = "--device", "cuda", "--gpu-memory", pipe.budget if pipe.on_gpu else "64KiB"
    d = unit_atoms(rng)
    y = ref.normal(rng, (2, len(d), 7))
    run("omp", save("d.npy", d), save("y.npy", y), "--nonzero", 5, *on_gpu, "-o", "x.npy")
    expected = coefficients(d, y.swapaxes(1, 2), n_nonzero_coefs=5).swapaxes(1, 2)
    assert_allclose(np.load("x.npy"), expected, atol=1e-10)
    table = write("t.csv", "k,x,y\n" + "".join(f"{i % 2},{i},{i * i}\n" for i in range(40)))
    fits = run("regress", table, "--y", "y", "--x", "x", "--by", "k", *on_gpu)
    lines = [np.polyfit(x, x * x, 1)[::-1] for x in np.arange(40).reshape(20, 2).T]
    assert_allclose(fits.numbers("estimate"), np.ravel(lines))
    assert [each.chunks > 0 for each in pipe.pipelines] == [True, True]


@pytest.mark.parametrize("command", ["lstsq", "solve --spd"])
def test_the_iterative_path_keeps_to_a_budget(command, pipe, rng):
    a, b = ref.positive_definite(rng, ()), ref.normal(rng, (ref.N, pipe.count))
    files = save("a.npy", a), save("b.npy", b)
    run(*tightly(*command.split(), *files, "--iterative", "-o", "x.npy", slack=4))
    assert pipe.last.chunks > 1
    assert_allclose(np.load("x.npy"), np.linalg.solve(a, b), atol=1e-8)


@pytest.mark.parametrize("command, label", [("matmul", "multiplying"), ("solve", "solving")])
def test_a_progress_bar(command, label, pipe, rng, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 1e-9)
    a = save("a.npy", ref.normal(rng, (pipe.n, pipe.n)))
    b = save("b.npy", np.ones(pipe.n))
    line = tightly(command, a, b, "-o", "c.npy")
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)
    assert len(set(re.findall(rf"{label} +(\d+)%", on_a_terminal(*line)))) > 2


@pytest.mark.parametrize("failing, message", [(1, "cannot write x.npy"), (2, "keep the factor")])
def test_a_full_disk_is_found_before_the_work(failing, message, pipe, rng, all_mapped, monkeypatch):
    a = save("a.npy", ref.normal(rng, (pipe.n, pipe.n)))
    line = tightly("solve", a, a, "-o", write("x.npy", "old"))
    reserve, calls = os.posix_fallocate, []

    def run_out_of_space(*arguments):
        calls.append(arguments)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        reserve(*arguments)

    monkeypatch.setattr(os, "posix_fallocate", run_out_of_space)
    monkeypatch.setattr(_host_memory, "memory_limit", lambda: 1000)
    said = refusal(*line)
    assert message in said and "No space left on device" in said
    assert Path("x.npy").read_text() == "old"


def test_a_result_larger_than_any_disk_is_refused():
    a, b = save("a.npy", np.ones((10**8, 0))), save("b.npy", np.ones((0, 10**8)))
    assert "cannot write c.npy (80.0PB): No space left" in refusal("matmul", a, b, "-o", "c.npy")


SIGNALLED = """
import os, signal, sys
from contextlib import contextmanager
from shoal._cli import device, main, matmul

@contextmanager
def signalling(label):
    assert len(os.listdir()) == 3, "the draft is there"
    yield lambda done: os.kill(os.getpid(), int(sys.argv[1]))

# A shell starts its background jobs with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
device.MOST_DIRECT_BYTES = 0
matmul.progress = signalling
sys.exit(main(["matmul", "a.npy", "a.npy", *sys.argv[2:], "-o", "c.npy"]))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_old_file_and_no_other(number, on_device):
    save("a.npy", np.eye(50))
    write("c.npy", "old")
    child = subprocess.run(
        [sys.executable, "-c", SIGNALLED, str(int(number)), *on_device],
        env=child_environment(),
        capture_output=True,
    )
    assert (child.returncode, child.stderr) == (128 + number, b"")
    assert sorted(os.listdir()) == ["a.npy", "c.npy"]
    assert Path("c.npy").read_text() == "old"


@pytest.mark.parametrize("command", ["matmul", "solve"])
def test_auto_leaves_a_full_gpu_for_the_cpu(command, monkeypatch, rng):
    real = _streaming.pipeline
    monkeypatch.setattr(_streaming, "_ON_CPU", True)
    monkeypatch.setattr(_streaming, "pipeline", lambda on, n, _, *rest: real(on, n, 1, *rest))
    monkeypatch.setattr(device, "_LEAST_FLOPS", 0)
    monkeypatch.setattr(device, "_LEAST_FLOPS_A_BYTE", 0)
    a, b = ref.well_conditioned(rng, (), 20), ref.normal(rng, (20, 3))
    outcome = attempt(command, save("a.npy", a), save("b.npy", b), "-o", "x.npy")
    assert "too little free memory, so this ran on the CPU" in outcome.err
    assert_allclose(np.load("x.npy"), a @ b if command == "matmul" else np.linalg.solve(a, b))
