"""Checks the arguments of a regression that are not data."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real

import numpy as np

from ._observations import Model

ROW_EXTRAS = ("fitted", "resid", "leverage")
_DEFAULT_MIN_NOBS = -1


@dataclass(frozen=True, slots=True)
class Options:
    """How to solve, with `min_nobs` as the extension takes it."""

    ridge: float
    min_nobs: int
    cov: str
    extras: frozenset[str]
    names: tuple[str, ...] | None

    def terms(self, model: Model) -> tuple[str, ...]:
        """The name of each coefficient."""
        if self.names is not None and len(self.names) != model.columns:
            raise ValueError(
                f"names has {len(self.names)} entries; expected {model.columns}, one for each "
                "column of x"
            )
        names = self.names or model.labels or [f"x{j + 1}" for j in range(model.columns)]
        return ("intercept",) * model.intercept + tuple(map(str, names))


def check_options(
    ridge: object, min_nobs: object, cov: object, extras: object, names: object
) -> Options:
    """The arguments are those of `regress`."""
    if not isinstance(cov, str) or cov not in ("classical", "HC1"):
        raise ValueError(f"cov is {cov!r}; expected 'classical' or 'HC1'")
    wanted = _strings("extras", extras)
    for extra in wanted:
        if extra not in ("cov", *ROW_EXTRAS):
            raise ValueError(
                f"extras holds {extra!r}; expected any of 'cov', 'fitted', 'resid' and 'leverage'"
            )
    names = None if names is None else _strings("names", names)
    return Options(_ridge(ridge), _min_nobs(min_nobs), cov, frozenset(wanted), names)


def check_factor_options(ridge: object, min_nobs: object, extras: object, names: object) -> Options:
    """The same for a fit from factors, which no longer has the rows."""
    options = check_options(ridge, min_nobs, "classical", extras, names)
    for extra in ROW_EXTRAS:
        if extra in options.extras:
            raise ValueError(
                f"extras holds {extra!r}, which needs the rows; expected only 'cov', since the "
                "rows are not kept"
            )
    return options


def check_intercept(intercept: object) -> bool:
    """The flag as a bool."""
    if not isinstance(intercept, bool | np.bool_):
        raise TypeError(f"intercept is {intercept!r}; expected True or False")
    return bool(intercept)


def _ridge(ridge: object) -> float:
    if not isinstance(ridge, Real):
        raise TypeError(f"ridge is {ridge!r}; expected a real number")
    if not 0 <= float(ridge) < inf:
        raise ValueError(f"ridge is {ridge}; expected a finite number, at least 0")
    return float(ridge)


def _min_nobs(min_nobs: object) -> int:
    if min_nobs is None:
        return _DEFAULT_MIN_NOBS
    if not isinstance(min_nobs, Integral):
        raise TypeError(f"min_nobs is {min_nobs!r}; expected an integer or None")
    if not 0 <= int(min_nobs) < 2**63:
        raise ValueError(f"min_nobs is {min_nobs}; expected a count of rows, or None")
    return int(min_nobs)


def _strings(name: str, value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, Iterable):
        raise TypeError(f"{name} is {value!r}; expected a sequence of strings")
    return tuple(map(str, value))
