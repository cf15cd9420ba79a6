"""Pseudo-labels for the photographs, from a model that was trained on the first ones."""

from dataclasses import replace

import cv2
import numpy as np

from golfswing.arrays import Floats
from golfswing_baselines.data.parts import CLUB, HOSEL
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.mobile_pose.crops import (
    SIDE_PX,
    cut_crop,
    golfer_height,
    square_about,
    to_picture,
)
from golfswing_baselines.models.mobile_pose.inference import NetworkOutput
from golfswing_baselines.models.mobile_pose.training.photos import Photo
from golfswing_baselines.models.mobile_pose.training.samples import POINTS, Golfer
from golfswing_schemas.skeleton import GOLFPOSE

#: The sides of the squares that the model is shown, over the usual one.
_FRAMINGS = (0.75, 0.85, 1, 1.15)
#: The model is sure of a point if its predictions that lie this near the others add up to this confidence.
_SURE, _SAME = 0.5, 0.03
#: A golfer's points spread at most this far sideways, over how far they spread up and down.
_WIDEST = 0.5
_UPRIGHT_VIDEO = 9 / 16


def predictions(engine: Engine, photo: Photo) -> Floats:
    """(views, 22, 4): x and y in the photograph, confidence and visibility, for each crop and its flip."""
    widen, given = _true_widening(photo), photo.golfer
    picture = np.asarray(cv2.resize(photo.picture, None, fx=widen, fy=1), np.uint8)
    stretch = np.array([widen, 1])
    squares = [square_about((given.root + 0.5) * stretch - 0.5, zoom * given.height_px) for zoom in _FRAMINGS]
    crops = np.array([cut_crop(picture, square) for square in squares])[..., ::-1]
    output = NetworkOutput(*engine(np.concatenate([crops, crops[:, :, ::-1]])))
    values = np.dstack([output.points[:, :, 0], output.confidence[:, :, 0], output.visible[:, :, 0]])
    mirrored = values[len(squares) :, GOLFPOSE.flip_order()]
    values[len(squares) :] = mirrored * (-1, 1, 1, 1) + (SIDE_PX - 1, 0, 0, 0)
    for view, square in zip(values, 2 * squares, strict=True):
        view[:, :2] = (to_picture(view[:, :2], square) + 0.5) / stretch - 0.5
    return values


def relabelled(photo: Photo, views: Floats) -> Photo:
    """The photograph with the points that its `predictions` are sure of, where no box says otherwise."""
    given, widen = photo.golfer, _true_widening(photo)
    stretch = np.array([widen, 1])
    places = views[..., :2] * stretch
    # The prediction that most others agree with, and those others.
    weights = (np.linalg.norm(places[:, None] - places, axis=-1) < _SAME * given.height_px) * views[..., 2]
    weights = weights[weights.sum(axis=1).argmax(axis=0), :, np.arange(POINTS)].T + 1e-9
    means = np.einsum("vk,vkc->kc", weights, views) / weights.sum(axis=0)[:, None]
    found, sure = means[:, :2], weights.mean(axis=0) > _SURE
    height_px = float(golfer_height(found * stretch)) if sure[: CLUB.start].mean() > 0.7 else given.height_px

    in_box = (np.abs(found - given.points) < given.regions + 0.01 * height_px).all(axis=-1)
    taken = sure & (in_box | (np.arange(POINTS) < HOSEL))
    points = np.where(taken[:, None], found, given.points)
    weights = np.where(taken & (given.weights == 0), 1, given.weights)
    regions, visible = given.regions * ~taken[:, None], np.where(taken, means[:, 3], -1)
    return replace(photo, golfer=Golfer(points, weights, points[0], height_px, regions, visible), widen=widen)


def _true_widening(photo: Photo) -> float:
    """Less than is usual, if the golfer would be too wide."""
    sideways, upward = np.nanstd(photo.golfer.points[: CLUB.start], axis=0)
    return float(np.clip(_WIDEST * upward / sideways, _UPRIGHT_VIDEO, photo.widen))
