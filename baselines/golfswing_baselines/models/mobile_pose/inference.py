"""Inference with mobile-pose: on one crop, with test-time augmentation, and on a whole picture.

A whole picture is searched top-down: first for the golfers' roots, and then in a crop about each.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from golfswing.arrays import Floats
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.mobile_pose.crops import (
    SIDE_PX,
    Picture,
    golfer_height,
    square_about,
    to_picture,
)
from golfswing_schemas.skeleton import GOLFPOSE

#: How many places are kept for each keypoint, for the neighbouring frames to choose among.
CANDIDATES = 3
GOLFERS_PER_VIEW = 3
#: A golfer whose points are on average less sure than this is taken not to be there.
LEAST_BODY = 0.45
#: At each zoom, up to this many roots of at least this chance get a crop.
_MOST_GOLFERS, _LEAST_ROOT = 4, 0.06
#: The search goes through this many zooms, each twice the last, until a golfer has this `Detection.score`.
_LEVELS, _CLEAR = 3, 0.7
#: In a smaller view than this, a golfer who was too small for the last would be too coarse to follow.
_SMALLEST_VIEW_PX = 280
#: Two places within this many pixels of the network's input are one peak.
_SAME_PEAK_PX = 10
#: The extra crops of the multi-scale test: the zoom, a shift down as a share of the side, and a flip.
_TIGHTER_CROPS = ((1.25, 0.035, True), (1.55, 0.075, False))
#: Such a crop may cut the club off. A peak's weight rises from 0 to 1 between these distances from its edge.
_EDGE_PX = (4, 20)


class NetworkOutput(NamedTuple):
    """The outputs of `decoding.PoseWithDecoding` for one picture. Points are pixels of its input."""

    #: As in `Detection`, for the golfer nearest the middle.
    points: Floats
    confidence: Floats
    visible: Floats
    #: (3, 4): the x and y of the likeliest golfers' roots, their heights, and the chance of each.
    golfers: Floats


@dataclass(frozen=True, eq=False)
class Detection:
    """One golfer in one picture, with `CANDIDATES` places for each keypoint, best first.

    `points` (22, 3, 2) are pixels. `confidence` (22, 3) is the chance that the point is there, and `visible`
    (22, 3) that it is in plain view there.
    """

    points: Floats
    confidence: Floats
    visible: Floats

    @property
    def body(self) -> float:
        """The mean confidence of the golfer's points."""
        return float(self.confidence[GOLFER, 0].mean())

    @property
    def score(self) -> float:
        """How clearly this is a golfer: a body, and better with a club."""
        return self.body * float(0.6 + 0.4 * self.confidence[CLUB, 0].mean())

    @property
    def square(self) -> Floats:
        """The crop that suits this pose."""
        return square_about(self.points[0, 0], max(float(golfer_height(self.points[:, 0])), 8))


def detect(engine: Engine, picture: Picture, square: Floats) -> Detection:
    """The golfer in the middle of a square, however unsure. `engine` runs `decoding.PoseWithDecoding`."""
    output = _run_network(engine, picture, square)
    return Detection(to_picture(output.points, square), output.confidence, output.visible)


def detect_with_flip(engine: Engine, picture: Picture, square: Floats) -> Detection:
    """The flip test: each place is the mean of those that the crop and its mirror image give."""
    outputs = _run_network(engine, picture, square), _run_network(engine, picture, square, mirrored=True)
    points = np.hstack([one.points for one in outputs])
    values = np.dstack([points, np.hstack([one.visible for one in outputs])])
    same = np.linalg.norm(points[:, :, None] - points[:, None], axis=-1) < _SAME_PEAK_PX
    weights = same * np.hstack([one.confidence for one in outputs])[:, None] + 1e-12
    confidence = weights.sum(axis=-1) / 2 * ~np.tril(same, -1).any(axis=-1)
    best = np.arange(len(points))[:, None], np.argsort(-confidence)[:, :CANDIDATES]
    means = (weights @ values / weights.sum(axis=-1, keepdims=True))[best]
    return Detection(to_picture(means[..., :2], square), confidence[best], means[..., 2])


def detect_multi_scale(engine: Engine, picture: Picture, square: Floats) -> Detection:
    """The multi-scale test: each place is averaged with the same peak in two tighter crops.

    The confidence stays that of the first crop, as the network is less sure of a golfer who fills its input.
    """
    first = detect(engine, picture, square)
    if first.body < LEAST_BODY:
        return first
    sums, totals = np.zeros_like(first.points), first.confidence + 1e-12
    for zoom, drop, mirrored in _TIGHTER_CROPS:
        closer = square + square[2] * np.array([0, drop, 1 / zoom - 1])
        output = _run_network(engine, picture, closer, mirrored=mirrored)
        inside_px = SIDE_PX / 2 - np.abs(output.points - SIDE_PX / 2).max(axis=-1)
        steps = to_picture(output.points, closer)[:, None] - first.points[:, :, None]
        same = np.linalg.norm(steps, axis=-1) < _SAME_PEAK_PX * square[2] / SIDE_PX
        weights = same * (output.confidence * np.interp(inside_px, _EDGE_PX, (0, 1)))[:, None]
        sums, totals = sums + (weights[..., None] * steps).sum(axis=2), totals + weights.sum(axis=-1)
    return replace(first, points=first.points + sums / totals[..., None])


def _detect_and_recrop(engine: Engine, picture: Picture, square: Floats) -> Detection | None:
    """The golfer in a square, if there is one. A badly placed crop is moved, and run again."""
    golfer = detect(engine, picture, square)
    if golfer.body >= LEAST_BODY / 2 and not same_place(square, golfer.square, within=0.04):
        again = detect(engine, picture, golfer.square)
        golfer = again if again.body >= LEAST_BODY else golfer
    return golfer if golfer.body >= LEAST_BODY else None


def find_golfers(engine: Engine, picture: Picture) -> list[Detection]:
    """The golfers in a picture, clearest first."""
    found: list[Detection] = []
    for views in _views(*picture.size_px):
        guesses = [guess for view in views for guess in _roots(engine, picture, view)]
        guesses.sort(key=lambda guess: -guess[0])
        tried = [golfer.square for golfer in found]
        for _, square in guesses[:_MOST_GOLFERS]:
            if not any(same_place(square, other) for other in tried):
                tried.append(square)
                found += filter(None, [_detect_and_recrop(engine, picture, square)])
        if any(golfer.score >= _CLEAR for golfer in found):
            break
    distinct: list[Detection] = []
    for golfer in sorted(found, key=lambda golfer: -golfer.score):
        if not any(_same_body(golfer, other) for other in distinct):
            distinct.append(golfer)
    return distinct


def same_place(first: Floats, second: Floats, within: float = 0.12) -> bool:
    """Whether two squares frame the same golfer: their middles lie `within` this share of a side."""
    near = np.linalg.norm(first[:2] - second[:2]) < within * max(first[2], second[2])
    return bool(near and abs(np.log(first[2] / second[2])) < 3 * within)


def _same_body(first: Detection, second: Detection) -> bool:
    apart = np.linalg.norm(first.points[GOLFER, 0] - second.points[GOLFER, 0], axis=-1)
    return bool(np.median(apart) < 0.08 * max(first.square[2], second.square[2]))


def _views(width: int, height: int) -> Iterator[list[Floats]]:
    """The whole picture as one square, then as overlapping squares of half the side, and so on."""
    for level in range(_LEVELS):
        side = max(width, height) / 2**level
        if level and side < _SMALLEST_VIEW_PX:
            return
        middles = [
            np.linspace(side / 2, extent - side / 2, 1 + int(np.ceil((extent - side) / (0.8 * side))))
            if extent > side
            else [extent / 2]
            for extent in (width, height)
        ]
        yield [np.array([x, y, side]) for x, y in product(*middles)]


def _roots(engine: Engine, picture: Picture, view: Floats) -> Iterator[tuple[float, Floats]]:
    """How likely each golfer in a view is, and a square about that golfer."""
    for x, y, height_px, chance in _run_network(engine, picture, view).golfers.tolist():
        if chance >= _LEAST_ROOT:
            yield chance, square_about(to_picture(np.array([x, y]), view), height_px * view[2] / SIDE_PX)


def _run_network(
    engine: Engine, picture: Picture, square: Floats, *, mirrored: bool = False
) -> NetworkOutput:
    """One picture at a time is as quick as several, and its result cannot depend on the others.

    If the network is shown the square `mirrored`, the points are mirrored back.
    """
    if (key := (engine, square.tobytes(), mirrored)) not in picture.outputs:
        crop = picture.crop(square)
        rgb = cv2.cvtColor(cv2.flip(crop, 1) if mirrored else crop, cv2.COLOR_BGR2RGB)
        # Copies, as the engine's own arrays would pin its working memory.
        picture.outputs[key] = NetworkOutput(*(output[0].copy() for output in engine(rgb[None])))
    output: NetworkOutput = picture.outputs[key]
    if not mirrored:
        return output
    order = GOLFPOSE.flip_order()
    points = output.points[order] * (-1, 1) + (SIDE_PX - 1, 0)
    return output._replace(points=points, confidence=output.confidence[order], visible=output.visible[order])
