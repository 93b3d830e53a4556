"""Imports the libraries that only some calls need."""

import importlib
from types import ModuleType


def require(module: str, user: str, package: str) -> ModuleType:
    """The module, or an error that says what `user` needs and how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{user} needs {module}, which cannot be imported; run: pip install {package}"
        ) from error
