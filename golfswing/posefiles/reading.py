"""From a pose file of any kind to pixels with named points."""

import lzma
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from golfswing.arrays import Floats
from golfswing.files.textfiles import read_json, require_file
from golfswing.posefiles.json_files import last_number, poses_in_json
from golfswing.posefiles.layouts import LAYOUTS, layouts_of, plain_name
from golfswing.posefiles.poses import Poses
from golfswing.posefiles.shapes import array_readings
from golfswing.posefiles.table_files import csv_readings, label_file_readings, read_run_file
from golfswing.posefiles.tables import CSV_SUFFIXES
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, naming, some, suggest

#: What reading a damaged .npy or .npz file may raise.
NUMPY_DAMAGE = (
    *(ValueError, OSError, EOFError, KeyError, MemoryError),
    *(RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),  # From zipfile.
    *(TokenError, SyntaxError, TypeError, OverflowError),  # From numpy, which parses headers as Python.
)
#: The endings of pose files.
SUFFIXES = (".json", *CSV_SUFFIXES, ".npy", ".npz", ".parquet")
_POINT_ARRAYS = ("keypoints_2d", "keypoints", "keypoint", "landmarks", "pose_landmarks", "poses")
_CONFIDENCE_ARRAYS = ("confidence", "keypoint_scores", "keypoint_score", "scores", "visibility")
_FACE = ("nose", "left_eye", "right_eye", "left_ear", "right_ear")


def read_poses(
    path: str | Path,
    size: tuple[int, int] | None = None,
    layout: str | None = None,
    frames: int | None = None,
) -> Poses:
    """Read the 2D poses of one video or picture.

    `path` is a .npy, .npz, .csv, .json or .parquet file, or a folder with a numbered .json or .txt file for
    each frame. `size` is the picture's width and height, which normalised coordinates need. `layout` is a
    key of `LAYOUTS`, and `frames` the video's length. They are needed only for a file that can be read in
    several ways. Raises `GolfSwingError`.
    """
    with naming(Path(path)):
        return only_reading(possible_readings(Path(path), size, layout, frames), size)


def possible_readings(
    path: Path, size: tuple[int, int] | None, layout: str | None, frames: int | None
) -> list[Poses]:
    """Every way to read a file that fits the arguments of `read_poses`, the likeliest first."""
    if layout and (layout := plain_name(layout).replace("_", "-")) not in LAYOUTS:
        raise GolfSwingError(f"there is no layout '{layout}'. {suggest(layout, LAYOUTS)}")
    readings, errors = [], []
    for written in _read(path, frames):
        try:
            poses = _in_pixels(written, size)
            poses.first_numbers(frames)
            if (names := tuple(map(plain_name, poses.names))) and not layout:
                known = next((key for key in LAYOUTS if LAYOUTS[key] == names), "named")
                readings.append(replace(poses, names=names, layout=known))
            else:
                keys = layouts_of(poses.points.shape[1], layout)
                readings += [replace(poses, names=LAYOUTS[key], layout=key) for key in keys]
        except GolfSwingError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    return sorted(readings, key=_face_rank)


def only_reading(readings: Sequence[Poses], size: tuple[int, int] | None) -> Poses:
    """With no video to test them against: the one of `possible_readings` that is a person in the picture."""
    best, *rivals = (poses for poses in readings if _face_rank(poses) == _face_rank(readings[0]))
    if others := [poses.layout for poses in rivals if poses.layout != best.layout]:
        raise GolfSwingError(f"its points may be {' or '.join([best.layout, *others])}. Give the layout.")
    if rivals:
        raise GolfSwingError(
            "its shape does not tell frames from people. Give the number of frames, or save one person as "
            "(frames, points, 2)."
        )
    if size and not np.mean(np.nanmedian(best.points, axis=1) < size, axis=0).min() > 0.5:
        raise GolfSwingError(
            f"most poses lie outside the picture of {size[0]} × {size[1]}. Give the video that they were "
            "made from, at the same size and rotation."
        )
    return best


def _face_rank(poses: Poses) -> int:
    """0 if the nose, eyes and ears lie together, as they do in the right layout; 1 with no face; else 2."""
    if not set(_FACE) <= set(poses.names):
        return 1
    face, whole = (
        np.nansum(np.fmax.reduce(part, axis=1) - np.fmin.reduce(part, axis=1))
        for part in (poses.points[:, [poses.names.index(name) for name in _FACE]], poses.points)
    )
    return 0 if face < 0.3 * whole else 2


def read_json_poses(path: Path, frames: int | None = None) -> Poses:
    """The poses of one JSON file, with their coordinates as written."""
    with naming(path):
        return poses_in_json(read_json(path), frames)


def join_poses(parts: list[Poses]) -> Poses:
    """The rows of several files, which must have the same points."""
    parts = [part for part in parts if len(part.frame)] or parts[:1]
    if len({(part.points.shape[1:], part.names) for part in parts}) > 1:
        raise GolfSwingError("its files hold different sets of points. Keep one model's files in a folder.")
    fields = ("frame", "points", "confidence", "score")
    frame, points, confidence, score = (np.concatenate([getattr(p, key) for p in parts]) for key in fields)
    return Poses(frame, points, confidence, score, parts[0].names)


def _read(path: Path, frames: int | None) -> list[Poses]:
    if path.is_dir():
        return _from_folder(path, frames)
    require_file(path)
    suffix = path.suffix.lower()
    if suffix == ".json":
        return [read_json_poses(path, frames)]
    if suffix in CSV_SUFFIXES:
        return csv_readings(path, frames)
    if suffix in (".npy", ".npz"):
        return _from_numpy(path)
    if suffix == ".parquet":
        return [read_run_file(path).poses]
    if suffix == ".txt" and frames in (None, 1):
        return label_file_readings({0: path})
    raise GolfSwingError(
        "poses must be a .json, .csv, .npy, .npz or .parquet file, or a folder of .json or .txt files."
    )


def _from_folder(folder: Path, frames: int | None) -> list[Poses]:
    folder = folder / "labels" if (folder / "labels").is_dir() else folder  # Of an Ultralytics run.
    every = [file for file in sorted(folder.iterdir()) if file.name[0] != "."]
    jsons, texts = ([file for file in every if file.suffix.lower() == kind] for kind in (".json", ".txt"))
    if len(jsons) == 1 and (only := read_json_poses(jsons[0], frames)).frame.any():
        return [only]
    files = jsons or texts
    numbered = {number: file for file in files if (number := last_number(file.stem)) is not None}
    if not files or len(numbered) < len(files):
        raise GolfSwingError(
            "a folder needs one video's .json or .txt files, each with its frame's number in its name."
        )
    if not jsons:
        return label_file_readings(numbered)
    parts = {number: read_json_poses(file, 1) for number, file in numbered.items()}
    if any(len(np.unique(part.frame)) > 1 for part in parts.values()):
        raise GolfSwingError("it holds the poses of several videos. Name one file.")
    poses = join_poses([replace(part, frame=np.full_like(part.frame, n)) for n, part in parts.items()])
    return [poses.listing(np.array(list(numbered)), numbered=True)]


def _from_numpy(path: Path) -> list[Poses]:
    try:
        loaded = np.load(path, mmap_mode="r")
        if isinstance(loaded, np.ndarray):
            limits.TABLE_BYTES.check(loaded.nbytes)
            return array_readings(np.array(loaded, np.float64))
        with loaded:
            limits.TABLE_BYTES.check(sum(member.file_size for member in loaded.zip.infolist()))
            key = next((name for name in _POINT_ARRAYS if name in loaded), None)
            if key is None and len(loaded.files) != 1:
                raise GolfSwingError(f"it has the arrays {some(loaded.files)}. Name the poses `keypoints`.")
            points = loaded[key or loaded.files[0]].astype(np.float64)
            # `scores` may also hold one number for each pose.
            scores = (loaded[name] for name in _CONFIDENCE_ARRAYS if name in loaded)
            readings = array_readings(points, next((s for s in scores if s.ndim >= points.ndim - 1), None))
            return readings[-1:] if key == "keypoint" else readings  # MMAction2 puts the people first.
    except NUMPY_DAMAGE as error:
        raise GolfSwingError(
            f"not a plain array of numbers ({str(error).split('.')[0]}). Pickles are not opened: save an "
            "array (frames, points, 2), with NaN where there is no pose."
        ) from None


def _in_pixels(poses: Poses, size: tuple[int, int] | None) -> Poses:
    """Poses as written, with pixels for points, NaN for those not found, and confidences from 0 to 1."""
    points, confidence = poses.points[..., :2].copy(), poses.confidence
    if poses.points.shape[2] == 3 and (confidence == 1).all():
        # Only MediaPipe writes a depth there, which has both signs. Its visibility is never negative.
        is_depth = points.shape[1] == len(LAYOUTS["mediapipe-33"]) and (poses.points[..., 2] < 0).any()
        confidence = confidence if is_depth else poses.points[..., 2]
    # OpenPose and Ultralytics write a point that they did not find as 0, 0.
    points[(points == 0).all(axis=-1) | ~(np.abs(points) < 1e9).all(axis=-1)] = np.nan
    rows = np.isfinite(points).any(axis=(1, 2))
    if not rows.any():
        raise GolfSwingError("it holds no pose.")
    if poses.frame.min() < 0:
        raise GolfSwingError("a frame's number or time is negative. Count frames from 0.")
    limits.VIDEO_FRAMES.check(int(poses.frame.max()))
    points, given = _scaled(points[rows], size), np.isfinite(points[rows, :, 0])
    confidence = np.nan_to_num(confidence[rows]).clip(0, 1) * given
    if not confidence.any():  # Some versions of MediaPipe leave every visibility at 0.
        confidence = given.astype(np.float64)
    return replace(
        poses, frame=poses.frame[rows], points=points, confidence=confidence, score=poses.score[rows]
    )


def _scaled(points: Floats, size: tuple[int, int] | None) -> Floats:
    if np.nanmedian(np.abs(points)) > 2:
        return points
    if np.nanquantile(points, 0.25, axis=(0, 1)).min() < 0:
        raise GolfSwingError(
            "its coordinates lie round 0, as MediaPipe's world landmarks do. Give pixels, or shares of the "
            "picture's width and height."
        )
    if size is None:
        raise GolfSwingError(
            "its coordinates are shares of the picture, whose size is not known. Give pixels."
        )
    return np.asarray(points * size)
