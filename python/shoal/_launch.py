"""Hands checked arrays to the extension."""

from collections.abc import Callable, Sequence
from math import prod

from . import _native
from ._places import Place
from ._types import Array, Shape

# Leading axes that no single stride steps through cost one library call for each run of problems.
# Past a few runs, and below this many entries in each, one copy of the operand is quicker.
_FEW_RUNS = 8
_LONG_RUN_ENTRIES = 1 << 19


def launch(
    routine: Callable[..., None],
    place: Place,
    batch: Shape,
    inputs: Sequence[tuple[Array, int]],
    results: Sequence[Array],
    *options: object,
) -> Array:
    """Fills `results` and returns the statuses. Each input comes with its number of core axes."""
    if len(batch) > 1:
        arrays = [in_few_runs(place, batch, array, axes) for array, axes in inputs]
    else:
        arrays = [array for array, _ in inputs]
    statuses = place.empty(batch, "int32")
    exported = map(place.export, (statuses, *arrays, *results))
    routine(place.device, place.stream(), *exported, *options)
    place.finish()
    return statuses


def in_few_runs(place: Place, batch: Shape, array: Array, core_axes: int) -> Array:
    """The array, or a packed copy if it would split the batch into many short runs."""
    runs = _native.count_runs(batch, place.export(array), core_axes)
    if runs <= _FEW_RUNS:
        return array
    shape = (*batch, *array.shape[-core_axes:])
    return array if prod(shape) >= runs * _LONG_RUN_ENTRIES else place.packed(array, shape)
