"""Boxes in another format, or of other classes than they name."""

from dataclasses import replace

import numpy as np

from golfswing_eval.tasks.boxes import overlaps
from golfswing_eval.tasks.detection import DetectionCase
from golfswing_eval.truth.frames import ReleaseFrames

# By how much another reading must fit better, in recall or mean IoU.
_BOX_GAIN = 0.25


def mistake(case: DetectionCase, classes_stated: bool) -> str | None:
    """The mistake that boxes plainly hold, or None. Classes that the user has stated are not doubted."""
    if recall(case) > 1 - _BOX_GAIN:
        return None
    start, size = np.hsplit(case.detections.values, 2)
    formats = {
        "corners, x1, y1, x2, y2": (start, size - start),
        "given by their centres": (start - size / 2, size),
    }
    for name, (corner, sides) in formats.items():
        other = replace(case, detections=replace(case.detections, values=np.hstack([corner, sides])))
        if (sides >= 0).all() and recall(other) > recall(case) + _BOX_GAIN:
            return f"the boxes are {name}. Write the left, the top, the width and the height."
    return None if classes_stated else _other_classes(case)


def recall(case: DetectionCase) -> float:
    """The share of objects found, over all thresholds."""
    taken, wanted = case.matches.taken, ~case.objects.ignored
    return float(wanted[taken[taken >= 0]].sum() / max(wanted.sum() * len(taken), 1))


def _other_classes(case: DetectionCase) -> str | None:
    found, objects = case.detections, case.objects
    if isinstance(case.frames, ReleaseFrames):
        for number, part in enumerate(case.classes):
            rows = np.flatnonzero(found.category == number)
            fit = overlaps(case.submission, rows, found.frame, case.frames)
            best = max(fit, key=fit.__getitem__)
            if fit[best] > fit[part] + _BOX_GAIN:
                return (
                    f"boxes would be scored as {part} (mean IoU {fit[part]:.2f}), but they cover {best} "
                    f"({fit[best]:.2f}). Check --part, or say what each number stands for with --categories."
                )
    elif len(case.classes) > 1 and recall(case) < 0.05:
        alike = replace(objects, category=objects.category * 0)
        classless = replace(case, objects=alike, detections=replace(found, category=found.category * 0))
        if recall(classless) > recall(case) + _BOX_GAIN:
            return (
                "the boxes lie on objects of other classes than they name. Say what each number stands for "
                f"with --categories; the classes are {', '.join(case.classes[:10])}."
            )
    return None
