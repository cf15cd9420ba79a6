"""Boxes, lined up with those of a release or a COCO file."""

from collections.abc import Sequence

import numpy as np

from golfswing.arrays import Ints
from golfswing.labels import take
from golfswing_eval.metrics.matching import Detections, box_iou
from golfswing_eval.options import Options
from golfswing_eval.tasks import classes
from golfswing_eval.tasks.detection import DetectionCase
from golfswing_eval.truth.coco_file import Annotations
from golfswing_eval.truth.frames import ReleaseFrames
from golfswing_eval.truth.objects import release_objects
from golfswing_schemas.errors import Problems, some
from golfswing_schemas.submission import Submission


def on_release(
    submission: Submission, frames: ReleaseFrames, options: Options, problems: Problems
) -> DetectionCase:
    """The classes are the skeleton's, or the one `part`. Raises all of `problems`, and its own."""
    skeleton = frames.release.skeleton
    if not skeleton.parts:
        frames.release.require("boxes", "A score of boxes", frames.split)
    skeleton.names(options.part)  # Refuses an unknown part.
    parts = (options.part,) if options.part else skeleton.classes
    frame, found, notes = frames.locate(submission.id, problems), classes.categories_in(submission), []
    unknown = options.ids == "source" and not options.categories and found and not isinstance(found[0], str)
    if len(found) == 1 and (unknown or (found[0] in (None, 0, 1) and not options.categories)):
        meanings = {found[0]: parts[0]}
        if len(parts) > 1:
            problems.add(
                f"all boxes are of one class, which may be {' or '.join(skeleton.parts)}. Say which with "
                "--part. If a detector of several classes found only one, name it, as in --categories "
                f"{1 if found[0] is None else found[0]}={parts[0]}."
            )
    elif unknown:
        problems.raise_if_any(submission.name)
        meanings = _recognise(submission, frame, frames, problems)
        notes = [f"Category {key} is read as {part}, which it covers." for key, part in meanings.items()]
    else:
        likely = parts if len(found) == 1 else skeleton.classes
        names = sorted(skeleton.parts, key=lambda part: part not in likely)
        numbered = options.categories or dict(enumerate(skeleton.classes, submission.first_class))
        meanings = classes.look_up(found, numbered, names, problems)
    if meanings and not set(meanings.values()) & set(parts):
        problems.add(
            f"it has boxes of {some(sorted(set(meanings.values())))}, and none of {' or '.join(parts)}. "
            "Choose another --part."
        )
    problems.raise_if_any(submission.name)
    category = classes.indices(submission, meanings, parts)
    detections = Detections(frame, category, submission.score, submission.values)
    settings = _settings(parts) | {"ids": options.ids, "confirmed_only": options.confirmed_only}
    objects = release_objects(frames, parts)[0]
    return DetectionCase(submission, frames, objects, parts, detections, settings, notes)


def on_file(submission: Submission, file: Annotations, options: Options, problems: Problems) -> DetectionCase:
    """The classes are the file's. Raises all of `problems`, and its own."""
    frame, names = file.frames.locate(submission.id, problems), list(file.classes.values())
    category = classes.in_file(submission, file.classes, options.categories, problems)
    problems.raise_if_any(submission.name)
    found = Detections(frame, category, submission.score, submission.values)
    return DetectionCase(submission, file.frames, file.objects, names, found, _settings(names), file.notes)


def overlaps(submission: Submission, rows: Ints, frame: Ints, frames: ReleaseFrames) -> dict[str, float]:
    """For each part: the mean IoU of its true box with the most confident of `rows` in each frame."""
    rows = rows[frame[rows] >= 0]
    rows = rows[np.argsort(-submission.score[rows], kind="stable")]
    rows = rows[np.unique(frame[rows], return_index=True)[1]]
    boxes, parts = submission.values[rows], frames.release.skeleton.parts
    true = take(frames.arrays([f"box_{part}" for part in parts]), frame[rows])
    return {part: box_iou(boxes, true[f"box_{part}"]).sum() / max(len(rows), 1) for part in parts}


def _settings(names: Sequence[str]) -> dict[str, object]:
    return {"part": some(names), "sigmas": None, "counting": "COCO IoU, 100 predictions an image and class"}


def _recognise(
    submission: Submission, frame: Ints, frames: ReleaseFrames, problems: Problems
) -> classes.Meanings:
    """Each category's class, by the true boxes that it covers. The authors' numbers are not published."""
    parts, found, meanings = frames.release.skeleton.classes, classes.categories_in(submission), {}
    for category in found:
        fit = overlaps(submission, np.flatnonzero(submission.category == category), frame, frames)
        best, *others = sorted(parts, key=fit.__getitem__, reverse=True)
        if all(fit[best] > fit[other] + 0.25 for other in others):
            meanings[category] = best
    if len(set(meanings.values())) < len(found):
        example = ",".join(f"{number}={part}" for number, part in zip(found, parts, strict=False))
        problems.add(
            f"the boxes do not show which of the categories {some(found)} is which class. Check --split, or "
            f"say so, as in --categories {example}."
        )
    return meanings
