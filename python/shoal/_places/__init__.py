"""Where arrays live: one module for each array library, imported when its first array arrives."""

import sys
from collections.abc import Callable

import numpy as np

from .._types import Array, ArrayLike
from .numpy_place import HOST
from .place import Place

__all__ = ["HOST", "Place", "place_of"]

_Locator = Callable[[str, Array], Place | None]
_locators: dict[type, _Locator] = {}


def place_of(name: str, value: ArrayLike) -> Place | None:
    """The place of argument `name`, or None for lists and other data of no array library."""
    locate = _locators.get(type(value))
    if locate is None:
        locate = _locators[type(value)] = _locator_for(value)
    return locate(name, value)


def _locator_for(value: ArrayLike) -> _Locator:
    if isinstance(value, np.ndarray):
        return lambda _name, _array: HOST
    if _is_instance(value, "torch", "Tensor"):
        from . import torch_place

        return torch_place.locate
    if _is_instance(value, "cupy", "ndarray"):
        from . import cupy_place

        return cupy_place.locate
    if _is_instance(value, "jax", "Array") or _is_instance(value, "jax.core", "Tracer"):
        from . import jax_place

        return jax_place.locate
    return lambda _name, _value: None


def _is_instance(value: object, module: str, class_name: str) -> bool:
    """A library that nobody has imported has no arrays."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))
