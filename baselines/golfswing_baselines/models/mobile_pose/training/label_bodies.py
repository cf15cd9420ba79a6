"""Label the bodies in photographs with MediaPipe Pose: python -P label_bodies.py PHOTOS OUT.json

Run it in an environment of its own with `mediapipe==0.10.21`, which holds its model but needs an older numpy.
So it imports nothing of ours. PHOTOS holds the COCO files `train.json` and `validation.json`.
"""

import json
import sys
from itertools import combinations
from pathlib import Path
from typing import Any

import cv2
import numpy as np

#: The photographs were stretched to squares, so each is tried at several widths, some in a mirror.
_TRIES = ((1.78, False), (1.6, True), (1.3, False), (1.0, True), (0.6, False), (0.7, True))
_MIRROR = [0, 4, 5, 6, 1, 2, 3, 8, 7, *(point for left in range(9, 33, 2) for point in (left + 1, left))]
#: Two tries agree on a point if it moves by less than this share of the body's height.
_AGREEMENT = 0.06
_ENOUGH_POINTS = 30


def label(pose: Any, picture: Any) -> Any:
    """MediaPipe's 33 points in pixels, NaN where no two tries agree. None if it finds nobody twice."""
    size, tries, best = np.array(picture.shape[1::-1]), [], None
    for stretch, mirror in _TRIES:
        shown = cv2.resize(picture[:, ::-1] if mirror else picture, None, fx=stretch, fy=1)
        if found := pose.process(cv2.cvtColor(shown, cv2.COLOR_BGR2RGB)).pose_landmarks:
            points = np.array([(point.x, point.y) for point in found.landmark])
            tries.append(((1, 0) + points[_MIRROR] * (-1, 1) if mirror else points) * size - 0.5)
        for first, second in combinations(tries, 2):
            agreed = np.linalg.norm(first - second, axis=1) < _AGREEMENT * np.ptp(first[:, 1])
            if agreed.sum() > (0 if best is None else np.isfinite(best[:, 0]).sum()):
                best = np.where(agreed[:, None], (first + second) / 2, np.nan)
        if best is not None and np.isfinite(best[:, 0]).sum() >= _ENOUGH_POINTS:
            break
    return best


def main(photos: Path, out: Path) -> None:
    from mediapipe.python.solutions.pose import Pose  # type: ignore[import-not-found]

    bodies = {}
    with Pose(static_image_mode=True, model_complexity=1, min_detection_confidence=0.3) as pose:
        splits = (json.loads((photos / name).read_bytes()) for name in ("train.json", "validation.json"))
        for image in (image for split in splits for image in split["images"]):
            points = label(pose, cv2.imread(str(photos / image["file_name"])))
            if points is not None:
                bodies[image["file_name"]] = points.round(1).tolist()
    out.write_text(json.dumps(bodies))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
