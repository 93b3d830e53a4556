"""Refuses sizes that cannot fit, before any memory is taken."""

import math
import os
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from .._types import Shape
from .messages import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_room(claim: str, shape: Shape, itemsize: int) -> None:
    """Fails unless an array fits in memory twice, as the solvers work on a copy.

    `claim` opens the message. An empty axis counts as 1, since each problem still gets a status.
    """
    size, limit = itemsize * math.prod(max(extent, 1) for extent in shape), _memory_limit()
    if 2 * size > limit:
        raise InputError(
            f"{claim} {shape}, which takes {in_bytes(size)}; "
            f"expected at most half of this machine's {in_bytes(limit)} of memory"
        )


def in_bytes(size: int) -> str:
    """As in "1.50GB"."""
    return str(tqdm.format_sizeof(min(size, 10**30), "B")) if size >= 1000 else f"{size}B"


def _memory_limit() -> int:
    limit = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limit = min(limit, int(Path(path).read_text()))
    return limit
