"""Other tools' poses: their files, and their points in a skeleton. See docs/reference/pose-files.md."""

from golfswing.posefiles.layouts import LAYOUTS, PointMapping, point_mapping
from golfswing.posefiles.poses import Poses
from golfswing.posefiles.reading import read_poses

__all__ = ["LAYOUTS", "PointMapping", "Poses", "point_mapping", "read_poses"]
