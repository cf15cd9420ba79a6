"""Real photographs of golfers, which come with a box on the club's head and no other label.

They are stretched to squares. In those marked `rotated`, the box has a white outline and often a white veil,
which a network would find instead of the club. We retouch those.
"""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.data.parts import CLUB_HEAD, HOSEL, WRISTS
from golfswing_baselines.models.mobile_pose.crops import golfer_height
from golfswing_baselines.models.mobile_pose.training import simulated
from golfswing_baselines.models.mobile_pose.training.samples import POINTS, Golfer
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE

_THORAX = GOLFPOSE.index("thorax")
#: Once the hands have risen, MediaPipe puts these on the outline, as if the chest still faced the camera.
_MISPLACED_IN_A_TURN = [
    index
    for index, name in enumerate(GOLFPOSE.keypoints)
    if name.endswith(("thorax", "head", "shoulder", "elbow"))
]

#: Our keypoints as sums of MediaPipe's. Our hips lie above the joint, and our foot ahead of the ankle.
_FROM_MEDIAPIPE: dict[str, dict[int, float]] = {
    "root": {23: 0.46, 24: 0.46, 11: 0.04, 12: 0.04},
    "left_hip": {23: 0.92, 11: 0.08},
    "right_hip": {24: 0.92, 12: 0.08},
    "left_knee": {25: 1},
    "right_knee": {26: 1},
    "left_foot": {27: 1, 31: 0.25, 29: -0.25},
    "right_foot": {28: 1, 32: 0.25, 30: -0.25},
    "thorax": {11: 0.53, 12: 0.53, 23: -0.03, 24: -0.03},
    "head": {7: 0.55, 8: 0.55, 11: -0.05, 12: -0.05},
    "left_shoulder": {11: 1},
    "right_shoulder": {12: 1},
    "left_elbow": {13: 1},
    "right_elbow": {14: 1},
    "left_wrist": {15: 1},
    "right_wrist": {16: 1},
}
#: Most photographs were filmed at 16:9, and a few upright. All are widened by this much.
_WIDEN = 1.55
#: The hosel's keypoint lies this far up the shaft, in heights of the golfer.
_HOSEL_REACH = 0.035
#: How far MediaPipe's points may lie from ours, in heights of the golfer.
_LEEWAY = 0.02
#: The weight of the labels of a head that is retouched.
_RETOUCHED_WEIGHT = 0.5
_VEILS, _DECOYS = np.arange(0, 0.45, 0.05), 3
_FEWEST_POINTS = 7


@dataclass(frozen=True, eq=False)
class Photo:
    picture: Bytes
    golfer: Golfer
    #: The factor by which the picture must be widened to have its true shape.
    widen: float


def read_photos(folder: Path, split: str, bodies: Path) -> list[Photo]:
    """Those of `folder`/`split`.json that have enough of a body in `bodies`, from label_bodies.py."""
    coco, found = json.loads((folder / f"{split}.json").read_bytes()), json.loads(bodies.read_bytes())
    boxes = {note["image_id"]: note["bbox"] for note in coco["annotations"]}

    def read(image: dict[str, Any]) -> Photo | None:
        box, body = boxes.get(image["id"]), found.get(image["file_name"])
        golfer = _golfer(np.array(body), box) if body else None
        if golfer is None:
            return None
        marked = box if image["rotated"] else None
        golfer.weights[CLUB_HEAD] *= _RETOUCHED_WEIGHT if marked else 1
        return Photo(_picture(folder / image["file_name"], marked), golfer, _WIDEN)

    with ThreadPoolExecutor(4) as pool:
        photos = [photo for photo in pool.map(read, coco["images"]) if photo]
    if not photos:
        raise GolfSwingError(f"{bodies} has a body for none of the photographs in {folder / split}.json.")
    return photos


def _golfer(mediapipe: Floats, box: list[float] | None) -> Golfer | None:
    points, regions = np.full((POINTS, 2), np.nan), np.zeros((POINTS, 2))
    for name, shares in _FROM_MEDIAPIPE.items():
        points[GOLFPOSE.index(name)] = np.array([*shares.values()]) @ mediapipe[[*shares]]
    known = np.isfinite(points[:, 0])
    if not known[0] or known.sum() < _FEWEST_POINTS:
        return None
    # Without the head or a whole leg, the points that there are still give the size.
    height = float(np.nan_to_num(golfer_height(points * (_WIDEN, 1)), nan=1.3 * np.ptp(points[known, 1])))
    # MediaPipe says only in which region a point lies, and the simulator teaches the rest.
    regions[known] = _LEEWAY * height / np.array([_WIDEN, 1])
    if not points[WRISTS, 1].min() > 0.45 * points[_THORAX, 1] + 0.55 * points[0, 1]:
        points[_MISPLACED_IN_A_TURN] = np.nan
    if box:
        regions[CLUB_HEAD] = np.array(box[2:]) / 2
        points[CLUB_HEAD] = regions[CLUB_HEAD] + box[:2] - 0.5
        regions[HOSEL] += _HOSEL_REACH * height
    return Golfer(points, 1.0 * np.isfinite(points[:, 0]), points[0], height, np.nan_to_num(regions))


def _picture(path: Path, marked: list[float] | None) -> Bytes:
    if (read := cv2.imread(str(path))) is None:
        raise GolfSwingError(f"{path}: not a picture.")
    picture = np.asarray(read, np.uint8)
    if marked:
        # Other places get the same retouching, so that it does not give the club away.
        box = np.array(marked, float)
        shifts = np.random.default_rng(box.astype(int).clip(0)).normal(0, 90, (_DECOYS, 2))
        for corner in box[:2] + np.vstack([(0, 0), shifts]):
            _unmark(picture, corner, box[2:])
    return picture


def _unmark(picture: Bytes, corner: Floats, size: Floats) -> None:
    """Paint a box out, in place, and put its middle back without the white veil that it may have."""
    low, high = np.clip([corner - 6, corner + size + 7], 0, picture.shape[1::-1]).astype(int)
    part = picture[low[1] : high[1], low[0] : high[0]]
    y, x = np.indices(part.shape[:2])
    apart = np.abs(np.dstack([x, y]) + low + 0.5 - corner - size / 2)
    box = (apart < size / 2 + 2).all(axis=-1)
    # The outline is turned within the box, and runs outside this oval.
    half = (size / 2 - 1.5 - 0.06 * size[::-1]).clip(1)
    depth = (1 - ((apart / half) ** 2.5).sum(axis=-1) ** 0.4) * half.min()
    rim = (depth > 0) & (depth < 1.5)
    if box.all() or not rim.any():
        return
    behind = cv2.inpaint(part, box.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    unveiled = [(part - 255 * veil) / (1 - veil) for veil in _VEILS]
    middle = min(unveiled, key=lambda one: np.quantile(np.abs(one - behind)[rim].sum(axis=-1), 0.4))
    part[:] = behind + (depth / 1.5).clip(0, 1)[..., None] * (middle.clip(0, 255) - behind)


def backdrops(photos: Sequence[Photo]) -> list[Bytes]:
    """The scenery to the left and right of each golfer, at the height of the simulator's pictures."""
    strips = []
    for photo in photos:
        across, margin = photo.golfer.points[:, 0], 0.12 * photo.golfer.height_px
        left, right = max(int(np.nanmin(across) - margin), 0), max(int(np.nanmax(across) + margin), 0)
        for strip in (photo.picture[40:-40, :left], photo.picture[40:-40, right:]):
            # Bars and the corners of turned photographs are black.
            if strip.shape[1] >= 150 and (strip[::4, ::4].max(axis=-1) < 8).mean() < 0.2:
                size = strip.shape[1], simulated.PICTURE_PX
                strips.append(np.asarray(cv2.resize(strip, size, interpolation=cv2.INTER_AREA), np.uint8))
    return strips
