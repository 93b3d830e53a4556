"""Tables as people save them give the clean file's result, or one line that says why not."""

import gzip
import pickle
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cli_support import attempt, refusal, run, scratch_folder, write  # noqa: F401
from shoal._cli import parquet_table, records

MODEL = ("--y", "unitPrice", "--x", "mass", "--by", "site")
HEADER = ("site", "mass", "unitPrice", "remark")
ROWS = [
    ("Zürich", 1.234, 1250.5, "a"),
    ("Zürich", 2.125, 2300.25, ""),
    ("Korea, Rep.", -1.5, 10.0, 'said "no"; left'),
    ("Zürich", 3.0, 3100.0, "two\nlines"),
    ("Korea, Rep.", 2.5, 1234567.5, ""),
    ("Korea, Rep.", 4.0, 31.0, "b"),
    ("Zürich", 4.75, 4900.0, ""),
    ("Korea, Rep.", 7.0, 12.5, "c"),
]


def text(separator=",", number=str, header=HEADER, pad="", end="", quote_all=False):
    def cell(value):
        value = value if isinstance(value, str) else number(value)
        if quote_all or any(c in value for c in f'{separator}"\n'):
            return '"' + value.replace('"', '""') + '"'
        return value

    return "".join(f"{(separator + pad).join(map(cell, row))}{end}\n" for row in [header, *ROWS])


def continental(value):
    return str(value).replace(".", ",")


def thousands(separator, mark):
    return lambda value: f"{value:,}".translate({ord(","): separator, ord("."): mark})


def after_row(row, extra):
    lines = text().splitlines(keepends=True)
    return "".join([*lines[:row], extra, *lines[row:]])


@pytest.fixture(params=[1 << 20, 1], ids=["whole", "row by row"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_CHARACTERS", request.param)


def assert_same_fits(found, expected):
    for name in ("site", "term", "nobs", "status"):
        assert found.column(name) == expected.column(name)
    for name in ("estimate", "std_error", "t", "p", "r2"):
        np.testing.assert_allclose(found.numbers(name), expected.numbers(name), rtol=1e-11)


def test_the_clean_table():
    outcome = run("regress", write("t.csv", text()), *MODEL)
    assert outcome.column("site") == ["Korea, Rep."] * 2 + ["Zürich"] * 2
    groups = [np.array([r[1:3] for r in ROWS if r[0] == key]) for key in ("Korea, Rep.", "Zürich")]
    expected = np.concatenate([np.polyfit(*group.T, 1)[::-1] for group in groups])
    np.testing.assert_allclose(outcome.numbers("estimate"), expected, rtol=1e-11)
    assert outcome.err == ""


SAVED_FORMS = {
    "semicolons and decimal commas": text(";", continental),
    "semicolons and points": text(";"),
    "quoted decimal commas": text(",", continental),
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": text(" ", quote_all=True),
    "thousands commas": text(",", thousands(",", ".")),
    "thousands points": text(";", thousands(".", ",")),
    "thousands spaces": text(";", thousands("\u202f", ",")),
    "thousands apostrophes": text(";", thousands("'", ".")),
    "exponents": text(number=lambda value: f"{value:+.10E}"),
    "typeset minus": text().replace("-", "\u2212"),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text("\t").encode("utf-16"),
    "UTF-16 with no mark": text().encode("utf-16-be"),
    "Windows-1252": text().encode("cp1252"),
    "one row in Windows-1252": text().encode().replace(b"\xc3\xbcrich,4", b"\xfcrich,4"),
    "one decomposed accent": text().replace("ü", "u\u0308", 1),
    "CRLF": text().replace("\n", "\r\n"),
    "CR": text().replace("\n", "\r"),
    "no final line end": text().rstrip(),
    "blank rows": "\n" + after_row(2, "\n  \n,,,\n,,\n") + ",,,,,\n\n",
    "a comment": after_row(2, "# checked\n"),
    "title": 'Prices by mass\n"Exported\ntoday",mass\n,,,\n' + text(),
    "title with other separators": "Prices, by site, mass\n\n" + text(";", continental),
    "sep line": "sep=;\n" + text(";"),
    "other names": text(header=(" SITE ", "Mass ", "Unit Price", "remark")),
    "savetxt header": "# " + text(),
    "padded": text(pad=" "),
    "padded key": text().replace("Zürich,2", " Zürich\u00a0,2"),
    "all quoted": text(quote_all=True),
    "a stray quote": text().replace(",a\n", ",5' 11\"\n"),
    "trailing separators": text(end=","),
    "trailing separators in the rows": text(end=",").replace("remark,", "remark"),
    "missing values": text() + "Zürich,NA,1,\nZürich,1,,\nZürich, n/a ,NaN,\n,1,1,\n",
    "gzip": gzip.compress(text().encode("utf-16")),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_form_gives_the_clean_result(form, monkeypatch):
    clean = run("regress", write("clean.csv", text()), *MODEL)
    name = write("t.csv", SAVED_FORMS[form])
    assert_same_fits(run("regress", name, *MODEL), clean)
    monkeypatch.setattr(records, "BLOCK_CHARACTERS", 1)
    assert_same_fits(run("regress", name, *MODEL), clean)


REFUSED = [
    (after_row(6, "\n\nZürich,1,12 kg,\n"), ", row 8, column 'unitPrice': '12 kg' is not a number"),
    (
        "Title\n\n" + after_row(1, ",kg,EUR,\n"),
        ", row 4, column 'unitPrice': 'EUR' is not a number",
    ),
    (after_row(2, " \nZürich,10²,1,\n"), ", row 4, column 'mass': '10²' is not a number"),
    (after_row(2, "Zürich,1,\x1b[31m,\n"), ", row 3, column 'unitPrice': '\\x1b[31m' is not"),
    (after_row(2, 'Zürich,"1,5",1,\n'), ", row 3, column 'mass': '1,5' implies a decimal comma"),
    (after_row(2, "Korea, Rep.,1,2,\n"), ", row 3, column 5: the row has 5 cells"),
    (text() + "Zürich,1", ", row 10, column 3: the row has 2 cells"),
    (text() + 'Zürich,1,2,"oh\nZürich,2,3,\n', ", row 10: a quote opens and never closes"),
    ("site,mass,unitPrice\na,1,2,\na,1,5,2\n", ", row 3, column 4: the row has more cells"),
    ("site,mass,unitPrice\n1,a,1,2\n", ", row 2, column 4: the row has 4 cells"),
    (text(header=("site", "mass", "price", "x")), ", row 1: no column is named 'unitPrice'"),
    (text(header=("site", "mass", "unitPrice", "mass")), ", row 1: 'mass' could be column 2 or"),
    ("a;b\n1;2\n", ", row 1: no column is named 'unitPrice'; there are 'a', 'b'"),
    ("site,mass,unitPrice\n\n", " has a header but no rows"),
    ("site,mass,unitPrice\na,,1\na,NA,2\n", ", column 'mass': every cell is empty or missing"),
    ("site,mass,unitPrice\na,,1\na,1,\n", " has no row with a value in each column used"),
    (" \n", " is empty"),
    (text().encode("utf-16")[:-1], " is not valid utf-16"),
    (gzip.compress(text().encode())[:-20], " is damaged or cut short"),
    (pickle.dumps(ROWS), " is a pickle, which is never loaded"),
    (b"PAR1\x15 and no more", " is not a valid Parquet file"),
]


@pytest.mark.parametrize("content, message", REFUSED, ids=[message for _, message in REFUSED])
def test_refuses_with_the_place_and_the_cause(content, message, blocks):
    name = write("t.csv", content)
    assert f"t.csv{message}" in refusal("regress", name, *MODEL, "-o", "o.csv", "--plot", "o.png")


def slope(cells, *options, separator=";"):
    """The outcome of fitting y = b x to one row for each cell, with x = 1: b is their mean."""
    rows = "".join(f'1{separator}"{cell}"\n' for cell in cells)
    name = write("t.csv", f"x{separator}y\n{rows}")
    return attempt("regress", name, "--y", "y", "--x", "x", "--no-intercept", *options)


@pytest.mark.parametrize("cell, point, comma", [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)])
def test_an_ambiguous_number_needs_an_option(cell, point, comma, blocks):
    outcome = slope(["0", cell])
    assert (outcome.status, outcome.out) == (2, "")
    assert f"t.csv, row 3, column 'y': '{cell}' could have" in outcome.err
    for mark, value in (("point", point), ("comma", comma)):
        assert slope(["0", cell], "--decimal", mark).numbers("estimate") == pytest.approx(value / 2)


@pytest.mark.parametrize(
    "cells, total",
    [
        (["1,234", "7", "0,5"], 8.734),
        (["1.234", "7", "0.125"], 8.359),
        (["0.5", "1,234", "1,000,000"], 1001234.5),
        (["1.000,5", "1.234", "2,125"], 2236.625),
    ],
)
def test_other_cells_settle_an_ambiguous_one(cells, total, blocks):
    assert slope(cells).numbers("estimate") == pytest.approx(total / 3, rel=1e-13)


@pytest.mark.parametrize(
    "cells, separator",
    [
        (["1.234", "7", "0,5"], ";"),
        (["1.234", "7", "0,5"], ","),
        (["1,234", "7", "0.5"], ";"),
        (["0.5", "7", "1,234"], ","),
        (["1.234", "7", "1,234"], ","),
        (["0.5", "7", "0,5"], "\t"),
    ],
)
def test_a_late_cell_that_contradicts_the_first_is_refused(cells, separator, blocks):
    outcome = slope(cells, separator=separator)
    assert (outcome.status, outcome.out) == (2, "")
    assert "decimal" in outcome.err


def test_a_late_proof_of_thousands_never_leaves_the_wrong_reading(monkeypatch):
    monkeypatch.setattr(records, "BLOCK_CHARACTERS", 1)
    assert "row 2, column 'y': '1,234' could have" in slope(["1,234", "7", "1,000,000"]).err


def test_a_point_is_decimal_in_a_comma_separated_file():
    assert slope(["1.234", "0"], separator=",").numbers("estimate") == pytest.approx(0.617)
    assert "--decimal asks for a decimal comma" in slope(["1.5"], "--decimal", ",").err


def test_other_marks_of_a_missing_value():
    outcome = slope(["2", "-999.0", "?", "", "4"], "--missing", "-999", "?")
    assert outcome.numbers("estimate") == pytest.approx(3)
    assert "left out 3 of 5 rows as incomplete: 3 in 'y'" in outcome.err
    pq.write_table(pa.table({"x": [1, 1], "y": [2, -999]}), "t.parquet")
    options = ("--y", "y", "--x", "x", "--no-intercept", "--missing", "-999")
    assert run("regress", "t.parquet", *options).numbers("estimate") == pytest.approx(2)


def test_another_encoding_and_separator():
    name = write("t.csv", text(":").replace("Zürich", "Москва").encode("cp1251"))
    assert "read as Windows-1252" in run("regress", name, *MODEL, "--separator", ":").err
    outcome = run("regress", name, *MODEL, "--separator", ":", "--encoding", "cp1251")
    assert (outcome.column("site")[-1], outcome.err) == ("Москва", "")


def test_a_total_row_is_pointed_out(blocks):
    name = write("t.csv", text() + "Total,23.1,1246171.75,\n")
    assert "row 10: 'Total' was read as data" in run("regress", name, *MODEL[:4]).err


def test_rows_between_two_stray_quotes_are_pointed_out(blocks):
    name = write("t.csv", 'x\ty\tby\n1\t1\tme\n2\t2\t"\n3\t3\t"\n4\t5\tyou\n')
    outcome = run("regress", name, "--y", "y", "--x", "x")
    assert "t.csv, row 3, column 3: a quoted cell runs over 2 lines" in outcome.err


def test_an_exact_name_beats_a_loose_one():
    name = write("t.csv", "x,X\n1,2\n2,4\n")
    outcome = run("regress", name, "--y", "X", "--x", "x", "--no-intercept")
    assert outcome.numbers("estimate") == pytest.approx(2)


@pytest.mark.parametrize(
    "stored",
    [
        lambda values: pa.array(values),
        lambda values: pa.array([str(value) for value in values]),
        lambda values: pa.array([Decimal(str(value)) for value in values]),
        lambda values: pa.array(values).dictionary_encode(),
    ],
    ids=["double", "text", "decimal", "dictionary"],
)
def test_parquet(stored, monkeypatch):
    monkeypatch.setattr(parquet_table, "CELLS_AT_ONCE", 9)
    sites, masses, prices, _ = zip(*ROWS, (None, 1.0, 1.0, ""), strict=True)
    columns = {"Site": pa.array(sites).dictionary_encode(), "mass": stored(masses)}
    pq.write_table(pa.table(columns | {"unit_price": prices}), "t.parquet", row_group_size=4)
    clean = run("regress", write("clean.csv", text()), *MODEL)
    assert_same_fits(run("regress", "t.parquet", *MODEL), clean)


@pytest.mark.parametrize(
    "kind", [pa.int32(), pa.float32(), pa.bool_(), pa.date32(), pa.timestamp("ns", "Asia/Tokyo")]
)
def test_parquet_keys_keep_their_type(kind):
    wide = pa.types.is_timestamp(kind)
    keys = pa.array([1, 0, None, 1, 0], pa.int64() if wide else pa.int32()).cast(kind)
    table = pa.table({"site": keys, "mass": range(5), "unitPrice": range(5)})
    pq.write_table(table, "t.parquet")
    assert len(run("regress", "t.parquet", *MODEL).rows()) == 4
    run("regress", "t.parquet", *MODEL, "-o", "o.parquet")
    assert pq.read_table("o.parquet")["site"].combine_chunks() == keys.take([1, 1, 0, 0])


@pytest.mark.parametrize(
    "mass, message",
    [
        (["1", "heavy"], "row 2, column 'mass': 'heavy' is not a number"),
        (np.array([0, 1], "datetime64[D]"), "column 'mass' holds date32"),
        ([None, None], "column 'mass': every cell is empty"),
        ([[1], [2]], "column 'mass' holds list"),
    ],
)
def test_parquet_columns_that_are_not_numbers(mass, message):
    pq.write_table(pa.table({"site": [1, 1], "mass": mass, "unitPrice": [1, 2]}), "t.parquet")
    assert f"t.parquet, {message}" in refusal("regress", "t.parquet", *MODEL)


def test_a_missing_code_with_a_decimal_comma_matches_by_value():
    assert slope(["2,5", "-99,90"], "--missing=-99,9").numbers("estimate") == pytest.approx(2.5)


def test_the_two_zeros_are_one_parquet_key():
    table = pa.table({"site": [0.0, -0.0], "mass": [1, 2], "unitPrice": [1, 2]})
    pq.write_table(table, "t.parquet")
    assert run("regress", "t.parquet", *MODEL).column("site") == ["0", "0"]
