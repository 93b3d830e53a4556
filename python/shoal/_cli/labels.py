"""Gives each text in a column a number that holds for the whole table."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress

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
        self._codes = dict.fromkeys(("", *missing), ABSENT)
        self.names: list[str] = []

    def encode(self, cells: Array) -> Array:
        """For each Arrow string its index in `names`, or `ABSENT`."""
        encoded = cells.dictionary_encode()
        texts = pc.utf8_trim(encoded.dictionary, _PADDING).to_numpy(zero_copy_only=False).tolist()
        codes = list(map(self._codes.get, texts))
        if None in codes:
            codes = [self._add(t) if c is None else c for t, c in zip(texts, codes, strict=True)]
        return np.array(codes, np.int64)[encoded.indices.to_numpy()]

    def ranks(self) -> Array:
        """Each name's place in order: by value if all are numbers, else by code point."""
        names = pa.array(self.names, pa.string())
        keys = {"text": names}
        with suppress(pa.ArrowInvalid):
            keys = {"value": names.cast(pa.float64()), **keys}
        order = pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])
        return np.argsort(order.to_numpy())

    def near_twins(self) -> tuple[str, str] | None:
        """Two names that differ only in case, spaces, a final point, or the form of a character."""
        seen: dict[str, str] = {}
        for name in self.names:
            plain = name
            if not name.isascii():
                plain = unicodedata.normalize("NFKC", name).translate(_LOOK_ALIKES)
            plain = " ".join(plain.casefold().split())
            twin = seen.setdefault(plain.removesuffix(".0").rstrip("."), name)
            if twin is not name:
                return twin, name
        return None

    def _add(self, text: str) -> int:
        name = unicodedata.normalize("NFC", text)
        if name not in self._codes:
            self._codes[name] = len(self.names)
            self.names.append(name)
        self._codes[text] = self._codes[name]
        return self._codes[name]
