"""What other tools write: MMPose's JSON, and Ultralytics' label folders. A file's name tells its frames."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.arrays import find
from golfswing.posefiles import LAYOUTS
from golfswing.posefiles.json_files import last_number
from golfswing.posefiles.reading import join_poses, read_json_poses
from golfswing.posefiles.table_files import label_lines
from golfswing_eval.io.flat_tables import split_clips
from golfswing_eval.truth.frames import ReleaseFrames
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.submission import FIRST_CLASS, POINT_NAMES


def is_pose_json(path: Path) -> bool:
    """Whether a JSON file is MMPose's or OpenPose's, not COCO results."""
    with path.open("rb") as file:
        start = file.read(100_000)
    has_pose_keys = re.search(rb'"(meta_info|instances|keypoint_scores|people)"', start)
    return bool(has_pose_keys) and b'"image_id"' not in start


def read_tool_output(path: Path, task: str, frames: ReleaseFrames | None) -> dict[str, Any]:
    """A submission's columns from one JSON file of poses, or from a folder of those or of label files."""
    if frames is None:
        raise GolfSwingError("MMPose's and Ultralytics' files are scored against a release. Give --dataset.")
    files = [file for file in sorted(path.rglob("*")) if file.name[0] != "."] if path.is_dir() else [path]
    texts, jsons = ([file for file in files if file.suffix.lower() == kind] for kind in (".txt", ".json"))
    if texts := [file for file in texts if file.stem.isdecimal()]:
        return _from_labels(texts, task, frames)
    if not jsons:
        raise GolfSwingError(
            "the folder holds no MMPose .json files, and no Ultralytics label files named ID.txt."
        )
    if task == "boxes":
        raise GolfSwingError(
            "MMPose's files are read for their poses. Give boxes as a table or COCO results."
        )
    return _from_json(jsons, task, frames)


def _from_json(files: list[Path], task: str, frames: ReleaseFrames) -> dict[str, Any]:
    """A file holds a picture's poses and is named by its id, or a video's and is named by its clip."""

    def words(*names: str) -> str:
        return "_" + re.sub(r"[\W_]+", "_", "_".join(names).casefold())

    clips = {words(*key): clip for key, clip in split_clips(frames).items()}
    known, parts = set(frames.addressable["id"].tolist()), []
    for file in files:
        poses = read_json_poses(file)
        name = words(*file.absolute().parts[-3:-1], file.stem.removeprefix("results_"))
        if clip := clips.get(max((key for key in clips if name.endswith(key)), key=len, default="")):
            rows = find(poses.frame, clip["frame"])  # A video may run longer than its mocap.
            parts.append(replace(poses, frame=np.where(rows >= 0, clip["id"][rows], -1)))
        elif (number := last_number(file.stem)) in known and number is not None and not poses.frame.any():
            parts.append(replace(poses, frame=poses.frame + number))
        else:
            raise GolfSwingError(
                f"the name of {file.name} tells no frame of the split '{frames.split}'. Name a picture's "
                "file ID.json, and a video's SUBJECT_TRIAL_CAMERA.json."
            )
    poses = join_poses(parts)
    kept, column = poses.frame >= 0, "keypoints_2d" if task == "keypoints" else "keypoints_3d"
    columns = {"id": poses.frame[kept], "score": poses.score[kept], column: poses.points[kept]}
    return {**columns, POINT_NAMES: poses.names}


def _from_labels(files: list[Path], task: str, frames: ReleaseFrames) -> dict[str, Any]:
    """A line is a class, a box by its centre, any keypoints, and a confidence, in shares of the picture."""
    if task == "pose3d":
        raise GolfSwingError("Ultralytics' labels hold no 3D poses.")
    lines = label_lines((int(file.stem), file) for file in files)
    limits.PREDICTIONS.check(len(lines))
    try:
        ids = np.array([number for number, _ in lines], np.int64)
        table = np.array([cells for _, cells in lines], np.float64).reshape(len(lines), -1 if lines else 6)
    except (ValueError, OverflowError):
        lengths = some(len(cells) for _, cells in lines)
        raise GolfSwingError(
            f"its lines, of {lengths} values, are not all numbers of one model. Predict into a new folder."
        ) from None
    skeleton, extra = frames.release.skeleton, table.shape[1] - 5
    counts = {0, *map(len, LAYOUTS.values()), *(len(skeleton.names(part)) for part in skeleton.parts)}
    each = next((each for each in (3, 2) if extra // each in counts and extra % each < 2), None)
    if each is None or (task == "keypoints" and lines and extra < 2):
        raise GolfSwingError(
            f"its lines have {table.shape[1]} values, which is no class, box and known set of keypoints."
        )
    if not extra % each:
        raise GolfSwingError(
            "its lines have no confidence, by which AP ranks them. Predict with save_conf=True."
        )

    sizes = frames.addressable
    size = np.column_stack([sizes["width"], sizes["height"]])[find(ids, sizes["id"]), None]
    middle, sides = (table[:, None, place : place + 2] * size for place in (1, 3))
    points = table[:, 5:-1].reshape(len(table), extra // each, each)[..., :2] * size
    columns = {"id": ids, "score": table[:, -1], "category": table[:, 0].astype(np.int64), FIRST_CLASS: 0}
    return columns | {"box": np.hstack([middle - sides / 2, sides]).reshape(-1, 4), "keypoints_2d": points}
