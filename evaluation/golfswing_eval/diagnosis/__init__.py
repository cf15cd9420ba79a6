"""Mistakes that would give a plausible score, such as other units, other axes or swapped sides.

Each is undone in turn, and named only if the predictions then fit the truth plainly better. So a model that
is merely bad is still scored.
"""

import numpy as np

from golfswing_eval.diagnosis import boxes, poses
from golfswing_eval.options import Options
from golfswing_eval.tasks.detection import DetectionCase
from golfswing_eval.tasks.events import EventCase
from golfswing_eval.tasks.in_box import InBoxCase
from golfswing_eval.tasks.pose3d import PoseCase

# By how much another split must fit better, in mean IoU or OKS; and another reading of events, in PCE.
_SPLIT_GAIN, _PCE_GAIN = 0.05, 0.25


def find_mistake(case: DetectionCase | InBoxCase | PoseCase | EventCase, options: Options) -> str | None:
    """The mistake that the predictions plainly hold, with its remedy, or None."""
    if isinstance(case, EventCase):
        own = np.nansum(case.correct(case.predicted))
        least = own + max(_PCE_GAIN * np.isfinite(case.predicted + case.true).sum(), 3)
        better = (message for message, frames in case.alternatives if np.nansum(case.correct(frames)) > least)
        return next(better, None)
    if case.submission.facts.given == ("nothing",):  # One pose for all cameras looks like one in the world.
        return None
    if isinstance(case, PoseCase):
        return poses.other_units(case) or poses.mistake_3d(case)
    values = case.submission.values
    low, high = (extreme.reduce(values, axis=None, initial=np.nan) for extreme in (np.fmin, np.fmax))
    true = case.corners if isinstance(case, InBoxCase) else case.objects.box
    if true.max(initial=0) > 10 and -2 <= low < high <= 2:
        return "all coordinates are within ±2, so they look normalised. Give pixels of the image."
    if isinstance(case, InBoxCase):
        return None
    if case.points:
        return poses.own_labels(case) or poses.mistake_2d(case, case.points)
    if values.size and (~case.objects.ignored).sum() >= poses.MIN_OBJECTS:
        return boxes.mistake(case, classes_stated=bool(options.categories))
    return None


def other_split(case: DetectionCase, others: list[DetectionCase]) -> str | None:
    """The mistake of giving another split's predictions, or None.

    It can go unnoticed, as every split may use the same source ids, and all golfers stand in one place.
    """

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
    if len(case.matches.kept) and boxes.recall(case) == 0:
        return f"no prediction matches any object of the split '{split}', {cause}. Check --split and --part."
    return None
