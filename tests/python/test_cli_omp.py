"""`shoal omp`."""

import re
import shlex

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from cli_support import attempt, refusal, run, scratch_folder, write  # noqa: F401
from omp_reference import ATOMS, K, M, coefficients, unit_atoms
from shoal._cli import omp
from shoal._cli.arguments import parser


def save(name, values):
    np.save(name, values)
    return name


@pytest.fixture
def axes():
    return write("d.csv", "1,0\n0,1\n0,0\n")


@pytest.mark.parametrize("text", ["3\n2\n1\n", "3,2,1\n"])
def test_a_vector_in_text_gives_a_column(axes, text):
    outcome = run("omp", axes, write("y.csv", text), "--nonzero", 10**12)
    assert (outcome.out, outcome.err) == ("3\n2\n", "")


@pytest.mark.parametrize(
    ("shape", "flags", "axis"),
    [
        ((M,), [], -1),
        ((M, 7), [], -2),
        ((M, M), [], -2),
        ((3, M, 7), [], -2),
        ((M, M), ["--vector"], -1),
        ((3, 7, M), ["--vector"], -1),
    ],
)
def test_signals_are_laid_out_as_in_lstsq(rng, shape, flags, axis):
    d, y = unit_atoms(rng), rng.standard_normal(shape)
    files = save("d.npy", d), save("y.npy", y)
    run("omp", *files, *flags, "--nonzero", K, "-o", "x.npy")
    run("lstsq", *files, *flags, "-o", "all.npy")
    expected = coefficients(d, np.moveaxis(y, axis, -1), n_nonzero_coefs=K)
    assert_allclose(np.load("x.npy"), np.moveaxis(expected, -1, axis), rtol=0, atol=1e-8)
    assert np.load("x.npy").shape == np.load("all.npy").shape


def test_slices_of_a_large_input(rng, monkeypatch, on_device):
    monkeypatch.setattr(omp, "BYTES_AT_ONCE", 21 * 8 * (M + ATOMS))
    d, y = unit_atoms(rng), rng.standard_normal((50, M))
    found = run("omp", save("d.npy", d), save("y.npy", y.T), "--tol", 2, *on_device)
    assert_allclose(found.matrix().T, coefficients(d, y, tol=2), rtol=0, atol=1e-8)


def test_both_limits_and_matrix_market():
    scipy.io.mmwrite("d.mtx", scipy.sparse.coo_array(2 * np.eye(3)))
    y = write("y.csv", "6,6,0.5\n4,0.5,0.5\n2,0.5,0.5\n")
    assert run("omp", "d.mtx", y, "--nonzero", 2, "--tol", 1, "-o", "x.mtx").err == ""
    assert_array_equal(scipy.io.mmread("x.mtx"), [[3, 3, 0], [2, 0, 0], [0, 0, 0]])


@pytest.mark.parametrize(("given", "written"), [("float32", "float32"), ("uint8", "float64")])
def test_single_precision_only_if_both_are(given, written):
    files = save("d.npy", np.eye(3, 2, dtype="float32")), save("y.npy", np.array([3, 2, 1], given))
    run("omp", *files, "--nonzero", 1, "-o", "x.npy")
    assert_array_equal(np.load("x.npy"), np.array([3, 0], written), strict=True)


def test_no_signals(axes):
    run("omp", axes, save("y.npy", np.ones((3, 0))), "--tol", 1, "-o", "x.npy")
    assert np.load("x.npy").shape == (2, 0)


def test_a_tolerance_out_of_reach_gets_a_message(axes):
    outcome = run("omp", axes, write("y.csv", "3,3\n2,2\n0,1\n"), "--tol", 0.5)
    assert outcome.out == "3,3\n2,2\n"
    assert re.search(r"1 of 2 problems \(the first at \[1\]\): .* within --tol", outcome.err)


def test_a_failed_signal_is_written_with_the_rest(axes):
    outcome = attempt("omp", axes, save("y.npy", [[3, np.inf], [2, 0], [1, 0]]), "--nonzero", 2)
    assert (outcome.status, outcome.out) == (1, "3,NaN\n2,NaN\n")
    assert "1 of 2 problems" in outcome.err and "1 not_finite" in outcome.err


@pytest.mark.parametrize(
    ("d", "y", "flags", "message"),
    [
        ((3, 2), (3,), "", "expected --nonzero, --tol or both"),
        ((3, 2), (3,), "--nonzero -1", "--nonzero is -1"),
        ((3, 2), (3,), "--nonzero 1.5", "--nonzero: invalid int"),
        ((3, 2), (3,), "--tol nan", "--tol is nan"),
        ((3, 2), (5, 3), "--tol 1", "length 3 in each column; pass --vector if each row"),
        ((3, 2), (3, 5), "--tol 1 --vector", "length 3 in each row"),
        ((3, 2), (4,), "--tol 1", "y.npy has the shape (4,) and d.npy has (3, 2)"),
        ((3, 2), (), "--tol 1", "y.npy has the shape ()"),
        ((4, 3, 2), (3,), "--tol 1", "d.npy has the shape (4, 3, 2); expected one matrix"),
        ((3, 2), (4, 3, 5), "--tol 1 -o x.mtx", "holds a batch; use .npy"),
        ((0, 10**8), (0, 10**8), "--tol 1", "of memory"),
    ],
)
def test_bad_input(d, y, flags, message):
    files = save("d.npy", np.ones(d)), save("y.npy", np.ones(y))
    assert message in refusal("omp", *files, *flags.split())


def test_complex_numbers_are_refused(axes):
    y = save("y.npy", np.ones(3, complex))
    assert "y.npy holds complex128; expected real" in refusal("omp", axes, y, "--tol", 1)


def test_help_has_examples_that_parse():
    examples = re.findall(r"(?m)^  shoal (.*)", run("omp", "--help").out)
    assert {parser().parse_args(shlex.split(it, comments=True)).module for it in examples} == {
        "omp"
    }
