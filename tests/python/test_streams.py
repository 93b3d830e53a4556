"""Calls on a GPU follow the current stream, wait for nothing, and can be captured in a graph."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import libraries
import reference as ref
import shoal
from reference import COUNT, K, N

# About half a second: far longer than queueing the calls takes, even on a busy host.
DELAY_CYCLES = 1_000_000_000


class TorchStreams:
    def __init__(self):
        self.lib = libraries.load("torch-gpu")
        self.cuda = self.lib.module.cuda
        self.new, self.use, self.wait = self.cuda.Stream, self.cuda.stream, self.cuda.synchronize

    def delay(self, cycles):
        self.cuda._sleep(cycles)

    def is_idle(self, stream):
        return stream.query()


class CupyStreams:
    def __init__(self):
        self.lib = libraries.load("cupy-gpu")
        self.cuda = self.lib.module.cuda
        self.wait = self.cuda.runtime.deviceSynchronize
        self.spin = self.lib.module.RawKernel(
            """extern "C" __global__ void spin(long long cycles) {
                 for (long long start = clock64(); clock64() - start < cycles;) {}
               }""",
            "spin",
        )

    def new(self):
        return self.cuda.Stream(non_blocking=True)

    def use(self, stream):
        return stream

    def delay(self, cycles):
        self.spin((1,), (1,), (np.int64(cycles),))

    def is_idle(self, stream):
        return stream.done


@pytest.fixture(params=[TorchStreams, CupyStreams])
def streams(request):
    return request.param()


def solve_every_way(a, b):
    """Solutions of `a @ x = b` for a positive definite `a`, by every routine."""
    q, r = shoal.qr(a)
    return [
        shoal.solve(a, b),
        shoal.solve(a, b, "spd", return_condition=True)[0],
        shoal.lu_solve(shoal.lu_factor(a), b),
        shoal.cho_solve(shoal.cholesky(a), b),
        shoal.solve_triangular(r, shoal.solve(q, b)),
        shoal.lstsq(a, b).x,
    ]


def problem(rng, n=N):
    return ref.positive_definite(rng, (COUNT,), n), ref.normal(rng, (COUNT, n, K))


def test_two_delayed_streams(streams, rng):
    lib = streams.lib
    problems = [problem(rng), problem(rng)]
    sources = [(lib(a), lib(b)) for a, b in problems]
    targets = [(lib(a * np.nan), lib(b * np.nan)) for a, b in problems]
    queues = [streams.new(), streams.new()]
    streams.wait()

    def enqueue(i, targets, cycles):
        with streams.use(queues[i]):
            streams.delay(cycles)
            for target, source in zip(targets, sources[i], strict=True):
                target[...] = source
            return solve_every_way(*targets)

    # Loads the kernels and fills each stream's pool of memory, either of which may wait.
    for i, (a, b) in enumerate(problems):
        enqueue(i, (lib(a), lib(b)), 1)
    streams.wait()

    results = [enqueue(i, targets[i], DELAY_CYCLES) for i in range(2)]
    assert not streams.is_idle(queues[0]) and not streams.is_idle(queues[1])
    for queue, solutions, (a, b) in zip(queues, results, problems, strict=True):
        with streams.use(queue):
            for x in solutions:
                ref.assert_solves(a, lib.get(x), b)


@pytest.mark.parametrize(
    ("n", "solve"),
    [(N, solve_every_way), (300, lambda a, b: [shoal.solve(a, b), shoal.solve(a, b, "spd")])],
)
def test_torch_graph_replays_on_new_data(rng, n, solve):
    lib = libraries.load("torch-gpu")
    cuda = lib.module.cuda
    static = [lib(values) for values in problem(rng, n)]
    solve(*static)
    graph = cuda.CUDAGraph()
    with cuda.graph(graph):
        solutions = solve(*static)
    for _ in range(2):
        a, b = problem(rng, n)
        static[0].copy_(lib(a))
        static[1].copy_(lib(b))
        graph.replay()
        for x in solutions:
            ref.assert_solves(a, lib.get(x), b)


def test_new_threads_find_the_device(lib, rng):
    problems = [problem(rng) for _ in range(8)]
    operands = [(lib(a), lib(b)) for a, b in problems]
    with ThreadPoolExecutor(4) as pool:
        solutions = list(pool.map(lambda pair: shoal.solve(*pair), operands))
    for (a, b), x in zip(problems, solutions, strict=True):
        ref.assert_solves(a, lib.get(x), b)


def test_arrays_on_a_gpu_that_is_not_current(rng):
    torch = libraries.load("torch-gpu").module
    if torch.cuda.device_count() < 2:
        pytest.skip("this machine has one GPU")
    a, b = problem(rng)
    x = shoal.solve(torch.from_numpy(a).to("cuda:1"), torch.from_numpy(b).to("cuda:1"))
    assert (x.device.index, torch.cuda.current_device()) == (1, 0)
    ref.assert_solves(a, x.cpu().numpy(), b)
