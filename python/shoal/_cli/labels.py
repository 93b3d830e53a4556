"""Gives each text in a column a number that holds for the whole table."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._types import Array

ABSENT = -1

# What shows as nothing at either end of a cell.
_PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"
_LOOK_ALIKES = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


class Labels:
    """The keys or levels of a column, as typed, less their padding and with accents composed."""

    def __init__(self, missing: Sequence[str] = ()) -> None:
        self._missing = pa.array(["", *missing], pa.string())
        self.names = pa.array([], pa.string())

    def __getitem__(self, code: int) -> str:
        return str(self.names[code].as_py())

    def encode(self, cells: Array) -> Array:
        """For each Arrow string its index in `names`, or `ABSENT`."""
        typed = cells.dictionary_encode()
        trimmed = pc.utf8_trim(typed.dictionary, _PADDING)
        texts = _map_non_ascii(trimmed, partial(unicodedata.normalize, "NFC"))
        indices = typed.indices.to_numpy()
        if not texts.equals(typed.dictionary):
            tidied = texts.dictionary_encode()
            texts, indices = tidied.dictionary, tidied.indices.to_numpy()[indices]
        return self._codes_of(texts)[indices]

    def ranks(self) -> Array:
        """Each name's place in order: by value if all are numbers, else by code point."""
        keys = {"text": self.names}
        with suppress(pa.ArrowInvalid):
            keys = {"value": self.names.cast(pa.float64()), **keys}
        order = pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])
        return np.argsort(order.to_numpy())

    def near_twins(self) -> tuple[str, str] | None:
        """Two names that differ only in case, spaces, a final point, or the form of a character."""
        words = pc.ascii_split_whitespace(pc.ascii_lower(_map_non_ascii(self.names, _plain)))
        plain = pc.replace_substring_regex(pc.binary_join(words, " "), r"(\.*\.0|\.+)$", "")
        # Up to the first repeat, each text's index is its own position.
        indices = plain.dictionary_encode().indices.to_numpy()
        repeats = np.flatnonzero(indices != np.arange(len(indices)))
        return (self[indices[repeats[0]]], self[repeats[0]]) if len(repeats) else None

    def _codes_of(self, distinct: Array) -> Array:
        """Adds the texts that are new. Only they are hashed, as the names may be far more."""
        places = pc.index_in(self.names, distinct).fill_null(ABSENT).to_numpy()
        known = np.flatnonzero(places != ABSENT)
        codes = np.full(len(distinct), ABSENT)
        codes[places[known]] = known
        new = (codes == ABSENT) & ~pc.is_in(distinct, self._missing).to_numpy(zero_copy_only=False)
        codes[new] = len(self.names) + np.arange(np.count_nonzero(new))
        self.names = pa.concat_arrays([self.names, distinct.filter(pa.array(new))])
        return codes


def _map_non_ascii(texts: Array, change: Callable[[str], str]) -> Array:
    chosen = pc.invert(pc.string_is_ascii(texts))
    changed = pa.array(map(change, texts.filter(chosen).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, chosen, changed) if len(changed) else texts


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).translate(_LOOK_ALIKES).casefold()
