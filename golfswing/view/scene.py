"""A trial in Rerun: cameras, images and the 3D skeleton on one timeline."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import rerun as rr

from golfswing.arrays import Floats
from golfswing.geometry.transform import camera_from_world
from golfswing.view.drawing import decode_image, keypoint_colours
from golfswing.view.trial import ShownClip
from golfswing_schemas.camera import Camera
from golfswing_schemas.manifest import NO_CAMERA
from golfswing_schemas.skeleton import Skeleton


def show_scene(clips: Sequence[ShownClip], path: Path | None) -> None:
    """Save a recording to `path`, or else open the viewer."""
    manifest, entry = clips[0].release.manifest, clips[0].entry
    with rr.RecordingStream("golfswing") as recording:
        if path:
            recording.save(path)
        else:
            recording.spawn()
        recording.send_recording_name(f"{manifest.identity} {entry.subject}/{entry.trial}")
        for clip in clips:
            if clip.entry.camera != NO_CAMERA:
                _log_view(recording, clip)
        densest = max(clips, key=lambda clip: len(clip.times_s))
        if not np.isfinite(densest.labels["keypoints_world"]).any():
            return
        up = manifest.up[densest.entry.session]
        axes = f"RIGHT_HAND_{up[-1].upper()}_{'DOWN' if up[0] == '-' else 'UP'}"
        recording.log("world", getattr(rr.ViewCoordinates, axes), static=True)
        for time_s, points in zip(densest.times_s, densest.labels["keypoints_world"], strict=True):
            recording.set_time("mocap", duration=time_s)
            _log_pose(recording, ["world", "pose"], points, manifest.skeleton)


def _log_view(recording: rr.RecordingStream, clip: ShownClip) -> None:
    entity: list[object] = ["world", "cameras", clip.entry.camera]
    if camera := clip.release.cameras.get(clip.entry.session, {}).get(clip.entry.camera):
        _log_camera(recording, entity, camera)
    skeleton = clip.release.skeleton
    for row, (time_s, stored) in enumerate(zip(clip.times_s, clip.pictures(), strict=True)):
        recording.set_time("mocap", duration=time_s)
        recording.log([*entity, "image"], _image(clip, stored))
        objects = clip.objects(row)
        # Rerun's (0, 0) is the first pixel's corner, not its centre.
        poses = np.array([one["keypoints_2d"] + 0.5 for one in objects])
        _log_pose(recording, [*entity, "labels"], poses, skeleton)
        if clip.release.manifest.labelled_by != "markers":
            boxes = [(part, one[f"box_{part}"]) for one in objects for part in skeleton.classes]
            boxes = [(part, box) for part, box in boxes if np.isfinite(box).all()]
            array = np.reshape([box for _, box in boxes], (-1, 4))
            shapes = rr.Boxes2D(mins=array[:, :2], sizes=array[:, 2:], labels=[part for part, _ in boxes])
            recording.log([*entity, "labels", "boxes"], shapes)
        if row in clip.events:
            recording.log("events", rr.TextLog(clip.events[row]))


def _image(clip: ShownClip, stored: bytes | None) -> rr.AsComponents:
    if stored is None:
        return rr.Clear(recursive=False)
    if clip.entry.suffix != ".jpg" or b"Exif" in stored:  # Rerun reads few formats, and no EXIF tags.
        stored = cv2.imencode(".jpg", decode_image(stored))[1].tobytes()
    return rr.EncodedImage(contents=stored, media_type="image/jpeg")


def _log_camera(recording: rr.RecordingStream, entity: list[object], camera: Camera) -> None:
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


def _log_pose(recording: rr.RecordingStream, entity: list[object], poses: Floats, skeleton: Skeleton) -> None:
    """`poses` is (K, D) for one person, or (N, K, D)."""
    points, count = poses.reshape(-1, poses.shape[-1]), len(skeleton.keypoints)
    if not count:
        return
    known = np.isfinite(points[:, 0])
    firsts = np.arange(0, len(points), count)[:, None, None]
    links = (firsts + np.array(skeleton.link_indices(), int).reshape(-1, 2)).reshape(-1, 2)
    links = links[known[links].all(axis=1)]
    rgb = np.resize(np.array(keypoint_colours(skeleton), np.uint8)[:, ::-1], (len(points), 3))
    dots, lines = (rr.Points2D, rr.LineStrips2D) if points.shape[1] == 2 else (rr.Points3D, rr.LineStrips3D)
    recording.log([*entity, "points"], dots(points[known], colors=rgb[known], radii=rr.Radius.ui_points(2.5)))
    recording.log([*entity, "links"], lines(list(points[links]), colors=rgb[links[:, 1]]))
