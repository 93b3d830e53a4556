"""Reads a NumPy file, once its header has been checked."""

import math
import tokenize
from typing import Any

import numpy as np

from .._dtypes import working
from .._types import Array
from .memory import in_bytes, require_room
from .messages import InputError
from .source import Source

_GREATEST_GZIP_RATIO = 1032


def read_npy(source: Source) -> Array:
    """An array of numbers, of any shape."""
    name, stream = source.name, source.rewound()
    npy_format: Any = np.lib.format  # NumPy does not annotate it.
    try:
        if npy_format.read_magic(stream) == (1, 0):
            shape, _, dtype = npy_format.read_array_header_1_0(stream)
        else:
            shape, _, dtype = npy_format.read_array_header_2_0(stream)
        if dtype.hasobject:
            raise InputError(f"{name} holds pickled objects, which are never loaded")
        try:
            working(name, dtype.name)
        except TypeError as error:
            raise InputError(str(error)) from None

        size = math.prod(shape) * dtype.itemsize
        room = source.size * (_GREATEST_GZIP_RATIO if source.gzipped else 1) - stream.tell()
        claim = f"{name}: the header claims the shape"
        if size > room or any(extent < 0 for extent in shape):
            raise InputError(
                f"{claim} {shape}, which a file of {in_bytes(source.size)} cannot hold"
            )
        require_room(claim, shape, dtype.itemsize)
        return np.load(source.rewound(), allow_pickle=False)
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise InputError(f"{name} is not a valid NumPy file: {error}") from None
