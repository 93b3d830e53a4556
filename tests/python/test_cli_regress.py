"""`shoal regress`: its models, its output and its plot."""

import csv
import re
from pathlib import Path

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from cli_support import attempt, refusal, run, scratch_folder, shared, write  # noqa: F401
from shoal._cli import records


def assert_agrees(outcome, fits):
    """With statsmodels' fits, in order. It puts categorical terms first, so names pair them up."""
    rows = iter(outcome.rows())
    for fit in fits:
        names = {
            name.replace("[T.", "[").replace("Inter", "inter"): name for name in fit.params.index
        }
        for row in [next(rows) for _ in names]:
            term = names[row["term"]]
            expected = [each[term] for each in (fit.params, fit.bse, fit.tvalues, fit.pvalues)]
            found = [float(row[name]) for name in ("estimate", "std_error", "t", "p", "r2")]
            np.testing.assert_allclose(found, [*expected, fit.rsquared], rtol=1e-9)
            assert (int(row["nobs"]), row["status"]) == (fit.nobs, "ok")
    assert next(rows, None) is None


def keyed(keys):
    """A table with three rows for each key."""
    with open("t.csv", "w", newline="", encoding="utf-8") as file:
        rows = [(key, x, x * x) for key in keys for x in range(3)]
        csv.writer(file).writerows([("key", "x", "y"), *rows])
    return "regress", "t.csv", "--y", "y", "--x", "x", "--by", "key"


@pytest.fixture
def frame(rng):
    m = 600
    frame = pd.DataFrame(
        {
            "shop": rng.choice([2, 10, 1], m),
            "zone": rng.choice(["south", "north"], m),
            "kind": rng.choice(["plum", "None", "fig"], m),
            "x": rng.standard_normal(m),
            "w": rng.uniform(0.5, 2, m),
        }
    )
    frame["y"] = 3 + frame.x + (frame.kind == "fig") + rng.standard_normal(m)
    frame.loc[::17, "x"] = np.nan
    frame.loc[::23, "kind"] = None
    frame.loc[m - 30 :, "kind"] = "late"
    frame.loc[0, "kind"] = "A level of a row that is left out"
    frame.to_csv("t.csv", index=False, na_rep="NA")
    return frame


@pytest.mark.parametrize(
    "name, y, x, by",
    [
        ("gapminder", "lifeExp", ["year"], "country"),
        ("penguins", "body_mass_g", ["flipper_length_mm", "bill_length_mm"], "species"),
    ],
)
def test_agrees_with_statsmodels(name, y, x, by):
    path = shared(f"csv/{name}.csv")
    outcome = run("regress", path, "--y", y, "--x", *x, "--by", by)
    assert outcome.out.startswith(f"{by},term,estimate,std_error,t,p,nobs,r2,status\n")
    groups = pd.read_csv(path).groupby(by)
    assert outcome.column(by)[:: 1 + len(x)] == [key for key, _ in groups]
    formula = f"{y} ~ {' + '.join(x)}"
    assert_agrees(outcome, [smf.ols(formula, rows).fit(method="qr") for _, rows in groups])


@pytest.mark.parametrize("block", [1 << 20, 900], ids=["whole", "in chunks"])
def test_weights_levels_and_two_keys(frame, block, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_CHARACTERS", block)
    model = ("--y", "y", "--x", "x", "--categorical", "kind", "--weights", "w")
    outcome = run("regress", "t.csv", *model, "--by", "shop", "zone")
    complete = frame.dropna()
    groups = complete.groupby(["shop", "zone"])
    assert_agrees(outcome, [smf.wls("y ~ x + kind", g, weights=g.w).fit() for _, g in groups])
    assert outcome.column("shop")[::10] == ["1", "2", "10"]
    assert outcome.column("term")[:5] == ["intercept", "x", "kind[fig]", "kind[late]", "kind[plum]"]
    assert f"left out {len(frame) - len(complete)} of 600 rows" in outcome.err


@pytest.mark.parametrize(
    "options, formula",
    [
        ("--x x --x w", "y ~ x + w"),
        ("--x x --no-intercept", "y ~ 0 + x"),
        ("--x zone x --categorical ZONE", "y ~ zone + x"),
        ("--categorical zone", "y ~ zone"),
    ],
)
def test_one_fit(frame, options, formula):
    outcome = run("regress", "t.csv", "--y", "y", *options.split())
    assert outcome.out.startswith("term,")
    assert_agrees(outcome, [smf.ols(formula, frame).fit()])


def test_with_no_intercept_each_level_has_a_term(frame):
    outcome = run("regress", "t.csv", "--y", "y", "--categorical", "zone", "--no-intercept")
    assert outcome.column("term") == ["zone[north]", "zone[south]"]
    np.testing.assert_allclose(outcome.numbers("estimate"), frame.groupby("zone").y.mean())


def test_keys_stay_as_typed():
    keys = ["007", "7", "7.0", "NA", "None", "Total ltd", "a\nb", 'a"b', "nan", "東京"]
    outcome = run(*keyed(keys))
    assert outcome.column("key")[::2] == keys
    assert "'7' and '7.0' were kept apart" in outcome.err


def test_formulas_are_written_as_text():
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", '=HYPERLINK("x","y")']
    safe = ["-5", "-1.5e-3", "+44", "a=b"]
    command = keyed(risky + safe)
    outcome = run(*command)
    assert set(outcome.column("key")) == {f"'{key}" for key in risky} | set(safe)
    assert outcome.numbers("estimate")[0] == pytest.approx(-1 / 3)
    run(*command, "-o", "o.parquet")
    assert set(pd.read_parquet("o.parquet").key) == {*risky, *safe}

    write("t.csv", "=k,@x,y\na,1,1\na,2,4\na,3,9\n")
    outcome = run("regress", "t.csv", "--y", "y", "--x", "@x", "--by", "=k")
    assert (outcome.column("'=k"), outcome.column("term")) == (["a"] * 2, ["intercept", "'@x"])


def test_a_carriage_return_cannot_start_a_row():
    pd.DataFrame({"k": "a\r=1", "x": [1, 2], "y": [1, 3]}).to_parquet("t.parquet")
    outcome = run("regress", "t.parquet", "--y", "y", "--x", "x", "--by", "k")
    assert outcome.column("k") == ["a\n=1"] * 2


def test_every_format_holds_the_same_numbers(frame):
    frame.to_parquet("t.parquet")
    command = ("regress", "t.parquet", "--y", "y", "--x", "x", "--by", "shop")
    run(*command, "-o", "o.parquet")
    exact = pd.read_parquet("o.parquet")
    for name, separator in (("o.csv", ","), ("o.tsv", "\t"), ("o.csv.gz", ",")):
        assert run(*command, "-o", name).out == ""
        read = pd.read_csv(name, sep=separator, engine="pyarrow")
        pd.testing.assert_frame_equal(read, exact, check_exact=True)


def test_failed_groups_leave_the_rest():
    rows = "good,1,1\ngood,2,3\ngood,3,4\nlone,1,1\nvoid,NA,1\nwild,1,inf\nwild,2,1\n"
    name = write("t.csv", f"status,x,y\n{rows}flat,1,1\nflat,1,2\nflat,1,3\n")
    outcome = attempt("regress", name, "--y", "y", "--x", "x", "--by", "status")
    assert outcome.status == 1
    assert dict(zip(outcome.column("status_"), outcome.column("status"), strict=True)) == {
        "flat": "ok",
        "good": "ok",
        "lone": "too_few_rows",
        "void": "too_few_rows",
        "wild": "not_finite",
    }
    expected = [2, np.nan, -1 / 3, 1.5, *[np.nan] * 6]
    np.testing.assert_allclose(outcome.numbers("estimate"), expected)
    assert "failed in 3 of 5 groups (the first is 'lone'): 1 not_finite, 2 too_few" in outcome.err
    assert "NaN in 1 of 5 groups (the first is 'flat'): 'x'" in outcome.err


def test_a_constant_predictor_with_no_intercept_is_pointed_out():
    name = write("t.csv", "one,y\n1,1\n1,2\n")
    assert "uncentred" in run("regress", name, "--y", "y", "--x", "one", "--no-intercept").err


@pytest.mark.parametrize(
    "options, message",
    [
        ("", "name the predictors with --x"),
        ("--x x X", "'X' is named twice"),
        ("--x y", "'y' is named twice"),
        ("--x zone", "row 2, column 'zone'"),
        ("--categorical w", "column 'w': there are more than 512 levels"),
        ("--x x --plot o.jpg", "expected a name that ends in .png, .svg or .pdf"),
    ],
)
def test_refuses_a_model(frame, options, message):
    assert message in refusal("regress", "t.csv", "--y", "y", *options.split())


def test_a_categorical_needs_two_levels():
    name = write("t.csv", "c,y\nNA,1\nZA,2\nNA,3\n")
    command = ("regress", name, "--y", "y", "--categorical", "c")
    assert "the only level is 'ZA'" in refusal(*command)
    assert run(*command, "--missing", "").column("term") == ["intercept", "c[ZA]"]


def test_the_plot_names_groups_and_terms():
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        run(*keyed(["$a_{$", "東京"]), "--plot", "o.svg")
    texts = set(re.findall(r">([^<>]+)</text>", Path("o.svg").read_text("utf-8")))
    assert {"$a_{$", "東京", "intercept", "x", "residuals of 6 rows"} <= texts


def test_the_plot_of_many_groups_some_failed(rng):
    m = 9000
    keys = np.append(rng.integers(400, size=m - 1), 400)
    pd.DataFrame({"k": keys, "x": rng.random(m), "y": rng.random(m)}).to_csv("t.csv")
    outcome = attempt("regress", "t.csv", "--y", "y", "--x", "x", "--by", "k", "--plot", "o.png")
    assert outcome.status == 1
    image = matplotlib.image.imread("o.png")
    is_blue = image[..., 2] - image[..., 0] > 0.1
    assert all(half.mean() > 0.02 for half in np.array_split(is_blue, 2))


def test_a_second_response_is_refused():
    name = write("t.csv", "x,y,z\n1,2,3\n2,3,5\n")
    assert "--y is given twice" in refusal("regress", name, "--y", "y", "--y", "z", "--x", "x")
