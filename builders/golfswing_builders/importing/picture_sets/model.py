"""What a set's label files say, whatever their format."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Mask
from golfswing_schemas.base import Origin

_SPLIT_WORD = re.compile(r"(?<![a-z])(train(?:ing|val)?|val(?:id|idation)?|dev|test(?:ing)?)(?![a-z])")


@dataclass(slots=True, eq=False)
class Picture:
    #: Its path among the source's files, or the path that it should have.
    name: str
    split: str
    source_id: int
    #: Width and height, if the label file states them.
    listed_px: tuple[int, int] | None = None
    #: The same for all frames of one video, and empty if none is stated.
    video: str = ""
    frame: int | None = None
    fps: float | None = None
    #: Subject, trial and camera, where the file states a subject. The last two may be empty.
    clip: tuple[str, str, str] | None = None
    #: The column `check`, in our own exports.
    check: str | None = None


@dataclass(frozen=True)
class Category:
    name: str
    #: An empty name stands for a keypoint that has none.
    keypoints: tuple[str, ...] = ()
    #: Positions among `keypoints`, from 0.
    links: tuple[tuple[int, int], ...] = ()
    flip_order: tuple[int, ...] = ()
    sigmas: tuple[float, ...] = ()


#: `picture` and `category` are positions in the set's lists; a picture that is left out is −1. The `box` is
#: x, y, width and height, or NaN. In our own exports, `row` says which person of its picture this is part of.
_FIELDS = np.dtype(
    [(name, float) for name in ("picture", "category", "has_points", "area", "crowd", "row")]
    + [("box", float, 4)]
)


class Annotations:
    """A set's labelled objects, packed as doubles: as Python objects they take several times the memory."""

    def __init__(self) -> None:
        self._numbers = array("d")
        #: By category, x, y and COCO's flag of each keypoint, for the objects that have keypoints.
        self.points: dict[int, array[float]] = defaultdict(lambda: array("d"))

    def add(
        self,
        picture: int,
        category: int,
        box: Sequence[float],
        points: Sequence[float],
        area: float = 0,
        crowd: bool = False,
        row: int = 0,
    ) -> None:
        self._numbers.extend((picture, category, bool(points), area, crowd, row, *box))
        self.points[category] += array("d", points)

    @property
    def table(self) -> NDArray[Any]:
        """A writable view, with a record for each object. Nothing can be added while it is held."""
        return np.frombuffer(self._numbers, _FIELDS)

    def triples(self, category: int) -> Floats:
        """(N, K, 3), a view of the points of the objects of a category that have any."""
        count = np.count_nonzero(self.table["has_points"][self.table["category"] == category])
        return np.frombuffer(self.points[category]).reshape(count, -1 if count else 0, 3)


@dataclass(eq=False)
class PictureSet:
    format: str
    label_files: list[str]
    #: Of the content of those, and of the names that they are paired by.
    sha256: str = ""
    pictures: list[Picture] = field(default_factory=list)
    categories: list[Category] = field(default_factory=list)
    annotations: Annotations = field(default_factory=Annotations)
    #: Whether coordinates are shares of the picture's width and height, and not pixels.
    normalised: bool = False
    #: What the files say of the set as a whole.
    title: str = ""
    url: str = ""
    authors: tuple[str, ...] = ()
    licenses: tuple[str, ...] = ()
    origin: Origin = "recorded"
    #: For the card. They name no file.
    notes: list[str] = field(default_factory=list)

    def labelled(self) -> Mask:
        """Whether each picture has an annotation."""
        return np.isin(np.arange(len(self.pictures)), self.annotations.table["picture"])

    def keep(self, kept: Mask) -> None:
        """Leave out the other pictures, and their annotations."""
        places, table = np.append(np.where(kept, kept.cumsum() - 1, -1), -1), self.annotations.table
        table["picture"] = places[table["picture"].astype(int)]
        self.pictures = list(compress(self.pictures, kept))


def split_named(path: str) -> str | None:
    """The split that the last such word in a path names, as in `valid/` or `keypoints_val2017.json`."""
    if words := _SPLIT_WORD.findall(path.lower()):
        return {"tr": "train", "te": "test"}.get(words[-1][:2], "validation")
    return None
