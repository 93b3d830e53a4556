"""`device=`, `gpu_memory=` and `progress=`: host arrays that are streamed through a GPU."""

import re
from collections.abc import Callable
from fractions import Fraction
from math import inf
from numbers import Real
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from . import _native
from ._host_memory import scratch
from ._places import Place

Device: TypeAlias = str | None
Memory: TypeAlias = float | str | None
Progress: TypeAlias = Callable[[float], object] | None
Keywords: TypeAlias = tuple[Device, Memory, Progress]
# A call's pipeline, or None where it runs on the device that holds its arrays.
Via: TypeAlias = _native.Streaming | None

# A lone problem of this many bytes goes in tiles, so that its copies overlap its arithmetic.
TILED_BYTES = 1 << 28
# Tests set this to run the pipeline on the CPU back end in place of a GPU.
_ON_CPU = False

_MOST_BYTES = 1 << 62
_DEVICE = re.compile(r"cpu|cuda(?::([0-9]{1,4}))?")
_SIZE = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e\+?\d{1,2})?)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)


class BudgetTooSmallError(ValueError):
    """`gpu_memory`, or the GPU's free memory, is too little for the shapes of a streamed call.

    Attributes:
        least_memory: The least budget for them, in bytes.
    """

    def __init__(self, message: str, least_memory: int = 0) -> None:
        super().__init__(message)
        self.least_memory = least_memory


class CancelledError(RuntimeError):
    """The `progress` function of a streamed call returned False."""


def streaming(place: Place, device: object, gpu_memory: object, progress: Progress) -> Via:
    """Checks those arguments of a call on arrays in `place`."""
    if device is None:
        if gpu_memory is None and progress is None:
            return None
        name = "progress" if gpu_memory is None else "gpu_memory"
        raise ValueError(f'{name} is given without a device; expected device="cuda" with it')
    # PyTorch's devices print as their names.
    found = _DEVICE.fullmatch(str(device))
    if not found:
        raise ValueError(f'device is {device!r}; expected "cuda", "cuda:N", "cpu" or None')
    memory = 0 if gpu_memory is None else bytes_in("gpu_memory", gpu_memory)
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r}; expected a function of the share done, or None")
    on_gpu, ordinal = found[0] != "cpu", int(found[1] or -1)

    if place.on_gpu:
        if not on_gpu or ordinal not in (-1, place.device):
            raise ValueError(f"device is {device!r} for {place}; expected None, as it is not moved")
        if memory or progress is not None:
            name = "gpu_memory" if memory else "progress"
            raise ValueError(f"{name} is given for {place}; expected host arrays, which stream")
        return None
    if not on_gpu:
        return None
    if not can_stream():
        raise RuntimeError(f"device is {device!r}, but no GPU is usable; 'shoal info' says why")
    return pipeline(True, ordinal, memory, progress)


def can_stream() -> bool:
    """Whether `device="cuda"` works here."""
    return _ON_CPU or _native.gpu_available()


def has_gpu_libraries() -> bool:
    """Whether NVRTC, cuBLAS and cuSOLVER can be loaded. A driver alone does not bring them."""
    facts = dict(_native.describe())
    return _ON_CPU or all(
        facts.get(name, "").startswith("found") for name in ("NVRTC", "cuBLAS", "cuSOLVER")
    )


def pipeline(
    on_gpu: bool, ordinal: int, memory: int, progress: Progress, folder: Path | None = None
) -> _native.Streaming:
    """A `memory` of 0 is the default budget. `folder` takes a factor that memory cannot hold."""

    def factor_space(size: int) -> object:
        return scratch(size, "the factor", folder)

    def goes_on(done: float) -> bool:
        answer = None if progress is None else progress(done)
        return not (isinstance(answer, bool | np.bool_) and not answer)

    on_gpu = on_gpu and not _ON_CPU
    return _native.Streaming(on_gpu, ordinal, memory, TILED_BYTES, goes_on, factor_space)


def bytes_in(name: str, size: object) -> int:
    """A checked number of bytes, which may be text with a unit."""
    expected = 'expected a positive number of bytes, or text such as "2GB" or "512MiB"'
    if isinstance(size, bool) or not isinstance(size, Real | str):
        raise TypeError(f"{name} is {size!r}; {expected}")
    count = 0
    if not isinstance(size, str):
        amount = cast("float", size)
        count = int(amount) if 0 < amount < inf else 0
    elif found := _SIZE.fullmatch(size.strip()):
        number, prefix, binary = found.groups()
        power = " kmgt".index((prefix or " ").lower())
        count = int(Fraction(number) * (1024 if binary else 1000) ** power)
    if count < 1:
        raise ValueError(f"{name} is {size!r}; {expected}")
    return min(count, _MOST_BYTES)
