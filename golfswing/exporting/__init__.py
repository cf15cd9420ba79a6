"""A release in the layouts that other people's code reads. See docs/reference/export.md."""

from golfswing.exporting.coco import export_coco
from golfswing.exporting.golfpose import export_golfpose
from golfswing.exporting.yolo import export_yolo

__all__ = ["export_coco", "export_golfpose", "export_yolo"]
