"""Poses in the JSON of MMPose, OpenPose, AlphaPose and Ultralytics, and MediaPipe's landmarks."""

import re
from typing import Any

import numpy as np

from golfswing.arrays import Floats
from golfswing.posefiles.poses import MOST_PEOPLE, Poses
from golfswing_schemas.errors import GolfSwingError, some

#: The names of a key or a column that holds a frame's number.
FRAME_KEYS = (
    "frame", "frame_id", "frame_index", "frame_idx", "frame_number", "frame_num", "frame_no", "frame_nr",
    "frameid", "image_id",
)  # fmt: skip
_PEOPLE = ("instances", "people", "bodies")
_SCORES, _POINT_SCORES = ("keypoint_scores", "scores", "confidence"), ("visibility", "score", "confidence")
# The keys under which a frame holds its people, or a person their points.
_HOLDERS = (
    *_PEOPLE, "keypoints", "pose_keypoints_2d", "pose_keypoints", "joints", "poses",
    "pose_landmarks", "poseLandmarks", "landmarks", "landmark",
)  # fmt: skip

#: Points (K, 2 or 3), confidences (K,), the pose's score, and the points' names if they are given.
_Person = tuple[Floats, Floats, float, tuple[str, ...]]


def poses_in_json(content: Any, frames: int | None = None) -> Poses:
    """The poses of a parsed file, with their coordinates as written. A picture's file is all frame 0.

    `frames` is the video's length, if known. It tells a list of frames from the people of one picture.
    """
    try:
        names: tuple[str, ...] = ()
        first = 0
        if isinstance(content, dict) and "instance_info" in content:  # MMPose's demos count frames from 1.
            names = tuple(content.get("meta_info", {}).get("keypoint_id2name", {}).values())
            content, first = content["instance_info"], 1
        numbers, entries = _frames(content, frames)
        listed = np.arange(len(entries)) if numbers is None else np.array(numbers, np.int64)
        listed -= listed.min(initial=first) if first else 0
        found = [(listed[place], person) for place, entry in enumerate(entries) for person in _people(entry)]
        if len(sizes := {person[0].shape for _, person in found}) > 1:
            raise GolfSwingError(f"its poses have {some(size[0] for size in sizes)} points. Give one kind.")
        frame = np.array([frame for frame, _ in found], np.int64)
        if not found:
            return Poses(frame, np.empty((0, 0, 2)), np.empty((0, 0)), np.empty(0))
        points, confidence, score, own = zip(*(person for _, person in found), strict=True)
        if len(set(own)) > 1 or len(names or own[0]) not in (0, len(points[0])):
            raise GolfSwingError("the names of its points differ from pose to pose, or in number. Mend them.")
        poses = Poses(frame, np.array(points), np.array(confidence), np.array(score), names or own[0])
        return poses.listing(listed, numbered=numbers is not None)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise GolfSwingError(
            f"not the poses of MMPose, OpenPose, AlphaPose, Ultralytics or MediaPipe ({error})."
        ) from None


def last_number(name: str) -> int | None:
    """The number by which a picture's file is known: 12 for `swing_000000000012_keypoints`."""
    numbers = re.findall(r"[0-9]{1,18}", name)
    return int(numbers[-1]) if numbers else None


def _frames(content: Any, frames: int | None) -> tuple[list[int | None] | None, list[Any]]:
    """The frames' numbers, if the file has them, and what it holds for each."""
    if isinstance(content, dict):
        content = content.get("frames", content)
    if isinstance(content, dict):
        if content and None not in (numbers := [_picture_number(key) for key in content]):
            return numbers, list(content.values())  # As AlphaPose's --format open and cmu.
        content = _split_into_frames(content, frames)
    entries = list(content)
    keyed = [entry for entry in entries if isinstance(entry, dict) and entry]
    if key := next((key for key in FRAME_KEYS if keyed and key in keyed[0]), None):
        return [_picture_number(entry[key]) for entry in keyed], keyed
    # MMPose lists the people of one picture, each with its `keypoint_scores`.
    like_mmpose = keyed and "keypoint_scores" in keyed[0] and len(entries) <= MOST_PEOPLE
    if frames == 1 and len(entries) <= MOST_PEOPLE and all(len(_people(entry)) == 1 for entry in entries):
        return None, [entries]
    return None, [entries] if frames is None and like_mmpose else entries


def _picture_number(name: object) -> int | None:
    return last_number(str(name).rsplit(".", 1)[0])


def _split_into_frames(content: dict[str, Any], frames: int | None) -> list[Any]:
    """{"keypoints": [pose, …]} holds the frames of a video, or the people of one picture."""
    key = next((key for key in _HOLDERS if key in content), None)
    if key is None or key in _PEOPLE or frames == 1 or not isinstance(poses := content[key], list):
        return [content]
    is_video = frames is not None or "fps" in content or len(poses) > MOST_PEOPLE
    if not is_video or _is_one_pose(poses):
        return [content]
    scores = next((content[name] for name in _SCORES if isinstance(content.get(name), list)), None)
    if scores is None:
        return poses
    return [{key: pose, "keypoint_scores": own} for pose, own in zip(poses, scores, strict=True)]


def _is_one_pose(node: list[Any]) -> bool:
    """Whether a list's items are numbers or points, and not poses."""
    item = next((item for item in node if item is not None and item != []), None)
    if isinstance(item, list):
        return len(item) <= 5 and _is_numbers(item)
    return isinstance(item, int | float) or (isinstance(item, dict) and "x" in item)


def _is_numbers(node: Any) -> bool:
    """JavaScript and pandas write null for NaN."""
    return (
        isinstance(node, list) and bool(node) and all(v is None or isinstance(v, int | float) for v in node)
    )


def _people(node: Any) -> list[_Person]:
    if not node:
        return []
    if isinstance(node, dict):
        if isinstance(node.get("x"), list):  # Ultralytics' to_json().
            points = np.array([node["x"], node["y"]], np.float64).T
            confidence = np.array(node.get("visible", np.ones(len(points))), np.float64).reshape(len(points))
            return [(points, confidence, float(confidence.mean()), ())]
        key = next((key for key in _HOLDERS if key in node), None)
        if key is None:
            if node.keys() <= {*FRAME_KEYS}:
                return []
            if not all(isinstance(point, dict) and "x" in point for point in node.values()):
                raise ValueError(f"an entry has only the keys {some(node)}")
            return [(*_from_records(list(node.values()))[:3], tuple(node))]
        people = _people(node[key])
        if not people or key in _PEOPLE:
            return people
        if given := next((node[name] for name in _SCORES if isinstance(node.get(name), list)), None):
            scores = np.array(given, np.float64).reshape(len(people), len(people[0][0]))
            people = [(p[0], own, float(own.mean()), p[3]) for p, own in zip(people, scores, strict=True)]
        if len(people) > 1:
            return people
        points, confidence, mean, names = people[0]
        # MMPose ranks a pose by its box's score times the mean of its points'.
        return [(points, confidence, float(node.get("score", node.get("bbox_score", 1) * mean)), names)]
    if isinstance(node[0], dict) and "x" in node[0]:
        return [_from_records(node)]
    if _is_numbers(node) and any(value is not None for value in node):
        triples = np.array(node, np.float64).reshape(-1, 3)
        return [(triples[:, :2], triples[:, 2], float(triples[:, 2].mean()), ())]
    if _is_numbers(node[0]):
        points = np.array(node, np.float64)
        confidence = points[:, 3] if points.shape[1] > 3 else np.ones(len(points))
        return [(points[:, :3], confidence, float(confidence.mean()), ())]
    if isinstance(node, str):
        raise ValueError("it holds text where points belong")
    return [person for child in node for person in _people(child)]


def _from_records(records: list[dict[str, Any]]) -> _Person:
    points = np.array([(point["x"], point["y"]) for point in records], np.float64)
    # MediaPipe writes null for a visibility or a name that it does not have.
    given = [next((p[key] for key in _POINT_SCORES if p.get(key) is not None), 1) for p in records]
    confidence = np.array(given, np.float64)
    names = tuple(str(point["name"]) for point in records if point.get("name"))
    return points, confidence, float(confidence.mean()), names
