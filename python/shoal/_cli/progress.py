"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

DELAY_SECONDS = 0.5
REDRAW_SECONDS = 0.1


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the fraction done. Draws only at a terminal, on long work."""
    with tqdm(
        desc=label,
        total=1.0,
        bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}",
        file=sys.stderr,
        disable=None,
        delay=DELAY_SECONDS,
        mininterval=REDRAW_SECONDS,
        miniters=0,
        leave=False,
    ) as bar:
        yield lambda done: bar.update(min(done, 1.0) - bar.n)
