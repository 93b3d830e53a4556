"""Names for the types that cross the package."""

from typing import Any, TypeAlias

# A NumPy, PyTorch, CuPy or JAX array. No checker can follow "the library of the arguments" without
# importing all four.
Array: TypeAlias = Any
# An array, or nested lists or a pandas object.
ArrayLike: TypeAlias = Any
# A pandas data frame.
DataFrame: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
