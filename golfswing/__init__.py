"""Golfer-and-club pose datasets: find, open, verify and load."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from golfswing.geometry.projection import project
    from golfswing.loading import load_dataset
    from golfswing.store.release import Release
    from golfswing.store.resolve import open_release
    from golfswing_schemas.errors import GolfSwingError

__all__ = ["GolfSwingError", "Release", "load_dataset", "open_release", "project"]

# Imported on first use, so that a command's --help does not wait for numpy and pyarrow.
_HOMES = {
    "GolfSwingError": "golfswing_schemas.errors",
    "Release": "golfswing.store.release",
    "load_dataset": "golfswing.loading",
    "open_release": "golfswing.store.resolve",
    "project": "golfswing.geometry.projection",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'golfswing' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
