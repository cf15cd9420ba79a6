"""Recordings in, release out: `build_release`, `import_release` and `resplit`."""

from typing import TYPE_CHECKING

from golfswing.lazy import lazy_names

if TYPE_CHECKING:
    from golfswing_builders.build import build_release
    from golfswing_builders.from_poses.corrections import correct
    from golfswing_builders.from_poses.release import release_from_poses
    from golfswing_builders.from_poses.settings import LabelSettings
    from golfswing_builders.importing.golfpose.importer import import_release
    from golfswing_builders.importing.importer import import_known_set, import_labels
    from golfswing_builders.writing.resplit import resplit

__all__ = [
    "LabelSettings",
    "build_release",
    "correct",
    "import_known_set",
    "import_labels",
    "import_release",
    "release_from_poses",
    "resplit",
]

_HOMES = {
    "build_release": ".build",
    "import_known_set": ".importing.importer",
    "import_labels": ".importing.importer",
    "import_release": ".importing.golfpose.importer",
    "release_from_poses": ".from_poses.release",
    "LabelSettings": ".from_poses.settings",
    "correct": ".from_poses.corrections",
    "resplit": ".writing.resplit",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
