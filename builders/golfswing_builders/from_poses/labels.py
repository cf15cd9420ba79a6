"""From a video's poses to a clip of a release: the points that are sure, their boxes, phases and pictures."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter1d

from golfswing.arrays import Floats, Mask, mean_known
from golfswing.boxes import box_columns
from golfswing.geometry.projection import in_image
from golfswing.labels import Labels
from golfswing.swing.phase import phases_between
from golfswing_builders.from_poses.folder import Recording
from golfswing_builders.from_poses.poses import VideoPoses
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.pipeline.faces import face_outlines_2d, hide_masked
from golfswing_builders.pipeline.label import jpegs
from golfswing_builders.video.reader import Video
from golfswing_builders.writing.content import LabelledClip
from golfswing_builders.writing.rows import enclosing, picture_labels
from golfswing_schemas.skeleton import Skeleton

#: A point must also be sure on average over this many frames: a wrong one is often sure for a moment.
_WINDOW = 5
#: A mask needs less exact points than a label, and is grown by their error.
_MASK_CONFIDENCE = 0.5


@dataclass(frozen=True, eq=False)
class PosedVideo:
    """A recording with its video, and its poses in the points of the release's `skeleton`."""

    recording: Recording
    video: Video
    poses: VideoPoses
    skeleton: Skeleton


def sure_points(poses: VideoPoses, size_px: tuple[int, int], min_confidence: float | None = None) -> Mask:
    """(frames, K): the points that become labels."""
    least = poses.min_confidence if min_confidence is None else min_confidence
    around = uniform_filter1d(poses.confidence, _WINDOW, axis=0, mode="nearest")
    # Some tools give every point the same confidence, so allow for rounding in the average.
    sure = np.minimum(poses.confidence, around) >= least - 1e-6
    return np.asarray(sure & poses.found & in_image(size_px, poses.points))


def rows_in_2d(posed: PosedVideo, settings: LabelSettings) -> Labels:
    """A row for each frame, with the sure points."""
    video, poses = posed.video, posed.poses
    sure = sure_points(poses, video.size_px, settings.min_confidence)
    labels = picture_labels(
        posed.recording.key,
        np.arange(len(sure)),
        video.size_px,
        posed.skeleton,
        "model",
        keypoints_2d=np.where(sure[..., None], poses.points, np.nan),
        confidence=poses.confidence,
        times_s=video.times_s,
    )
    return labels | {"phase": phases_between(poses.swings, video.times_s)}


def labelled_clip(posed: PosedVideo, labels: Labels, settings: LabelSettings) -> LabelledClip:
    """The rows with their boxes and pictures. A frame with no label has no picture."""
    video, poses, skeleton = posed.video, posed.poses, posed.skeleton
    labelled = labels["visibility"] > 0
    guessed = np.where(np.isnan(labels["keypoints_2d"]), poses.points, labels["keypoints_2d"])
    due = labelled.any(axis=1) & (labels["frame"] % settings.image_every == 0)
    labels = labels | boxes_about(guessed, labelled, video.size_px, skeleton) | {"has_image": due}
    outlines = None
    if settings.faces == "blur":
        trusted = labelled | (poses.confidence >= _MASK_CONFIDENCE)
        outlines, placed = face_outlines_2d(
            np.where(trusted[..., None], guessed, np.nan), labels["time_s"], skeleton
        )
        labels["has_image"] = due & placed
        labels["visibility"] = hide_masked(labels, outlines)
        outlines = outlines[labels["has_image"]]
    file, frames = posed.recording.video, labels["frame"][labels["has_image"]]
    return LabelledClip(
        labels,
        partial(jpegs, video, frames, outlines, settings.jpeg_quality),
        unmasked=int(due.sum()) - len(frames),
        cache_key=cache_key("shard", file.content, labels, outlines, settings.jpeg_quality, skeleton),
        files=[file],
    )


def boxes_about(points: Floats, labelled: Mask, size_px: tuple[int, int], skeleton: Skeleton) -> Labels:
    """The columns of boxes and areas for `points` (T, K, 2), of which only some are `labelled` (T, K).

    A box needs less exact points than a label, and COCO has no keypoints without one. So each part with a
    label gets the box of all its points.
    """
    filled, shown = points.copy(), {}
    for part in skeleton.classes:
        members = skeleton.part_indices(part)
        own = points[:, members]
        filled[:, members] = np.where(np.isfinite(own[..., :1]), own, mean_known(own, axis=1)[:, None])
        shown[part] = labelled[:, members].any(axis=1)
    columns = box_columns(filled, size_px, skeleton)
    for part, definition in skeleton.parts.items():
        if definition.union:
            # If a member, such as the club, is not known at all, the box encloses the other members.
            around = enclosing([columns[f"box_{member}"] for member in definition.union])
            lacking = np.isnan(columns[f"area_{part}"])
            columns[f"box_{part}"][lacking] = around[lacking]
            columns[f"area_{part}"][lacking] = around[lacking, 2:].prod(axis=1)
            shown[part] = np.any([shown[member] for member in definition.union], axis=0)
    for part, rows in shown.items():
        columns[f"box_{part}"][~rows] = columns[f"area_{part}"][~rows] = np.nan
    return columns
