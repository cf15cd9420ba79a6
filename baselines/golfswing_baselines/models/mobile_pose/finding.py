"""Finding golfers of any size in a whole picture: a wide look for their roots, then a close look at each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch.nn import functional

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.models.mobile_pose.framing import cut, golfer_height, square_about, to_picture
from golfswing_baselines.models.mobile_pose.maps import peaks
from golfswing_baselines.models.mobile_pose.network import COARSE_STRIDE, SIDE_PX, Maps

#: The network, from BGR inputs (B, 256, 256, 3) to their maps.
Look = Callable[[Bytes], Maps]

#: How many places are kept for each keypoint, for the neighbouring frames to choose among.
CHOICES = 3
#: A golfer whose points are on average less sure than this is taken not to be there.
LEAST_BODY = 0.45
_LEAST_ROOT, _ROOTS_PER_VIEW, _MOST_GOLFERS = 0.06, 3, 4
#: The search goes on to closer views, down to a quarter of the picture, until it has a golfer this clear.
_CLEAR, _LEVELS = 0.7, 3
#: In a smaller view than this, a golfer who was too small for the last would be too coarse to follow.
_SMALLEST_VIEW_PX = 280


@dataclass(frozen=True, eq=False)
class Sighting:
    """One golfer in one picture, with `CHOICES` places for each keypoint, best first.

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
        """The framing that suits this pose."""
        return square_about(self.points[0, 0], max(float(golfer_height(self.points[:, 0])), 8))


def sight(look: Look, pictures: Sequence[Bytes], squares: Sequence[Floats]) -> list[Sighting]:
    """The golfer in the middle of each picture's square, however unsure."""
    inputs = np.stack([cut(picture, square) for picture, square in zip(pictures, squares, strict=True)])
    points, confidence, visible = (one.cpu().double().numpy() for one in peaks(look(inputs), CHOICES))
    return [
        Sighting(to_picture(points[row], square), confidence[row], visible[row])
        for row, square in enumerate(squares)
    ]


def find_golfers(look: Look, picture: Bytes) -> list[Sighting]:
    """The golfers in a BGR picture, clearest first."""
    found: list[Sighting] = []
    for views in _views(*picture.shape[1::-1]):
        guesses = sorted((one for view in views for one in _roots(look, picture, view)), key=lambda g: -g[0])
        tried = [golfer.square for golfer in found]
        for _, square in guesses[:_MOST_GOLFERS]:
            if not any(same_place(square, other) for other in tried):
                tried.append(square)
                found += _close_look(look, picture, square)
        if any(golfer.score >= _CLEAR for golfer in found):
            break
    distinct: list[Sighting] = []
    for golfer in sorted(found, key=lambda golfer: -golfer.score):
        if not any(_same_body(golfer, other) for other in distinct):
            distinct.append(golfer)
    return distinct


def same_place(first: Floats, second: Floats, within: float = 0.12) -> bool:
    """Whether two squares frame the same golfer: their middles lie `within` this share of a side."""
    near = np.linalg.norm(first[:2] - second[:2]) < within * max(first[2], second[2])
    return bool(near and abs(np.log(first[2] / second[2])) < 3 * within)


def _same_body(first: Sighting, second: Sighting) -> bool:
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


def _roots(look: Look, picture: Bytes, view: Floats) -> Iterator[tuple[float, Floats]]:
    """How likely each golfer in a view is, and a square about that golfer."""
    maps = look(cut(picture, view)[None])
    chances = maps.root.sigmoid()
    highest = (chances * (chances == functional.max_pool2d(chances, 3, 1, 1))).flatten()
    best = torch.topk(highest, _ROOTS_PER_VIEW)
    for chance, cell in zip(best.values.tolist(), best.indices.tolist(), strict=True):
        if chance >= _LEAST_ROOT:
            row, column = divmod(cell, SIDE_PX // COARSE_STRIDE)
            root = to_picture((np.array([column, row]) + 0.5) * COARSE_STRIDE - 0.5, view)
            yield chance, square_about(root, view[2] * maps.height[0, row, column].clamp(-3, 1).exp().item())


def _close_look(look: Look, picture: Bytes, square: Floats) -> list[Sighting]:
    """The golfer in a square, if there is one. A poor framing is mended first."""
    (golfer,) = sight(look, [picture], [square])
    if golfer.body >= LEAST_BODY / 2 and not same_place(square, golfer.square, within=0.04):
        (again,) = sight(look, [picture], [golfer.square])
        golfer = again if again.body >= LEAST_BODY else golfer
    return [golfer] if golfer.body >= LEAST_BODY else []
