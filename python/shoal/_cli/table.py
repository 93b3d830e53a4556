"""What a table gives, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._types import Array


@dataclass(frozen=True)
class Chunk:
    """Some rows of the columns asked for: float64 arrays, NaN where missing, and Arrow strings."""

    numbers: list[Array]
    texts: list[Array]
    rows: Array


class Table(ABC):
    """Named columns that can be read any number of times, a chunk at a time."""

    name: str

    @abstractmethod
    def index(self, column: str) -> int:
        """The position of the column that a name on the command line means."""

    @abstractmethod
    def chunks(self, numbers: Sequence[str], texts: Sequence[str], label: str) -> Iterator[Chunk]:
        """One pass, with a progress bar under `label`."""

    def typed(self, column: str, keys: Array) -> Array:
        """Strings from a column, back in the type that the table stores it in."""
        return keys
