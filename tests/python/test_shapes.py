"""Broadcasting, strides, and the two readings of `b`."""

import tracemalloc

import numpy as np
import pytest

import reference as ref
import shoal
from reference import COUNT, K, N

BATCHES = [
    ((), ()),
    ((), (4,)),
    ((4,), ()),
    ((1,), (4,)),
    ((2, 4), (2, 4)),
    ((2, 1), (4,)),
    ((2, 1, 4), (1, 5, 4)),
    ((2, 1, 1, 4), (1, 1, 4)),
    ((20, 1), (1, 7)),
    ((1, 7), (20, 1)),
]


@pytest.mark.parametrize(("a_batch", "b_batch"), BATCHES)
def test_leading_axes_broadcast(lib, rng, a_batch, b_batch):
    a, b = ref.normal(rng, (*a_batch, N, N)), ref.normal(rng, (*b_batch, N, K))
    x, statuses = map(lib.get, shoal.solve(lib(a), lib(b), return_status=True))
    ref.assert_solves(a, x, b)
    assert statuses.shape == x.shape[:-2] and not statuses.any()


@pytest.mark.parametrize(("a_batch", "b_batch"), BATCHES)
@pytest.mark.parametrize("vector", [True, False])
def test_every_result_follows_the_broadcast(host_lib, rng, a_batch, b_batch, vector):
    lib = host_lib
    a = ref.well_conditioned(rng, a_batch)
    b = ref.normal(rng, (*b_batch, N) if vector else (*b_batch, N, K))
    x = shoal.lu_solve(shoal.lu_factor(lib(a)), lib(b), vector=vector)
    ref.assert_solves(a, lib.get(x), b, vector)

    fit = shoal.lstsq(lib(a[..., :2]), lib(b), vector=vector)
    x, rss, rank = map(lib.get, (fit.x, fit.rss, fit.rank))
    if vector:
        x, rss, b = x[..., None], rss[..., None], b[..., None]
    assert rank.shape == np.broadcast_shapes(a_batch, b_batch)
    a, b = (np.broadcast_to(each, rank.shape + each.shape[-2:]) for each in (a, b))
    for i in np.ndindex(rank.shape):
        ref.assert_least_squares(a[i][:, :2], b[i], x[i], rss[i], rank[i])


VIEWS = {
    "transposed": lambda a: a[:, :N, :N].swapaxes(-1, -2),
    "spaced": lambda a: a[::2, 1::2, ::2],
    "reversed": lambda a: a[::-1, N - 1 :: -1, ::-2],
    "batch last": lambda a: a.swapaxes(0, 2)[:, :N, :N],
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_strides(lib, rng, view):
    if view == "reversed" and not lib.negative_strides:
        pytest.skip("the library has no negative strides")
    whole = ref.normal(rng, (COUNT, 2 * N, 2 * N))
    a = VIEWS[view](whole)
    b = ref.normal(rng, (len(a), N, K))
    ref.assert_solves(a, lib.get(shoal.solve(VIEWS[view](lib(whole)), lib(b))), b)


@pytest.mark.parametrize("first", [2, 20])
def test_leading_axes_in_another_order(lib, rng, first):
    a, b = ref.normal(rng, (4, first, N, N)), ref.normal(rng, (first, 4, N, K))
    x = shoal.solve(lib(a).swapaxes(0, 1), lib(b))
    ref.assert_solves(a.swapaxes(0, 1), lib.get(x), b)


@pytest.mark.parametrize(
    ("a_batch", "b_batch"), [((), (40, 500)), ((2, 1), (10_000,)), ((10, 1), (2_500,))]
)
def test_a_broadcast_matrix_is_not_copied(rng, a_batch, b_batch):
    a, b = ref.normal(rng, (*a_batch, 16, 16)), ref.normal(rng, (*b_batch, 16))
    tracemalloc.start()
    x = shoal.solve(a, b, vector=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert x.nbytes <= peak < 3 * x.nbytes
    ref.assert_solves(a, x, b, vector=True)


@pytest.mark.parametrize(
    ("a_batch", "b_shape", "vector", "read_as_vector"),
    [
        ((), (N,), None, True),
        ((N,), (N,), None, True),
        ((COUNT,), (COUNT, N), None, True),
        ((COUNT, N), (COUNT, N, N), None, True),
        ((), (N, N), None, False),
        ((COUNT,), (N, N), None, False),
        ((N,), (N, N), True, True),
        ((N,), (N, N), False, False),
        ((), (COUNT, N), True, True),
    ],
)
def test_vectors_and_matrices(lib, rng, a_batch, b_shape, vector, read_as_vector):
    a, b = ref.normal(rng, (*a_batch, N, N)), ref.normal(rng, b_shape)
    ref.assert_solves(a, lib.get(shoal.solve(lib(a), lib(b), vector=vector)), b, read_as_vector)


@pytest.mark.parametrize("routine", [shoal.solve, shoal.lstsq, shoal.cho_solve])
@pytest.mark.parametrize("a_batch", [(N,), (1, N), (N, N)])
def test_two_readings_must_be_told_apart(routine, a_batch):
    with pytest.raises(ValueError, match="vector=True or vector=False"):
        routine(np.ones((*a_batch, N, N)), np.ones((*a_batch, N)))
