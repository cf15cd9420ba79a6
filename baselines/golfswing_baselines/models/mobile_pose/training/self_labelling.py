"""Better labels for the photographs, from a model that was trained on the first ones."""

from dataclasses import replace

import cv2
import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing_baselines.data.parts import CLUB
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.mobile_pose.finding import detect_with_flip
from golfswing_baselines.models.mobile_pose.framing import Picture, golfer_height, square_about
from golfswing_baselines.models.mobile_pose.training.photos import Photo
from golfswing_baselines.models.mobile_pose.training.scenes import POINTS, Golfer

#: The model is sure of a point if two framings give it this confidence, and places this near each other.
_SURE, _SAME = 0.6, 0.025
#: It agrees with a label that lies this near. Both distances are in heights of the golfer.
_AGREES = 0.04
#: A golfer's points spread at most this far sideways, over how far they spread up and down.
_WIDEST = 0.5
_UPRIGHT_VIDEO = 9 / 16
_HOSEL = CLUB.start + 1


def relabelled(photo: Photo, engine: Engine) -> Photo:
    """The photograph with the model's points where it is sure, and where no box says otherwise."""
    given = photo.golfer
    sideways, upward = np.nanstd(given.points[: CLUB.start], axis=0)
    widen = float(np.clip(_WIDEST * upward / sideways, _UPRIGHT_VIDEO, photo.widen))
    stretch = np.array([widen, 1])
    picture = Picture(np.asarray(cv2.resize(photo.picture, None, fx=widen, fy=1), np.uint8))
    found, sure = _consensus(engine, picture, (given.root + 0.5) * stretch - 0.5, given.height_px)
    height_px = float(golfer_height(found)) if sure[: CLUB.start].mean() > 0.7 else given.height_px
    found = (found + 0.5) / stretch - 0.5

    beyond = np.linalg.norm((np.abs(found - given.points) - given.regions).clip(0) * stretch, axis=-1)
    exact, boxed = (given.weights > 0) & (given.regions[:, 0] == 0), np.arange(POINTS) >= _HOSEL
    # A head that was painted out cannot be seen, and the simulator alone teaches turned shoulders.
    taken = sure & np.where(boxed, (beyond == 0) & (given.weights == 1), given.regions[:, 0] == 0)
    points = np.where(taken[:, None], found, given.points)
    agreed = exact & (beyond < _AGREES * height_px)
    points[agreed] = (found + given.points)[agreed] / 2
    weights, regions = np.where(taken, 1, given.weights), given.regions * ~taken[:, None]
    # By now the model can follow a shaft to its end, even with no head there.
    weights[_HOSEL] = weights[_HOSEL] > 0
    return replace(photo, golfer=Golfer(points, weights, points[0], height_px, regions), widen=widen)


def _consensus(engine: Engine, picture: Picture, root: Floats, height_px: float) -> tuple[Floats, Mask]:
    """The mean points (22, 2) of a near and a far framing, each also in a mirror, and which are sure."""
    near, far = (
        detect_with_flip(engine, picture, square_about(root, zoom * height_px)) for zoom in (0.9, 1.1)
    )
    first, second = near.points[:, 0], far.points[:, 0]
    sure = np.minimum(near.confidence, far.confidence)[:, 0] > _SURE
    return (first + second) / 2, sure & (np.linalg.norm(first - second, axis=-1) < _SAME * height_px)
