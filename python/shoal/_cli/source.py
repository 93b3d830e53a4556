"""Opens an input file, and tells its format from its first bytes."""

import gzip
import os
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, cast

from .messages import InputError

_SIGNATURES = {
    b"\x93NUMPY": "a NumPy file",
    b"PAR1\x15": "a Parquet file",
    b"PK\x03\x04": "a zip archive (.xlsx, .ods, .npz or .zip)",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5.0": "a MATLAB file",
    b"ARROW1\0": "a Feather file",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"BZh91AY": "compressed with bzip2",
    **{bytes([0x80, protocol]): "a pickle, which is never loaded" for protocol in range(2, 6)},
}


class Source:
    """A seekable input, with gzip undone."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name = name
        self._file = file
        self.size = file.seek(0, os.SEEK_END)
        file.seek(0)
        self.gzipped = file.read(2) == b"\x1f\x8b"
        self.start = self.rewound().read(512)
        if not self.start:
            raise InputError(f"{name} is empty")
        self.is_npy = self.start.startswith(b"\x93NUMPY")
        self.is_parquet = self.start.startswith(b"PAR1\x15")

    def rewound(self) -> IO[bytes]:
        """The content from its beginning."""
        self._file.seek(0)
        if self.gzipped:
            return cast("IO[bytes]", gzip.GzipFile(fileobj=self._file, mode="rb"))
        return self._file

    def fraction_read(self) -> float:
        """How far the latest pass has come."""
        return self._file.tell() / self.size

    def require_text(self, formats: str) -> None:
        """Refuses the binary formats that people have at hand. `formats` are those expected."""
        for signature, what in _SIGNATURES.items():
            if self.start.startswith(signature):
                raise InputError(f"{self.name} is {what}; expected {formats}")


@contextmanager
def open_source(path: str) -> Iterator[Source]:
    """`-` is standard input. A pipe is copied to a temporary file, so that it can be read twice."""
    name = "standard input" if path == "-" else path
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            if path == "-" or not _is_regular(name, file):
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(file, copy)
                file = copy
            yield Source(name, file)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{name} is damaged or cut short: {error}") from None
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror or error}") from None


def _is_regular(name: str, file: IO[bytes]) -> bool:
    mode = os.fstat(file.fileno()).st_mode
    if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
        raise InputError(f"{name} is a device; expected a file or a pipe")
    return stat.S_ISREG(mode)
