"""Real photographs of golfers, which come with a box on the club's head and no other label.

They are stretched to squares. In those marked `rotated`, the patch within the box was altered so plainly
that a network would find the patch and not the club. We paint it out, and leave the shaft to point the way.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.mobile.framing import golfer_height
from golfswing_baselines.pretraining import simulated
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE

SIDE_PX = 640
HEAD = [GOLFPOSE.index(name) for name in ("hosel", "heel", "toe_down", "toe_up")]

#: Of N photographs: `points` and `regions` (N, 22, 2), `weights` and `visible` (N, 22) as in `Targets`;
#: `root` (N, 2), `height` (N,), and `stretch` (N,), the log of how much each was widened.
Labels = dict[str, Tensor]

#: Our keypoints as sums of MediaPipe's, and how loosely that holds, in heights of the golfer.
#: Our hips lie above the joint, and our foot ahead of the ankle.
_FROM_MEDIAPIPE: dict[str, tuple[dict[int, float], float]] = {
    "root": ({23: 0.46, 24: 0.46, 11: 0.04, 12: 0.04}, 0.025),
    "left_hip": ({23: 0.92, 11: 0.08}, 0.025),
    "right_hip": ({24: 0.92, 12: 0.08}, 0.025),
    "left_knee": ({25: 1}, 0.01),
    "right_knee": ({26: 1}, 0.01),
    "left_foot": ({27: 1, 31: 0.25, 29: -0.25}, 0.012),
    "right_foot": ({28: 1, 32: 0.25, 30: -0.25}, 0.012),
    "thorax": ({11: 0.53, 12: 0.53, 23: -0.03, 24: -0.03}, 0.035),
    "head": ({7: 0.55, 8: 0.55, 11: -0.05, 12: -0.05}, 0.035),
    "left_shoulder": ({11: 1}, 0.012),
    "right_shoulder": ({12: 1}, 0.012),
    "left_elbow": ({13: 1}, 0.01),
    "right_elbow": ({14: 1}, 0.01),
    "left_wrist": ({15: 1}, 0.01),
    "right_wrist": ({16: 1}, 0.01),
}
#: Most were filmed at 16:9, which a first guess may assume.
_USUAL_STRETCH = -0.3
#: The hosel's keypoint lies this far up the shaft, in heights of the golfer.
_HOSEL_REACH = 0.035


@dataclass(frozen=True, eq=False)
class Photos:
    #: (N, 640, 640, 3) RGB.
    pictures: Tensor
    #: (N, 4): the club head's box as its middle and half its size; NaN if there is none.
    boxes: Tensor
    #: (N,): whether the club's head is painted out.
    erased: Tensor
    #: (N, 22, 2): MediaPipe's body, NaN where it gave none.
    bodies: Tensor


def read_photos(folder: Path, split: str, bodies: Path, device: torch.device) -> Photos:
    """`folder` holds the COCO file `split`.json, and `bodies` is what label_bodies.py wrote."""
    coco, found = json.loads((folder / f"{split}.json").read_bytes()), json.loads(bodies.read_bytes())
    heads = {note["image_id"]: note["bbox"] for note in coco["annotations"]}

    def read(image: dict[str, Any]) -> tuple[Bytes, Floats, bool, Floats]:
        if (stored := cv2.imread(str(folder / image["file_name"]))) is None:
            raise GolfSwingError(f"{folder / image['file_name']}: not a picture.")
        picture = cv2.resize(stored[..., ::-1], (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC)
        x, y, width, height = heads.get(image["id"], [np.nan] * 4)
        if erased := image["rotated"] and image["id"] in heads:
            patch = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
            patch[max(int(y) - 1, 0) : int(y + height) + 3, max(int(x) - 1, 0) : int(x + width) + 3] = 1
            picture = cv2.inpaint(picture, patch, 3, cv2.INPAINT_TELEA)
        box = np.array([x + width / 2 - 0.5, y + height / 2 - 0.5, width / 2, height / 2])
        return np.asarray(picture, np.uint8), box, erased, _our_points(found.get(image["file_name"]))

    with ThreadPoolExecutor() as threads:
        columns = [
            torch.from_numpy(np.array(one)) for one in zip(*threads.map(read, coco["images"]), strict=True)
        ]
    return Photos(*((one.float() if one.is_floating_point() else one).to(device) for one in columns))


def _our_points(mediapipe: list[list[float]] | None) -> Floats:
    points = np.full((len(GOLFPOSE.keypoints), 2), np.nan)
    for name, (shares, _) in _FROM_MEDIAPIPE.items() if mediapipe else ():
        points[GOLFPOSE.index(name)] = np.array([*shares.values()]) @ np.array(mediapipe)[[*shares]]
    return points


def head_regions(boxes: Tensor, height: Tensor) -> Tensor:
    """(N, 4, 2): half the sizes of the regions about the boxes' middles that hold the points of `HEAD`."""
    regions = boxes[:, None, 2:].repeat(1, len(HEAD), 1)
    regions[:, 0] += _HOSEL_REACH * height[:, None]
    return regions


def rough_labels(photos: Photos) -> Labels:
    """Regions from MediaPipe and the boxes. `height` is NaN for a photograph in which no body was found."""
    points, device = photos.bodies.clone(), photos.bodies.device
    height = torch.from_numpy(golfer_height(points.cpu().numpy())).to(device)
    # Without the head or a whole leg, the points that there are still give the size.
    extent = points[..., 1].nan_to_num(-1e9).amax(1) - points[..., 1].nan_to_num(1e9).amin(1)
    height = height.where(height.isfinite() | (points[..., 0].isfinite().sum(1) < 7), 1.3 * extent)
    looseness = [_FROM_MEDIAPIPE.get(name, ({}, 0))[1] for name in GOLFPOSE.keypoints]
    regions = (height[:, None] * height.new_tensor(looseness))[..., None].repeat(1, 1, 2)
    points[:, HEAD], regions[:, HEAD] = photos.boxes[:, None, :2], head_regions(photos.boxes, height)
    weights = points[..., 0].isfinite().float()
    weights[:, HEAD] *= torch.where(photos.erased, 0.4, 1)[:, None]
    return {
        "points": points.nan_to_num(),
        "regions": regions.nan_to_num(),
        "weights": weights,
        "visible": torch.full_like(weights, -1),
        "root": points[:, 0],
        "height": height,
        "stretch": torch.full_like(height, _USUAL_STRETCH),
    }


def backdrops(photos: Photos, labels: Labels) -> Tensor:
    """(N, S, S, 3): the scenery beside each golfer, widened, and mirrored until it fills a square."""
    side, tiles = simulated.SIDE_PX, []
    across = labels["points"][..., 0].where(labels["weights"] > 0, labels["root"][:, :1])
    margins = 0.2 * labels["height"] * labels["stretch"].exp()
    edges = torch.stack([across.amin(1) - margins, across.amax(1) + margins], 1)
    for picture, (left, right) in zip(photos.pictures, edges.nan_to_num(-1).long().tolist(), strict=True):
        for strip in (picture[:, : max(left, 0)], picture[:, right:]) if right > 0 else ():
            # Bars and the corners of turned photographs are black.
            if strip.shape[1] >= 150 and (strip.amax(-1) < 8).float().mean() < 0.2:
                rows = torch.linspace(40, SIDE_PX - 41, side).long()
                columns = (
                    (torch.arange(side) + strip.shape[1]) % (2 * strip.shape[1] - 2) - strip.shape[1] + 1
                ).abs()
                tiles.append(strip[rows.to(strip.device)][:, columns.to(strip.device)])
    return torch.stack(tiles)
