"""The arrays that the extension fills for a regression."""

from ._places import Place
from ._types import Array, Shape

_COUNTS = ("nobs", "df_resid")


def allocate_fields(place: Place, dtype: str, batch: Shape, n: int, cov: bool) -> dict[str, Array]:
    """Those that do not have an entry a row, by name. Call it within `place.scope()`."""
    fields = {name: place.empty((*batch, n), dtype) for name in ("coef", "stderr", "t", "p")}
    fields |= {name: place.empty(batch, dtype) for name in ("r2", "adj_r2", "f", "rss")}
    fields |= {name: place.empty(batch, "int64") for name in _COUNTS}
    fields["rank"] = place.empty(batch, "int32")
    if cov:
        fields["cov"] = place.empty((*batch, n, n), dtype)
    return fields


def export_fields(place: Place, fields: dict[str, Array]) -> dict[str, object]:
    """The extension's `results` argument."""
    return {name: place.export(array) for name, array in fields.items()}


def export_operands(place: Place, operands: list[Array | None]) -> list[object | None]:
    """The caller keeps `operands` alive until `place.finish()`."""
    return [None if array is None else place.export(array) for array in operands]


def narrow_counts(place: Place, fields: dict[str, Array]) -> None:
    """Gives the counts a dtype that the library can hold outside `place.scope()`."""
    dtype = place.representable("int64")
    if dtype != "int64":
        with place.scope():
            fields |= {name: place.cast(fields[name], dtype) for name in _COUNTS}
