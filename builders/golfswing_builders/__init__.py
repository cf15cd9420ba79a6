"""Recordings in, release out: `build_release`, `import_release` and `resplit`."""

from typing import TYPE_CHECKING

from golfswing.lazy import lazy_names

if TYPE_CHECKING:
    from golfswing_builders.build import build_release
    from golfswing_builders.importing.golfpose.importer import import_release
    from golfswing_builders.importing.importer import import_known_set, import_labels
    from golfswing_builders.writing.resplit import resplit

__all__ = ["build_release", "import_known_set", "import_labels", "import_release", "resplit"]

_HOMES = {
    "build_release": ".build",
    "import_known_set": ".importing.importer",
    "import_labels": ".importing.importer",
    "import_release": ".importing.golfpose.importer",
    "resplit": ".writing.resplit",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
