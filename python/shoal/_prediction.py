"""Applies fitted coefficients to new rows."""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING

import numpy as np

from ._grouping import unite
from ._key_columns import are_reordered, split_columns
from ._observations import Model, check_indexes, design, gather_real, group, refuse_capture
from ._places import Place
from ._places.plain_data import is_pandas
from ._shapes import broadcast
from ._types import Array, ArrayLike, Shape

if TYPE_CHECKING:
    from ._regress_result import RegressResult


def predict(fit: RegressResult, x: ArrayLike, groups: ArrayLike | None) -> Array:
    """`RegressResult.predict`."""
    model = fit._model
    if groups is None and model.key_names:
        raise ValueError(
            "groups is None; expected a key for each row of x, since the fit has groups"
        )
    key_columns = []
    if groups is not None:
        if not model.key_names:
            raise ValueError("groups is given; expected None, since the fit has no groups")
        refuse_capture(fit._place)
        key_columns = _keys_by_name(model, groups)
        check_indexes([("x", x), *(("groups", column) for column in key_columns)], -1)
    place, dtype, (coef, x) = gather_real({"the fit": fit.coef, "x": _by_label(model, x)})
    x = _checked_design(model, x, tuple(coef.shape[:-1]))
    xp = place.xp
    with place.scope():
        coef = xp.where(xp.isnan(coef) & (fit.status == 0)[..., None], 0.0, coef)
        if groups is None:
            slopes = xp.einsum("...mp,...p->...m", x, coef[..., int(model.intercept) :])
            return xp.moveaxis(
                slopes + coef[..., :1] if model.intercept else slopes, -1, model.axis
            )
        no_fit = place.full((1, model.coefficients), dtype, nan)
        coef = xp.concatenate([coef, no_fit])[_fit_of_rows(fit, place, key_columns, len(x))]
        slopes = xp.einsum("mp,mp->m", x, coef[:, int(model.intercept) :])
        return slopes + coef[:, 0] if model.intercept else slopes


def _by_label(model: Model, x: ArrayLike) -> ArrayLike:
    if model.labels is None or not is_pandas(x, "DataFrame") or tuple(x.columns) == model.labels:
        return x
    for label in model.labels:
        if label not in x.columns:
            raise ValueError(
                f"x has no column {label!r}; expected {list(model.labels)}, as in the fit"
            )
    return x[list(model.labels)]


def _keys_by_name(model: Model, groups: ArrayLike) -> list[ArrayLike]:
    """The key columns, in the fit's order if they have its names."""
    names, columns = split_columns(groups)
    if len(names) != len(model.key_names):
        raise ValueError(
            f"groups has {len(names)} columns; expected {len(model.key_names)}, as in the fit"
        )
    if are_reordered(names, model.key_names):
        return [columns[names.index(name)] for name in model.key_names]
    return columns


def _checked_design(model: Model, x: Array, batch: Shape) -> Array:
    shape = tuple(x.shape)
    x = design(x)
    if x.shape[-1] != model.columns or (model.key_names and x.ndim > 2):
        leading = "" if model.key_names else "..., "
        raise ValueError(
            f"x has shape {shape}; expected ({leading}m, {model.columns}), as in the fit"
        )
    if broadcast(shape[:-2], batch) is None:
        raise ValueError(f"x has shape {shape}; expected leading axes that broadcast with {batch}")
    return x


def _fit_of_rows(fit: RegressResult, place: Place, columns: list[ArrayLike], rows: int) -> Array:
    """The index in `fit.keys` of each row's key, or one past the last where it is not there."""
    grouping = group(place, columns, rows)
    union, known_at, new_at = unite(fit._host_keys(), grouping.host_keys())
    count = len(known_at)
    fit_of_key = np.full(len(union[0]), count)
    fit_of_key[known_at] = np.arange(count)
    fit_of_group = np.append(fit_of_key[new_at], count)
    indices = grouping.place.from_numpy(fit_of_group)[grouping.group_of_rows()]
    return indices if grouping.place is place else place.from_numpy(indices)
