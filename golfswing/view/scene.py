"""A trial in Rerun: cameras, images and the 3D skeleton on one timeline."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rerun as rr

from golfswing.arrays import Floats
from golfswing.geometry.transform import camera_from_world
from golfswing.view.drawing import keypoint_colours
from golfswing.view.trial import LabelledClip
from golfswing_schemas.skeleton import Skeleton


def show_scene(clips: Sequence[LabelledClip], path: Path | None) -> None:
    """Save a recording to `path`, or else open the viewer."""
    manifest, entry = clips[0].release.manifest, clips[0].entry
    with rr.RecordingStream("golfswing") as recording:
        if path:
            recording.save(path)
        else:
            recording.spawn()
        recording.send_recording_name(f"{manifest.identity} {entry.subject}/{entry.trial}")
        up = manifest.up[entry.session]
        axes = f"RIGHT_HAND_{up[-1].upper()}_{'DOWN' if up[0] == '-' else 'UP'}"
        recording.log("world", getattr(rr.ViewCoordinates, axes), static=True)
        for clip in clips:
            if clip.labels["width"][0]:  # Motion alone has no camera.
                _log_camera(recording, clip)
        densest = max(clips, key=lambda clip: len(clip.times_s))
        for time_s, points in zip(densest.times_s, densest.labels["keypoints_world"], strict=True):
            recording.set_time("mocap", duration=time_s)
            _log_pose(recording, ["world", "pose"], points, manifest.skeleton)


def _log_camera(recording: rr.RecordingStream, clip: LabelledClip) -> None:
    camera = clip.release.cameras[clip.entry.session][clip.entry.camera]
    entity: list[object] = ["world", "cameras", clip.entry.camera]
    placed = camera_from_world(camera).inverse()
    recording.log(
        entity,
        rr.Transform3D(translation=placed.translation_m, mat3x3=placed.rotation),
        # Rerun has no lens distortion, so the labels are logged in 2D as well.
        rr.Pinhole(
            focal_length=camera.lens.focal_px,
            principal_point=np.add(camera.lens.centre_px, 0.5),
            resolution=camera.size_px,
            image_plane_distance=0.8,
        ),
        static=True,
    )
    for time_s, pixels, jpeg in zip(clip.times_s, clip.labels["keypoints_2d"], clip.jpegs(), strict=True):
        recording.set_time("mocap", duration=time_s)
        image = (
            rr.Clear(recursive=False)
            if jpeg is None
            else rr.EncodedImage(contents=jpeg, media_type="image/jpeg")
        )
        recording.log([*entity, "image"], image)
        # Rerun's (0, 0) is the first pixel's corner, not its centre.
        _log_pose(recording, [*entity, "labels"], pixels + 0.5, clip.release.skeleton)


def _log_pose(
    recording: rr.RecordingStream, entity: list[object], points: Floats, skeleton: Skeleton
) -> None:
    known = np.isfinite(points[:, 0])
    links = np.array([link for link in skeleton.link_indices() if known[list(link)].all()], int).reshape(
        -1, 2
    )
    rgb = np.array(keypoint_colours(skeleton), np.uint8)[:, ::-1]
    dots, lines = (rr.Points2D, rr.LineStrips2D) if points.shape[1] == 2 else (rr.Points3D, rr.LineStrips3D)
    recording.log([*entity, "points"], dots(points[known], colors=rgb[known], radii=rr.Radius.ui_points(2.5)))
    recording.log([*entity, "links"], lines(list(points[links]), colors=rgb[links[:, 1]]))
