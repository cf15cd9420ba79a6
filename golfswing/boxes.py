"""The box round each part of a skeleton, and when there is none.

A part has a box, or is out of the picture, or is ignored: a point that would move its box is missing, so
the box is not known. Whatever a model finds of an ignored part counts neither for it nor against it.
"""

import numpy as np

from golfswing.arrays import Floats, Mask, find
from golfswing.geometry.projection import in_image
from golfswing.labels import Labels, concatenate, take
from golfswing_schemas.manifest import Labeller
from golfswing_schemas.skeleton import Skeleton


def corners(boxes: Floats) -> Floats:
    """(N, 4) from x, y, width, height to x1, y1, x2, y2."""
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def incomplete(pixels: Floats, skeleton: Skeleton, part: str) -> Mask:
    """Whether each pose of `pixels` (T, K, 2) lacks a point that would move the part's box."""
    known = np.isfinite(pixels[..., 0] + pixels[..., 1])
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


def ignored(labels: Labels, skeleton: Skeleton, part: str, labelled_by: Labeller = "markers") -> Mask:
    """The rows in which a part's box is not known. Reads `keypoints_2d`, `source_id` and `box_PART`.

    With mocap, those are the `incomplete` rows, even where format 1 stored a box, unless the box was
    imported. With people's or a model's labels, they are the rows with no box. But in an imported picture,
    no box means that there is no such object.
    """
    imported, boxed = labels["source_id"] >= 0, ~np.isnan(labels[f"box_{part}"][:, 0])
    if labelled_by != "markers":
        return np.asarray(~boxed & ~imported)
    return incomplete(labels["keypoints_2d"], skeleton, part) & ~(imported & boxed)


def object_columns(skeleton: Skeleton) -> list[str]:
    """What `objects_of` needs of the labels."""
    boxes = [f"{kind}_{part}" for kind in ("box", "area") for part in skeleton.parts]
    return ["id", "width", "height", "source_id", "keypoints_2d", *boxes]


def objects_of(labels: Labels, others: Labels | None, skeleton: Skeleton, labelled_by: Labeller) -> Labels:
    """The rows of `labels`, each followed by the rows of `others` in the same picture, with `ignored_PART`.

    Where a part is ignored, its box and area are those of the region to ignore: a crowd, or the whole image.
    """
    labels, count = dict(labels), len(labels["id"])
    whole = np.column_stack([np.zeros((count, 2)), labels["width"], labels["height"]])
    for part in skeleton.parts:
        unknown = labels[f"ignored_{part}"] = ignored(labels, skeleton, part, labelled_by)
        labels[f"box_{part}"] = np.where(unknown[:, None], whole, labels[f"box_{part}"])
        labels[f"area_{part}"] = np.where(unknown, whole[:, 2] * whole[:, 3], labels[f"area_{part}"])
    if others is None or not (in_frames := np.isin(others["id"], labels["id"])).any():
        return labels
    others = take(others, in_frames)
    others |= {f"ignored_{p}": others["crowd"] & ~np.isnan(others[f"area_{p}"]) for p in skeleton.parts}
    order = np.concatenate([np.arange(count), find(others["id"], labels["id"])]).argsort(kind="stable")
    return take(concatenate([labels, others]), order)
