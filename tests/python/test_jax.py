"""What is particular to JAX."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import reference as ref
import shoal
from reference import COUNT, K, N


def test_tracing_is_refused(jax_lib):
    jax, a = jax_lib.module, jax_lib(np.eye(N))
    for traced, argument in (
        (jax.jit(shoal.cholesky), a),
        (jax.vmap(shoal.cholesky), a[None]),
        (jax.grad(lambda a: shoal.solve(a, a).sum()), a),
        (jax.jit(lambda scale: scale * shoal.cholesky(a)), 2.0),
    ):
        with pytest.raises(TypeError, match="outside jax.jit"):
            traced(argument)


def test_results_do_not_share_memory(jax_lib):
    b = jax_lib(np.ones((N, K)))
    solved = [shoal.solve(jax_lib(scale * np.eye(N)), b, return_status=True) for scale in (2, 0, 4)]
    assert [jax_lib.get(status) for _, status in solved] == [0, shoal.Status.singular, 0]
    assert_allclose([jax_lib.get(x)[0, 0] for x, _ in solved], [0.5, np.nan, 0.25])


def test_operands_still_being_computed_are_awaited(jax_lib, rng):
    jax = jax_lib.module
    a, b = ref.normal(rng, (COUNT, N, N)), ref.normal(rng, (COUNT, N, K))

    @jax.jit
    def slow_copy(b, turn):
        turned = jax.lax.fori_loop(0, 200, lambda _, m: m @ turn, turn)
        return b * turned[0, 0]

    x = shoal.solve(jax_lib(a), slow_copy(jax_lib(b), jax_lib(np.eye(128))))
    ref.assert_solves(a, jax_lib.get(x + 0), b)


def test_integers_become_float32_without_x64(jax_lib):
    config = jax_lib.module.config
    config.update("jax_enable_x64", False)
    try:
        a = jax_lib(np.tile(2 * np.eye(N), (COUNT, 1, 1)), "int32")
        x = jax_lib.get(shoal.solve(a, jax_lib(np.ones((COUNT, N, K)), "int32")))
    finally:
        config.update("jax_enable_x64", True)
    assert x.dtype == np.float32
    assert_allclose(x, 0.5)
