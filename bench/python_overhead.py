"""Times the Python package beside PyTorch on a GPU: host time of a small call, device time of big.

Usage: python bench/python_overhead.py [cpu]
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import torch

import shoal

Call = Callable[[], object]


def wait(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def host_microseconds(call: Call, device: str, calls: int = 50, rounds: int = 100) -> float:
    """The median over rounds, each too short to fill the launch queue."""
    times = []
    for _ in range(rounds):
        wait(device)
        start = time.perf_counter()
        for _ in range(calls):
            call()
        times.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(times)


def device_milliseconds(call: Call, rounds: int = 7) -> float:
    """The median time between events on either side of a warm call."""
    call()
    times = []
    for _ in range(rounds):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda.synchronize()
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(float(start.elapsed_time(end)))
    return statistics.median(times)


def problems(batch: tuple[int, ...], m: int, n: int, dtype: str, device: str) -> list[object]:
    kind = getattr(torch, dtype)
    return [torch.randn(*batch, m, columns, dtype=kind, device=device) for columns in (n, 1)]


def report(label: str, unit: str, ours: float, peer: str, theirs: float) -> None:
    print(
        f"{label:<42} shoal {ours:8.3f} {unit}   {peer:<9} {theirs:9.3f} {unit}"
        f"   {theirs / ours:6.1f}x"
    )


def main(device: str) -> None:
    print(
        f"{torch.cuda.get_device_name() if device == 'cuda' else 'CPU'}, torch {torch.__version__}"
    )
    for batch in ((), (64,), (8, 8)):
        a, b = problems(batch, 6, 6, "float64", device)
        ours = host_microseconds(partial(shoal.solve, a, b), device)
        theirs = host_microseconds(partial(torch.linalg.solve_ex, a, b), device)
        report(f"host time, solve 6x6 float64, batch {batch}", "us", ours, "solve_ex", theirs)
    if device != "cuda":
        return
    for name, count, m, n, dtype in (
        ("solve", 1 << 20, 6, 6, "float64"),
        ("solve", 1 << 16, 32, 32, "float32"),
        ("lstsq", 1 << 16, 32, 4, "float32"),
    ):
        a, b = problems((count,), m, n, dtype, device)
        ours = device_milliseconds(partial(getattr(shoal, name), a, b))
        theirs = device_milliseconds(partial(getattr(torch.linalg, name), a, b))
        report(f"device time, {name} {m}x{n} {dtype} x {count}", "ms", ours, name, theirs)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "cuda")
