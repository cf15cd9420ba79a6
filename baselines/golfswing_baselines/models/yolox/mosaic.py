"""YOLOX's strong augmentation: four scenes in one, with a fifth laid over them."""

from collections.abc import Sequence

import cv2
import numpy as np

from golfswing.arrays import Bytes
from golfswing.crops import placing
from golfswing_baselines.models.shared.detection import GREY, Scene


def mosaic(scenes: Sequence[Scene], size_px: tuple[int, int], rng: np.random.Generator) -> Scene:
    """Four scenes that meet at a random point, seen through a random window of `size_px`."""
    size, double = np.array(size_px), (2 * size_px[0], 2 * size_px[1])
    meeting = np.round(rng.uniform(0.5, 1.5, 2) * size)
    canvas = np.full((double[1], double[0], 3), GREY, np.uint8)
    x, y = meeting.astype(int)
    tiles = []
    for scene, (right, below) in zip(scenes, np.ndindex(2, 2), strict=True):
        corner = np.array(scene.picture.shape[1::-1]) * (1 - right, 1 - below)
        tiles.append(scene.moved(placing(corner, meeting, 1.0), double))
        quarter = np.s_[y:] if below else np.s_[:y], np.s_[x:] if right else np.s_[:x]
        canvas[quarter] = tiles[-1].picture[quarter]
    target = size * rng.uniform(0.4, 0.6, 2)
    window = placing(size * 1.0, target, rng.uniform(0.1, 2), rng.uniform(-10, 10))
    return _together(canvas, tiles).moved(window, size_px)


def mixup(scene: Scene, other: Scene, rng: np.random.Generator) -> Scene:
    """Half of each picture, with the boxes of both."""
    height, width, _ = scene.picture.shape
    zoom = rng.uniform(0.8, 1.6)
    spare = np.maximum(zoom * np.array(other.picture.shape[1::-1]) - (width, height), 0)
    other = other.moved(placing(np.zeros(2), -rng.uniform(0, spare), zoom), (width, height))
    blend = cv2.addWeighted(scene.picture, 0.5, other.picture, 0.5, 0)
    return _together(np.asarray(blend, np.uint8), [scene, other])


def _together(picture: Bytes, scenes: Sequence[Scene]) -> Scene:
    return Scene(picture, np.vstack([s.boxes for s in scenes]), np.concatenate([s.classes for s in scenes]))
