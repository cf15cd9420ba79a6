"""Hints: rough places of keypoints in a video, from a file of clicks or of 2D poses."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.files.textfiles import require_file
from golfswing.geometry.projection import in_image
from golfswing.posefiles import point_mapping, read_poses
from golfswing.posefiles.layouts import plain_name
from golfswing.posefiles.table_files import read_run_file
from golfswing.posefiles.tables import CSV_SUFFIXES, numbers, read_csv
from golfswing_builders.sync import SyncInput
from golfswing_schemas.errors import GolfSwingError, Problems, naming, some, suggest
from golfswing_schemas.skeleton import GOLFPOSE

#: Subject and trial.
TrialKey = tuple[str, str]

_CLICK_COLUMNS = ("frame", "keypoint", "x", "y")
# A table with more rows than this for one trial was written by a pose model, not clicked.
_MOST_CLICKS = 150
_LEAST_CONFIDENCE = 0.3


@dataclass(frozen=True, eq=False)
class Hints:
    """N places `pixels` (N, 2) of `keypoints` (N,), in the frames taken at the video's `times_s` (N,)."""

    times_s: Floats
    keypoints: Ints
    pixels: Floats
    #: The errors of clicks are independent. Those of a pose model are correlated from frame to frame.
    clicked: bool

    def pick(self, rows: Ints | Mask) -> "Hints":
        return Hints(self.times_s[rows], self.keypoints[rows], self.pixels[rows], self.clicked)


def read_hints(path: Path, clips: Mapping[TrialKey, SyncInput]) -> list[dict[TrialKey, Hints]]:
    """The ways in which a file of hints can belong to one camera's clips.

    Clicks name their trials, so there is one way. A pose file does not, so there is one way for each clip
    whose video it fits. Raises `GolfSwingError`.
    """
    require_file(path)
    if path.suffix.lower() in CSV_SUFFIXES:
        table = read_csv(path)
        if {"keypoint", "subject", "trial"} & set(table) and _is_clicks(table):
            return [_clicks(path, table, clips)]

    problems, readings = Problems(), []
    for key, clip in clips.items():
        with problems.catching():
            readings.append({key: _poses(path, clip)})
    if not readings:
        problems.raise_if_any("hints")
    return readings


def _is_clicks(table: Mapping[str, Any]) -> bool:
    return "trial" in table or len(next(iter(table.values()))) <= _MOST_CLICKS


def _clicks(
    path: Path, table: Mapping[str, Any], clips: Mapping[TrialKey, SyncInput]
) -> dict[TrialKey, Hints]:
    if lacking := [name for name in _CLICK_COLUMNS if name not in table]:
        raise GolfSwingError(
            f"{path}: it has no column {some(lacking)}. Clicks need subject, trial, frame, keypoint, x and y."
        )
    problems = Problems()
    rows: dict[TrialKey, list[tuple[float, int, float, float]]] = {}
    with naming(path):
        values = np.column_stack([numbers(name, table[name]) for name in ("frame", "x", "y")])
    for row, (frame, x, y) in enumerate(values):
        with problems.catching(f"click {row + 1}"):
            key = _trial([table[name][row] if name in table else "" for name in ("subject", "trial")], clips)
            time_s, keypoint = _locate(clips[key], frame, table["keypoint"][row], np.array([x, y]))
            rows.setdefault(key, []).append((time_s, keypoint, x, y))
    problems.raise_if_any(path)
    arrays = {key: np.array(clicks) for key, clicks in rows.items()}
    return {
        key: Hints(a[:, 0], a[:, 1].astype(np.int64), a[:, 2:], clicked=True) for key, a in arrays.items()
    }


def _trial(cells: list[str], clips: Mapping[TrialKey, SyncInput]) -> TrialKey:
    """The trial that a click names. It need name only as much as tells the camera's trials apart."""
    named = [cell.strip() for cell in cells]
    for fold in (str, str.casefold):
        found = [
            key for key in clips if all(fold(a) in ("", fold(b)) for a, b in zip(named, key, strict=True))
        ]
        if len(found) == 1:
            return found[0]
    known = ["/".join(key) for key in clips]
    if found:
        raise GolfSwingError(f"give its subject and trial, as this camera filmed {some(known)}.")
    raise GolfSwingError(f"this camera filmed no trial {'/'.join(named)}. {suggest('/'.join(named), known)}")


def _locate(clip: SyncInput, frame: float, name: str, pixel: Floats) -> tuple[float, int]:
    """A click's time on the video's clock, and the position of its keypoint in the skeleton."""
    times_s, (width, height) = clip.video.times_s, clip.video.size_px
    names = [plain_name(keypoint) for keypoint in clip.track.skeleton.keypoints]
    if plain_name(name) not in names:
        raise GolfSwingError(f"'{name}' is not a keypoint. {suggest(name, clip.track.skeleton.keypoints)}")
    keypoint = names.index(plain_name(name))
    if np.isnan(clip.track.positions_m[:, keypoint]).all():
        raise GolfSwingError(f"the mocap has no {name}. Click another keypoint.")
    if not (0 <= frame < len(times_s) and frame == int(frame)):
        raise GolfSwingError(f"the video has frames 0 to {len(times_s) - 1}, and no frame {frame:g}.")
    if not in_image((width, height), pixel):
        raise GolfSwingError(
            f"({pixel[0]:g}, {pixel[1]:g}) is not in the {width} × {height} picture. "
            "Give pixels from the top left corner, at the video's full size."
        )
    return float(times_s[int(frame)]), keypoint


def _poses(path: Path, clip: SyncInput) -> Hints:
    skeleton, video = clip.track.skeleton, clip.video
    if path.suffix.lower() == ".parquet":
        mapping = point_mapping(GOLFPOSE.keypoints, skeleton.keypoints)
        pixels = mapping.points(_found_by_run(path, clip))
    else:
        poses = read_poses(path, video.size_px)
        mapping = point_mapping(poses.names, skeleton.keypoints)
        pixels, confidence = poses.main_person(skeleton, len(video.times_s))
        pixels[confidence < _LEAST_CONFIDENCE] = np.nan
    # A point that is only the mean of others adds nothing, and may lie far from the keypoint of its name.
    usable = (np.array(mapping.kinds) == "direct") & np.isfinite(clip.track.positions_m).any(axis=(0, 2))
    frames, keypoints = np.nonzero(in_image(video.size_px, pixels) & usable)
    return Hints(video.times_s[frames], keypoints, pixels[frames, keypoints], clicked=False)


def _found_by_run(path: Path, clip: SyncInput) -> Floats:
    """(frames, 22, 2): the points that `golfswing-baseline run` saw, and NaN for the others."""
    file = read_run_file(path)
    pixels = np.where(file.found[..., None], file.poses.points, np.nan)
    if len(pixels) != len(clip.video.times_s):
        raise GolfSwingError(
            f"{path}: it has {len(pixels):,} frames, and the video {len(clip.video.times_s):,}. "
            "Give the poses of a whole video from this camera."
        )
    return pixels
