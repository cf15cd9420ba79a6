"""Golfer-and-club pose datasets: find, open, verify and load."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from golfswing.exporting import export_coco, export_golfpose, export_yolo
    from golfswing.geometry.projection import project, unproject
    from golfswing.loading import load_dataset
    from golfswing.skeletons import read_skeleton
    from golfswing.store.release import Release
    from golfswing.store.resolve import open_release
    from golfswing.view.drawing import draw_pose
    from golfswing_schemas.camera import Camera
    from golfswing_schemas.errors import GolfSwingError
    from golfswing_schemas.skeleton import Skeleton

__all__ = [
    "Camera", "GolfSwingError", "Release", "Skeleton", "draw_pose", "export_coco", "export_golfpose",
    "export_yolo", "load_dataset", "open_release", "project", "read_skeleton", "unproject",
]  # fmt: skip

# Imported on first use, so that a command's --help does not wait for numpy and pyarrow.
_HOMES = {
    "Camera": "golfswing_schemas.camera",
    "GolfSwingError": "golfswing_schemas.errors",
    "Release": "golfswing.store.release",
    "Skeleton": "golfswing_schemas.skeleton",
    "draw_pose": "golfswing.view.drawing",
    "export_coco": "golfswing.exporting",
    "export_golfpose": "golfswing.exporting",
    "export_yolo": "golfswing.exporting",
    "load_dataset": "golfswing.loading",
    "open_release": "golfswing.store.resolve",
    "project": "golfswing.geometry.projection",
    "read_skeleton": "golfswing.skeletons",
    "unproject": "golfswing.geometry.projection",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'golfswing' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__]
