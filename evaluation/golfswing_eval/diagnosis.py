"""Mistakes that would give a plausible score, such as other units, another order of points or other classes.

Each is another reading of the same numbers. It is named only if it fits the truth plainly better than the
numbers as given, so a model that is merely bad is still scored.
"""

from dataclasses import replace

import numpy as np

from golfswing.posefiles import LAYOUTS, point_mapping
from golfswing_eval.options import Options
from golfswing_eval.tasks.boxes import overlaps
from golfswing_eval.tasks.detection import DetectionCase
from golfswing_eval.tasks.frames import ReleaseFrames
from golfswing_eval.tasks.pose3d import PoseCase

# With fewer objects, another reading may fit by chance.
_LEAST_OBJECTS = 10
# By how much another reading of boxes must gain, in recall or mean IoU; and another split, in IoU or OKS.
_BOX_GAIN, _SPLIT_GAIN = 0.25, 0.05


def find_mistake(case: DetectionCase | PoseCase, options: Options) -> str | None:
    """The mistake that the predictions plainly hold, with its remedy, or None."""
    if isinstance(case, PoseCase):
        return _other_units(case)
    values = case.submission.values
    if values.size and case.objects.box.max(initial=0) > 10 and -2 <= values.min() < values.max() <= 2:
        return "all coordinates are within ±2, so they look normalised. Give pixels of the image."
    if not values.size or (~case.objects.ignored).sum() < _LEAST_OBJECTS or _recall(case) > 1 - _BOX_GAIN:
        return None
    if case.points:
        return _other_order(case)
    return _other_box_format(case) or (None if options.categories else _other_classes(case))


def other_split(case: DetectionCase, others: list[DetectionCase]) -> str | None:
    """Source ids are small numbers that every split may use, and golfers all stand in one place."""

    def fit(case: DetectionCase) -> float:
        fits = case.detail().per_frame[np.isin(case.frames.ids, case.submission.id)]
        return float(np.nansum(fits) / max(np.isfinite(fits).sum(), 1))

    split, cause = case.frames.about["split"], "so the ids are probably those of another file"
    if (best := max(others, key=fit, default=None)) and fit(best) > fit(case) + _SPLIT_GAIN:
        other, measure = best.frames.about["split"], "OKS" if case.points else "IoU"
        return (
            f"the predictions fit the split '{other}' better than '{split}' (mean {measure} {fit(best):.2f} "
            f"against {fit(case):.2f}), {cause}. Give --split {other}."
        )
    if len(case.matches.kept) and _recall(case) == 0:
        return f"no prediction matches any object of the split '{split}', {cause}. Check --split and --part."
    return None


def _recall(case: DetectionCase) -> float:
    """The share of objects found, over all thresholds."""
    taken, wanted = case.matches.taken, ~case.objects.ignored
    return float(wanted[taken[taken >= 0]].sum() / max(wanted.sum() * len(taken), 1))


def _other_box_format(case: DetectionCase) -> str | None:
    start, size = np.hsplit(case.detections.values, 2)
    corners = replace(case.detections, values=np.hstack([start, size - start]))
    if (size >= start).all() and _recall(replace(case, detections=corners)) > _recall(case) + _BOX_GAIN:
        return "the boxes are corners, x1, y1, x2, y2. Write x, y, width, height."
    return None


def _other_classes(case: DetectionCase) -> str | None:
    found, objects = case.detections, case.objects
    if isinstance(case.frames, ReleaseFrames):
        for number, part in enumerate(case.classes):
            fit = overlaps(
                case.submission, np.flatnonzero(found.category == number), found.frame, case.frames
            )
            if fit[best := max(fit, key=fit.__getitem__)] > fit[part] + _BOX_GAIN:
                return (
                    f"boxes would be scored as {part} (mean IoU {fit[part]:.2f}), but they cover {best} "
                    f"({fit[best]:.2f}). Check --part, or say what each number stands for with --categories."
                )
    elif len(case.classes) > 1 and _recall(case) < 0.05:
        alike = replace(objects, category=objects.category * 0)
        blind = replace(case, objects=alike, detections=replace(found, category=found.category * 0))
        if _recall(blind) > _recall(case) + _BOX_GAIN:
            return (
                "the boxes lie on objects of other classes than they name. Say what each number stands for "
                f"with --categories; the classes are {', '.join(case.classes[:10])}."
            )
    return None


def _other_order(case: DetectionCase) -> str | None:
    """17 points whose limbs fall into place only in the other order."""
    if not (points := case.points) or len(points.given) != 17:
        return None
    other = "golfer" if points.given[0] == "nose" else "coco"
    values = point_mapping(LAYOUTS["h36m-17" if other == "golfer" else "coco-17"], points.scored).points(
        case.submission.values
    )
    lenient = replace(case, sigmas=np.full(len(points.scored), 0.08))
    rival = replace(lenient, detections=replace(case.detections, values=np.nan_to_num(values)))
    if _recall(rival) > _recall(lenient) + _BOX_GAIN:
        return (
            f"the points were read in the order '{points.layout}', "
            f"but fit only in the order '{other}'. Give --layout {other}."
        )
    return None


def _other_units(case: PoseCase) -> str | None:
    poses = case.submission.values[case.row]
    middle = np.median(poses, axis=1, keepdims=True)
    size, true_size = (
        np.median(np.linalg.norm(poses - middle, axis=-1)),
        np.nanmedian(np.linalg.norm(case.true, axis=-1)),
    )
    if size > 30 * max(true_size, 0.1):
        return (
            f"a typical joint lies {size:,.0f} from the middle of the body, and {true_size:.2f} m in the "
            "labels, so the poses are in millimetres or centimetres. Give metres."
        )
    if np.median(np.linalg.norm(case.points.pick(poses, case.points.skeleton.root) - middle, axis=-1)) > max(
        1.5, 3 * size
    ):
        return (
            "the root lies metres from the hips, as when it holds the trajectory and the other points are "
            "relative to it. Set the root to 0, or add it to the others."
        )
    return None
