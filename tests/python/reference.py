"""Random problems, and the scaled residuals of LAPACK's test suite, which must stay below 30.

On a GPU each new routine, dtype, shape and layout compiles a kernel, so tests share these sizes.
"""

import numpy as np

COUNT, M, N, K = 5, 6, 3, 2
LIMIT = 30


def normal(rng, shape, dtype="float64"):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def well_conditioned(rng, batch, n=N, dtype="float64"):
    """Singular values from 1 to 2, and no dominant diagonal, so that LU must pivot."""
    q = np.linalg.qr(normal(rng, (*batch, n, n), dtype))[0]
    return (q * np.linspace(1, 2, n)).astype(dtype)


def positive_definite(rng, batch, n=N, dtype="float64"):
    root = normal(rng, (*batch, n, n), dtype)
    product = root @ adjoint(root) + np.eye(n)
    return ((product + adjoint(product)) / 2).astype(dtype)


def only_triangle(a, lower=True):
    """NaN in the half that must not be read."""
    keep = np.tri(a.shape[-1], dtype=bool)
    return np.where(keep if lower else keep.T, a, np.nan).astype(a.dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def wide(a):
    return a.astype(np.result_type(a, np.float64))


def norm(a):
    return np.abs(a).sum(axis=-2).max(axis=-1)


def assert_small(residual, scale, dtype):
    ratios = norm(residual) / (scale * np.finfo(dtype).eps)
    assert np.all(ratios < LIMIT), ratios


def assert_solves(a, x, b, vector=False):
    if vector:
        x, b = x[..., None], b[..., None]
    assert x.shape[:-2] == np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    assert x.shape[-2:] == (a.shape[-1], b.shape[-1])
    assert_small(wide(a) @ x - b, norm(a) * norm(x), x.dtype)


def assert_product(left, right, a):
    assert left.dtype == right.dtype == a.dtype
    assert_small(wide(left) @ right - a, max(a.shape[-2:]) * norm(a), a.dtype)


def assert_orthonormal(q):
    assert_small(adjoint(wide(q)) @ q - np.eye(q.shape[-1]), q.shape[-2], q.dtype)


def assert_lu(lu, pivots, a):
    n = a.shape[-1]
    swapped = a.copy()
    for index in np.ndindex(a.shape[:-2]):
        for row, other in enumerate(pivots[index]):
            swapped[index][[row, other]] = swapped[index][[other, row]]
    assert_product(np.tril(lu, -1) + np.eye(n, dtype=lu.dtype), np.triu(lu), swapped)


def assert_least_squares(a, b, x, rss, rank):
    """One problem with matrix `b` and a well-conditioned `a`, against NumPy in double precision."""
    expected, _, expected_rank, _ = np.linalg.lstsq(wide(a), wide(b), rcond=1e-5)
    assert rank == expected_rank
    assert x.shape == expected.shape
    assert_small(x - expected, max(a.shape) * norm(expected), x.dtype)
    squares = (np.abs(wide(a) @ expected - b) ** 2).sum(axis=0)
    scale = max(a.shape) * (np.abs(b) ** 2).sum(axis=0).max()
    assert rss.shape == squares.shape
    assert_small((rss - squares)[None], scale, rss.dtype)
