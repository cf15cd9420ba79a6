"""A set's annotations as rows of labels, in pixels of the pictures as they are shown."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints, Mask
from golfswing_builders.importing.picture_sets.model import PictureSet
from golfswing_builders.importing.picture_sets.pictures import Headers, as_shown
from golfswing_builders.importing.picture_sets.skeleton import Layout
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Labeller
from golfswing_schemas.skeleton import Visibility

#: Whether the labels are of a picture as its EXIF tag shows it, or as it is stored.
Exif = Literal["shown", "stored"]
#: A model's point is a label from this confidence on.
MIN_CONFIDENCE = 0.5


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `i` is the main row of picture `i`. The further people and objects follow, by picture."""

    picture: Ints
    crowd: Mask
    #: (N, K, 2), NaN where there is no label.
    points: Floats
    hidden: Mask
    confidence: NDArray[np.float32] | None
    boxes: dict[str, Floats]
    #: Where the file states one; else NaN.
    areas: dict[str, Floats]


def make_rows(
    found: PictureSet,
    layout: Layout,
    headers: Headers,
    labelled_by: Labeller,
    rows_stated: bool,
    exif: Exif | None,
    where: object,
) -> Rows:
    """Uses up `found.annotations`. With `rows_stated`, each names its row, as in our COCO export."""
    skeleton = layout.skeleton
    numbers = 5 * len(skeleton.parts) + 3 * len(skeleton.keypoints)
    table = found.annotations.table
    limits.IMPORT_NUMBERS.check((len(table) + len(found.pictures)) * numbers, where)
    points, flags = _take_points(found, layout)
    # CVAT gives a skeleton with all its points out of the picture a box of no size.
    kept = (table["picture"] >= 0) & ((table["box"][:, 2:] > 0).any(axis=1) | (flags > 0).any(axis=1))
    if not kept.all():
        table, points, flags = table[kept], points[kept], flags[kept]
    picture, category, crowd, stated = (
        table[name].astype(np.int64) for name in ("picture", "category", "crowd", "row")
    )
    box, area = table["box"], table["area"]
    hidden, confidence = _read_flags(found, points, flags, picture, labelled_by == "model", where)
    low, high = (end.reduce(points, axis=1, initial=np.nan) for end in (np.fmin, np.fmax))
    has_points = np.isfinite(low[:, 0])
    if (unboxed := ~(box[:, 2] * box[:, 3] > 0) & has_points).any():
        box[unboxed] = np.hstack([low, high - low])[unboxed]
        found.notes.append(
            f"Objects with no box, which got the box round their keypoints: {unboxed.sum():,}."
        )
    if found.normalised:
        sizes = (headers.stored_px if exif == "stored" else headers.shown_px)[picture]
        points *= sizes[:, None]
        box *= np.tile(sizes, 2)
    if (exif or _labelled_as(found, headers, picture, box, where)) == "stored":
        turned = headers.orientation[picture] > 1
        turn = headers.orientation[picture[turned]], headers.stored_px[picture[turned]]
        corners = as_shown(np.stack([box[:, :2], box[:, :2] + box[:, 2:]], axis=1)[turned], *turn)
        points[turned] = as_shown(points[turned], *turn)
        box[turned] = np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])

    number = stated if rows_stated else _row_numbers(layout, picture, category, crowd, has_points, box)
    row, pictures, crowds = _rows(len(found.pictures), picture, crowd, number)

    def by_row(values: NDArray[Any], blank: float) -> NDArray[Any]:
        """The annotations of one row have different keypoints, or agree."""
        rows = np.full((len(pictures), *values.shape[1:]), blank, values.dtype)
        for kind, members in enumerate(layout.points):
            mine = np.flatnonzero(category == kind)
            for point in members:  # One at a time, to save memory.
                rows[row[mine], point] = np.fmax(rows[row[mine], point], values[mine, point])
        return rows

    boxes, areas = {}, {}
    for kind, part in enumerate(layout.parts):
        chosen = (category == kind) & ~np.isnan(box[:, 0])
        boxes[part], areas[part] = np.full((len(pictures), 4), np.nan), np.full(len(pictures), np.nan)
        boxes[part][row[chosen]] = box[chosen]
        areas[part][row[chosen]] = np.where(area > 0, area, np.nan)[chosen]
    confidence = None if confidence is None else by_row(confidence, 0)
    return Rows(pictures, crowds, by_row(points, np.nan), by_row(hidden, False), confidence, boxes, areas)


def _take_points(found: PictureSet, layout: Layout) -> tuple[Floats, NDArray[np.float32]]:
    """Each annotation's points (N, K, 2) and flags (N, K). The packed ones go, to make room."""
    annotations, total = found.annotations, len(layout.skeleton.keypoints)
    table = annotations.table
    points, flags = np.zeros((len(table), total, 2)), np.zeros((len(table), total), np.float32)
    for kind, members in enumerate(layout.points):
        rows = np.flatnonzero((table["category"] == kind) & (table["has_points"] > 0))
        if len(rows) and members:
            # In YOLO, a class with fewer keypoints than another is padded.
            triples, places = annotations.triples(kind)[:, : len(members)], (rows[:, None], members)
            points[places] = triples[..., :2]
            flags[places] = np.nan_to_num(triples[..., 2], copy=False).clip(-1e9, 1e9, out=triples[..., 2])
    annotations.points.clear()
    return points, flags


def _read_flags(
    found: PictureSet,
    points: Floats,
    flags: NDArray[np.float32],
    picture: Ints,
    by_model: bool,
    where: object,
) -> tuple[Mask, NDArray[np.float32] | None]:
    """Set points with no label to NaN. Returns the hidden ones, and the flags if they are confidences."""
    odd = (flags != Visibility.ABSENT) & (flags != Visibility.HIDDEN) & (flags != Visibility.IN_VIEW)
    labelled, hidden, confidence = flags > 0, flags == Visibility.HIDDEN, None
    if odd.any() and by_model and flags.max() < Visibility.IN_VIEW:
        confidence, labelled, hidden[:] = flags.clip(0, 1), flags >= MIN_CONFIDENCE, False
        found.notes.append(
            f"The files give a confidence for each point. A point below {MIN_CONFIDENCE} has no label."
        )
    elif odd.any():
        row, point = np.argwhere(odd)[0]
        raise GolfSwingError(
            f"{where}: a keypoint of {found.pictures[picture[row]].name} has the visibility "
            f"{flags[row, point]:g}, and not 0, 1 or 2. If that is a model's confidence, use --labelled-by "
            f"model."
        )
    elif flags.max(initial=0) == 1:
        hidden[:] = False
        found.notes.append("No keypoint has the visibility 2, so 1 is read as in view, and not as hidden.")
    points[~(labelled & np.isfinite(points).all(axis=-1) & points.any(axis=-1))] = np.nan
    return hidden, confidence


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
    slots = np.array([points.index(members) if members else kind for kind, members in enumerate(points)])
    order = np.lexsort((-np.nan_to_num(box[:, 2] * box[:, 3]), ~has_points))
    has_skeleton = np.array([*map(bool, points)])[category]
    in_slot = _ranks(order, picture, crowd, slots[category])
    in_kind = _ranks(order, picture, crowd, has_skeleton.astype(np.int64))
    several = np.isin(picture, picture[(in_slot > 0) & (crowd == 0) & has_skeleton])
    return np.where(crowd > 0, np.arange(len(picture)), np.where(several & has_skeleton, in_kind, in_slot))


def _ranks(order: Ints, *keys: Ints) -> Ints:
    """Each item's place among those with the same keys, when all are taken in `order`."""
    order = order[np.lexsort([key[order] for key in keys])]
    starts = np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)
    places, ranks = np.arange(len(order)), np.empty(len(order), np.int64)
    ranks[order] = places - np.maximum.accumulate(np.where(starts, places, 0))
    return ranks


def _rows(pictures: int, picture: Ints, crowd: Ints, number: Ints) -> tuple[Ints, Ints, Mask]:
    """The row of each annotation, then each row's picture, and whether it is a crowd."""
    further = (crowd > 0) | (number > 0)
    keys, inverse = np.unique(np.column_stack([picture, crowd, number])[further], axis=0, return_inverse=True)
    row = picture.copy()
    row[further] = pictures + inverse.ravel()
    crowds = np.concatenate([np.zeros(pictures, bool), keys[:, 1] > 0])
    return row, np.concatenate([np.arange(pictures), keys[:, 0]]), crowds
