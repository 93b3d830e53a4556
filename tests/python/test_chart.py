"""bench/chart.py, on files in the form that shoal-bench writes."""

import importlib.util
import json
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.image
import pytest

_spec = importlib.util.spec_from_file_location(
    "chart", Path(__file__).parents[2] / "bench" / "chart.py"
)
chart = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(chart)

SIZES = [*range(1, 34), *(16 * i + j for i in range(3, 17) for j in (0, 1))]


def row(routine, n, **fields):
    m = 8 * n if routine == "lstsq" else n
    labels = {"routine": routine, "type": "f32", "order": "row", "series": "sizes"}
    return labels | {"m": m, "n": n, "k": 1, "batch": 1000} | fields


def gpu_row(routine, n, **fields):
    return row(routine, n, **{"shoal_ms": 2 * n, "vendor_ms": 9 * n, "floor_ms": n} | fields)


def table(*rows):
    return {"facts": "a machine", "rows": {f"row {i}": r for i, r in enumerate(rows)}}


GPU = {"sweep": table(gpu_row("solve", 4))}
CPU = {"sweep-cpu": table(row("solve", 4, shoal_ns=30, lapack_ns=300, eigen_ns=None))}


@pytest.fixture
def source(tmp_path):
    def write(contents):
        path = tmp_path / "sweep.json"
        path.write_text(contents if isinstance(contents, str) else json.dumps(contents))
        return path

    return write


def panels(path, scalar=None, order="row", sides=1):
    sweep = chart.read(path, None)
    return chart.draw(sweep, chart.select(sweep, scalar, order, sides)).axes


def curves(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.get_lines()}


def test_draws_nanoseconds_a_problem_for_one_series(source):
    rows = table(
        gpu_row("solve", 8, batch=500),
        gpu_row("solve", 2, vendor_ms=None),
        gpu_row("solve", 3, series="batches"),
        gpu_row("solve", 4, type="f64"),
        gpu_row("solve", 5, order="col"),
        gpu_row("solve", 6, k=4),
        gpu_row("lstsq", 2),
    )
    path = source({"sweep": rows})
    solve, lstsq = panels(path)
    assert (solve.get_title(), lstsq.get_title()) == ("solve", "lstsq, 8n × n")
    assert solve.get_xscale() == solve.get_yscale() == "log"
    assert curves(solve) == {
        "Shoal": [[2, 4000], [8, 32000]],
        "cuSOLVER and cuBLAS": [[8, 144000]],
        "memory floor": [[2, 2000], [8, 16000]],
    }
    for choice, n in ({"scalar": "f64"}, 4), ({"order": "col"}, 5), ({"sides": 4}, 6):
        assert curves(panels(path, **choice)[0])["Shoal"] == [[n, 2000 * n]]


def test_the_cpu_has_no_floor_and_only_the_peers_that_ran(source):
    assert curves(panels(source(CPU))[0]) == {"Shoal": [[4, 30]], "LAPACK": [[4, 300]]}


def test_a_full_svg_is_small_and_the_same_each_time(source, tmp_path):
    rows = [gpu_row(routine, n) for routine in ("solve_spd", "solve", "lstsq") for n in SIZES]
    path = source({"sweep": table(*rows)})
    first, second = tmp_path / "1.svg", tmp_path / "2.svg"
    assert chart.main([str(path), str(first)]) == chart.main([str(path), str(second)]) == 0
    assert first.read_bytes() == second.read_bytes()
    assert first.stat().st_size < 100_000
    texts = {text.strip() for text in ElementTree.parse(first).getroot().itertext()}
    assert {"solve_spd", "Shoal", "memory floor", "a machine", "10 µs", "256"} <= texts


def test_a_caption_replaces_the_facts(source, tmp_path):
    image = tmp_path / "chart.svg"
    assert chart.main([str(source(CPU)), str(image), "--caption", "one $ core $"]) == 0
    assert "one $ core $" in image.read_text() and "a machine" not in image.read_text()


def test_writes_a_png_of_the_chosen_suite(source, tmp_path):
    image = tmp_path / "chart.png"
    assert chart.main([str(source(GPU | CPU)), str(image), "--suite", "sweep-cpu"]) == 0
    assert matplotlib.image.imread(image).std() > 0


@pytest.mark.parametrize(
    ("contents", "options", "words"),
    [
        ("solve f32 4 row", [], "is not JSON"),
        ([], [], "has no sweep or sweep-cpu"),
        ({"gpu": table()}, [], "expected the file of shoal-bench --suite sweep"),
        (GPU, ["--suite", "sweep-cpu"], "has no sweep-cpu"),
        (GPU | CPU, [], "choose one with --suite"),
        ({"sweep": {"failures": []}}, [], "has no rows"),
        ({"sweep": table(3)}, [], 'row "row 0" is not an object'),
        ({"sweep": table({"shoal_ms": 1})}, [], 'no text for "routine"'),
        ({"sweep": table(gpu_row("solve", 4, batch=0))}, [], 'no positive number for "batch"'),
        ({"sweep": table(row("solve", 4))}, [], 'no positive number for "shoal_ms"'),
        ({"sweep": table(gpu_row("solve", 4, series="batches"))}, [], "rows that vary the size"),
        (GPU, ["--type", "c64"], "the file has --type f32 --order row --sides 1"),
    ],
)
def test_refuses_a_wrong_file(source, tmp_path, capsys, contents, options, words):
    image = tmp_path / "chart.svg"
    assert chart.main([str(source(contents)), str(image), *options]) == 2
    assert words in capsys.readouterr().err
    assert not image.exists()


@pytest.mark.parametrize(
    ("data", "image", "words"),
    [
        ("absent.json", "chart.svg", "absent.json"),
        ("sweep.json", "chart.pdf", "expected a .svg or .png"),
        ("sweep.json", "absent/chart.svg", "absent/chart.svg"),
    ],
)
def test_refuses_a_wrong_path(source, tmp_path, capsys, data, image, words):
    source(GPU)
    assert chart.main([str(tmp_path / data), str(tmp_path / image)]) == 2
    assert words in capsys.readouterr().err
