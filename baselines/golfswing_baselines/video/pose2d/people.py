"""Everyone in one frame, with 2D points, and with a club if they hold one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.data.parts import CLUB, GOLFER, JOINT, WRISTS
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.mobile_pose.crops import Picture
from golfswing_baselines.models.mobile_pose.inference import find_golfers
from golfswing_schemas.skeleton import GOLFPOSE

if TYPE_CHECKING:
    from golfswing_baselines.models.base import BottomUp, Boxes, Detector, Poses, TopDown

    PoseModel = TopDown[Any] | BottomUp[Any]

#: A golfer or a club whose points are on average less sure than this is taken not to be there.
LEAST_CONFIDENCE = 0.25
_LEAST_BOX_SCORE, _MOST_BOXES = 0.3, 4
#: How far the lower end of the grip may be from the wrists, in diagonals of the body.
_REACH = 0.3


@dataclass(frozen=True, eq=False)
class Person:
    """`points` (22, 2) in pixels and their `confidence` (22,). Club points that were not found are NaN."""

    points: Floats
    confidence: Floats

    @cached_property
    def box(self) -> Floats:
        """x1, y1, x2, y2 about the body. The club is left out, as it sweeps half the picture."""
        return np.concatenate([self.points[GOLFER].min(axis=0), self.points[GOLFER].max(axis=0)])

    @property
    def size_px(self) -> float:
        return float(np.linalg.norm(self.box[2:] - self.box[:2]))


PeopleFinder = Callable[[Picture], list[Person]]


def find_with_mobile_pose(engine: Engine, picture: Picture) -> list[Person]:
    golfers = find_golfers(engine, picture)
    poses = ((golfer.points[:, 0], golfer.confidence[:, 0]) for golfer in golfers)
    return [with_club(points[GOLFER], sure[GOLFER], [(points[CLUB], sure[CLUB])]) for points, sure in poses]


def find_people(
    picture: Bytes, detector: "Detector[Any] | None", models: Sequence["PoseModel"]
) -> list[Person]:
    """With one model of the golfer with the club, or one of the golfer and perhaps one of the club."""
    boxes = detector.detect(picture) if detector else None
    classes = detector.config.target.box_classes if detector else ()
    found = {model.config.part: _poses(picture, model, boxes, classes) for model in models}
    bodies = found[JOINT] if JOINT in found else found["golfer"]
    people, clubs = [], []
    if "club" in found:
        clubs = list(zip(found["club"].points, found["club"].confidence, strict=True))
    for points, confidence in zip(bodies.points, bodies.confidence, strict=True):
        if confidence[GOLFER].mean() < LEAST_CONFIDENCE:
            continue
        if JOINT in found:
            clubs = [(points[CLUB], confidence[CLUB])]
        people.append(with_club(points[GOLFER], confidence[GOLFER], clubs))
    return people


def with_club(body: Floats, confidence: Floats, clubs: Sequence[tuple[Floats, Floats]]) -> Person:
    """A body (17, 2) with the surest of the clubs, as points (5, 2) and confidence, that is in its hands."""
    hands, reach = body[WRISTS].mean(axis=0), _REACH * np.linalg.norm(np.ptp(body, axis=0))
    held = [
        (points, sure)
        for points, sure in clubs
        if sure.mean() >= LEAST_CONFIDENCE and np.linalg.norm(points[0] - hands) <= reach
    ]
    count = len(GOLFPOSE.names("club"))
    club, sure = max(
        held, key=lambda club: club[1].mean(), default=(np.full((count, 2), np.nan), np.zeros(count))
    )
    # A head that is blurred or out of view is put just anywhere, however clear the grip is.
    club = np.where(sure[:, None] >= LEAST_CONFIDENCE, club, np.nan)
    return Person(np.vstack([body, club]), np.concatenate([confidence, sure]))


def _poses(picture: Bytes, model: "PoseModel", boxes: "Boxes | None", classes: Sequence[str]) -> "Poses":
    from golfswing_baselines.models.base import BottomUp, Poses  # They import torch.

    if isinstance(model, BottomUp):
        return model.find(picture)
    if boxes is not None:
        wanted = (boxes.classes == classes.index(model.config.part)) & (boxes.scores >= _LEAST_BOX_SCORE)
        if len(corners := boxes.corners[wanted][:_MOST_BOXES]):
            return model.estimate([picture] * len(corners), corners)
    return Poses(np.empty((0, 0, 2)), np.empty((0, 0)), np.empty(0))
