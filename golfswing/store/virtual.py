"""A release of motion alone, as fixed virtual cameras see it, so that lifters train and score on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from golfswing.arrays import Floats
from golfswing.boxes import box_columns
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.transform import camera_from_world, look_at, place_camera
from golfswing.geometry.vectors import unit
from golfswing.labels import Labels, by_clip, concatenate, frame_ids
from golfswing.store.release import Kind, Release
from golfswing_schemas.base import axis_vector
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.manifest import NO_CAMERA, ClipEntry
from golfswing_schemas.skeleton import Skeleton
from golfswing_schemas.tables import Config

#: Each camera's angle from straight in front of the hips, anticlockwise from above.
AZIMUTHS_DEG = {"virtual-back": 180, "virtual-front": 0, "virtual-left": 90, "virtual-right": 270}
_SIZE_PX, _LENS = (1280, 1280), OpenCVLens(focal_px=(1280, 1280), centre_px=(639.5, 639.5))
#: How far a camera stands from the middle of the body, and how far above it.
_DISTANCE_M, _ABOVE_M = 4.0, 0.4
#: The columns from which a view is made.
_NEEDED = ("subject", "trial", "camera", "frame", "keypoints_world")


@dataclass(frozen=True, eq=False)
class VirtualViews(Release):
    """`arrays`, `clips` and `cameras` have four views of each trial. Files and tables are those stored."""

    motion: Release = field(repr=False, kw_only=True)

    def with_protocol(self, protocol: str | None) -> Release:
        return with_virtual_cameras(self.motion.with_protocol(protocol))

    def has(self, kind: Kind, split: str | None = None) -> bool:
        projected = kind in ("keypoints_2d", "keypoints_3d", "boxes")
        return self.motion.has("keypoints_world" if projected else kind, split)

    def table(
        self, config: Config, split: str | None = None, columns: Sequence[str] | None = None
    ) -> pa.Table:
        return self.motion.table(config, split, columns)

    @cached_property
    def cameras(self) -> dict[str, dict[str, Camera]]:
        """Each trial has a session of its own, as its cameras stand about its golfer."""
        labels, up = by_clip(self.motion.arrays(None, _NEEDED)), self.manifest.up
        return {
            _session(c): _cameras_around(
                labels[c.key]["keypoints_world"], axis_vector(up[c.session]), self.skeleton
            )
            for c in self.motion.clips()
        }

    def arrays(self, split: str | None = None, columns: Sequence[str] | None = None) -> Labels:
        labels, views = by_clip(self.motion.arrays(split, columns and [*{*columns, *_NEEDED}])), []
        for clip in self.motion.clips(split):
            for name in AZIMUTHS_DEG:
                view = self._view(clip, name, labels[clip.key])
                views.append({column: view[column] for column in columns or view})
        return concatenate(views)

    def _view(self, clip: ClipEntry, name: str, labels: Labels) -> Labels:
        count = len(labels["frame"])
        return seen_by(self.cameras[_session(clip)][name], labels, self.skeleton) | {
            "id": frame_ids(clip.subject, clip.trial, name, labels["frame"]),
            "camera": np.full(count, name),
            "session": np.full(count, _session(clip)),
        }


def seen_by(camera: Camera, labels: Labels, skeleton: Skeleton) -> Labels:
    """The labels with the size, points and boxes that another camera gives their `keypoints_world`."""
    world, (width, height) = labels["keypoints_world"], camera.size_px
    pixels = project(camera, world)[0]
    return labels | {
        "width": np.full(len(world), width, np.int32),
        "height": np.full(len(world), height, np.int32),
        "keypoints_2d": pixels,
        "keypoints_3d": camera_from_world(camera).apply(world),
        "visibility": 2 * in_image(camera.size_px, pixels).astype(np.uint8),
        **box_columns(pixels, camera.size_px, skeleton),
    }


def with_virtual_cameras(release: Release) -> Release:
    """The release seen by four virtual cameras if it is motion alone, and otherwise the release itself."""
    manifest = release.manifest
    if any(clip.camera != NO_CAMERA for clip in manifest.clips) or manifest.labelled_by != "markers":
        return release
    clips = tuple(
        clip.model_copy(update={"camera": name, "session": _session(clip)})
        for clip in manifest.clips
        for name in AZIMUTHS_DEG
    )
    up = manifest.up | {_session(clip): manifest.up[clip.session] for clip in manifest.clips}
    seen = manifest.model_copy(update={"clips": clips, "up": up})
    return VirtualViews(release.folder, seen, release.fetch, release.stored_manifest, motion=release)


def _session(clip: ClipEntry) -> str:
    return f"{clip.subject}/{clip.trial}"


def _cameras_around(world_m: Floats, up: Floats, skeleton: Skeleton) -> dict[str, Camera]:
    """Cameras about poses (F, K, 3). The front is the way that the hips first face, if there are any."""
    known = world_m[np.isfinite(world_m).all(axis=-1)]
    centre, front = np.median(known, axis=0) if len(known) else np.zeros(3), np.roll(up, 1)
    if {"left_hip", "right_hip"} <= set(skeleton.keypoints):
        hips = world_m[:, skeleton.index("left_hip")] - world_m[:, skeleton.index("right_hip")]
        facing = np.cross(hips, up)
        front = next(iter(facing[np.linalg.norm(facing, axis=-1) > 0]), front)
    front, angles = unit(front), np.radians([*AZIMUTHS_DEG.values()])[:, None]
    directions = np.cos(angles) * front + np.sin(angles) * np.cross(up, front)
    places = centre + _DISTANCE_M * directions + _ABOVE_M * up
    return {
        name: place_camera(_SIZE_PX, _LENS, look_at(place, centre, up))
        for name, place in zip(AZIMUTHS_DEG, places, strict=True)
    }
