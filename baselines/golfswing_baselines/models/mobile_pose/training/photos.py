"""Real photographs of golfers, which come with a box on the club's head and no other label.

They are stretched to squares. In those marked `rotated`, the patch within the box was altered so plainly
that a network would find the patch and not the club. We paint it out, and leave the shaft to point the way.
"""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.models.mobile_pose.framing import golfer_height
from golfswing_baselines.models.mobile_pose.training import simulated
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE

SIDE_PX = 640
_HEAD = [GOLFPOSE.index(name) for name in ("hosel", "heel", "toe_down", "toe_up")]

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
#: The log of how much a photograph is taken to be widened. Most were filmed at 16:9, and some at 9:16.
STRETCH = -0.3
#: The hosel's keypoint lies this far up the shaft, in heights of the golfer.
_HOSEL_REACH = 0.035
#: The weight of the labels of a head that is painted out, and the odds of drawing its photograph.
_ERASED_WEIGHT, _ERASED_ODDS = 0.4, 0.5
_FEWEST_POINTS = 7


def read_photos(folder: Path, bodies: Path, device: torch.device) -> dict[str, Tensor]:
    """Those of `folder`/train.json for which `bodies`, as label_bodies.py wrote it, has enough of a body.

    Gives `picture` (N, 640, 640, 3) in RGB; `points`, `weights` and `regions` as in `Targets`; the golfer's
    `height`; and the `odds` with which to draw each.
    """
    coco, found = json.loads((folder / "train.json").read_bytes()), json.loads(bodies.read_bytes())
    boxes = {note["image_id"]: note["bbox"] for note in coco["annotations"]}
    rows = []
    for image in coco["images"]:
        box, erased = boxes.get(image["id"]), image["rotated"] and image["id"] in boxes
        if image["file_name"] in found and (labels := _labels(np.array(found[image["file_name"]]), box)):
            labels["weights"][_HEAD] *= _ERASED_WEIGHT if erased else 1
            picture = _picture(folder / image["file_name"], box if erased else None)
            rows.append(labels | {"picture": picture, "odds": np.float32(_ERASED_ODDS if erased else 1)})
    if not rows:
        raise GolfSwingError(f"{bodies} has a body for none of the photographs in {folder}.")
    print(f"{len(rows):,} of {len(coco['images']):,} photographs have a body", flush=True)
    return {name: torch.from_numpy(np.array([row[name] for row in rows])).to(device) for name in rows[0]}


def _labels(mediapipe: Floats, box: list[float] | None) -> dict[str, Any] | None:
    points, regions = np.full((len(GOLFPOSE.keypoints), 2), np.nan), np.zeros((len(GOLFPOSE.keypoints), 2))
    for name, shares in _FROM_MEDIAPIPE.items():
        points[GOLFPOSE.index(name)] = np.array([*shares.values()]) @ mediapipe[[*shares]]
    known = np.isfinite(points[:, 0])
    if not known[0] or known.sum() < _FEWEST_POINTS:
        return None
    # Without the head or a whole leg, the points that there are still give the size.
    height = np.nan_to_num(golfer_height(points), nan=1.3 * np.ptp(points[known, 1]))
    if box:
        regions[_HEAD] = np.array(box[2:]) / 2
        points[_HEAD] = regions[_HEAD] + box[:2] - 0.5
        regions[_HEAD[0]] += _HOSEL_REACH * height
    labels = {"points": points, "weights": np.isfinite(points[:, 0]), "regions": regions, "height": height}
    return {name: np.nan_to_num(np.array(values, np.float32)) for name, values in labels.items()}


def _picture(path: Path, erase: list[float] | None) -> Bytes:
    if (stored := cv2.imread(str(path))) is None:
        raise GolfSwingError(f"{path}: not a picture.")
    picture = cv2.resize(stored[..., ::-1], (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC)
    if erase:
        patch, (x, y, width, height) = np.zeros((SIDE_PX, SIDE_PX), np.uint8), erase
        patch[max(int(y) - 1, 0) : int(y + height) + 3, max(int(x) - 1, 0) : int(x + width) + 3] = 1
        picture = cv2.inpaint(picture, patch, 3, cv2.INPAINT_TELEA)
    return np.asarray(picture, np.uint8)


def backdrops(photos: dict[str, Tensor]) -> Tensor:
    """(N, S, S, 3): the scenery beside each golfer, widened, and mirrored until it fills a square."""
    steps, tiles = torch.arange(simulated.SIDE_PX, device=photos["odds"].device), []
    rows = 40 + steps * (SIDE_PX - 80) // len(steps)
    across = photos["points"][..., 0].where(photos["weights"] > 0, photos["points"][:, :1, 0])
    edges = torch.stack(
        [across.amin(1) - 0.15 * photos["height"], across.amax(1) + 0.15 * photos["height"]], 1
    )
    for picture, (left, right) in zip(photos["picture"], edges.clamp(min=0).long().tolist(), strict=True):
        for strip in (picture[rows, :left], picture[rows, right:]):
            # Bars and the corners of turned photographs are black.
            if (width := strip.shape[1]) >= 150 and (strip[::4, ::4].amax(-1) < 8).float().mean() < 0.2:
                tiles.append(strip[:, (steps % (2 * width - 2) - width + 1).abs()])
    return torch.stack(tiles)
