"""Matrices in compressed sparse rows, and their analysed patterns."""

import copy
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from . import _native
from ._dtypes import INTEGERS
from ._operands import gather_real
from ._places import HOST, Place, place_of
from ._places.plain_data import to_double
from ._types import Array, ArrayLike

_LONGEST_SIDE = 2**31 - 1


class Indices(NamedTuple):
    """Where one matrix has entries. The arrays are NumPy's, contiguous, and int32 or int64."""

    rows: int
    columns: int
    indptr: Array
    indices: Array


class Pattern:
    """The indices of some matrices, which are checked and analysed once for each device."""

    def __init__(self, systems: Sequence[Indices]) -> None:
        self.systems = systems
        self._analysed: dict[Place, tuple[_native.AnalysedPattern, Array]] = {}

    def on(self, place: Place) -> tuple[_native.AnalysedPattern, object]:
        """What the solvers take: the analysis, and its memory. Both last while this object does."""
        place = place if place.on_gpu else HOST
        if place not in self._analysed:
            refuse_capture(place)
            memory = place.empty((_native.pattern_bytes(self.systems) // 4 + 1,), "int32")
            exported = place.export(memory)
            analysed = _native.analyse_pattern(place.device, place.stream(), self.systems, exported)
            self._analysed.setdefault(place, (analysed, memory))
        analysed, memory = self._analysed[place]
        return analysed, place.export(memory)

    def __reduce__(self) -> tuple[object, ...]:
        return Pattern, (self.systems,)


class Csr:
    """One sparse pattern with a batch of values, for `lsmr` and `cg`.

    The pattern is checked and analysed here, once, which waits for a GPU. Malformed CSR is a
    `ValueError`.

    Args:
        indptr: `m + 1` integers. Row i has the entries from `indptr[i]` up to `indptr[i + 1]`.
        indices: Each entry's column, in any order within a row; duplicates add. This and `indptr`
            are copied, and may be of any library and device.
        values: Real entries, `(..., len(indices))`, where the solvers are to run. They are not
            copied, so each solve reads what they hold then.
        shape: `(m, n)`.
    """

    def __init__(
        self, indptr: ArrayLike, indices: ArrayLike, values: ArrayLike, shape: tuple[int, int]
    ) -> None:
        starts = host_indices("indptr", indptr).copy()
        columns = host_indices("indices", indices).copy()
        starts.flags.writeable = columns.flags.writeable = False
        self._indices = Indices(*checked_shape("shape", shape), starts, columns)
        self._pattern = Pattern([self._indices])
        self._take(values)

    def with_values(self, values: ArrayLike) -> "Csr":
        """The same pattern with other values. On the same device nothing is analysed again."""
        other = copy.copy(self)
        other._take(values)
        return other

    @property
    def indptr(self) -> Array:
        """A read-only NumPy array."""
        return self._indices.indptr

    @property
    def indices(self) -> Array:
        """A read-only NumPy array."""
        return self._indices.indices

    @property
    def values(self) -> ArrayLike:
        """The values as they were given."""
        return self._values

    @property
    def shape(self) -> tuple[int, int]:
        """`(m, n)`, without the batch."""
        return self._indices.rows, self._indices.columns

    def __repr__(self) -> str:
        return f"<shoal.Csr of shape {self.shape}, with values {tuple(np.shape(self.values))}>"

    def _take(self, values: ArrayLike) -> None:
        place, _, (array,) = gather_real({"values": values})
        self._pattern.on(place)
        if tuple(array.shape[-1:]) != self.indices.shape:
            raise ValueError(
                f"values has shape {tuple(array.shape)}; "
                f"expected (..., {len(self.indices)}), an entry for each of indices"
            )
        self._values = values


def host_indices(name: str, value: ArrayLike) -> Array:
    """A list of integers in the form that `Indices` holds. It may share the argument's memory."""
    place = place_of(name, value)
    if place is None:
        array = to_double(name, value, keep_integers=True)
    else:
        refuse_capture(place)
        array = place.download(place.accept(name, value))
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {array.shape}; expected one axis")
    if array.dtype != np.int32 and array.size and array.dtype.name not in INTEGERS:
        raise TypeError(f"{name} holds {array.dtype.name}; expected integers")
    return np.ascontiguousarray(array, np.int32 if array.dtype == np.int32 else np.int64)


def checked_shape(name: str, shape: object) -> tuple[int, int]:
    """A matrix's rows and columns."""
    if not isinstance(shape, tuple | list) or not all(isinstance(it, Integral) for it in shape):
        raise TypeError(f"{name} is {shape!r}; expected two integers, (m, n)")
    if len(shape) != 2 or not all(0 <= it <= _LONGEST_SIDE for it in shape):
        raise ValueError(f"{name} is {shape}; expected (m, n), each from 0 to 2^31 - 1")
    return int(shape[0]), int(shape[1])


def refuse_capture(place: Place) -> None:
    """Fails before anything that would wait for a stream that is being captured."""
    if place.is_capturing():
        raise RuntimeError(
            "analysing a sparse pattern waits for the GPU, so it cannot be captured; "
            "make a shoal.Csr beforehand"
        )
