"""Stick figures, which a tiny model can learn in seconds."""

import cv2
import numpy as np

from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.skeleton import GOLFPOSE
from tests.releases import make_clip

#: (22, 2) metres to the picture's right and up, from the floor: someone who faces the camera, with a club.
STANDING = np.array([
    (0, 1), (-0.15, 1), (-0.2, 0.55), (-0.25, 0.1), (0.15, 1), (0.2, 0.55), (0.25, 0.1),
    (0, 1.25), (0, 1.5), (0, 1.62), (0, 1.8),
    (0.22, 1.5), (0.4, 1.3), (0.5, 1.05), (-0.22, 1.5), (-0.1, 1.25), (0.35, 1.05),
    (0.55, 0.9), (0.8, 0.4), (0.8, 0.3), (0.95, 0.3), (0.95, 0.42),
])  # fmt: skip
_COLOURS = np.random.default_rng(0).integers(60, 256, (22, 3)).tolist()


def painted(points, size=(320, 240)):
    picture = np.full((size[1], size[0], 3), 20, np.uint8)
    places = np.rint(points).astype(int).tolist()
    for a, b in GOLFPOSE.link_indices():
        cv2.line(picture, places[a], places[b], (150, 150, 150), 2)
    for place, colour in zip(places, _COLOURS, strict=True):
        cv2.circle(picture, place, 4, colour, -1)
    return picture


def figure_clip(subject, seed=0, frames=4):
    """The figure slides sideways before the front camera, and lifts its club."""
    rng = np.random.default_rng(seed)
    world = np.tile(np.column_stack([rng.uniform(-0.15, 0.15, 22), STANDING]), (frames, 1, 1))
    world[..., 1] += rng.uniform(-0.5, -0.3) + np.linspace(0, 0.6, frames)[:, None]
    world[:, 18:, 2] += np.linspace(0, 0.4, frames)[:, None]
    labels = make_clip(subject, world=world).labels
    return LabelledClip(
        labels, lambda: (encode_jpeg(painted(points), 90) for points in labels["keypoints_2d"])
    )
