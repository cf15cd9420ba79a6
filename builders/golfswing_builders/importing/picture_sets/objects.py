"""A set's annotations as rows of labels, in pixels of the pictures as they are shown."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing_builders.importing.picture_sets.model import PictureSet
from golfswing_builders.importing.picture_sets.pictures import Headers, as_shown
from golfswing_builders.importing.picture_sets.skeleton import Layout
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Visibility

#: Whether the labels are of a picture as its EXIF tag shows it, or as it is stored.
Exif = Literal["shown", "stored"]
#: A model's point is a label from this confidence on.
SURE = 0.5


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `i` is the main row of picture `i`. The further people and objects follow, by picture."""

    picture: Ints
    crowd: Mask
    #: (N, K, 2), NaN where there is no label.
    points: Floats
    hidden: Mask
    confidence: Floats | None
    boxes: dict[str, Floats]
    #: Where the file states one; else NaN.
    areas: dict[str, Floats]


def make_rows(
    found: PictureSet,
    layout: Layout,
    headers: Headers,
    *,
    by_model: bool,
    own: bool,
    exif: Exif | None,
    where: object,
) -> Rows:
    """`own` says that the annotations state their rows, as those of our COCO export do."""
    annotations, skeleton = found.annotations, layout.skeleton
    count, total = len(annotations), len(skeleton.keypoints)
    limits.IMPORT_NUMBERS.check((count + len(found.pictures)) * (5 * len(skeleton.parts) + 3 * total), where)
    picture, category, crowd, stated = (
        np.array([getattr(one, name) for one in annotations], np.int64)
        for name in ("picture", "category", "crowd", "row")
    )
    box, area = (
        np.array([one.box for one in annotations], float),
        np.array([one.area for one in annotations], float),
    )
    triples = np.zeros((count, total, 3))
    for number, members in enumerate(layout.points):
        rows = [row for row in np.flatnonzero(category == number).tolist() if annotations[row].points]
        if rows:
            values = b"".join(bytes(annotations[row].points) for row in rows)  # type: ignore[arg-type]
            triples[np.ix_(rows, members)] = np.frombuffer(values).reshape(len(rows), -1, 3)
    points, hidden, confidence = _read_flags(found, triples, picture, by_model, where)

    low, high = np.fmin.reduce(points, axis=1, initial=np.nan), np.fmax.reduce(points, axis=1, initial=np.nan)
    if (unboxed := ~(box[:, 2] * box[:, 3] > 0) & np.isfinite(low[:, 0])).any():
        box[unboxed] = np.hstack([low, high - low])[unboxed]
        found.notes.append(
            f"Objects with no box, which got the box round their keypoints: {unboxed.sum():,}."
        )
    if found.normalised:
        points, box = (
            points * _sizes(headers, exif)[picture, None],
            box * np.tile(_sizes(headers, exif)[picture], 2),
        )
    if (exif or _labelled_as(found, headers, picture, box, where)) == "stored":
        turn = headers.orientation[picture], headers.stored_px[picture]
        points, corners = (
            as_shown(points, *turn),
            as_shown(np.stack([box[:, :2], box[:, :2] + box[:, 2:]], 1), *turn),
        )
        box = np.where(turn[0][:, None] > 1, np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)]), box)

    has_points = np.isfinite(points[..., 0])
    number = stated if own else _row_numbers(layout, picture, category, crowd, has_points.any(axis=1), box)
    row, pictures, crowds = _rows(len(found.pictures), picture, crowd, number)
    size = len(pictures)
    result = Rows(
        pictures, crowds, np.full((size, total, 2), np.nan), np.zeros((size, total), bool),
        None if confidence is None else np.zeros((size, total)), {}, {},
    )  # fmt: skip
    which, point = np.nonzero(has_points)
    result.points[row[which], point], result.hidden[row[which], point] = (
        points[has_points],
        hidden[has_points],
    )
    if confidence is not None and result.confidence is not None:
        np.maximum.at(result.confidence, row, confidence)
    for kind, part in enumerate(layout.parts):
        result.boxes[part], result.areas[part] = np.full((size, 4), np.nan), np.full(size, np.nan)
        result.boxes[part][row[category == kind]] = box[category == kind]
        result.areas[part][row[category == kind]] = np.where((area > 0) & ~np.isnan(box[:, 0]), area, np.nan)[
            category == kind
        ]
    return result


def _read_flags(
    found: PictureSet, triples: Floats, picture: Ints, by_model: bool, where: object
) -> tuple[Floats, Mask, Floats | None]:
    """The points, NaN with no label; which are hidden; and a model's confidence, if the flags are that."""
    points, flags = triples[..., :2], np.nan_to_num(triples[..., 2])
    placed = np.isfinite(points).all(axis=-1) & points.any(axis=-1)
    odd, confidence = ~np.isin(flags, list(Visibility)), None
    if odd.any() and by_model and flags.max() < Visibility.IN_VIEW:
        confidence, flags = flags.clip(0, 1), np.where(flags >= SURE, Visibility.IN_VIEW, 0)
        found.notes.append(f"The files give a confidence for each point. A point below {SURE} has no label.")
    elif odd.any():
        row, point = np.argwhere(odd)[0]
        raise GolfSwingError(
            f"{where}: a keypoint of {found.pictures[picture[row]].name} has the visibility "
            f"{flags[row, point]:g}, and not 0, 1 or 2. If that is a model's confidence, use --labelled-by "
            f"model."
        )
    elif flags.max(initial=0) == 1:
        flags = flags * Visibility.IN_VIEW
        found.notes.append("No keypoint has the visibility 2, so 1 is read as in view, and not as hidden.")
    return np.where((placed & (flags > 0))[..., None], points, np.nan), flags == Visibility.HIDDEN, confidence


def _sizes(headers: Headers, exif: Exif | None) -> Ints:
    return headers.stored_px if exif == "stored" else headers.shown_px


def _labelled_as(found: PictureSet, headers: Headers, picture: Ints, box: Floats, where: object) -> Exif:
    """Most tools label a picture as it is shown. A file that lists the stored size may mean either."""
    listed = np.array([one.listed_px or (-1, -1) for one in found.pictures])
    doubtful = (listed == headers.stored_px).all(axis=1) & (listed != headers.shown_px).any(axis=1)
    rows = doubtful[picture] & np.isfinite(box[:, 0])
    if not rows.any():
        return "shown"
    far, sizes = (box[:, :2] + box[:, 2:])[rows], headers.stored_px[picture[rows]]
    fits_stored, fits_shown = ((far <= 1.02 * size).all() for size in (sizes, sizes[:, ::-1]))
    if fits_stored == fits_shown:
        raise GolfSwingError(
            f"{where}: {found.pictures[picture[rows][0]].name} has an EXIF tag that turns it, and is listed "
            f"with its size before the turn. Say which the labels are of: --exif shown, or --exif stored."
        )
    if fits_stored:
        found.notes.append("The labels were of the pictures as stored. They are turned as the EXIF tags say.")
    return "stored" if fits_stored else "shown"


def _row_numbers(
    layout: Layout, picture: Ints, category: Ints, crowd: Ints, has_points: Mask, box: Floats
) -> Ints:
    """Which row of its picture each annotation goes in, the largest with keypoints first.

    A picture's only golfer and only club share a row. Among several, nothing says whose club is whose.
    """
    points = [tuple(members) for members in layout.points]
    # Classes that have the same keypoints cannot share a row.
    slot = np.array([points.index(members) if members else kind for kind, members in enumerate(points)])[
        category
    ]
    order = np.lexsort((-np.nan_to_num(box[:, 2] * box[:, 3]), ~has_points))
    jointed = np.array([*map(bool, points)])[category]
    in_slot, in_kind = _ranks(order, picture, crowd, slot), _ranks(order, picture, crowd, jointed * 1)
    several = np.isin(picture, picture[(in_slot > 0) & (crowd == 0) & jointed])
    return np.where(crowd > 0, np.arange(len(picture)), np.where(several & jointed, in_kind, in_slot))


def _ranks(order: Ints, *keys: Ints) -> Ints:
    """Each item's place among those with the same keys, when all are taken in `order`."""
    order = order[np.lexsort([key[order] for key in keys])]
    starts = np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)
    places, ranks = np.arange(len(order)), np.empty(len(order), np.int64)
    ranks[order] = places - np.maximum.accumulate(places * starts)
    return ranks


def _rows(pictures: int, picture: Ints, crowd: Ints, number: Ints) -> tuple[Ints, Ints, Mask]:
    """The row of each annotation, then each row's picture, and whether it is a crowd."""
    further = (crowd > 0) | (number > 0)
    keys, inverse = np.unique(np.column_stack([picture, crowd, number])[further], axis=0, return_inverse=True)
    row = picture.copy()
    row[further] = pictures + inverse.ravel()
    return (
        row,
        np.concatenate([np.arange(pictures), keys[:, 0]]),
        np.concatenate([np.zeros(pictures, bool), keys[:, 1] > 0]),
    )
