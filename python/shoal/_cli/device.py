"""Chooses where the work runs, and moves arrays there and back."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from .. import _native
from .._types import Array
from .messages import InputError

# Starting CUDA and compiling a first kernel take seconds, and each byte crosses the bus.
_LEAST_FLOPS = 2e11
_LEAST_FLOPS_A_BYTE = 8


@dataclass(frozen=True)
class Device:
    """`put` takes a NumPy array, and `get` gives one."""

    put: Callable[[Array], Array]
    get: Callable[[Array], Array]


_CPU = Device(np.asarray, np.asarray)


def choose_device(asked: str, flops: float = 0, size: int = 0) -> Device:
    """The device for `flops` of work on `size` bytes."""
    if asked == "cuda":
        return _gpu()
    if asked == "auto" and flops >= max(_LEAST_FLOPS, _LEAST_FLOPS_A_BYTE * size):
        with suppress(InputError):
            return _gpu()
    return _CPU


def _gpu() -> Device:
    if not _native.gpu_available():
        raise InputError("--device cuda: no GPU is usable; 'shoal info' says why")
    with suppress(ImportError):
        import cupy

        return Device(cupy.asarray, cupy.asnumpy)
    with suppress(ImportError):
        import torch

        if torch.cuda.is_available():
            return Device(lambda a: torch.tensor(a, device="cuda"), lambda t: t.cpu().numpy())
    raise InputError("--device cuda needs CuPy, or PyTorch built for CUDA; install either")
