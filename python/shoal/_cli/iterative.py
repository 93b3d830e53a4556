"""The iterative path of `shoal solve --spd` and `shoal lstsq`, and when it is taken."""

import argparse
import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from .. import BudgetTooSmallError, Csr, cg, lsmr
from .._status import Status
from .._types import Array, Shape
from .device import device_keywords
from .matrices import Operand
from .memory import has_room, in_bytes, require_room
from .messages import InputError, counted, note

# 16,384 squared. A factorisation of that size takes minutes on a CPU, and grows with the cube.
MOST_DENSE_ENTRIES = 1 << 28
# The dense operations that take as long as a stored entry does over some hundreds of iterations.
_FLOPS_AN_ENTRY = 4e4
_SETTINGS = ("tol", "max_iter", "damp", "scale_columns")


def asked_for(options: argparse.Namespace) -> str:
    """The option that asks for this path, or nothing."""
    flags = [f"--{name.replace('_', '-')}" for name in _settings(options)]
    if flags and options.iterative is False:
        raise InputError(f"{flags[0]} is for the iterative path, which --no-iterative rules out")
    asked = "--iterative" if options.iterative else next(iter(flags), "")
    if asked and _is_general(options):
        raise InputError(
            f"{asked} needs --spd, as conjugate gradients need a positive definite A; "
            "'shoal lstsq --iterative' takes any"
        )
    return asked


def is_chosen(
    options: argparse.Namespace, asked: str, a: Operand, b: Operand, dtype: np.dtype[Any]
) -> bool:
    """Whether to take this path. Fails where neither path can be taken."""
    complex_file = next((it.name for it in (a, b) if it.values.dtype.kind == "c"), "")
    if asked and complex_file:
        raise InputError(f"{complex_file} is complex; expected real numbers with {asked}")
    if asked or not a.is_sparse:
        return bool(asked)

    shape = a.values.shape
    if options.iterative is False:
        obstacle = "leave out --no-iterative"
    elif complex_file:
        obstacle = f"{complex_file} is complex, and the iterative path takes only real numbers"
    elif _is_general(options):
        obstacle = "pass --spd if it is positive definite, or use 'shoal lstsq': both can iterate"
    elif math.prod(shape) <= MOST_DENSE_ENTRIES and has_room(shape, dtype.itemsize):
        return False
    else:
        method = "conjugate gradients" if options.command == "solve" else "LSMR"
        note(
            f"{a.name} is too large to hold dense ({in_bytes(math.prod(shape) * dtype.itemsize)}), "
            f"so the iterative path was taken: {method}"
        )
        return True
    require_room(f"{a.name} would be dense with the shape", shape, dtype.itemsize, f"; {obstacle}")
    return False


def solve(
    options: argparse.Namespace, a: Operand, b: Array, batch: Shape, columns: Shape
) -> tuple[Array, Array, str]:
    """x in b's dtype, a status for each right-hand side, and what to say of unconverged ones."""
    is_spd = options.command == "solve"
    if not a.is_sparse:
        advice = " on the iterative path"
        require_room(f"{a.name} has the shape", a.values.shape, a.values.itemsize, advice)
    indptr, indices, values = (_from_sparse if a.is_sparse else _from_dense)(a.values, is_spd)
    values = values.astype(b.dtype, copy=False)
    if columns:
        values, b = values[..., None, :], np.ascontiguousarray(b.swapaxes(-1, -2))
    flops = _FLOPS_AN_ENTRY * len(indices) * math.prod((*batch, *columns))
    matrix = Csr(indptr, indices, values, a.values.shape[-2:])
    iterate = partial(cg if is_spd else lsmr, matrix, b, **_settings(options))
    with _interruptible():
        try:
            found = iterate(**device_keywords(options, flops, values.nbytes + b.nbytes))
        except BudgetTooSmallError:
            if options.device == "cuda":
                raise
            found = iterate()
    x, statuses = found.x, found.status
    unfinished = statuses == Status.not_converged
    shortfall = ""
    if unfinished.any():
        iterations, residual = found.iterations[unfinished][0], found.residual_norm[unfinished][0]
        shortfall = _shortfall(options, a, iterations, residual)
    return np.ascontiguousarray(x.swapaxes(-1, -2)) if columns else x, statuses, shortfall


def _settings(options: argparse.Namespace) -> dict[str, Any]:
    """The solver's keywords that were given."""
    return {k: v for k, v in vars(options).items() if k in _SETTINGS and v is not None}


def _is_general(options: argparse.Namespace) -> bool:
    return options.command == "solve" and not options.spd


def _from_sparse(matrix: Array, mirrored: bool) -> tuple[Array, Array, Array]:
    """CSR's three arrays. `mirrored` takes both triangles from the lower one."""
    from scipy.sparse import tril

    rows = tril(matrix, format="csr") + tril(matrix, -1).T.tocsr() if mirrored else matrix.tocsr()
    return rows.indptr, rows.indices, rows.data


def _from_dense(matrices: Array, mirrored: bool) -> tuple[Array, Array, Array]:
    """The same for a batch, whose pattern has every entry that any of them has."""
    stored = matrices.any(axis=tuple(range(matrices.ndim - 2)))
    if mirrored:
        stored = np.tril(stored) | np.tril(stored).T
    rows, columns = np.nonzero(stored)
    places = (np.maximum(rows, columns), np.minimum(rows, columns)) if mirrored else (rows, columns)
    indptr = np.searchsorted(rows, np.arange(len(stored) + 1))
    return indptr, columns, np.ascontiguousarray(matrices[(..., *places)])


def _shortfall(options: argparse.Namespace, a: Operand, iterations: int, residual: float) -> str:
    limit = 10 * min(a.values.shape[-2:]) if options.max_iter is None else options.max_iter
    remedies = ["a larger --max-iter"] * int(iterations >= limit) + ["a looser --tol"]
    if options.command == "lstsq":
        remedies += ["--scale-columns"] * (not options.scale_columns) + ["more --damp"]
    return (
        f"not converged after {counted(iterations, 'iteration')}, so x is the last iterate, with "
        f"the residual norm {residual:.3g}; try {', '.join(remedies)}, or the dense path if A fits"
    )


@contextmanager
def _interruptible() -> Iterator[None]:
    """Lets Ctrl-C end the process, since Python would hold it back until the solver returns."""
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
