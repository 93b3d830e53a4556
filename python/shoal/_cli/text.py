"""Turns a file's bytes into lines of text."""

import argparse
import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .messages import InputError, note
from .source import Source

LONGEST_LINE = 1 << 25

# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# From the surrogate that stands for an undecodable byte to that byte's character.
_WINDOWS_1252 = {
    0xDC00 + b: bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(128, 256)
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True)
class TextOptions:
    """What the user said about the text files; None leaves a point to be found."""

    separator: str | None
    decimal: str | None
    encoding: str | None
    missing: list[str] | None

    @classmethod
    def of(cls, options: argparse.Namespace) -> "TextOptions":
        """Those on a command line."""
        mark = {"point": ".", "comma": ",", None: None}[options.decimal]
        return cls(options.separator, mark, options.encoding, options.missing)


class Text:
    """One pass over a text file. Every line that it gives ends in a line feed."""

    def __init__(self, name: str, stream: io.TextIOWrapper) -> None:
        self._name = name
        self._stream = stream

    def read(self, size: int = 0) -> str:
        """At least one whole line and `size` characters, or what is left."""
        text = self._stream.read(size)
        last = self._stream.readline(LONGEST_LINE)
        if len(last) == LONGEST_LINE:
            raise InputError(f"{self._name} has a line of more than {LONGEST_LINE:,} characters")
        text += last
        if not text.isascii():
            text = self._mended(text)
        return text if not text or text.endswith("\n") else f"{text}\n"

    def _mended(self, text: str) -> str:
        """Decides byte by byte, as the first that is not UTF-8 may come at the end of the file."""
        try:
            text.encode()
        except UnicodeEncodeError:
            note(
                f"{self._name} is not UTF-8, and was read as Windows-1252; --encoding sets another"
            )
            text = text.translate(_WINDOWS_1252)
        return text.removeprefix("\ufeff")


@contextmanager
def open_text(source: Source, encoding: str | None) -> Iterator[Text]:
    """The text of a file, from its beginning."""
    encoding = encoding or _wide_encoding(source.start)
    start = source.start.decode(encoding or "utf-8", "replace")
    if len(_CONTROL.findall(start.replace("\0", ""))) > len(start) // 32:
        raise InputError(f"{source.name} holds binary data; expected text")
    errors = "strict" if encoding else "surrogateescape"
    stream = io.TextIOWrapper(source.rewound(), encoding or "utf-8", errors)
    try:
        yield Text(source.name, stream)
    except UnicodeError:
        raise InputError(f"{source.name} is not valid {encoding}; set --encoding") from None
    finally:
        if not stream.closed:
            stream.detach()


def _wide_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows as a zero beside each ASCII character.
    for offset, encoding in enumerate(("utf-16-be", "utf-16-le")):
        if start[offset::2].count(0) > len(start) // 4 and 0 not in start[1 - offset :: 2]:
            return encoding
    return None
