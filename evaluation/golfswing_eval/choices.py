"""The choices that the command and the Python call share."""

from typing import Literal

Task = Literal["boxes", "keypoints", "pose3d"]
#: `limbs` is the 12 points that COCO's skeleton and ours have in common.
ScoredPart = Literal["golfer", "club", "golfer_with_club", "limbs"]
#: The order of a submission's 17 points.
Layout = Literal["coco", "golfer"]
#: `source` is the image ids of the COCO files that a release was imported from.
Ids = Literal["release", "source"]
Protocol = Literal["default", "paper"]
