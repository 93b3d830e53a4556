"""Draws the time of one problem against n, from the JSON of shoal-bench's sweep or sweep-cpu.

Each routine has a panel, with Shoal beside its peers and, on the GPU, the floor. The rows that vary
the batch are left out.
"""

import argparse
import io
import json
import math
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

Row = dict[str, Any]


@dataclass(frozen=True)
class Curve:
    key: str
    label: str
    colour: str
    style: str


CURVES = {
    "sweep": (
        Curve("vendor_ms", "cuSOLVER and cuBLAS", "#c8551b", ".-"),
        Curve("shoal_ms", "Shoal", "#1f5f99", ".-"),
        Curve("floor_ms", "memory floor", "#666666", "--"),
    ),
    "sweep-cpu": (
        Curve("lapack_ns", "LAPACK", "#c8551b", ".-"),
        # Eigen is built for a few sizes only.
        Curve("eigen_ns", "Eigen, fixed size", "#2b8a5e", "x"),
        Curve("shoal_ns", "Shoal", "#1f5f99", ".-"),
    ),
}
WORDS = ("routine", "type", "order", "series")
SIZES = ("m", "n", "k", "batch")
# Text stays text and names are not random, so the SVG is small and the same each time.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "shoal", "font.size": 9}
METADATA = {".svg": {"Date": None, "Creator": None}, ".png": {"Software": None}}


class ChartError(Exception):
    """A fault in the arguments or the file."""


@dataclass(frozen=True)
class Sweep:
    suite: str
    facts: str
    rows: list[Row]


def read(path: Path, suite: str | None) -> Sweep:
    """The named suite, or else the only sweep in the file."""
    try:
        tables = json.loads(path.read_bytes())
    except ValueError as e:
        raise ChartError(f"{path} is not JSON: {e}") from e
    wanted = [suite] if suite else list(CURVES)
    found = [name for name in wanted if isinstance(tables, dict) and name in tables]
    if not found:
        raise ChartError(
            f"{path} has no {' or '.join(wanted)}; "
            f"expected the file of shoal-bench --suite {wanted[0]} --json FILE"
        )
    if len(found) > 1:
        raise ChartError(f"{path} has both sweeps; choose one with --suite")
    table = tables[found[0]]
    rows = table.get("rows") if isinstance(table, dict) else None
    if not isinstance(rows, dict) or not rows:
        raise ChartError(f"{path} has no rows in its {found[0]}")
    for name, row in rows.items():
        if fault := fault_of(row, CURVES[found[0]]):
            raise ChartError(f'{path}: row "{name}" {fault}')
    return Sweep(found[0], str(table.get("facts", "")), list(rows.values()))


def fault_of(row: object, curves: tuple[Curve, ...]) -> str | None:
    if not isinstance(row, dict):
        return "is not an object"
    for key in WORDS:
        if not isinstance(row.get(key), str):
            return f'has no text for "{key}"'
    # A peer that does not take the row has null for its time.
    times = [c.key for c in curves if c.label == "Shoal" or row.get(c.key) is not None]
    for key in (*SIZES, *times):
        if not isinstance(row.get(key), int | float) or not 0 < row[key] < math.inf:
            return f'has no positive number for "{key}"'
    return None


def select(sweep: Sweep, scalar: str | None, order: str, sides: int) -> list[Row]:
    """One series of sizes. The default type is that of the first."""
    sized = [row for row in sweep.rows if row["series"] == "sizes"]
    present = list(dict.fromkeys((row["type"], row["order"], row["k"]) for row in sized))
    if not present:
        raise ChartError("every row has a chosen batch; expected rows that vary the size")
    wanted = (scalar or present[0][0], order, sides)
    if wanted not in present:
        options = "--type {} --order {} --sides {}".format
        choices = "; ".join(options(*series) for series in present)
        raise ChartError(f"no row has {options(*wanted)}; the file has {choices}")
    return [row for row in sized if (row["type"], row["order"], row["k"]) == wanted]


def nanoseconds(row: Row, key: str) -> float:
    """Of one problem. The GPU's times are of the batch."""
    return float(row[key] * 1e6 / row["batch"] if key.endswith("_ms") else row[key])


def time_label(ns: float, _position: int | None = None) -> str:
    scale, unit = (1e6, "ms") if ns >= 1e6 else (1e3, "µs") if ns >= 1e3 else (1, "ns")
    return f"{ns / scale:g} {unit}"


def draw_panel(axes: Axes, rows: list[Row], curves: tuple[Curve, ...]) -> None:
    rows = sorted(rows, key=lambda row: (row["n"], row["m"]))
    for curve in curves:
        if timed := [row for row in rows if row.get(curve.key) is not None]:
            axes.plot(
                [row["n"] for row in timed],
                [nanoseconds(row, curve.key) for row in timed],
                curve.style,
                color=curve.colour,
                label=curve.label,
                linewidth=1.1,
                markersize=4,
            )
    aspects = {row["m"] / row["n"] for row in rows}
    shape = f", {max(aspects):g}n × n" if len(aspects) == 1 and aspects != {1} else ""
    axes.set(title=rows[0]["routine"] + shape, xlabel="n")
    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda n, _: f"{n:g}"))
    axes.yaxis.set_major_formatter(FuncFormatter(time_label))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_minor_locator(NullLocator())
    axes.grid(color="#e4e4e4", linewidth=0.6)


def draw(sweep: Sweep, rows: list[Row]) -> Figure:
    routines = list(dict.fromkeys(row["routine"] for row in rows))
    figure = Figure(figsize=(max(0.6 + 3.1 * len(routines), 7), 3.9), layout="constrained")
    panels = figure.subplots(1, len(routines), sharey=True, squeeze=False)[0]
    for axes, routine in zip(panels, routines, strict=True):
        draw_panel(axes, [row for row in rows if row["routine"] == routine], CURVES[sweep.suite])

    # Whole decades, so that even a narrow range has labels.
    low, high = (math.log10(limit) for limit in panels[0].get_ylim())
    decades = [10.0**power for power in range(math.floor(low), math.ceil(high) + 1)]
    panels[0].set(yticks=decades, ylim=(decades[0], decades[-1]), ylabel="time for one problem")

    lines = {line.get_label(): line for axes in panels for line in axes.get_lines()}
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    first = rows[0]
    order = "row-major" if first["order"] == "row" else "column-major"
    sides = "one right-hand side" if first["k"] == 1 else f"{first['k']} right-hand sides"
    figure.suptitle(f"{first['type']}, {order}, {sides}\n{sweep.facts}", parse_math=False, size=9)
    return figure


def render(sweep: Sweep, rows: list[Row], suffix: str) -> bytes:
    image = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        draw(sweep, rows).savefig(image, format=suffix[1:], dpi=130, metadata=METADATA[suffix])
    return image.getvalue()


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="chart.py", description=__doc__)
    parser.add_argument("json", type=Path, help="written by shoal-bench --json")
    parser.add_argument("image", type=Path, help="the .svg or .png file to write")
    parser.add_argument("--suite", choices=list(CURVES), help="needed if the file has both")
    parser.add_argument("--type", help="f32, f64, c64 or c128 (default: that of the first row)")
    parser.add_argument("--order", choices=["row", "col"], default="row", help="(default: row)")
    parser.add_argument("--sides", type=int, default=1, help="right-hand sides (default: 1)")
    parser.add_argument("--caption", help="in place of the run's description of the machine")
    options = parser.parse_args(arguments)
    try:
        suffix = options.image.suffix.lower()
        if suffix not in METADATA:
            raise ChartError(f"the image is {options.image}; expected a .svg or .png file")
        sweep = read(options.json, options.suite)
        if options.caption is not None:
            sweep = replace(sweep, facts=options.caption)
        rows = select(sweep, options.type, options.order, options.sides)
        options.image.write_bytes(render(sweep, rows, suffix))
    except (ChartError, OSError) as e:
        print(f"chart.py: {e}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
