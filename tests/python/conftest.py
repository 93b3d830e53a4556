import os

import numpy as np
import pytest

import libraries
from shoal import _native, _streaming
from streaming_support import Pipe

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


def need_gpu():
    if not _native.gpu_available():
        assert not os.environ.get("SHOAL_REQUIRE_GPU")
        pytest.skip("this machine has no GPU")


@pytest.fixture(params=["cpu", "cuda"])
def on_device(request):
    """The command's option."""
    if request.param == "cuda":
        need_gpu()
    return "--device", request.param


@pytest.fixture(params=["on-cpu", "on-gpu"])
def pipe(request, monkeypatch):
    """Makes `device="cuda"` work, and records each call's pipeline."""
    found = Pipe(on_gpu=request.param == "on-gpu")
    if found.on_gpu:
        need_gpu()
    monkeypatch.setattr(_streaming, "_ON_CPU", not found.on_gpu)
    make = _streaming.pipeline

    def recorded(*arguments):
        found.pipelines.append(make(*arguments))
        return found.last

    monkeypatch.setattr(_streaming, "pipeline", recorded)
    return found
