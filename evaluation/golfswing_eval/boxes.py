"""Box AP and AR."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from golfswing.arrays import Ints, Mask
from golfswing.coco import CLASSES
from golfswing.labels import Labels
from golfswing.store.release import Release
from golfswing_eval.categories import Meanings, categories_in, class_indices, file_classes, look_up
from golfswing_eval.detection import Exam, check_pixels, score_detections
from golfswing_eval.frames import Frames, frames_with_images
from golfswing_eval.matching import Detections
from golfswing_eval.objects import Annotations, Objects, release_objects
from golfswing_eval.request import Request
from golfswing_eval.scores import Scores
from golfswing_eval.similarity import box_iou
from golfswing_schemas.errors import Problems, some
from golfswing_schemas.skeleton import PARTS, Part
from golfswing_schemas.submission import Submission

_TWO_CLASSES = CLASSES["detection"]


def on_release(
    request: Request, submission: Submission, problems: Problems, release: Release, split: str
) -> Scores:
    columns = [f"{kind}_{part}" for part in PARTS for kind in ("box", "area")]
    labels = release.arrays(split, [request.id_column, "has_image", *columns])
    frames = frames_with_images(release, split, labels, request.id_column)
    parts = (cast(Part, request.part),) if request.part else _TWO_CLASSES
    exam = _exam(frames, release_objects(labels, frames.chosen, parts), parts)
    frame = frames.locate(submission.id, problems)
    check_pixels(submission.values, exam.objects, problems)
    meanings = _meanings(request, submission, problems)
    problems.raise_if_any(request.name)

    notes = []
    if meanings is None or not request.categories:
        fits = _fits(submission, frame, labels, frames.chosen)
        if meanings is None:
            meanings = _recognise(fits, problems)
            notes = [
                f"Category {key} is read as {part}, whose boxes it covers." for key, part in meanings.items()
            ]
        else:
            _check_fits(exam, meanings, fits, problems)
    if meanings and not set(meanings.values()) & set(parts):
        problems.add(
            f"it has boxes of {some(sorted(set(meanings.values())))}, and none of {' or '.join(parts)}. "
            "Choose another --part."
        )
    detections = Detections(
        frame, class_indices(submission, meanings, parts), submission.score, submission.values
    )
    _check_corners(exam, detections, problems)
    problems.raise_if_any(request.name)
    return score_detections(exam, detections, _settings(parts) | {"ids": request.ids}, notes)


def on_file(request: Request, submission: Submission, problems: Problems, file: Annotations) -> Scores:
    exam = _exam(file.frames, file.objects, list(file.classes.values()))
    frame = file.frames.locate(submission.id, problems)
    category = file_classes(submission, file.classes, request.categories, problems)
    check_pixels(submission.values, file.objects, problems)
    problems.raise_if_any(request.name)

    detections = Detections(frame, category, submission.score, submission.values)
    _check_corners(exam, detections, problems)
    scores = score_detections(exam, detections, _settings(exam.classes), file.notes)
    if len(file.classes) > 1 and (own := scores.metrics["AR"] or 0) < 0.05 and not request.categories:
        blind = replace(exam, objects=replace(file.objects, category=file.objects.category * 0))
        if exam.plainly_better(blind.recall(replace(detections, category=category * 0)), own):
            problems.add(
                "the boxes lie on objects of other classes than they name. The annotations number them "
                f"{some([f'{key}={name}' for key, name in file.classes.items()])}; "
                "give yours with --categories."
            )
    problems.raise_if_any(request.name)
    return scores


def _exam(frames: Frames, objects: Objects, classes: Sequence[str]) -> Exam:
    return Exam(
        "boxes", frames, objects, classes, lambda box, i: box_iou(box, objects.box[i], objects.crowd[i])
    )


def _settings(classes: Sequence[str]) -> dict[str, str | None]:
    return {"part": some(classes), "sigmas": None, "protocol": "COCO IoU, 100 predictions an image and class"}


def _meanings(request: Request, submission: Submission, problems: Problems) -> Meanings | None:
    """The part that each category stands for; None if only the boxes themselves can tell."""
    found = categories_in(submission)
    if request.categories or not found or isinstance(found[0], str):
        if found == [None] and request.part:
            return {None: request.part}
        return look_up(found, request.categories or {}, list(PARTS), problems)
    if len(found) == 1 and (found[0] in (None, 1) or request.ids == "source"):
        if request.part:
            return {found[0]: request.part}
        problems.add(
            "all boxes are of one class, which may be the golfer, the club or both together. Say which with "
            "--part. If a two-class detector found only the golfer, give --categories "
            f"{1 if found[0] is None else found[0]}=golfer."
        )
        return {}
    if request.ids == "source":
        return None
    return look_up(found, dict(enumerate(_TWO_CLASSES, 1)), list(PARTS), problems)


def _fits(
    submission: Submission, frame: Ints, labels: Labels, chosen: Mask
) -> dict[object, dict[str, float]]:
    """For each category and part: the mean IoU of each frame's most confident box with that part's."""
    order = np.argsort(-submission.score, kind="stable")
    order = order[frame[order] >= 0]
    fits: dict[object, dict[str, float]] = {}
    for category in categories_in(submission):
        rows = order if submission.category is None else order[submission.category[order] == category]
        rows = rows[np.unique(frame[rows], return_index=True)[1]]
        fits[category] = {
            part: box_iou(submission.values[rows], labels[f"box_{part}"][chosen][frame[rows]]).sum()
            / max(len(rows), 1)
            for part in PARTS
        }
    return fits


def _recognise(fits: dict[object, dict[str, float]], problems: Problems) -> Meanings:
    """The authors' category numbers are not published, but a golfer's box is not mistaken for a club's."""
    meanings: Meanings = {}
    for category, fit in fits.items():
        worse, better = sorted(_TWO_CLASSES, key=fit.__getitem__)
        if fit[better] > fit[worse] + 0.25:
            meanings[category] = better
    if len(fits) != 2 or len(set(meanings.values())) != 2:
        first, second, *_ = fits
        problems.add(
            f"the boxes do not show which of the categories {some(list(fits))} is the golfer and which the "
            f"club. Check --split, or say so, as in --categories {first}=golfer,{second}=club."
        )
        return {}
    return meanings


def _check_fits(
    exam: Exam, meanings: Meanings, fits: dict[object, dict[str, float]], problems: Problems
) -> None:
    for category, part in meanings.items():
        fit = fits[category]
        best = max(fit, key=fit.__getitem__)
        if exam.plainly_better(fit[best], fit[part]):
            which = "the boxes" if category is None else f"the boxes of category {category}"
            problems.add(
                f"{which} would be scored as {part} (mean IoU {fit[part]:.2f}), but they cover {best} "
                f"({fit[best]:.2f}). Check --part, or say what each number stands for with --categories."
            )


def _check_corners(exam: Exam, detections: Detections, problems: Problems) -> None:
    start, end = detections.values[:, :2], detections.values[:, 2:]
    if len(start) and (end >= start).all():
        corners = replace(detections, values=np.hstack([start, end - start]))
        if exam.plainly_better(exam.recall(corners), exam.recall(detections)):
            problems.add("the boxes are corners, x1, y1, x2, y2. Write x, y, width, height.")
