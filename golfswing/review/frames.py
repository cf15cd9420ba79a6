"""Choosing the frames that people should look at, and writing them out."""

import json
import re
import zlib
from pathlib import Path, PurePosixPath

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.files.atomic import new_folder
from golfswing.files.textfiles import write_text
from golfswing.labels import Labels, clip_slices, take
from golfswing.review.cvat import Annotation, skeleton_label, write_annotations
from golfswing.store.release import Release
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Visibility

IMAGES, ANNOTATIONS, SKELETON = "images", "annotations.xml", "labels.json"
#: A frame whose pose lies this near to that of a chosen one, in sizes of the pose, counts as half new.
_ALIKE = 0.1
_PICTURE_NAME = re.compile(r"(?P<id>[0-9]{1,16})(_(?P<checksum>[0-9a-f]{8}))?")


def write_review(release: Release, out: Path, count: int, split: str | None = None) -> int:
    """Write up to `count` frames into the new folder `out`, for CVAT. Returns how many there are."""
    require_correctable(release)
    labels = release.arrays(split)
    guesses = np.concatenate([_guesses(take(labels, rows)) for rows in clip_slices(labels)])
    rows = doubtful_rows(labels, guesses, count, release.manifest.labelled_by == "model")
    if not len(rows):
        raise GolfSwingError(f"{release.manifest.identity} has no picture that people have not corrected.")
    points, hidden = shown_points(labels), labels["visibility"] == Visibility.HIDDEN
    suffixes = {(clip.subject, clip.trial, clip.camera): clip.suffix for clip in release.clips(split)}
    annotations, guessed = {}, {}
    with new_folder(out) as folder:
        (folder / IMAGES).mkdir()
        # CVAT sorts pictures by name, which keeps a video's frames together and in order.
        for row in sorted(rows, key=lambda row: str(labels["id"][row])):
            suffix = suffixes[labels["subject"][row], labels["trial"][row], labels["camera"][row]]
            name = f"{labels['id'][row]}_{checksum(points[row], hidden[row])}{suffix}"
            (folder / IMAGES / name).write_bytes(release.image(int(labels["id"][row])))
            size_px = int(labels["width"][row]), int(labels["height"][row])
            annotations[name] = Annotation(points[row].round(1), hidden[row], size_px)
            guessed[name] = guesses[row].clip(0, np.subtract(size_px, 1))
        label = skeleton_label(release.skeleton, guesses[(labels["visibility"] > 0).sum(axis=1).argmax()])
        write_annotations(folder / ANNOTATIONS, annotations, guessed, label)
        write_text(folder / SKELETON, json.dumps([label], indent=1) + "\n")
    return len(rows)


def require_correctable(release: Release) -> None:
    """Refuse a release whose points cannot be corrected by hand."""
    manifest = release.manifest
    if manifest.labelled_by == "markers":
        raise GolfSwingError(
            f"The labels of {manifest.identity} are computed from motion capture, and are not corrected by "
            "hand. Its report.html shows the doubtful clips."
        )
    release.require("pictures", "A review")
    release.require("keypoints_2d", "A review")


def doubtful_rows(labels: Labels, guesses: Floats, count: int, skip_confirmed: bool) -> Ints:
    """The rows to review. The videos take turns, and each gives its most doubtful pose that is new.

    A frame's doubt is the share of its points that have no label, plus the mean lack of confidence. Points
    that no frame has are not counted.
    """
    labelled = labels["visibility"] > 0
    used = labelled.any(axis=0)
    doubt = (~labelled + 1 - labels.get("confidence", np.ones(labelled.shape)))[:, used].mean(axis=1) + 1e-3
    done = (labels["check"] == "confirmed") & skip_confirmed
    novelty = np.where(labels["has_image"] & ~done, 1.0, -1.0)
    sizes = np.ptp(guesses, axis=1).max(axis=1).clip(1)

    def choose(row: int, clip: slice) -> None:
        apart = np.linalg.norm(guesses[clip] - guesses[row], axis=-1).mean(axis=1) / sizes[row]
        novelty[clip] = np.minimum(novelty[clip], apart / (apart + _ALIKE))
        novelty[row] = -1

    clips, chosen = list(clip_slices(labels)), list[int]()
    for clip in clips:
        for row in np.flatnonzero(done[clip]):
            choose(clip.start + int(row), clip)
    while len(chosen) < count and (clips := [clip for clip in clips if novelty[clip].max() >= 0]):
        worth = doubt * novelty
        turn = [(clip.start + int(worth[clip].argmax()), clip) for clip in clips]
        for row, clip in sorted(turn, key=lambda pair: -worth[pair[0]])[: count - len(chosen)]:
            chosen.append(row)
            choose(row, clip)
    return np.array(chosen, np.int64)


def shown_points(labels: Labels) -> Floats:
    """`keypoints_2d`, with NaN for a point that is out of the picture."""
    return np.where(labels["visibility"][..., None] > 0, labels["keypoints_2d"], np.nan)


def checksum(points: Floats, hidden: Mask) -> str:
    """Of one frame's labels. It goes into the picture's name, and tells later what people started from."""
    known = np.isfinite(points[:, 0])
    tenths = np.rint(10 * points[known]).astype(int)
    return f"{zlib.crc32(repr((known.tolist(), tenths.tolist(), hidden[known].tolist())).encode()):08x}"


def parse_picture_name(name: str) -> tuple[int, str | None]:
    """The frame's id, or −1, and the `checksum`. A picture from `golfswing export` has none."""
    found = _PICTURE_NAME.fullmatch(PurePosixPath(name.replace("\\", "/")).stem)
    return (int(found["id"]), found["checksum"]) if found else (-1, None)


def _guesses(clip: Labels) -> Floats:
    """A place (T, K, 2) for every point of a clip: its label, or one between those of other frames."""
    points, frames = shown_points(clip), clip["frame"]
    known = np.isfinite(points[..., 0])
    for point in np.flatnonzero(known.any(axis=0)):
        for axis in range(2):
            own = known[:, point]
            points[:, point, axis] = np.interp(frames, frames[own], points[own, point, axis])
    middle = np.column_stack([clip["width"], clip["height"]]) / 2
    if (ever := known.any(axis=0)).any():
        middle = points[:, ever].mean(axis=1)
    return np.where(np.isnan(points), middle[:, None], points)
