"""Runs the `shoal` command in this process, and reads what it prints."""

import csv
import fcntl
import io
import os
import pty
import struct
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from shoal._cli import main

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
PROGRAM = [sys.executable, "-m", "shoal"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    def column(self, name):
        return [row[name] for row in self.rows()]

    def numbers(self, name):
        return np.array([float(cell) for cell in self.column(name)])

    def matrix(self, dtype=float):
        return np.loadtxt(io.StringIO(self.out), dtype, delimiter=",", ndmin=2)


def attempt(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    out.flush()
    return Outcome(status, out.buffer.getvalue().decode(), err.getvalue())


def run(*arguments):
    outcome = attempt(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def refusal(*arguments):
    """The one line of an exit with status 2, which left nothing in the current folder."""
    before = sorted(os.listdir())
    outcome = attempt(*arguments)
    assert (outcome.status, outcome.out) == (2, ""), outcome
    assert outcome.err.startswith("shoal: error: ") and outcome.err.count("\n") == 1, outcome.err
    assert sorted(os.listdir()) == before
    return outcome.err


def on_a_terminal(*arguments):
    """What the command shows on standard error."""
    screen, line = pty.openpty()
    fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    shown = bytearray()

    def watch():
        with open(screen, "rb", buffering=0) as file, suppress(OSError):  # Linux ends with EIO.
            while part := file.read(4096):
                shown.extend(part)

    # A terminal that nobody reads fills up, and blocks its writer.
    with ThreadPoolExecutor(1) as reader:
        reader.submit(watch)
        with open(line, "w", encoding="utf-8") as terminal, redirect_stderr(terminal):
            assert main(arguments) == 0
    return shown.decode()


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def shared(name):
    if not (DATA / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return DATA / name


def child_environment():
    """Lets a child find this package from any folder."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
