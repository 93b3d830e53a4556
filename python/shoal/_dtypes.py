"""Which dtype a call computes in. Dtypes go by NumPy's names in every library."""

REAL = {"float32": "float32", "float64": "float64", "complex64": "float32", "complex128": "float64"}
INTEGERS = frozenset(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))

_WORKING = {
    **{name: name for name in REAL},
    **dict.fromkeys(INTEGERS | {"bool"}, "float64"),
    "float16": "float32",
    "bfloat16": "float32",
    "complex32": "complex64",
}


def working(name: str, dtype: str) -> str:
    """The dtype that argument `name` would be solved in by itself."""
    if dtype not in _WORKING:
        raise TypeError(
            f"{name} holds {dtype}; expected booleans, integers, or real or complex numbers "
            "of at most double precision"
        )
    return _WORKING[dtype]


def promote(first: str, second: str) -> str:
    """The narrowest working dtype that holds both."""
    if first == second:
        return first
    double = "float64" in (REAL[first], REAL[second])
    if first.startswith("complex") or second.startswith("complex"):
        return "complex128" if double else "complex64"
    return "float64"
