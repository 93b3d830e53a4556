import os

import numpy as np
import pytest

import libraries

# By default JAX takes most of the GPU's memory for itself.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(params=libraries.HOSTS + libraries.GPUS)
def lib(request):
    return libraries.load(request.param)


@pytest.fixture(params=libraries.HOSTS)
def host_lib(request):
    return libraries.load(request.param)


@pytest.fixture(params=["torch-cpu", "torch-gpu"])
def torch_lib(request):
    return libraries.load(request.param)


@pytest.fixture(params=["jax-cpu", "jax-gpu"])
def jax_lib(request):
    return libraries.load(request.param)


@pytest.fixture(params=["float32", "float64", "complex64", "complex128"])
def dtype(request):
    return np.dtype(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
