"""From a pose file of any kind to pixels with named points."""

import lzma
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from golfswing.arrays import Floats
from golfswing.files.textfiles import read_json, require_file
from golfswing.posefiles.json_files import last_number, poses_in_json
from golfswing.posefiles.layouts import LAYOUTS, layout_names, plain_name, recognise_layout
from golfswing.posefiles.poses import Poses
from golfswing.posefiles.tables import CSV_SUFFIXES, numbers, point_columns, read_csv
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, some

#: What reading a damaged .npy or .npz file may raise.
NUMPY_DAMAGE = (
    *(ValueError, OSError, EOFError, KeyError, MemoryError),
    *(RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),  # From zipfile.
    *(TokenError, SyntaxError, TypeError, OverflowError),  # From numpy, which parses headers as Python.
)
_POINT_ARRAYS = ("keypoints_2d", "keypoints", "keypoint", "landmarks", "pose_landmarks", "poses")
_CONFIDENCE_ARRAYS = ("confidence", "keypoint_scores", "keypoint_score", "scores", "visibility")
_FRAME_COLUMNS = ("frame", "frame_id", "frame_index", "frame_idx", "frame_number", "frame_num")


def read_poses(path: str | Path, size: tuple[int, int] | None = None, layout: str | None = None) -> Poses:
    """Read the 2D poses of one video or picture.

    `path` is a .npy, .npz, .csv or .json file, or a folder with a numbered .json file for each frame. `size`
    is the picture's width and height, which normalised coordinates need. `layout` is a key of `LAYOUTS`; by
    default it is found from the points' names or number. Raises `GolfSwingError`.
    """
    path = Path(path)
    try:
        poses = _read(path, layout)
        points, confidence = poses.points[..., :2].copy(), poses.confidence
        if poses.points.shape[2] == 3 and (confidence == 1).all() and not (poses.points[..., 2] < 0).any():
            confidence = poses.points[..., 2]  # MediaPipe's third value is a depth, and has both signs.
        # OpenPose and Ultralytics write a point that they did not find as 0, 0.
        points[(points == 0).all(axis=-1) | ~np.isfinite(points).all(axis=-1)] = np.nan
        rows = np.isfinite(points).any(axis=(1, 2))
        if not rows.any():
            raise GolfSwingError("it holds no pose.")
        if poses.frame.min() < 0:
            raise GolfSwingError("a frame number is negative. Count frames from 0.")
        limits.VIDEO_FRAMES.check(int(poses.frame.max()))
        points = _in_pixels(points[rows], size)
        confidence = np.where(np.isnan(points[..., 0]), 0, np.nan_to_num(confidence[rows]).clip(0, 1))
        names = tuple(map(plain_name, poses.names))
        if layout or not names:
            layout = layout or recognise_layout(points)
            names = layout_names(layout, points.shape[1])
        layout = layout or next((key for key, known in LAYOUTS.items() if known == names), "named")
        return Poses(poses.frame[rows], points, confidence, poses.score[rows], names, layout)
    except GolfSwingError as error:
        raise GolfSwingError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def read_json_poses(path: Path) -> Poses:
    """The poses of one JSON file, with their coordinates as written."""
    content = read_json(path)
    try:
        return poses_in_json(content)
    except GolfSwingError as error:
        raise GolfSwingError(f"{path}: {error}") from None


def join_poses(parts: list[Poses]) -> Poses:
    """The rows of several files, which must have the same points."""
    parts = [part for part in parts if len(part.frame)] or parts[:1]
    if len({(part.points.shape[1:], part.names) for part in parts}) > 1:
        raise GolfSwingError("its files hold different sets of points. Keep one model's files in a folder.")
    fields = ("frame", "points", "confidence", "score")
    frame, points, confidence, score = (np.concatenate([getattr(p, key) for p in parts]) for key in fields)
    return Poses(frame, points, confidence, score, parts[0].names)


def _read(path: Path, layout: str | None) -> Poses:
    if path.is_dir():
        return _from_folder(path)
    require_file(path)
    suffix = path.suffix.lower()
    if suffix == ".json":
        return read_json_poses(path)
    if suffix in CSV_SUFFIXES:
        return _from_csv(path, layout)
    if suffix in (".npy", ".npz"):
        return _from_numpy(path, layout)
    raise GolfSwingError("poses must be a .json, .csv, .npy or .npz file, or a folder of .json files.")


def _from_folder(folder: Path) -> Poses:
    files = [
        file for file in sorted(folder.iterdir()) if file.suffix.lower() == ".json" and file.name[0] != "."
    ]
    if len(files) == 1 and (only := read_json_poses(files[0])).frame.any():
        return only
    numbered = {last_number(file.stem): file for file in files}
    if not files or None in numbered or len(numbered) < len(files):
        raise GolfSwingError(
            "a folder needs one video's .json files, each with its frame's number in its name."
        )
    parts = {number: read_json_poses(file) for number, file in numbered.items()}
    if any(part.frame.any() for part in parts.values()):
        raise GolfSwingError("it holds the poses of several videos. Name one file.")
    return join_poses([replace(part, frame=part.frame + (number or 0)) for number, part in parts.items()])


def _from_csv(path: Path, layout: str | None) -> Poses:
    columns = read_csv(path)
    if all(name.isdigit() for name in columns):
        return _from_array(
            np.column_stack([numbers(f"column {n}", c) for n, c in columns.items()]), None, layout
        )
    key = next((name for name in _FRAME_COLUMNS if name in columns), None)
    if key:
        columns["frame"] = columns.pop(key)
    found = point_columns(columns, "2d")
    if found is None:
        raise GolfSwingError(
            "it needs columns such as nose_x and nose_y, or x0 and y0, or a row for each point with frame, "
            f"keypoint, x and y. It has {some(columns, 8)}."
        )
    frame = numbers("frame", columns["frame"])[found.rows] if key else found.rows
    if not ((frame == np.round(frame)) & (np.abs(frame) < 2**53)).all():
        raise GolfSwingError(f"{key} is empty or no whole number in some rows. Count frames from 0.")
    points = np.stack([found.values["x"], found.values["y"]], axis=-1)
    confidence = found.values.get("confidence", np.ones(points.shape[:2]))
    return Poses(frame.astype(np.int64), points, confidence, confidence.mean(axis=1), found.names)


def _from_numpy(path: Path, layout: str | None) -> Poses:
    try:
        loaded = np.load(path, mmap_mode="r")
        if isinstance(loaded, np.ndarray):
            limits.TABLE_BYTES.check(loaded.nbytes)
            return _from_array(np.array(loaded, np.float64), None, layout)
        with loaded:
            limits.TABLE_BYTES.check(sum(member.file_size for member in loaded.zip.infolist()))
            key = next((name for name in _POINT_ARRAYS if name in loaded), None)
            if key is None and len(loaded.files) != 1:
                raise GolfSwingError(f"it has the arrays {some(loaded.files)}. Name the poses `keypoints`.")
            confidence = next((loaded[name] for name in _CONFIDENCE_ARRAYS if name in loaded), None)
            return _from_array(loaded[key or loaded.files[0]].astype(np.float64), confidence, layout)
    except NUMPY_DAMAGE as error:
        raise GolfSwingError(
            f"not a plain array of numbers ({str(error).split('.')[0]}). Pickles are not opened: save an "
            "array (frames, points, 2), with NaN where there is no pose."
        ) from None


def _from_array(array: Floats, confidence: Floats | None, layout: str | None) -> Poses:
    """Of (frames, points, values), flat or not, or with an axis of people before or after the frames."""
    shape = array.shape
    if array.ndim == 2 and shape[1] <= 5:
        array = array[None]
    elif array.ndim == 2:
        counts = {len(names) for key, names in LAYOUTS.items() if layout in (None, key)}
        fits = [count for count in counts if shape[1] in (2 * count, 3 * count, 4 * count)]
        array = array.reshape(len(array), fits[0], shape[1] // fits[0]) if len(fits) == 1 else array
    if array.ndim not in (3, 4) or not 2 <= array.shape[-1] <= 5 or not array.size:
        raise GolfSwingError(
            f"its numbers have the shape {shape}, which does not tell the points apart. "
            "Save (frames, points, 2), or name each column."
        )
    if confidence is None or confidence.size != array[..., 0].size:
        confidence = array[..., 3] if array.shape[-1] > 3 else np.ones(array.shape[:-1])
    # A video has more frames than people.
    frame = np.indices(array.shape[:-2])[int(np.argmax(array.shape[:-2]))].ravel()
    confidence = confidence.astype(np.float64).reshape(len(frame), -1)
    return Poses(
        frame, array.reshape(len(frame), *array.shape[-2:])[..., :3], confidence, confidence.mean(axis=1)
    )


def _in_pixels(points: Floats, size: tuple[int, int] | None) -> Floats:
    if np.nanmedian(np.abs(points)) > 2:
        if size and not np.mean(np.nanmedian(points, axis=1) < size, axis=0).min() > 0.5:
            raise GolfSwingError(
                f"most poses lie outside the picture of {size[0]} × {size[1]}. Give the video that they were "
                "made from, at the same size and rotation."
            )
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
