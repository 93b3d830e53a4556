"""Draws each term's estimates by group, and the residuals."""

import math
import warnings
from typing import IO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._types import Array
from .design import Design
from .fits import Fits, Picture

_MOST_NAMED = 150
_MOST_DRAWN = 1000
_MOST_PANELS = 12
_PANELS_A_ROW = 4
_INCHES_A_NAME = 0.15
_COLOUR = "#1f5f99"
# Names come from the user's file, and a dollar sign in one is not mathematics.
_STYLE = {"text.parse_math": False, "text.usetex": False, "font.size": 9}


def draw(design: Design, fits: Fits, picture: Picture, extension: str, file: IO[bytes]) -> None:
    """A panel a term, then the residuals against the fitted values."""
    groups = len(fits.coef)
    terms = design.terms[:_MOST_PANELS]
    is_named = groups <= _MOST_NAMED
    columns = min(len(terms), _PANELS_A_ROW)
    rows = math.ceil(len(terms) / columns)
    height = rows * (1.1 + _INCHES_A_NAME * groups if is_named else 3)

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(max(1.5 + 2.8 * columns, 7), height + 3.4), layout="constrained")
        top, bottom = figure.subfigures(2, height_ratios=[height + 0.4, 3])
        by = f" by {', '.join(design.by)}" if design.by else ""
        shown = f" (the first {len(terms)} terms)" if terms != design.terms else ""
        top.suptitle(f"{design.response}{by}: estimates with 95% intervals{shown}")

        # Named groups keep one order in all panels: that of the first predictor's estimate.
        leading = int(terms[0] == "intercept" and len(terms) > 1)
        order = np.argsort(fits.coef[:, leading], kind="stable")
        for j, term in enumerate(terms):
            axes = top.add_subplot(rows, columns, j + 1)
            axes.set_title(_short(term))
            estimates, intervals = fits.coef[:, j], picture.intervals[:, j]
            if is_named:
                names = [_short(fits.name(design, group)) for group in order]
                _named(axes, estimates[order], intervals[order], [] if j % columns else names)
            else:
                _ranked(axes, estimates, intervals)
            _mark_zero(axes)
        _residuals(bottom.add_subplot(), picture, int(fits.nobs[fits.status == 0].sum()))
        figure.savefig(file, format=extension[1:], dpi=120)


def _named(axes: Axes, estimates: Array, intervals: Array, names: list[str]) -> None:
    places = np.arange(len(estimates))
    axes.hlines(places, *intervals.T, color=_COLOUR, linewidth=1.2)
    axes.plot(estimates, places, "o", color=_COLOUR, markersize=3.5)
    axes.set_yticks(places[: len(names)], names, fontsize=8)
    axes.set_ylim(len(places) - 0.3, -0.7)
    axes.grid(axis="x", alpha=0.3)
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(labeltop=len(places) > 40)


def _ranked(axes: Axes, estimates: Array, intervals: Array) -> None:
    """Too many groups to name: evenly spaced ones, in the order of this estimate."""
    order = np.argsort(estimates)[: np.count_nonzero(~np.isnan(estimates))]
    places = np.linspace(0, len(order) - 1, min(len(order), _MOST_DRAWN)).round().astype(int)
    axes.hlines(places + 1, *intervals[order[places]].T, color=_COLOUR, linewidth=0.5, alpha=0.3)
    axes.plot(estimates[order[places]], places + 1, ".", color=_COLOUR, markersize=2)
    axes.set_ylabel(f"rank among {len(order):,} groups")
    axes.locator_params(axis="x", nbins=5)


def _mark_zero(axes: Axes) -> None:
    low, high = axes.get_xlim()
    if low < 0 < high:
        axes.axvline(0, color="0.3", linewidth=0.8)


def _residuals(axes: Axes, picture: Picture, total: int) -> None:
    shown = np.count_nonzero(np.isfinite(picture.residuals))
    axes.axhline(0, color="0.3", linewidth=0.8)
    axes.scatter(picture.fitted, picture.residuals, 8, _COLOUR, alpha=0.4, linewidths=0)
    part = f"a random {shown:,} of {total:,}" if shown < total else f"{total:,}"
    axes.set(title=f"residuals of {part} rows", xlabel="fitted value", ylabel="residual")


def _short(name: str) -> str:
    text = "".join(c if c.isprintable() else " " for c in name)
    return text if len(text) <= 32 else f"{text[:31]}\u2026"
