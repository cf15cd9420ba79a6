"""Keypoint AP and AR, by OKS."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from golfswing.arrays import Floats
from golfswing.store.release import Release
from golfswing_eval.categories import categories_in, file_classes
from golfswing_eval.detection import Exam, check_pixels, score_detections
from golfswing_eval.frames import Frames, frames_with_images
from golfswing_eval.layouts import POINTS, choose_sigmas, columns_of, file_layout, submitted_layout
from golfswing_eval.matching import Detections
from golfswing_eval.objects import Annotations, Objects, release_objects
from golfswing_eval.request import Request
from golfswing_eval.scores import Scores
from golfswing_eval.similarity import oks
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import Part, Provenance
from golfswing_schemas.submission import Submission

_PROTOCOL = "COCO OKS with k = 2 x sigma, 20 predictions an image"


def on_release(
    request: Request, submission: Submission, problems: Problems, release: Release, split: str
) -> Scores:
    layout = part = "golfer_with_club"
    with problems.catching():
        layout = submitted_layout(submission.values.shape[1], request)
        part = request.part or ("limbs" if layout == "coco" else layout)
        taken = columns_of(part, layout, "each pose has")
        said, sigmas = choose_sigmas(POINTS[part], request)
    # The authors score part of a pose within the whole pose's annotation, and so with its area.
    whole = request.area or cast(Part, "golfer" if layout == "coco" else layout)
    columns = [request.id_column, "has_image", "keypoints_2d", "visibility", f"box_{whole}", f"area_{whole}"]
    labels = release.arrays(split, columns + ["provenance"] * request.measured_only)
    frames = frames_with_images(release, split, labels, request.id_column)
    objects = release_objects(labels, frames.chosen, [whole])
    frame = frames.locate(submission.id, problems)
    check_pixels(submission.values, objects, problems)
    _check_one_class(request, submission, problems)
    problems.raise_if_any(request.name)

    rows = np.flatnonzero(frames.chosen)[objects.frame]
    labelled = labels["visibility"][rows] > 0
    if request.measured_only:
        labelled &= labels["provenance"][rows] == Provenance.MEASURED
    points = labels["keypoints_2d"] if len(rows) == len(frames.chosen) else labels["keypoints_2d"][rows]
    objects = _narrowed(replace(objects, points=points, labelled=labelled), part, "golfer_with_club")
    exam = _exam(frames, objects, [part], POINTS[part], sigmas)
    detections = Detections(frame, np.zeros_like(frame), submission.score, _pick(submission, taken, part))
    settings = {"part": part, "layout": layout, "area": whole, "sigmas": said, "protocol": _PROTOCOL}
    settings |= {"ids": request.ids, "measured_only": request.measured_only}
    scores = score_detections(exam, detections, settings, ())
    _check_order(request, scores, exam, detections, submission, layout)
    return scores


def on_file(request: Request, submission: Submission, problems: Problems, file: Annotations) -> Scores:
    objects, count = file.objects, submission.values.shape[1]
    true_count = objects.points.shape[1] or len(file.point_names) or count
    if not len(objects.frame):
        objects = replace(
            objects, points=np.empty((0, true_count, 2)), labelled=np.empty((0, true_count), bool)
        )
    frame = file.frames.locate(submission.id, problems)
    category = file_classes(submission, file.classes, request.categories, problems)
    check_pixels(submission.values, objects, problems)
    layout = true_layout = file_layout(true_count, file.point_names)
    with problems.catching():
        if true_layout is None and true_count == 17:
            layout = true_layout = _unnamed_layout(request)
        if true_layout is None:
            if count not in (0, true_count):
                raise GolfSwingError(f"each pose has {count} points, and the annotations have {true_count}.")
            if request.part:
                raise GolfSwingError(f"--part needs our points or COCO's, and {file.frames.path} has others.")
            part, names = "all points", file.point_names
            if len(set(names)) != true_count:
                names = tuple(f"point {number + 1}" for number in range(true_count))
            values = submission.values.reshape(len(frame), true_count, 2)
        else:
            same = count in (0, true_count) and request.layout is None
            layout = true_layout if same else submitted_layout(count, request)
            part = request.part or ("limbs" if layout == "coco" != true_layout else true_layout)
            objects, names = _narrowed(objects, part, true_layout), POINTS[part]
            values = _pick(submission, columns_of(part, layout, "each pose has"), part)
        said, sigmas = choose_sigmas(names, request)
    problems.raise_if_any(request.name)

    exam = _exam(file.frames, objects, list(file.classes.values()), names, sigmas)
    detections = Detections(frame, category, submission.score, values)
    settings = {"part": "all points" if part == "coco" else part, "layout": layout, "sigmas": said}
    scores = score_detections(exam, detections, settings | {"protocol": _PROTOCOL}, file.notes)
    _check_order(request, scores, exam, detections, submission, layout)
    return scores


def _unnamed_layout(request: Request) -> str | None:
    """Of a file with 17 points whose names do not tell their order: the options are taken to describe it."""
    if request.layout is None and request.sigmas is None:
        raise GolfSwingError(
            "the annotations do not say whether their 17 points are COCO's or ours. "
            "Give --sigmas coco, or --sigmas 0.02 as in the paper."
        )
    return request.layout or ("coco" if request.sigmas == "coco" else None)


def _exam(frames: Frames, objects: Objects, classes: list[str], names: Sequence[str], sigmas: Floats) -> Exam:
    return Exam("keypoints", frames, objects, classes, lambda poses, i: oks(poses, objects, i, sigmas), names)


def _pick(submission: Submission, columns: list[int] | slice, part: str) -> Floats:
    return submission.values[:, columns] if len(submission.id) else np.empty((0, len(POINTS[part]), 2))


def _narrowed(objects: Objects, part: str, layout: str) -> Objects:
    """With only the points of `part`. An object that has none of them labelled no longer counts."""
    columns = columns_of(part, layout, "the annotations have")
    labelled = objects.labelled[:, columns]
    ignored = objects.ignored | ~labelled.any(axis=1)
    return replace(objects, points=objects.points[:, columns], labelled=labelled, ignored=ignored)


def _check_one_class(request: Request, submission: Submission, problems: Problems) -> None:
    """The number of points tells the part. A category only shows a file that was made for other labels."""
    found = categories_in(submission)
    if len(found) > 1:
        problems.add(
            f"it has the categories {some(found)}, and keypoints are scored for one. Split the file."
        )
    elif (
        found and request.ids != "source" and found[0] not in (None, 1, *POINTS, *(request.categories or ()))
    ):
        problems.add(f"its category is {found[0]}, and a release's keypoints are category 1. Renumber it.")


def _check_order(
    request: Request,
    scores: Scores,
    exam: Exam,
    given: Detections,
    submission: Submission,
    layout: str | None,
) -> None:
    """Refuse 17 points whose limbs fall into place only in the other order."""
    if layout not in ("coco", "golfer") or not len(given.frame) or (scores.metrics["AR"] or 0) > 0.25:
        return
    other = "coco" if layout == "golfer" else "golfer"
    limbs = _narrowed(exam.objects, "limbs", next(key for key in POINTS if POINTS[key] == exam.point_names))
    _, sigmas = choose_sigmas(POINTS["limbs"], replace(request, sigmas="coco"))
    trial = _exam(exam.frames, limbs, list(exam.classes), POINTS["limbs"], sigmas)
    own, rival = (
        trial.recall(replace(given, values=submission.values[:, columns_of("limbs", order, "")]))
        for order in (layout, other)
    )
    if trial.plainly_better(rival, own):
        raise GolfSwingError(
            f"{request.name}: the points were read in the order '{layout}', but they fit the labels only in "
            f"the order '{other}'. Give --layout {other}."
        )
