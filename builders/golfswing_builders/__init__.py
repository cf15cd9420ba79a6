"""Recordings in, release out: `build_release`, `import_release` and `resplit`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from golfswing_builders.build import build_release
    from golfswing_builders.importing.importer import import_release
    from golfswing_builders.writing.resplit import resplit

__all__ = ["build_release", "import_release", "resplit"]

# Imported on first use, so that commands start quickly and the simulator needs no video library.
_HOMES = {"build_release": "build", "import_release": "importing.importer", "resplit": "writing.resplit"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
