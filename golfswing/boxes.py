"""The box round each part of a skeleton, and when there is none.

A part has a box, or is out of the picture, or is ignored: a point that would move its box is missing, so
the box is not known. Whatever a model finds of an ignored part counts neither for it nor against it.
"""

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.projection import in_image
from golfswing.labels import Labels
from golfswing_schemas.skeleton import Skeleton


def incomplete(pixels: Floats, skeleton: Skeleton, part: str) -> Mask:
    """Whether each pose of `pixels` (T, K, 2) lacks a point that would move the part's box."""
    known = np.asarray(np.isfinite(pixels).all(axis=-1))
    members = [skeleton.parts[name] for name in skeleton.parts[part].union or [part]]
    groups = [group for member in members for group in member.outline or [(k,) for k in member.keypoints]]
    present = [known[:, [*map(skeleton.index, group)]].any(axis=1) for group in groups]
    return np.asarray(~np.all(present, axis=0))


def box_columns(pixels: Floats, size_px: tuple[int, int], skeleton: Skeleton) -> Labels:
    """The columns `box_PART` (T, 4) and `area_PART` (T,) of the poses `pixels` (T, K, 2).

    A box is x, y, width and height, clipped to the image. The area is that of the unclipped box. Both are
    NaN for a part that is `incomplete` or has no point in the image.
    """
    visible, lows, highs = in_image(size_px, pixels), {}, {}
    for part in skeleton.classes:
        members, margin = skeleton.part_indices(part), skeleton.parts[part].margin_px
        points = np.where(visible[:, members, None].any(axis=1, keepdims=True), pixels[:, members], np.nan)
        lows[part] = np.fmin.reduce(points, axis=1) - margin
        highs[part] = np.fmax.reduce(points, axis=1) + 1.2 * margin

    columns = {}
    for part, definition in skeleton.parts.items():
        low = np.fmin.reduce([lows[name] for name in definition.union or [part]])
        high = np.fmax.reduce([highs[name] for name in definition.union or [part]])
        low[incomplete(pixels, skeleton, part)] = np.nan
        corner = np.clip(low, 0, size_px)
        columns[f"box_{part}"] = np.hstack([corner, np.clip(high, 0, size_px) - corner])
        columns[f"area_{part}"] = (high - low).prod(axis=1)
    return columns


def ignored(labels: Labels, skeleton: Skeleton, part: str) -> Mask:
    """The rows in which a part's box is not known. Reads `keypoints_2d`, `source_id` and `box_PART`.

    Format 1 stored a box round whatever points there were, and such a row is ignored too. A box that was
    imported was not made from our points, and stands.
    """
    imported = (labels["source_id"] >= 0) & ~np.isnan(labels[f"box_{part}"][:, 0])
    return incomplete(labels["keypoints_2d"], skeleton, part) & ~imported
