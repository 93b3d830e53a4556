"""The `shoal` command. A command's module, and the libraries it needs, load only when it runs."""

from .entry import main

__all__ = ["main"]
