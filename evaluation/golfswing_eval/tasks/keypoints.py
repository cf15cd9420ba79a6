"""2D poses, lined up with those of a release or a COCO file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints
from golfswing_eval.io.coco_json import Category
from golfswing_eval.metrics.matching import Detections, Objects
from golfswing_eval.metrics.pck import body_sizes_px
from golfswing_eval.options import Options
from golfswing_eval.tasks import classes
from golfswing_eval.tasks.detection import DatasetPck, DetectionCase
from golfswing_eval.tasks.points import (
    SHARED,
    Points,
    choose_points,
    choose_sigmas,
    implement_part,
    smallest_part,
)
from golfswing_eval.truth.coco_file import Annotations
from golfswing_eval.truth.frames import ReleaseFrames
from golfswing_eval.truth.objects import release_objects
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.manifest import Measure
from golfswing_schemas.skeleton import (
    COCO_17,
    GOLFPOSE,
    SKELETONS,
    Provenance,
    Skeleton,
    SkeletonPart,
    Visibility,
)
from golfswing_schemas.submission import Submission

_COUNTING = "COCO OKS with k = 2 x sigma, 20 predictions an image"
_IN_BOX = (
    "To score whether points lie in its boxes, import the set with a new --version and --about FILE.toml. "
    'For club heads, that file holds: measure = { name = "in_box", threshold = 16, keypoints = ["hosel", '
    '"heel", "toe_down", "toe_up"] }'
)
_UNITS = {
    "box": "of the box's longer side",
    "keypoints": "of the longer side of the points' box",
    "pixels": "px",
}


def on_release(
    submission: Submission, frames: ReleaseFrames, options: Options, problems: Problems
) -> DetectionCase:
    """The points tell the part. Raises all of `problems`, and its own."""
    skeleton, manifest = frames.release.skeleton, frames.release.manifest
    if not skeleton.keypoints:
        remedy = _IN_BOX if frames.release.has("boxes", frames.split) else ""
        frames.release.require("keypoints_2d", "A score of keypoints", frames.split, remedy)
    set_metric = manifest.measure if manifest.measure and manifest.measure.name == "pck" else None
    # Labels that were made in the pictures are scored on whatever points the model has of them.
    wanted = None
    if manifest.labelled_by != "markers":
        wanted = (set_metric and set_metric.keypoints) or skeleton.keypoints
    frame = frames.locate(submission.id, problems)
    if len(several := classes.categories_in(submission)) > 1:
        problems.add(f"it has the categories {some(several)}, and keypoints have one. Split the file.")
    with problems.catching():
        points = choose_points(submission, skeleton, skeleton.keypoints, options, wanted)
        sigmas_name, sigmas = choose_sigmas(points, options.sigmas, manifest.assumed_sigmas)
        skeleton.names(options.area)  # Refuses an unknown part.
    problems.raise_if_any(submission.name)

    # The authors score part of a pose within the whole pose's annotation, and so with its area.
    area = options.area or (
        points.layout if points.layout in skeleton.parts else smallest_part(skeleton, points.scored)
    )
    needed = ["visibility", "provenance"] if options.measured_only else ["visibility"]
    objects, labels = release_objects(frames, [area], *needed)
    labelled = (labels["visibility"] > 0) & ~objects.crowd[:, None]
    objects = replace(objects, points=labels["keypoints_2d"], labelled=labelled)
    sizes, columns = _sizes_px(objects, skeleton, skeleton.keypoints), [*map(skeleton.index, points.scored)]
    if options.measured_only:
        labelled = labelled & np.isin(labels["provenance"], (Provenance.MEASURED, Provenance.PERSON))
        if not labelled[:, columns].any():
            raise GolfSwingError(
                f"{frames.name} has no point known to be measured. Leave out --measured-only."
            )
    settings = _settings(points, sigmas_name) | {"area": area, "ids": options.ids}
    settings |= {"measured_only": options.measured_only, "confirmed_only": options.confirmed_only}
    notes, pck = list(points.notes), None
    if set_metric:
        counted = labelled & np.isin(skeleton.keypoints, wanted or ())
        counted &= (labels["visibility"] == Visibility.IN_VIEW) | (not set_metric.visible_only)
        pck = DatasetPck(_limits_px(set_metric, objects), counted[:, columns])
        in_view = ", in view" if set_metric.visible_only else ""
        settings["PCK"] = f"within {set_metric.threshold:g} {_UNITS[set_metric.unit]}{in_view}"
        if lacking := [name for name in wanted or () if name not in points.scored]:
            notes.append(f"The set's usual PCK also counts {some(lacking)}, which is not scored here.")
    objects = replace(objects, labelled=labelled).narrowed(columns)
    found = Detections(frame, np.zeros_like(frame), submission.score, points.pick(submission.values))
    return DetectionCase(
        submission, frames, objects, [points.part], found, settings, notes, points, sigmas, sizes, pck
    )


def _limits_px(set_metric: Measure, objects: Objects) -> Floats:
    """(G,) By how much a point of each object may be off under a set's own PCK."""
    if set_metric.unit == "keypoints":
        sizes = body_sizes_px(objects.points, objects.labelled)
    else:
        sizes = objects.box[:, 2:].max(axis=1) if set_metric.unit == "box" else np.ones(len(objects.box))
    return (set_metric.threshold or 0) * sizes


def _settings(points: Points, sigmas: str | float | None) -> dict[str, Any]:
    settings = {"part": points.part, "layout": points.layout, "sigmas": sigmas, "counting": _COUNTING}
    return settings | ({"points": ", ".join(points.scored)} if points.part == SHARED else {})


def on_file(submission: Submission, file: Annotations, options: Options, problems: Problems) -> DetectionCase:
    """With the file's own areas and classes. Raises all of `problems`, and its own."""
    frame = file.frames.locate(submission.id, problems)
    category = classes.in_file(submission, file.classes, options.categories, problems)
    objects, names = file.objects, list(file.classes.values())
    posed = [number for number, count in enumerate(file.counts) if count]
    with problems.catching():
        if mixed := len({file.counts[number] for number in posed}) > 1:
            skeleton, objects, submission = _side_by_side(submission, category, file, options)
            true_names: Sequence[str] = skeleton.keypoints
        else:
            count = max(file.counts) or submission.values.shape[1] or 1
            skeleton, true_names = _file_skeleton(count, file.categories[posed[0] if posed else 0], options)
            _check_counts(submission, category, file)
        set_points = None if skeleton.name in SKELETONS else true_names
        points = choose_points(submission, skeleton, true_names, options, set_points)
        stated = mixed or skeleton.name in SKELETONS or any(entry.sigmas for entry in file.categories)
        sigmas_name, sigmas = choose_sigmas(points, None if mixed else options.sigmas, not stated)
    problems.raise_if_any(submission.name)

    if not objects.points.shape[1]:
        shape = (len(objects.frame), len(true_names))
        objects = replace(objects, points=np.zeros((*shape, 2)), labelled=np.zeros(shape, bool))
    sizes = _sizes_px(objects, skeleton, true_names)
    objects = objects.narrowed([*map(true_names.index, points.scored)])
    if posed:  # A class without keypoints is not scored.
        category = np.where(np.isin(category, posed), category, -1)
    found = Detections(frame, category, submission.score, points.pick(submission.values))
    settings, notes = _settings(points, sigmas_name), (*file.notes, *points.notes)
    return DetectionCase(
        submission, file.frames, objects, names, found, settings, notes, points, sigmas, sizes
    )


def _sizes_px(objects: Objects, skeleton: Skeleton, true_names: Sequence[str]) -> Floats:
    """Of the body without its implement, whose reach changes through a swing; or else of all points."""
    part = implement_part(skeleton)
    body = [place for place, name in enumerate(true_names) if not part or name not in skeleton.names(part)]
    objects = objects.narrowed(body) if body else objects
    return body_sizes_px(objects.points, objects.labelled)


def _check_counts(submission: Submission, category: Ints, file: Annotations, exact: bool = False) -> None:
    """Each prediction of a class with keypoints needs as many as the others; if `exact`, as its class."""
    most, wanted = submission.values.shape[1], np.array(file.counts)[category]
    counts = np.full(len(category), most) if submission.counts is None else submission.counts
    if (wrong := (category >= 0) & (wanted > 0) & (counts != (wanted if exact else most))).any():
        row = int(wrong.argmax())
        raise GolfSwingError(
            f"a pose of {list(file.classes.values())[category[row]]} has {counts[row]} points, and the "
            f"annotations have {wanted[row]}, at id {some(submission.id[wrong])}."
        )


def _side_by_side(
    submission: Submission, category: Ints, file: Annotations, options: Options
) -> tuple[Skeleton, Objects, Submission]:
    """For classes with different points: one skeleton, in which each class has columns of its own."""
    _check_counts(submission, category, file, exact=True)
    names: list[str] = []
    sigmas: list[float] = []
    for name, count, entry in zip(file.classes.values(), file.counts, file.categories, strict=True):
        if count:
            skeleton, true_names = _file_skeleton(count, entry, options)
            points = Points(skeleton, name, tuple(true_names), name, tuple(true_names))
            # COCO's sigmas are for the class that has COCO's points.
            asked = None if options.sigmas == "coco" and skeleton is not COCO_17 else options.sigmas
            names += [f"{name}: {point}" for point in true_names]
            sigmas += choose_sigmas(points, asked)[1].tolist()
    starts = np.cumsum([0, *file.counts])

    def place(values: NDArray[Any], classes: Ints, blank: float) -> NDArray[Any]:
        placed = np.full((len(values), len(names), *values.shape[2:]), blank, values.dtype)
        for number, count in enumerate(file.counts):
            if (rows := classes == number).any() and count <= values.shape[1]:
                placed[rows, starts[number] : starts[number + 1]] = values[rows, :count]
        return placed

    true = file.objects
    true = replace(
        true, points=place(true.points, true.category, 0), labelled=place(true.labelled, true.category, 0)
    )
    placed = replace(submission, values=place(submission.values, category, np.nan), names=(), found=None)
    return _made_skeleton(names, sigmas), true, placed


def _file_skeleton(count: int, entry: Category, options: Options) -> tuple[Skeleton, Sequence[str]]:
    """The skeleton that the points of a COCO file's class belong to, and their names in it."""
    names, sigmas = entry.keypoints or [], entry.sigmas if len(entry.sigmas or ()) == count else None
    first = names[0].casefold() if names else None
    if count == 17 and first not in ("nose", "root") and not sigmas:  # The options then describe the file.
        if options.layout is None and options.sigmas is None:
            raise GolfSwingError(
                "the annotations do not say whether their 17 points are COCO's or ours. "
                "Give --sigmas coco, or --sigmas 0.02 as in the paper."
            )
        if options.layout or options.sigmas == "coco":
            first = "root" if options.layout in ("golfer", "h36m-17") else "nose"
    for skeleton in SKELETONS.values():
        for part in skeleton.parts:
            known, own = skeleton.names(part), [skeleton.sigmas[n] for n in skeleton.part_indices(part)]
            alike = len(known) == count and (first == known[0] or (not first and count in (5, 22)))
            if (names, sigmas) == (known, own) if sigmas else alike:
                return skeleton, known
    names = names if len(set(names)) == len(names) == count else [f"point {n + 1}" for n in range(count)]
    return _made_skeleton(names, sigmas or [GOLFPOSE.sigmas[0]] * count), names


def _made_skeleton(names: Sequence[str], sigmas: Sequence[float]) -> Skeleton:
    """Not validated, as a file may name its points in ways that a release may not."""
    parts = {"all points": SkeletonPart.model_construct(keypoints=tuple(names))}
    return Skeleton.model_construct(
        name="the file", keypoints=tuple(names), sigmas=tuple(sigmas), root=(), parts=parts
    )
