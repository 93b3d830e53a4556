"""Lists of problems of mixed sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from . import _native
from ._dtypes import REAL
from ._least_squares import LstsqResult, cut_off_of
from ._operands import flag, gather_constants
from ._places import HOST, Place
from ._square_system import solver_for
from ._status import warn_of_failures, warn_of_rank_loss
from ._streaming import Device, Keywords, Memory, Progress, streaming
from ._types import Array, ArrayLike

_SOLVERS = {
    "general": _native.mixed_solve,
    "spd": _native.mixed_solve_spd,
    "symmetric": _native.mixed_solve_symmetric,
    "hermitian": _native.mixed_solve_hermitian,
}


def solve_mixed(
    a: Sequence[ArrayLike],
    b: Sequence[ArrayLike],
    assume: Literal["general", "spd", "symmetric", "hermitian"] = "general",
    *,
    return_status: bool = False,
    device: Device = None,
    gpu_memory: Memory = None,
    progress: Progress = None,
) -> Array:
    """Solves `a[i] @ x[i] = b[i]` for lists of problems, each of its own size, in one kernel.

    Args:
        a: A list of square matrices, `(n, n)`, with n up to 512.
        b: As many vectors, `(n,)`, or matrices, `(n, k)`, with k up to 512.
        assume: As in `solve`.
        return_status: Also return each problem's `Status`, as int32, and do not warn of failures.
        device, gpu_memory, progress: Stream host arrays through a GPU, as in `solve`.

    Returns:
        The list `x`, or a tuple of it and an array of statuses. A failed problem's `x` is NaN.
    """
    routine = solver_for(assume, _SOLVERS)
    return _solve(routine, a, b, return_status, (device, gpu_memory, progress))


def solve_triangular_mixed(
    a: Sequence[ArrayLike],
    b: Sequence[ArrayLike],
    *,
    lower: bool = False,
    return_status: bool = False,
    device: Device = None,
    gpu_memory: Memory = None,
    progress: Progress = None,
) -> Array:
    """`solve_mixed`, reading only the upper triangle of each `a`, or the lower one if `lower`."""
    lower = flag("lower", lower)
    routine = _native.mixed_solve_lower if lower else _native.mixed_solve_upper
    return _solve(routine, a, b, return_status, (device, gpu_memory, progress))


def lstsq_mixed(
    a: Sequence[ArrayLike],
    b: Sequence[ArrayLike],
    rcond: float | None = None,
    *,
    device: Device = None,
    gpu_memory: Memory = None,
    progress: Progress = None,
) -> LstsqResult:
    """`lstsq` for lists of problems, each of its own shape and rank, in one kernel.

    Args:
        a: A list of matrices, `(m, n)`. The largest n is at most 4,096, and either it or the
            largest m is at most 512.
        b: As many vectors, `(m,)`, or matrices, `(m, k)`, with k up to 512.
        rcond: As in `lstsq`. The default follows each problem's own shape.
        device, gpu_memory, progress: Stream host arrays through a GPU, as in `solve`.

    Returns:
        A result whose `x` and `rss` are lists, and whose `rank` and `status` are arrays.
    """
    cut_off = cut_off_of(rcond)
    problems = _gather(a, b, square=False)
    place, count = problems.place, len(problems.a)
    widths = [sides.shape[1] if sides.ndim == 2 else 1 for sides in problems.b]
    rss = place.empty((count, max(widths, default=0)), REAL[problems.dtype])
    ranks = place.empty((count,), "int32")
    x, statuses = problems.launch(
        _native.mixed_lstsq, (device, gpu_memory, progress), (rss, ranks), cut_off
    )
    if REAL[problems.dtype] == "float32":
        full_ranks = np.array([min(matrix.shape) for matrix in problems.a])
        warn_of_rank_loss(place, ranks, statuses, full_ranks)
    sums = [
        rss[i, : widths[i]] if sides.ndim == 2 else rss[i, 0, ...]
        for i, sides in enumerate(problems.b)
    ]
    return LstsqResult(x, ranks, sums, statuses)


@dataclass(frozen=True, slots=True)
class _Problems:
    place: Place
    dtype: str
    a: list[Array]
    b: list[Array]

    def launch(
        self,
        routine: Callable[..., None],
        how: Keywords,
        results: Sequence[Array] = (),
        *options: object,
    ) -> tuple[list[Array], Array]:
        """Fills `results`, and returns the solutions and the statuses."""
        place = self.place
        via = streaming(place, *how)
        x = [
            place.empty((matrix.shape[1], *sides.shape[1:]), self.dtype)
            for matrix, sides in zip(self.a, self.b, strict=True)
        ]
        statuses = place.empty((len(x),), "int32")
        if x:
            lists = [list(map(place.export, arrays)) for arrays in (self.a, self.b, x)]
            exported = (place.export(statuses), *lists, *map(place.export, results))
            routine(via or place.device, place.stream(), *exported, *options)
            place.finish()
        return x, statuses


def _solve(
    routine: Callable[..., None],
    a: Sequence[ArrayLike],
    b: Sequence[ArrayLike],
    return_status: bool,
    how: Keywords,
) -> Array:
    problems = _gather(a, b, square=True)
    x, statuses = problems.launch(routine, how)
    if return_status:
        return x, statuses
    warn_of_failures(problems.place, statuses, stacklevel=4)
    return x


def _gather(a: Sequence[ArrayLike], b: Sequence[ArrayLike], square: bool) -> _Problems:
    named = {}
    for name, arrays in (("a", a), ("b", b)):
        if not isinstance(arrays, list | tuple):
            raise TypeError(f"{name} is a {type(arrays).__name__}; expected a list of arrays")
        named.update({f"{name}[{i}]": array for i, array in enumerate(arrays)})
    if len(a) != len(b):
        raise ValueError(f"b has {len(b)} arrays; expected {len(a)}, like a")
    if not a:
        return _Problems(HOST, "float64", [], [])

    place, dtype, gathered = gather_constants(named)
    problems = _Problems(place, dtype, gathered[: len(a)], gathered[len(a) :])
    for i, (matrix, sides) in enumerate(zip(problems.a, problems.b, strict=True)):
        shape = tuple(matrix.shape)
        if len(shape) != 2 or (square and shape[0] != shape[1]):
            expected = "a square matrix, (n, n)" if square else "a matrix, (m, n)"
            raise ValueError(f"a[{i}] has shape {shape}; expected {expected}")
        if sides.ndim not in (1, 2) or sides.shape[0] != shape[0]:
            raise ValueError(
                f"b[{i}] has shape {tuple(sides.shape)} and a[{i}] has shape {shape}; "
                f"expected a vector, ({shape[0]},), or a matrix, ({shape[0]}, k)"
            )
    return problems
