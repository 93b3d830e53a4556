"""`shoal.dask.regress`, on local threads and on a cluster of processes that loses one."""

import contextlib
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regression_reference as ref
import shoal
from regression_reference import M

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
regress = pytest.importorskip("shoal.dask").regress

COLUMNS = ["a", "b", "c"]


@pytest.fixture
def table(rng):
    x, y, weights = ref.sample(rng, rows=600)
    table = pd.DataFrame(x, columns=COLUMNS).assign(y=y, w=weights, day=rng.integers(0, 3, 600))
    table["site"] = rng.choice(["007", "NA", "x", None], 600)
    table.loc[:30, "site"] = "early"
    table.loc[::17, "y"] = np.nan
    return table


def fit_table(regress, table, by):
    return regress(table[COLUMNS], table["y"], table[by] if by else None, table["w"], extras="cov")


def test_an_array_chunked_along_rows(rng):
    x, y, weights = ref.sample(rng, rows=500)
    y[::9] = np.nan
    chunked = da.from_array(x, (23, 2)), da.from_array(y, 100)
    fit = regress(*chunked, weights=weights, extras="cov")
    ref.assert_problem(ref.fields(fit), (), ref.by_statsmodels(x, y, weights))


@pytest.mark.parametrize("x_batch", [(), (5, 1), (5, 4)])
@pytest.mark.parametrize("chunks", [(2, 3, -1), (-1, -1, 7), (2, 3, 15)])
def test_a_chunked_batch(rng, x_batch, chunks):
    x, y = ref.sample(rng, x_batch)[0], ref.sample(rng, (5, 4))[1]
    options = {"intercept": False, "names": COLUMNS, "extras": "cov"}
    fit = regress(da.from_array(x, 20), da.from_array(y, chunks), **options)
    ref.assert_same_fit(fit, shoal.regress(x, y, **options))


def test_a_masked_cube_with_time_first(rng):
    time, cube = np.arange(M, dtype="float32"), rng.normal(size=(M, 4, 6)).astype("float32")
    cube = np.ma.masked_greater(cube, 1)
    fit = regress(time, da.from_array(cube, (16, 2, 4)), ridge=2, axis=0)
    expected = shoal.regress(time, cube, ridge=2, axis=0)
    assert_allclose(fit.predict(time), expected.predict(time), atol=1e-5, strict=True)


def test_grouped_arrays(table):
    x, y = table[COLUMNS].to_numpy(), table["y"].to_numpy()
    keys = table["site"].to_numpy(object), table["day"].to_numpy()
    chunked = tuple(da.from_array(column, 70) for column in keys)
    fit = regress(da.from_array(x, 100), y, chunked)
    ref.assert_same_fit(fit, shoal.regress(x, y, keys))


def test_arrays_of_unknown_length(table):
    frame = dd.from_pandas(table, npartitions=5)
    fit = regress(frame[COLUMNS].to_dask_array(), frame["y"].to_dask_array())
    ref.assert_same_fit(fit, shoal.regress(table[COLUMNS].to_numpy(), table["y"]))


@pytest.mark.parametrize("by", [None, "site", ["site", "day"]])
def test_a_data_frame_with_empty_partitions(table, by):
    frame = dd.from_pandas(table.assign(row=table.index), npartitions=20)
    fit = fit_table(regress, frame[(frame["row"] < 100) | (frame["row"] > 300)], by)
    ref.assert_same_fit(fit, fit_table(shoal.regress, table.drop(range(100, 301)), by))


def test_parquet_files_with_different_categories(table, tmp_path):
    for i in range(12):
        part = table[50 * i : 50 * (i + 1)].astype({"site": "category"})
        part.to_parquet(tmp_path / f"{i:02}.parquet", index=False)
    frame = dd.read_parquet(tmp_path)
    fit = regress(frame["a"], frame["y"], [frame["site"], frame["day"]])
    ref.assert_same_fit(fit, shoal.regress(table["a"], table["y"], table[["site", "day"]]))


def test_gapminder_read_in_blocks():
    frame = dd.read_csv(ref.data_file("csv/gapminder.csv"), blocksize=10_000)
    fit, table = regress(frame["year"], frame["lifeExp"], frame["country"]), ref.table("gapminder")
    assert frame.npartitions > 4 and len(fit.keys) == 142
    for i, (_, rows) in enumerate(table.groupby("country")):
        ref.assert_problem(ref.fields(fit), i, ref.by_statsmodels(rows["year"], rows["lifeExp"]))


def test_warnings_reach_the_caller_once():
    y = da.from_array(np.array([[1, np.inf, 3]] * 4), 2)
    with pytest.warns(RuntimeWarning) as caught:
        regress(np.ones(3), y, intercept=False)
    kinds = [shoal.ConstantColumnWarning, shoal.FailedProblemWarning]
    assert [(w.category, w.filename) for w in caught] == [(kind, __file__) for kind in kinds]
    assert "4 of 4 problems" in str(caught[1].message)


def test_wrong_arguments(table):
    frame, x, y = dd.from_pandas(table, npartitions=3), da.ones((6, 2)), da.ones(6)
    others = frame["y"].repartition(npartitions=2)
    for error, call, message in [
        (TypeError, lambda: regress(np.ones(3), [1, 2, 3]), "expected Dask arrays or data frames"),
        (TypeError, lambda: regress(frame["a"], y), "y is a Array; expected columns of a Dask"),
        (TypeError, lambda: regress(x, [1] * 6), "y is a list; expected a Dask or NumPy array"),
        (ValueError, lambda: regress(frame["a"], frame[["y"]]), "y is a data frame"),
        (ValueError, lambda: regress(frame["a"], others), "y has 2 partitions; expected 3"),
        (ValueError, lambda: regress(x, y[:1]), "y has shape (1,); expected 6 rows"),
        (ValueError, lambda: regress(x, y, y[:5]), "groups has shape (5,); expected 6 rows"),
        (ValueError, lambda: regress(x, da.ones((2, 6)), y), "with a batch of shape (2,)"),
        (ValueError, lambda: regress(da.ones((3, 6, 2)), da.ones((2, 6))), "broadcasts with (3,)"),
        (ValueError, lambda: regress(x, y, extras="resid"), "which needs the rows"),
    ]:
        with pytest.raises(error, match=re.escape(message)):
            call()


def test_a_missing_dask_is_explained():
    script = "import sys; sys.modules['dask'] = None; import shoal; import shoal.dask"
    ran = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert "ImportError: shoal.dask needs dask" in ran.stderr
    assert "pip install 'shoal[dask]'" in ran.stderr


def test_a_cluster_that_loses_a_worker(table, tmp_path):
    distributed = pytest.importorskip("distributed")
    dask = pytest.importorskip("dask")
    victim, tester = tmp_path / "victim", os.getpid()

    def read(i):
        """Kills the first worker to start on a sixth partition, as one of the two must."""
        log = tmp_path / f"reads-{os.getpid()}"
        with log.open("a") as file:
            print(i, file=file)
        if os.getpid() != tester and len(log.read_text().split()) == 6:
            with contextlib.suppress(FileExistsError):
                victim.symlink_to(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
        return table[25 * i : 25 * (i + 1)]

    frame = dd.from_map(read, range(24), meta=table[:0])
    x, y = da.from_array(table[COLUMNS].to_numpy(), 50), da.from_array(table["y"].to_numpy(), 50)
    undisturbed = fit_table(regress, frame, "site"), regress(x, y)
    with (
        dask.config.set(temporary_directory=str(tmp_path)),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = set(client.run(os.getpid).values())
        fits = fit_table(regress, frame, "site"), regress(x, y)

    assert len(workers) == 2 and int(victim.readlink().name) in workers
    logs = set(tmp_path.glob("reads-*")) - {tmp_path / f"reads-{tester}"}
    assert sum(len(log.read_text().split()) for log in logs) > 24
    for fit, expected in zip(fits, undisturbed, strict=True):
        ref.assert_same_fit(fit, expected, rtol=0)
    ref.assert_same_fit(fits[0], fit_table(shoal.regress, table, "site"))
