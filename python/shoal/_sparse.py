"""The iterative solvers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from numbers import Real
from typing import NamedTuple

import numpy as np

from . import _native
from ._csr import Csr, Pattern, refuse_capture
from ._launch import fill
from ._operands import count_of, flag, gather_real
from ._places import HOST, Place
from ._scipy_sparse import read_sparse
from ._shapes import broadcast
from ._status import warn_of_failures
from ._streaming import Device, Keywords, Memory, Progress, Via, streaming
from ._types import Array, ArrayLike, Shape


@dataclass(frozen=True, slots=True, eq=False)
class IterativeResult:
    """What `lsmr` and `cg` return. For a list of matrices, `(...)` below is `(..., len(a))`.

    Attributes:
        x: The solutions, `(..., n)`, or a list of them. A problem that is `not_converged` keeps its
            last iterate, and any other failure gives NaN.
        iterations: How many each problem took, `(...)`, as int64.
        residual_norm: `|b - a @ x|`, computed afresh from `x`, `(...)`.
        status: Each problem's `Status`, `(...)`, as int32.
    """

    x: Array
    iterations: Array
    residual_norm: Array
    status: Array


def lsmr(
    a: Csr | ArrayLike,
    b: ArrayLike,
    damp: float = 0,
    x0: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    *,
    scale_columns: bool = False,
    device: Device = None,
    gpu_memory: Memory = None,
    progress: Progress = None,
) -> IterativeResult:
    """The `x` that minimises `|a @ x - b|**2 + damp**2 * |x|**2`, for a real sparse `a`, by LSMR.

    Args:
        a: A sparse matrix of SciPy or CuPy, a list of them, or a `Csr`.
        b: Vectors, `(..., m)`, or a list of them beside a list. Its leading axes broadcast with
            those of a's values and of `x0`. Its library and device are those of the results.
        damp: Penalises `x` itself, whatever `x0` and `scale_columns` are.
        x0: Where to start, `(..., n)`, or a list beside a list. The default is zero.
        tol: SciPy's `atol` and `btol`. The default is 1e-10, or 1e-6 in single precision.
        max_iter: The most iterations of each problem. The default is `10 * min(m, n)`.
        scale_columns: Iterate on columns of about unit norm, which takes fewer iterations where
            their norms differ. Where many `x` fit equally, it changes which is found.
        device, gpu_memory, progress: Stream host arrays through a GPU, as in `solve`.
    """
    damp, scale_columns = _magnitude("damp", damp), flag("scale_columns", scale_columns)
    method = _Method(*_limits(tol, max_iter), damp, scale_columns)
    return _solve(a, b, x0, method, (device, gpu_memory, progress))


def cg(
    a: Csr | ArrayLike,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    *,
    device: Device = None,
    gpu_memory: Memory = None,
    progress: Progress = None,
) -> IterativeResult:
    """Solves `a @ x = b` by Jacobi-preconditioned conjugate gradients.

    `a` is real, sparse and symmetric positive definite, with both triangles stored. The iteration
    ends when `|b - a @ x| <= tol * |b|`. The arguments are as in `lsmr`.
    """
    return _solve(a, b, x0, _Method(*_limits(tol, max_iter)), (device, gpu_memory, progress))


class _Method(NamedTuple):
    tol: float | None = None
    max_iter: int | None = None
    damp: float | None = None  # None for conjugate gradients.
    scale_columns: bool = False


@dataclass(frozen=True, slots=True)
class _Problems:
    place: Place
    dtype: str
    pattern: Pattern
    batch: Shape
    is_list: bool
    operands: list[Array]  # The values, b and perhaps x0, with a list's systems end to end.

    def solve(self, method: _Method, via: Via) -> tuple[Array, Array, Array, Array]:
        """x, iterations, norms and statuses."""
        place, systems = self.place, self.pattern.systems
        pattern = self.pattern.on(place)
        shape = (*self.batch, len(systems)) if self.is_list else self.batch
        x = place.empty((*self.batch, sum(system.columns for system in systems)), self.dtype)
        norms, statuses = place.empty(shape, self.dtype), place.empty(shape, "int32")
        with place.scope():
            iterations = place.empty(shape, "int64")
        inputs = [(array, 1) for array in (*self.operands, None)[:3]]
        exported = map(place.export, (norms, iterations, statuses))
        fill(_native.iterate, place, self.batch, inputs, x, *exported, *pattern, *method, via=via)
        if (counted_in := place.representable("int64")) != "int64":
            with place.scope():
                iterations = place.cast(iterations, counted_in)
        return x, iterations, norms, statuses


def _solve(
    a: Csr | ArrayLike, b: ArrayLike, x0: ArrayLike | None, method: _Method, how: Keywords
) -> IterativeResult:
    vectors = {"b": b} if x0 is None else {"b": b, "x0": x0}
    problems = _gather_list(a, vectors) if isinstance(a, list | tuple) else _gather_one(a, vectors)
    place = problems.place
    x, iterations, norms, statuses = problems.solve(method, streaming(place, *how))
    warn_of_failures(place, statuses, 4, "gave NaN, or the last iterate if not_converged")
    if problems.is_list:
        ends = accumulate((system.columns for system in problems.pattern.systems), initial=0)
        x = [x[..., start:end] for start, end in pairwise(ends)]
    return IterativeResult(x, iterations, norms, statuses)


def _gather_one(a: Csr | ArrayLike, vectors: dict[str, ArrayLike]) -> _Problems:
    if isinstance(a, Csr):
        pattern, values = a._pattern, a.values
    else:
        expected = "a SciPy sparse matrix, a list of them, or a shoal.Csr"
        system, values = read_sparse("a", a, expected)
        pattern, values = Pattern([system]), _placed(values, gather_real(vectors)[0])
    place, dtype, operands = gather_real({"a": values, **vectors})
    batch = tuple(operands[0].shape[:-1])
    shape = pattern.systems[0][:2]
    for name, array, length in zip(vectors, operands[1:], shape, strict=False):
        batch = _widened(batch, name, array, length, "a", shape)
    return _Problems(place, dtype, pattern, batch, False, operands)


def _gather_list(a: Sequence[ArrayLike], vectors: dict[str, ArrayLike]) -> _Problems:
    read = [read_sparse(f"a[{i}]", it, "a SciPy sparse matrix") for i, it in enumerate(a)]
    systems = [system for system, _ in read]
    named = {}
    for name, arrays in vectors.items():
        if not isinstance(arrays, list | tuple):
            raise TypeError(f"{name} is a {type(arrays).__name__}; expected a list, like a")
        if len(arrays) != len(a):
            raise ValueError(f"{name} has {len(arrays)} arrays; expected {len(a)}, like a")
        named.update({f"{name}[{i}]": array for i, array in enumerate(arrays)})
    if not a:
        return _Problems(HOST, "float64", Pattern([]), (), True, [np.empty(0), np.empty(0)])

    place, _, gathered = gather_real(named)
    joined = {"a": _placed(np.concatenate([values for _, values in read]), place)}
    batch: Shape = ()
    for axis, name in enumerate(vectors):
        arrays = gathered[axis * len(a) : (axis + 1) * len(a)]
        for i, (array, system) in enumerate(zip(arrays, systems, strict=True)):
            shape = system[:2]
            batch = _widened(batch, f"{name}[{i}]", array, shape[axis], f"a[{i}]", shape)
        joined[name] = _end_to_end(place, arrays, batch)
    place, dtype, operands = gather_real(joined)
    return _Problems(place, dtype, Pattern(systems), batch, True, operands)


def _placed(values: Array, place: Place) -> Array:
    """A SciPy matrix has no library or device of its own: it goes where b is."""
    refuse_capture(place)
    return place.from_numpy(values)


def _widened(
    batch: Shape, name: str, array: Array, length: int, owner: str, owner_shape: Shape
) -> Shape:
    """The batch with the leading axes of one more stack of vectors."""
    shape = tuple(array.shape)
    wider = broadcast(batch, shape[:-1])
    if wider is not None and shape[-1:] == (length,):
        return wider
    expected = f"vectors, (..., {length})"
    if batch:
        expected += f", whose leading axes broadcast with {batch}"
    if len(shape) == 2 and shape[0] == length != shape[1]:
        expected += f"; pass {name}.T if its columns are the vectors"
    raise ValueError(
        f"{name} has shape {shape} and {owner} has shape {owner_shape}; "
        f"expected {name} to be {expected}"
    )


def _end_to_end(place: Place, arrays: list[Array], batch: Shape) -> Array:
    with place.scope():
        if batch:
            arrays = [place.xp.broadcast_to(it, (*batch, it.shape[-1])) for it in arrays]
        return place.xp.concatenate(arrays, axis=-1)


def _magnitude(name: str, value: object) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} is {value!r}; expected a real number")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} is {value}; expected a finite number of at least 0")
    return float(value)


def _limits(tol: object, max_iter: object) -> tuple[float | None, int | None]:
    return None if tol is None else _magnitude("tol", tol), count_of("max_iter", max_iter)
