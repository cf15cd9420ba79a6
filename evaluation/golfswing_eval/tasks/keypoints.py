"""2D poses, lined up with those of a release or a COCO file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from golfswing_eval.metrics.matching import Detections, Objects
from golfswing_eval.options import Options
from golfswing_eval.tasks import classes
from golfswing_eval.tasks.detection import DetectionCase
from golfswing_eval.tasks.frames import ReleaseFrames
from golfswing_eval.tasks.objects import Annotations, release_objects
from golfswing_eval.tasks.points import choose_points, choose_sigmas, smallest_part
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import SKELETONS, Provenance, Skeleton, SkeletonPart
from golfswing_schemas.submission import Submission

_PROTOCOL = "COCO OKS with k = 2 x sigma, 20 predictions an image"


def on_release(
    submission: Submission, frames: ReleaseFrames, options: Options, problems: Problems
) -> DetectionCase:
    """The points tell the part. Raises all of `problems`, and its own."""
    skeleton = frames.release.skeleton
    frame = frames.locate(submission.id, problems)
    if len(found := classes.categories_in(submission)) > 1:
        problems.add(f"it has the categories {some(found)}, and keypoints have one. Split the file.")
    with problems.catching():
        points = choose_points(submission.values.shape[1], skeleton, skeleton.keypoints, options)
        said, sigmas = choose_sigmas(points, options.sigmas)
        skeleton.names(options.area)  # Refuses an unknown part.
    problems.raise_if_any(submission.name)

    # The authors score part of a pose within the whole pose's annotation, and so with its area.
    whole = points.given if points.layout in skeleton.parts else points.scored
    area = options.area or smallest_part(skeleton, whole)
    objects, labels = release_objects(frames, [area], "visibility", *["provenance"] * options.measured_only)
    rows = slice(None) if len(objects.frame) == len(frames.ids) else objects.frame
    labelled = (labels["visibility"][rows] > 0) & ~objects.crowd[:, None]
    if options.measured_only:
        labelled &= labels["provenance"][rows] == Provenance.MEASURED
    objects = replace(objects, points=labels["keypoints_2d"][rows], labelled=labelled)
    objects = narrowed(objects, skeleton.keypoints, points.scored)
    if options.measured_only and objects.ignored.all():
        raise GolfSwingError(f"{frames.name} has no point known to be measured. Leave out --measured-only.")
    detections = Detections(frame, np.zeros_like(frame), submission.score, points.pick(submission.values))
    settings: dict[str, object] = {"part": points.part, "layout": points.layout, "area": area, "sigmas": said}
    settings |= {"protocol": _PROTOCOL, "ids": options.ids, "measured_only": options.measured_only}
    return DetectionCase(submission, frames, objects, [points.part], detections, settings, (), points, sigmas)


def on_file(submission: Submission, file: Annotations, options: Options, problems: Problems) -> DetectionCase:
    """With the file's own areas and classes. Raises all of `problems`, and its own."""
    frame = file.frames.locate(submission.id, problems)
    category = classes.in_file(submission, file.classes, options.categories, problems)
    objects, count, names = file.objects, submission.values.shape[1], list(file.classes.values())
    with problems.catching():
        true_count = objects.points.shape[1] or len(file.point_names) or count or 1
        skeleton, held = _file_skeleton(true_count, file.point_names, options)
        points = choose_points(count, skeleton, held, options)
        said, sigmas = choose_sigmas(points, options.sigmas)
    problems.raise_if_any(submission.name)

    if not len(objects.frame):
        objects = replace(
            objects, points=np.empty((0, len(held), 2)), labelled=np.empty((0, len(held)), bool)
        )
    objects = narrowed(objects, held, points.scored)
    found = Detections(frame, category, submission.score, points.pick(submission.values))
    settings = {"part": points.part, "layout": points.layout, "sigmas": said, "protocol": _PROTOCOL}
    return DetectionCase(submission, file.frames, objects, names, found, settings, file.notes, points, sigmas)


def narrowed(objects: Objects, held: Sequence[str], wanted: Sequence[str]) -> Objects:
    """Objects with only the `wanted` of their points. One that has none of them labelled no longer counts."""
    columns = slice(None) if tuple(held) == tuple(wanted) else [*map(held.index, wanted)]
    labelled = objects.labelled[:, columns]
    ignored = objects.ignored | ~labelled.any(axis=1)
    return replace(objects, points=objects.points[:, columns], labelled=labelled, ignored=ignored)


def _file_skeleton(count: int, names: Sequence[str], options: Options) -> tuple[Skeleton, Sequence[str]]:
    """The skeleton that a COCO file's points belong to, and their names in it."""
    first = names[0].casefold() if names else None
    if count == 17 and first not in ("nose", "root"):  # The options are then taken to describe the file.
        if options.layout is None and options.sigmas is None:
            raise GolfSwingError(
                "the annotations do not say whether their 17 points are COCO's or ours. "
                "Give --sigmas coco, or --sigmas 0.02 as in the paper."
            )
        if options.layout or options.sigmas == "coco":
            first = "root" if options.layout in ("golfer", "h36m-17") else "nose"
    for skeleton in SKELETONS.values():
        for known in map(skeleton.names, skeleton.parts):
            if len(known) == count and (first == known[0] or (not first and count in (5, 22))):
                return skeleton, known
    own = tuple(names if len(set(names)) == count else (f"point {n + 1}" for n in range(count)))
    # Not validated, as a file may name its points in ways that a release may not.
    parts = {"all points": SkeletonPart.model_construct(keypoints=own)}
    made = Skeleton.model_construct(
        name="the file", keypoints=own, sigmas=(0.02,) * count, root=(), parts=parts
    )
    return made, own
