"""The `shoal` command as a program: help, devices, output files, pipes and terminals."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shoal
from cli_support import (  # noqa: F401
    PROGRAM,
    child_environment,
    on_a_terminal,
    refusal,
    run,
    scratch_folder,
    write,
)
from shoal import _native
from shoal._cli import device, main, progress, records, results
from shoal._cli.arguments import parser

TABLE = "k,x,y\n" + "".join(f"é,{i},{i * i}\n" for i in range(40))
MODEL = ["--y", "y", "--x", "x", "--by", "k"]


@pytest.fixture
def system():
    return write("a.csv", "2,0\n0,4\n"), write("b.csv", "1\n1\n")


def test_version():
    assert run("--version").out == f"shoal {shoal.__version__}\n"


@pytest.mark.parametrize("command", ["", "regress", "solve", "lstsq", "matmul", "info"])
def test_help_has_examples_that_parse(command):
    text = run(*command.split(), "--help").out.replace("\\\n", "")
    examples = re.findall(r"(?m)^  shoal (.*)", text)
    assert examples
    for example in examples:
        assert parser().parse_args(shlex.split(example, comments=True)).command.startswith(command)


def test_help_imports_no_large_library():
    script = """
import sys
from shoal._cli import main
main(["regress", "--help"])
sys.exit(", ".join({"scipy", "pyarrow", "pandas", "matplotlib", "tqdm"} & set(sys.modules)) or 0)
"""
    command = [sys.executable, "-c", script]
    child = subprocess.run(command, env=child_environment(), capture_output=True)
    assert (child.returncode, child.stderr) == (0, b"")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "required: COMMAND"),
        ("solve a.csv", "required: B; see 'shoal solve --help'"),
        ("solve a.csv b.csv --encoding klingon", "not a known text encoding"),
        ("solve a.csv b.csv --separator ab", "not one ASCII character"),
        ("solve a.csv b.csv --gpu-memory 2,5GB", "'2,5GB' is not a size such as 2GB"),
        ("solve a.csv c.csv", "cannot read c.csv: No such file"),
        ("solve a.csv .", "cannot read .: Is a directory"),
        ("solve a.csv b.csv -o x.xlsx", "expected a name that ends in .npy, .mtx, .csv or .tsv"),
        ("solve a.csv b.csv -o x.npy.gz", "expected a name that ends in"),
        ("solve a.csv b.csv -o nowhere/x.csv", "its folder does not exist"),
        ("solve a.csv b.csv -o ./b.csv", "it is also an input"),
    ],
)
def test_wrong_arguments(arguments, message, system):
    assert message in refusal(*arguments.split())


def test_info(tmp_path):
    write("kernel", bytes(2500))
    environment = {**child_environment(), "SHOAL_CACHE_DIR": str(tmp_path)}
    text = subprocess.check_output([*PROGRAM, "info"], env=environment, text=True)
    facts = dict(re.split(r"  +", line, maxsplit=1) for line in text.splitlines())
    assert (facts["shoal"], facts["numpy"]) == (shoal.__version__, np.__version__)
    assert {label for label, _ in _native.describe()} <= set(facts)
    if "cache folder" in facts:
        assert facts["cache size"] == "2.50kB in 1 file"


def test_cuda_is_refused_where_it_cannot_work(system, monkeypatch):
    monkeypatch.setattr(_native, "gpu_available", lambda: False)
    assert "no GPU is usable" in refusal("solve", *system, "--device", "cuda")
    monkeypatch.setattr(_native, "gpu_available", lambda: True)
    found = [("NVRTC", "found, version 13.0"), ("cuBLAS", "found"), ("cuSOLVER", "found")]
    monkeypatch.setattr(_native, "describe", lambda: found[:2])
    assert not device.uses_gpu("auto", flops=1e15, size=1)
    monkeypatch.setattr(_native, "describe", lambda: found)
    assert device.uses_gpu("auto", flops=1e15, size=1)
    assert not device.uses_gpu("auto", flops=1e15, size=1e15)


def test_cuda_gives_the_results_of_the_cpu(system):
    if main(["info", "--device", "cuda"]):
        assert not os.environ.get("SHOAL_REQUIRE_GPU")
        pytest.skip("this machine has no GPU")
    for command in ("solve", "lstsq"):
        found = run(command, *system, "--device", "cuda").matrix()
        np.testing.assert_allclose(found, [[0.5], [0.25]])
    fit = ("regress", write("t.csv", TABLE), *MODEL, "--plot", "o.png", "--device")
    np.testing.assert_allclose(*(run(*fit, name).numbers("t") for name in ("cuda", "cpu")))


def test_a_failed_write_leaves_the_old_file(system, monkeypatch):
    def run_out_of_space(values, output, file):
        file.write(b"0.5\n")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(results, "write_matrix", run_out_of_space)
    write("x.csv", "old")
    assert "cannot write x.csv: No space left" in refusal("solve", *system, "-o", "x.csv")
    assert Path("x.csv").read_text() == "old"


def test_replacing_a_file_keeps_its_mode_and_links(system):
    Path(write("x.csv", "old")).chmod(0o600)
    Path("link.csv").symlink_to("x.csv")
    run("solve", *system, "-o", "link.csv")
    assert Path("x.csv").read_text() == "0.5\n0.25\n"
    assert Path("x.csv").stat().st_mode & 0o777 == 0o600


def test_pipes_in_an_ascii_locale_with_no_pandas():
    Path("pandas").mkdir()
    write("pandas/__init__.py", "raise ImportError('pandas is not a dependency')")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    child = subprocess.run(
        [*PROGRAM, "regress", "-", *MODEL],
        input=TABLE.encode(),
        env=child_environment() | ascii_only,
        capture_output=True,
    )
    assert (child.returncode, child.stderr) == (0, b"")
    assert child.stdout.decode() == run("regress", write("t.csv", TABLE), *MODEL).out


def test_a_closed_pipe_is_quiet(system):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, "solve", *system]
    child = subprocess.run(command, env=child_environment(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (child.returncode, child.stderr) == (141, b"")


def test_a_progress_bar_shows_on_long_work_at_a_terminal(monkeypatch):
    monkeypatch.setattr(records, "BLOCK_CHARACTERS", 100)
    command = ("regress", write("t.csv", TABLE), *MODEL, "-o", "o.csv")
    monkeypatch.setattr(progress, "DELAY_SECONDS", 1000)
    assert on_a_terminal(*command) == ""
    monkeypatch.setattr(progress, "DELAY_SECONDS", 1e-9)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)
    shown = on_a_terminal(*command)
    assert "fitting t.csv 100%|" in shown
    assert shown.split("\r")[-2].isspace()
    assert run(*command).err == ""
