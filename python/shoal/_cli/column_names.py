"""Matches the names on the command line to a table's header."""

import re
import unicodedata
from collections.abc import Sequence

from .messages import InputError, listed, quoted


def loose(name: str) -> str:
    """A name without its case, spaces, underscores, or the `#` that NumPy puts before a header."""
    return re.sub(r"^\s*# |[\s_]", "", unicodedata.normalize("NFC", name).casefold())


def find_column(where: str, header: Sequence[str], name: str) -> int:
    """The column with that very name, else the one whose name is loosely the same."""
    found = [i for i, cell in enumerate(header) if cell.strip() == name.strip()]
    found = found or [i for i, cell in enumerate(header) if loose(cell) == loose(name)]
    if len(found) > 1:
        raise InputError(
            f"{where}: {quoted(name)} could be column {found[0] + 1} or column {found[1] + 1}; "
            "rename one"
        )
    if not found:
        names = [cell.strip() for cell in header if cell.strip()]
        similar = [cell for cell in names if loose(name) in loose(cell)]
        names = list(dict.fromkeys(similar + names))
        raise InputError(f"{where}: no column is named {quoted(name)}; there are {listed(names)}")
    return found[0]
