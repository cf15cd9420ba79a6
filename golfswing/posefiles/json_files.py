"""Poses in the JSON of MMPose, OpenPose and AlphaPose, and as people save MediaPipe's landmarks."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from golfswing.arrays import Floats
from golfswing.posefiles.poses import Poses
from golfswing_schemas.errors import GolfSwingError, some

_FRAME_KEYS = ("frame_id", "frame", "frame_index", "frame_idx", "frame_number", "image_id")
# The keys under which a frame holds its people, or a person their points.
_HOLDERS = (
    "instances", "people", "keypoints", "pose_keypoints_2d", "pose_keypoints",
    "pose_landmarks", "poseLandmarks", "landmarks", "landmark",
)  # fmt: skip

#: Points (K, 2 or 3), confidences (K,), the pose's score, and the points' names if they are given.
_Person = tuple[Floats, Floats, float, tuple[str, ...]]


def poses_in_json(content: Any) -> Poses:
    """The poses of a parsed file, with their coordinates as written. A picture's file is all frame 0."""
    try:
        names: tuple[str, ...] = ()
        first = 0
        if isinstance(content, dict) and "instance_info" in content:  # MMPose's demos count frames from 1.
            names = tuple(content.get("meta_info", {}).get("keypoint_id2name", {}).values())
            content, first = content["instance_info"], 1
        found = [(frame, person) for frame, entry in _frames(content) for person in _people(entry)]
        if len(sizes := {person[0].shape for _, person in found}) > 1:
            raise GolfSwingError(f"its poses have {some(size[0] for size in sizes)} points. Give one kind.")
        frame = np.array([frame for frame, _ in found], np.int64)
        if not found:
            return Poses(frame, np.empty((0, 0, 2)), np.empty((0, 0)), np.empty(0))
        points, confidence, score, own = zip(*(person for _, person in found), strict=True)
        if len(set(own)) > 1 or len(names or own[0]) not in (0, len(points[0])):
            raise GolfSwingError("the names of its points differ from pose to pose, or in number. Mend them.")
        frame -= min(first, frame.min())
        return Poses(frame, np.array(points), np.array(confidence), np.array(score), names or own[0])
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        raise GolfSwingError(
            f"not the poses of MMPose, OpenPose, AlphaPose or MediaPipe ({error})."
        ) from None


def last_number(name: str) -> int | None:
    """The number by which a picture's file is known: 12 for `swing_000000000012_keypoints`."""
    numbers = re.findall(r"[0-9]{1,18}", name)
    return int(numbers[-1]) if numbers else None


def _frames(content: Any) -> Iterator[tuple[Any, Any]]:
    content = content.get("frames", [content]) if isinstance(content, dict) else content
    for place, entry in enumerate(content):
        keys = entry if isinstance(entry, dict) else {}
        if key := next((key for key in _FRAME_KEYS if key in keys), None):
            yield last_number(str(entry[key]).rsplit(".", 1)[0]), entry
        else:  # MMPose lists the people of one picture like this.
            yield 0 if "keypoint_scores" in keys and "bbox" in keys else place, entry


def _people(node: Any) -> list[_Person]:
    if not node:
        return []
    if isinstance(node, dict):
        key = next((key for key in _HOLDERS if key in node), None)
        if key is None:
            if not all(isinstance(point, dict) and "x" in point for point in node.values()):
                raise ValueError(f"an entry has only the keys {some(node)}")
            return [(*_from_records(list(node.values()))[:3], tuple(node))]
        people = _people(node[key])
        if len(people) != 1 or key in ("instances", "people"):
            return people
        points, confidence, _, names = people[0]
        confidence = np.array(node.get("keypoint_scores", confidence), np.float64).reshape(len(points))
        # MMPose ranks a pose by its box's score times the mean of its points'.
        score = node.get("score", node.get("bbox_score", 1) * confidence.mean())
        return [(points, confidence, float(score), names)]
    if isinstance(node[0], dict) and "x" in node[0]:
        return [_from_records(node)]
    if isinstance(node[0], int | float):
        triples = np.array(node, np.float64).reshape(-1, 3)
        return [(triples[:, :2], triples[:, 2], float(triples[:, 2].mean()), ())]
    if isinstance(node[0], list) and node[0] and isinstance(node[0][0], int | float):
        points = np.array(node, np.float64)
        confidence = points[:, 3] if points.shape[1] > 3 else np.ones(len(points))
        return [(points[:, :3], confidence, float(confidence.mean()), ())]
    if isinstance(node, str):
        raise ValueError("it holds text where points belong")
    return [person for child in node for person in _people(child)]


def _from_records(records: list[dict[str, Any]]) -> _Person:
    points = np.array([(point["x"], point["y"]) for point in records], np.float64)
    confidence = np.array([point.get("visibility", point.get("score", 1)) for point in records], np.float64)
    names = tuple(str(point["name"]) for point in records if "name" in point)
    return points, confidence, float(confidence.mean()), names
