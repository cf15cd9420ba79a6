"""Golfer-and-club pose datasets: find, open, verify and load."""

from typing import TYPE_CHECKING

from golfswing.lazy import lazy_names

if TYPE_CHECKING:
    from golfswing.exporting import export_coco, export_golfpose, export_yolo
    from golfswing.geometry.projection import project, unproject
    from golfswing.loading.tables import load_dataset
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

_HOMES = {
    "Camera": "golfswing_schemas.camera",
    "GolfSwingError": "golfswing_schemas.errors",
    "Release": ".store.release",
    "Skeleton": "golfswing_schemas.skeleton",
    "draw_pose": ".view.drawing",
    "export_coco": ".exporting",
    "export_golfpose": ".exporting",
    "export_yolo": ".exporting",
    "load_dataset": ".loading.tables",
    "open_release": ".store.resolve",
    "project": ".geometry.projection",
    "read_skeleton": ".skeletons",
    "unproject": ".geometry.projection",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__]
