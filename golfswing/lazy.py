"""A package's public names, imported on first use, so that --help does not wait for numpy or torch."""

from collections.abc import Callable, Mapping
from importlib import import_module


def lazy_names(package: str, homes: Mapping[str, str]) -> Callable[[str], object]:
    """The package's `__getattr__`. `homes` gives each name's module, with a leading dot if it is inside."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(import_module(homes[name], package), name)

    return find
