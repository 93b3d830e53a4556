"""Regressions whose answers others have published or computed."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regression_reference as ref
import shoal

# The digits required, and the degree of the polynomial where the model is one.
NIST = {
    "Norris": (9, 1),
    "NoInt1": (9, 1),
    "Longley": (9, None),
    "Wampler1": (8, 5),
    "Wampler2": (9, 5),
    "Filip": (6, 10),
}


def read_nist(name):
    """x, y, whether there is an intercept, and the certified values by field."""
    path = ref.data_file(f"nist/{name}.dat")
    text = path.read_text()
    first_row = int(re.search(r"Data\s+\(lines (\d+)", text)[1])
    data = np.loadtxt(path, skiprows=first_row - 1)
    terms = re.findall(r"^\s+B(\d+)\s+(\S+)\s+(\S+)\s*$", text, re.MULTILINE)
    _, coef, stderr = np.array(terms, float).T
    certified = {"coef": coef, "stderr": stderr}
    certified["r2"] = float(re.search(r"R-Squared\s+(\S+)", text)[1])
    certified["f"] = float(re.search(r"^Regression(?:\s+\S+){3}\s+(\S+)", text, re.MULTILINE)[1])
    certified["rss"] = float(re.search(r"^Residual +\d+\s+(\S+)", text, re.MULTILINE)[1])
    degree = NIST[name][1]
    x = data[:, 1:] ** np.arange(1, degree + 1) if degree else data[:, 1:]
    return x, data[:, 0], terms[0][0] == "0", certified


def at_once(lib, x, y, intercept):
    return shoal.regress(lib(x), lib(y), intercept=intercept)


def shared_design(lib, x, y, intercept):
    return shoal.regress(lib(x), lib([y, y, y]), intercept=intercept)


def as_a_group(lib, x, y, intercept):
    keys = np.tile([1, 0], len(y))
    return shoal.regress(lib(x.repeat(2, 0)), lib(y.repeat(2)), keys, intercept=intercept)


def in_pieces(lib, x, y, intercept):
    halves = [shoal.RunningRegression(intercept).add(lib(x[i::2]), lib(y[i::2])) for i in (0, 1)]
    return halves[0].merge(halves[1]).solve()


@pytest.mark.parametrize("fit_by", [at_once, shared_design, as_a_group, in_pieces])
@pytest.mark.parametrize("name", NIST)
def test_nist(lib, name, fit_by):
    x, y, intercept, certified = read_nist(name)
    found = ref.fields(fit_by(lib, x, y, intercept), lib.get)
    assert np.all(found["rank"] == len(certified["coef"]))
    exact_fit = certified["rss"] == 0
    for field in ("coef", "r2") if exact_fit else certified:
        expected = np.broadcast_to(certified[field], found[field].shape)
        assert_allclose(found[field], expected, rtol=10.0 ** -NIST[name][0], err_msg=field)
    if exact_fit:
        assert not certified["stderr"].any()
        assert np.all(found["stderr"] < 1e-8 * np.linalg.norm(y))


@pytest.mark.parametrize(
    ("name", "response", "columns", "key", "count"),
    [
        ("gapminder", "lifeExp", ["year"], "country", 142),
        ("penguins", "body_mass_g", ["flipper_length_mm", "bill_length_mm"], "species", 3),
    ],
)
def test_real_tables_agree_with_statsmodels(lib, name, response, columns, key, count):
    table = ref.table(name).sample(frac=1, random_state=0)
    x, y = lib(table[columns], "float64"), lib(table[response], "float64")
    fit = shoal.regress(x, y, table[key], extras=ref.EXTRAS)
    assert list(fit.keys) == sorted(set(table[key])) and len(fit.keys) == count
    found = ref.fields(fit, lib.get)
    for i, label in enumerate(fit.keys):
        rows = (table[key] == label).to_numpy()
        expected = ref.by_statsmodels(table[columns][rows], table[response][rows])
        ref.assert_problem(found, i, expected, rows=rows)


def test_statistics_without_an_intercept(lib):
    fit = shoal.regress(lib([1, 2, 3, 4]), lib([2, 3, 7, 8]), intercept=False)
    found = [lib.get(fit.coef)[0], *(lib.get(value) for value in (fit.rss, fit.r2, fit.f))]
    assert_allclose(found, [61 / 30, 59 / 30, 3721 / 3780, 11163 / 59], rtol=1e-13)
