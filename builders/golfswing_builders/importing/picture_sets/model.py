"""What a set's label files say, whatever their format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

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


class Annotation(NamedTuple):
    #: Positions in the set's `pictures` and `categories`.
    picture: int
    category: int
    #: x, y, width and height; NaN if there is none.
    box: Sequence[float]
    #: x, y and COCO's flag for each of the category's keypoints, or nothing.
    points: Sequence[float] = ()
    area: float = 0
    crowd: bool = False
    #: In our own exports, which person or object of its picture this is a part of.
    row: int = 0


@dataclass(eq=False)
class PictureSet:
    format: str
    label_files: list[str]
    #: Of the content of those, and of the names that they are paired by.
    sha256: str = ""
    pictures: list[Picture] = field(default_factory=list)
    categories: list[Category] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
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


def split_named(path: str) -> str | None:
    """The split that the last such word in a path names, as in `valid/` or `keypoints_val2017.json`."""
    if words := _SPLIT_WORD.findall(path.lower()):
        return {"tr": "train", "te": "test"}.get(words[-1][:2], "validation")
    return None
