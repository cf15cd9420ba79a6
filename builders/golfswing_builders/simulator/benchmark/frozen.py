"""The labels of `golfswing-sim` as they are shipped, and the release that is made of them.

Only what the builder measured is stored: the keypoints in the world, in whole tenths of a millimetre, their
provenance, the phases and the swings. The other columns follow by additions, multiplications and divisions in
a fixed order, which give the same bits on every machine. Matrix products and sines do not.
"""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.boxes import box_columns
from golfswing.geometry.projection import in_image
from golfswing.labels import Labels, frame_ids
from golfswing.store.names import FROZEN_LABELS
from golfswing_builders.simulator.benchmark.subjects import FPS, HELD_OUT_CAMERA, TRIAL
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_schemas.base import Frozen
from golfswing_schemas.camera import Camera
from golfswing_schemas.manifest import About, Source
from golfswing_schemas.skeleton import GOLFPOSE

FILE = Path(str(files(__package__) / "labels.npz"))
#: Of the release that `FILE` gives.
FINGERPRINT = "a90da46ec13e9d48e4286ba028e4f5ae343928365589043004e9ea374f614c24"
_STEPS_PER_M = 10_000
# The test split's pictures make video at 30 fps.
_IMAGE_EVERY = {"train": 10, "validation": 10, "test": 2}


class Header(Frozen):
    """All that is not an array. `frames` counts each subject's, in the order of the arrays."""

    about: About
    notes: list[str]
    splits: dict[str, list[str]]
    subjects: dict[str, dict[str, Any]]
    cameras: dict[str, dict[str, Camera]]
    swings: list[dict[str, Any]]
    frames: dict[str, int]


@dataclass(frozen=True, eq=False)
class FrozenLabels:
    """Every subject's frames, end to end: `world_m` (N, 22, 3), `provenance` (N, 22) and `phase` (N,)."""

    header: Header
    world_m: Floats
    provenance: Bytes
    phase: np.ndarray

    @classmethod
    def read(cls, path: Path = FILE) -> "FrozenLabels":
        with np.load(path) as stored:
            provenance = stored["provenance"]
            steps = np.cumsum(stored["world_changes"].T, axis=0)
            world = np.where(provenance[..., None] > 0, steps / _STEPS_PER_M, np.nan)
            return cls(
                Header.model_validate_json(stored["header"].tobytes()), world, provenance, stored["phase"]
            )

    def write(self, path: Path) -> None:
        """The keypoints are rounded, and stored as changes from frame to frame, which compress better."""
        steps = np.rint(np.nan_to_num(self.world_m) * _STEPS_PER_M).astype(np.int32)
        np.savez_compressed(
            path,
            header=np.frombuffer(self.header.model_dump_json().encode(), np.uint8),
            world_changes=np.ascontiguousarray(np.diff(steps, axis=0, prepend=0).T, np.int32),
            provenance=self.provenance,
            phase=self.phase,
        )

    def content(self) -> Content:
        """Return the release's content, with pictures that are drawn on demand."""
        header, clips, start = self.header, [], 0
        split_of = {subject: split for split, subjects in header.splits.items() for subject in subjects}
        for subject, count in header.frames.items():
            session, split = header.subjects[subject]["handedness"], split_of[subject]
            rows = slice(start, start + count)
            for name, camera in header.cameras[session].items():
                if name != HELD_OUT_CAMERA or split == "test":
                    labels = self._labels((subject, TRIAL, name), session, camera, rows)
                    labels["has_image"] = labels["frame"] % _IMAGE_EVERY[split] == 0
                    clips.append(LabelledClip(labels, offset_s=0.0, sync="hardware", check="passed"))
            start += count
        return Content(
            about=header.about,
            source=Source(recipe={"name": header.about.name}, inputs={FROZEN_LABELS: FINGERPRINT}),
            splits=header.splits,
            cameras=header.cameras,
            up=dict.fromkeys(header.cameras, "z"),
            clips=clips,
            subjects=header.subjects,
            swings=header.swings,
            notes=header.notes,
            pictures_on_demand=True,
        )

    def _labels(self, key: tuple[str, str, str], session: str, camera: Camera, rows: slice) -> Labels:
        world = self.world_m[rows]
        frames, (in_camera, pixels) = np.arange(len(world)), _project_exactly(camera, world)
        count, (width, height) = len(world), camera.size_px
        return {
            "id": frame_ids(*key, frames),
            **dict(zip(("subject", "trial", "camera"), (np.full(count, name) for name in key), strict=True)),
            "frame": frames,
            "session": np.full(count, session),
            "time_s": frames / FPS,
            "width": np.full(count, width, np.int32),
            "height": np.full(count, height, np.int32),
            "keypoints_2d": pixels,
            "keypoints_3d": in_camera,
            "keypoints_world": world,
            "visibility": 2 * in_image(camera.size_px, pixels).astype(np.uint8),
            "provenance": self.provenance[rows],
            **box_columns(pixels, camera.size_px, GOLFPOSE),
            "phase": self.phase[rows],
            "source_id": np.full(count, -1, np.int64),
            "check": np.full(count, "confirmed"),
        }


def _project_exactly(camera: Camera, world_m: Floats) -> tuple[Floats, Floats]:
    """Points (..., 3) in the camera's frame and their pixels (..., 2), for a lens with only k1 and k2."""
    rotation, lens = np.array(camera.rotation), camera.lens
    in_camera = np.array(camera.translation_m)
    for axis in range(3):
        in_camera = in_camera + world_m[..., axis, None] * rotation[:, axis]
    rays = in_camera[..., :2] / in_camera[..., 2:]
    square = rays[..., :1] * rays[..., :1] + rays[..., 1:] * rays[..., 1:]
    gain = 1 + square * (lens.distortion[0] + square * lens.distortion[1])
    return in_camera, rays * gain * lens.focal_px + lens.centre_px
