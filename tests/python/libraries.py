"""The array libraries under test, each on one device, behind one interface."""

import functools
import importlib
import os
import pickle

import numpy as np
import pytest

from shoal import _native

HOSTS = ["numpy", "torch-cpu", "jax-cpu"]
GPUS = ["torch-gpu", "cupy-gpu", "jax-gpu"]


def _unavailable(reason, required):
    if required:
        pytest.fail(reason)
    pytest.skip(reason)


@functools.cache
def load(label):
    """The library of that label. Skips the test if it is absent, or fails if it is required."""
    name, _, device = label.partition("-")
    on_gpu = device == "gpu"
    if on_gpu:
        required = bool(os.environ.get("SHOAL_REQUIRE_GPU"))
    else:
        required = name in os.environ.get("SHOAL_REQUIRE_LIBRARIES", "").split(",")
    if on_gpu and not _native.gpu_available():
        _unavailable("this machine has no GPU", required)
    try:
        module = importlib.import_module(name)
    except ImportError:
        _unavailable(f"{name} is not installed", required)
    library = {"numpy": Numpy, "torch": Torch, "cupy": Cupy, "jax": Jax}[name](module, on_gpu)
    if on_gpu and not library.sees_gpu():
        _unavailable(f"this build of {name} cannot use the GPU", required)
    return library


class Library:
    negative_strides = True

    def __init__(self, module, on_gpu):
        self.module = module
        self.on_gpu = on_gpu

    def __call__(self, values, dtype=None):
        """An array of this library, on its device."""
        return self._upload(np.array(values, dtype=dtype, order="C"))

    def get(self, array):
        """A NumPy copy of a result, which must belong to this library and device."""
        assert self._owns(array), f"{type(array)} is of another library or device"
        return self._download(array)

    def through_pickle(self, value):
        return pickle.loads(pickle.dumps(value))

    def _download(self, array):
        return np.array(array)


class Numpy(Library):
    def _upload(self, values):
        return values

    def _owns(self, array):
        return type(array) is np.ndarray


class Torch(Library):
    negative_strides = False

    def sees_gpu(self):
        return self.module.cuda.is_available()

    def _upload(self, values):
        return self.module.from_numpy(values).to("cuda" if self.on_gpu else "cpu")

    def _owns(self, array):
        return type(array) is self.module.Tensor and array.is_cuda == self.on_gpu

    def _download(self, array):
        return array.numpy(force=True).copy()


class Cupy(Library):
    def sees_gpu(self):
        return self.module.cuda.is_available()

    def _upload(self, values):
        return self.module.asarray(values)

    def _owns(self, array):
        return type(array) is self.module.ndarray

    def _download(self, array):
        return array.get()


class Jax(Library):
    def __init__(self, module, on_gpu):
        super().__init__(module, on_gpu)
        module.config.update("jax_enable_x64", True)

    def sees_gpu(self):
        return self.module.default_backend() == "gpu"

    def through_pickle(self, value):
        # JAX unpickles an array onto the default device, wherever it was before.
        with self.module.default_device(self._device()):
            return super().through_pickle(value)

    def _device(self):
        return self.module.devices("gpu" if self.on_gpu else "cpu")[0]

    def _upload(self, values):
        return self.module.device_put(values, self._device())

    def _owns(self, array):
        return isinstance(array, self.module.Array) and array.devices() == {self._device()}
