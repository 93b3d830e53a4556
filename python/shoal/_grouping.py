"""Sorts rows into groups by their keys, with the library that holds the keys."""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from ._key_columns import KeyColumn, host_column, join_columns
from ._places import HOST, Place
from ._types import Array

Keys = tuple[Array, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Grouping:
    """Group g is the rows `order[offsets[g] : offsets[g + 1]]`, in the order they were given.

    Attributes:
        place: Where the arrays are.
        keys: The sorted keys of the groups, an array for each key column.
        order: None where the rows are in order as they stand.
        dropped: The number of rows that have no key, and are in no group.
    """

    place: Place
    keys: Keys
    offsets: Array
    order: Array | None
    dropped: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def host_keys(self) -> Keys:
        """The keys as NumPy arrays."""
        return tuple(map(self.place.download, self.keys))

    def group_of_rows(self) -> Array:
        """Each row's group, or the number of groups for a row that has no key."""
        place, kept = self.place, int(self.offsets[-1])
        groups = place.xp.searchsorted(self.offsets[1:], place.arange(kept), side="right")
        if self.order is None:
            return groups
        every_row = place.full((kept + self.dropped,), "int64", len(self))
        return place.put(every_row, self.order, groups)


def group_rows(place: Place, columns: list[KeyColumn]) -> Grouping:
    """Call it within `place.scope()`. It waits for a GPU."""
    order = _rows_with_keys(place, columns)
    values = [column.values if order is None else column.values[order] for column in columns]
    if not _is_sorted(values):
        steps = place.stable_order(values[-1])
        for column in reversed(values[:-1]):
            steps = steps[place.stable_order(column[steps])]
        values = [column[steps] for column in values]
        order = steps if order is None else order[steps]

    kept = len(values[0])
    offsets = place.full((1,), "int64", 0)
    if kept:
        changes = place.nonzero(reduce(or_, (column[1:] != column[:-1] for column in values)))
        offsets = place.xp.concatenate([offsets, changes + 1, offsets + kept])
    firsts = (column[offsets[:-1]] for column in values)
    keys = tuple(
        first if column.labels is None else column.labels[first]
        for first, column in zip(firsts, columns, strict=True)
    )
    return Grouping(place, keys, offsets, order, len(columns[0].values) - kept)


def unite(first: Keys, second: Keys) -> tuple[Keys, Array, Array]:
    """The sorted union of two sets of NumPy keys, and the index in it of each key of each set."""
    joined = (join_columns(*pair) for pair in zip(first, second, strict=True))
    union = group_rows(HOST, [host_column(column) for column in joined])
    indices = union.group_of_rows()
    return union.keys, indices[: len(first[0])], indices[len(first[0]) :]


def _rows_with_keys(place: Place, columns: list[KeyColumn]) -> Array | None:
    """None if that is all of them."""
    masks = [column.missing for column in columns if column.missing is not None]
    if masks and (missing := reduce(or_, masks)).any():
        return place.nonzero(~missing)
    return None


def _is_sorted(columns: list[Array]) -> bool:
    falls = columns[-1][1:] < columns[-1][:-1]
    for column in reversed(columns[:-1]):
        falls = (column[1:] < column[:-1]) | ((column[1:] == column[:-1]) & falls)
    return not falls.any()
