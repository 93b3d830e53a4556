"""The manual: its Python samples run, the others are compiled in tests/manual, its links lead
somewhere, and its reference is complete."""

import inspect
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import libraries
import shoal
from cli_support import scratch_folder, shared  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
manual = runpy.run_path(str(ROOT / "tests/manual/samples.py"))
SAMPLES = {sample.name: sample for sample in manual["find"]()}
RUN = set()


def compiled(sample):
    """Tracebacks then name the page and its line."""
    return compile("\n" * (sample.line - 1) + sample.code, str(sample.page), "exec")


def runs(name):
    """Marks the test of a sample. Its `run` takes the sample's variables, and returns them all."""
    RUN.add(name)

    def run(**variables):
        variables |= {"shoal": shoal, "np": np, "pd": pd}
        exec(compiled(SAMPLES[name]), variables)
        return variables

    return pytest.mark.parametrize("run", [run], ids=[name])


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_a_sample_is_covered(sample):
    if sample.language == "python":
        compiled(sample)
        assert sample.name in RUN, f'{sample.place}: no test here has @runs("{sample.name}")'
    else:
        assert sample.language in manual["COMPILED"], (
            f"{sample.place}: the fence is tagged {sample.language!r}; expected python or one of "
            f"{[*manual['COMPILED'], *sorted(manual['NOT_CHECKED'])]}"
        )
        assert manual["is_included"](sample), (
            f'{sample.place}: no source in tests/manual has #include "samples/{sample.name}.inc"'
        )


def test_no_test_outlives_its_sample():
    assert not RUN - set(SAMPLES)


def test_links_lead_somewhere():
    pages = {path: manual["read"](path) for path in manual["PAGES"]}
    broken = []
    for path, page in pages.items():
        for number, line in page.prose:
            for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", re.sub("`[^`]*`", "", line)):
                file, _, anchor = link.partition("#")
                target = (path.parent / file).resolve() if file else path
                lost = anchor and target in pages and anchor not in pages[target].anchors
                if lost or not target.exists():
                    broken.append(f"{path.relative_to(ROOT)}:{number}: {link}")
    assert not broken


def test_the_reference_names_every_routine():
    python = {name for name in shoal.__all__ if inspect.isfunction(getattr(shoal, name))}
    header = (ROOT / "bindings/c/include/shoal.h").read_text()
    c = set(re.findall(r"(shoal_\w+)\(const shoal_options\*", header))
    named = re.findall(r"`(\w+)`", (ROOT / "docs/reference.md").read_text(encoding="utf-8"))
    assert c and not (python | c) - {"get_include", *named}


@pytest.fixture
def systems(rng):
    return {"a": rng.normal(size=(5, 4, 4)) + 4 * np.eye(4), "b": rng.normal(size=(5, 4))}


@pytest.fixture
def rows(rng):
    return {"x": rng.normal(size=(5, 30, 2)), "y": rng.normal(size=(5, 30))}


@pytest.fixture
def sales(rng):
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=["price", "discount", "units"])
    return table.assign(store=np.arange(60) % 3)


def by_store(sales):
    return shoal.regress(sales[["price", "discount"]], sales["units"], sales["store"]).coef


@runs("README/shoal")
def test_readme(run, systems, rows):
    assert run(**systems, X=rows["x"], y=rows["y"])["fit"].coef.shape == (5, 3)


@runs("python/python")
def test_first_calls(run, torch_lib, monkeypatch):
    # A few of the million problems, on whichever device is under test.
    torch = torch_lib.module
    randn = torch.randn
    here = "cuda" if torch_lib.on_gpu else "cpu"
    monkeypatch.setattr(torch, "randn", lambda _, *shape, device: randn(100, *shape, device=here))
    after = run()
    assert after["x"].shape == (100, 6) and after["fit"].x.shape == (100, 4)


@runs("python/streaming-host-arrays")
def test_streaming(run, pipe, systems):
    a = systems["a"][0]
    np.save("a.npy", a)
    assert_allclose(run(**systems)["c"], a @ a.T)


@runs("streams/capturing-a-graph-2")
def test_graph(run, systems):
    lib = libraries.load("torch-gpu")
    a, b = systems["a"], systems["b"]
    x = run(torch=lib.module, a=lib(a), b=lib(b), next_a=lib(2 * a))["x"]
    assert_allclose(lib.get(x), shoal.solve(2 * a, b))


@runs("mixed-sizes/in-python")
def test_mixed_sizes(run, rng):
    sides = {"b0": np.ones(3), "b1": np.ones(2)}
    tall, wide = rng.normal(size=(3, 2)), rng.normal(size=(2, 4))
    after = run(a0=np.eye(3), a1=2 * np.eye(2), tall=tall, wide=wide, **sides)
    assert_allclose(after["x"][1], 0.5)
    assert_allclose(wide @ after["fit"].x[1], 1)


@runs("omp/python")
def test_omp(run, rng):
    d, y = rng.normal(size=(8, 20)), rng.normal(size=(5, 8))
    assert_allclose(run(d=d, y=y, frames=[y, y])["x"] @ d.T, y)


@runs("passes/python")
def test_passes(run, rng):
    a, x = rng.normal(size=(2, 5, 4, 4))
    after = run(a=a, b=a, x=x, means=x.mean(axis=-2))
    assert_allclose(after["d"], np.einsum("pij,pji->pi", a, a))
    assert_allclose(x.mean(axis=-2), 0, atol=1e-15)
    assert_allclose(after["t"], a.swapaxes(-1, -2))


@runs("passes/python-2")
def test_copies(run, systems):
    libraries.load("cupy-gpu")
    assert_allclose(run(**systems)["back"], systems["a"])


@runs("products/python")
def test_products(run, rng):
    a, b = rng.normal(size=(2, 5, 4, 4)) + 1j * rng.normal(size=(2, 5, 4, 4))
    assert_allclose(run(a=a, b=b)["h"], a.conj().swapaxes(-1, -2) @ b)


@runs("regression/regression-in-python")
def test_regression(run, sales):
    columns = ["flipper_length_mm", "bill_length_mm", "body_mass_g", "species"]
    sales.set_axis(columns, axis=1).to_csv("penguins.csv")
    assert_allclose(run()["fit"].coef, by_store(sales))


@runs("regression/regression-in-python")
def test_regression_prints_what_the_page_shows(run, capsys):
    Path("penguins.csv").symlink_to(shared("csv/penguins.csv"))
    run()
    page = (ROOT / "docs/regression.md").read_text(encoding="utf-8")
    assert f"```text\n{capsys.readouterr().out}```" in page


@runs("regression/layouts")
def test_regression_shows_the_defaults(run, rows):
    code = SAMPLES["regression/layouts"].code
    parameters = inspect.signature(shoal.regress).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
    assert eval("dict(" + code.partition("(x, y,")[2]) == defaults
    run(**rows)


@runs("regression/rows-that-arrive-in-pieces")
def test_running_regression(run, sales):
    sales.to_csv("sales.csv")
    assert_allclose(run()["fit"].coef, by_store(sales))


@runs("regression/dask")
def test_dask(run, sales):
    pytest.importorskip("dask.dataframe")
    Path("sales").mkdir()
    sales.to_parquet("sales/0.parquet")
    after = run()
    assert_allclose(after["fit"].coef, by_store(sales))
    assert after["trends"].coef.shape == (*after["cube"].shape[1:], 2)


@runs("sparse/python")
def test_sparse(run):
    assert run()["fit"].x.shape == (100, 500)
