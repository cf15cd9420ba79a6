"""The swing in this folder, and its poses in other tools' layouts."""

from pathlib import Path

import numpy as np

from golfswing.posefiles import LAYOUTS
from golfswing_schemas.skeleton import GOLFPOSE

FOLDER = Path(__file__).parent
VIDEO, SIZE, FRAMES = FOLDER / "swing.mp4", (480, 270), 72
TRUTH = np.load(FOLDER / "truth.npy").astype(float)
LIMBS = [index for index, name in enumerate(GOLFPOSE.keypoints) if name.startswith(("left", "right"))]
_NEAREST = {
    "ankle": "foot",
    "heel": "foot",
    "toe": "foot",
    "foot": "foot",
    "pinky": "wrist",
    "thumb": "wrist",
}


def in_layout(layout="coco-17", confidence=0.9):
    """(72, points, 3): x, y and confidence. A point that golfpose lacks lies on the nearest that it has."""

    def ours(name):
        side = name.split("_")[0]
        near = next((f"{side}_{own}" for word, own in _NEAREST.items() if word in name), name)
        near = {"hip": "root", "neck": "thorax"}.get(near, near.replace("index", "wrist"))
        return GOLFPOSE.index(near if near in GOLFPOSE.keypoints else "head")

    points = TRUTH[:, [ours(name) for name in LAYOUTS[layout]]]
    return np.dstack([points, np.full(points.shape[:2], confidence)])


def assert_limbs_are_true(points, lost=()):
    """`points` (72, 22, 2) has the true limbs in every frame, and nothing in the frames `lost`."""
    assert np.flatnonzero(np.isnan(points[:, LIMBS]).all(axis=(1, 2))).tolist() == list(lost)
    np.testing.assert_allclose(*(np.delete(p[:, LIMBS], list(lost), 0) for p in (points, TRUTH)), atol=0.1)
