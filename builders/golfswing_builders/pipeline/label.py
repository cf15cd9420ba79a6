"""The fourth step: a clip's rows, and the pictures that go with them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.boxes import box_columns
from golfswing.geometry.projection import in_image
from golfswing.geometry.track import Track
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import Labels
from golfswing.swing import has_swings, phases
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.jobs.threads import map_with_idle_workers
from golfswing_builders.motion.shutter import observe
from golfswing_builders.pipeline.clip import Clip
from golfswing_builders.pipeline.faces import face_outlines, hide_masked, mask_face
from golfswing_builders.sync import Alignment
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.video.reader import Video
from golfswing_builders.writing.content import LabelledClip
from golfswing_builders.writing.rows import blank_labels
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import Visibility


def label_clip(clip: Clip) -> LabelledClip:
    """The rows of a clip that has its camera. Its pictures are encoded only when they are asked for."""
    track = replace(clip.motion.track)  # A copy, so that its splines are freed.
    frames, times_s, alignment = clip.frames, clip.times_s[clip.frames], clip.alignment
    labels = label_frames(
        clip.key,
        clip.trial.session,
        track,
        clip.camera,
        frames,
        times_s,
        readout_s=clip.readout_s,
        has_image=False,
    )
    if has_swings(track.skeleton):
        labels["phase"] = phases(track, clip.swings, times_s)
    if not (alignment and clip.video and clip.file and clip.camera):
        return LabelledClip(labels)

    kept, passed = alignment.keep[frames], alignment.verdict == "passed"
    check: Literal["passed", "unchecked", "accepted"]
    check = "accepted" if alignment.verdict == "failed" else alignment.verdict
    labels["check"] = np.where(kept, "confirmed", "unchecked") if passed else np.full(len(frames), check)
    due = kept & (frames % clip.pictures.image_every == 0)
    trusted = ~alignment.doubtful[frames] | (clip.camera_name in clip.trial.accept)
    labels["has_image"] = due & trusted
    outlines, unmasked = None, 0
    if clip.pictures.faces == "blur":
        world_m, provenance = labels["keypoints_world"], labels["provenance"]
        margin_m = _shift_m(labels, alignment, clip.camera)
        outlines, placed = face_outlines(world_m, provenance, times_s, track.skeleton, clip.camera, margin_m)
        placed &= passed  # Labels that the pictures did not confirm may be beside the face.
        labels["has_image"] &= placed
        labels["visibility"] = hide_masked(labels, outlines)
        outlines, unmasked = outlines[labels["has_image"]], int(np.sum(due & ~placed))
    return LabelledClip(
        labels,
        partial(jpegs, clip.video, frames[labels["has_image"]], outlines, clip.pictures.jpeg_quality),
        alignment.offset_s,
        clip.sync,
        check,
        left_out=int(np.sum(~kept)),
        unmasked=unmasked,
        cache_key=cache_key("shard", clip.file.content, labels, outlines, clip.pictures, track.skeleton),
        files=[clip.file],
    )


def label_frames(
    key: tuple[str, str, str],
    session: str,
    track: Track,
    camera: Camera | None,
    frames: Ints,
    times_s: Floats,
    *,
    readout_s: tuple[float, float] = (0.0, 0.0),
    has_image: bool,
) -> Labels:
    """The rows of the `frames` at `times_s` of the clip whose `key` is (subject, trial, camera).

    They are unchecked and have no phases. With no `camera`, only the world's points are known.
    """
    blank = blank_labels(key, frames, camera.size_px if camera else (0, 0), track.skeleton, session)
    labels = {name: column.copy() for name, column in blank.items()}
    labels |= {"time_s": times_s, "has_image": np.full(len(frames), has_image)}
    if camera is None:
        world, provenance = track.at(times_s)
        return labels | {"keypoints_world": world, "provenance": provenance}
    world, pixels, provenance = observe(track, camera, times_s, readout_s)
    return labels | {
        "keypoints_2d": pixels,
        "keypoints_3d": camera_from_world(camera).apply(world),
        "keypoints_world": world,
        "visibility": np.where(in_image(camera.size_px, pixels), Visibility.IN_VIEW, 0).astype(np.uint8),
        "provenance": provenance,
        **box_columns(pixels, camera.size_px, track.skeleton),
    }


def _shift_m(labels: Labels, alignment: Alignment, camera: Camera) -> float:
    """How far the subject was seen from the labels. A clip may pass with a small shift."""
    depths_m = labels["keypoints_3d"][..., 2]
    if not (measured := alignment.measured) or np.isnan(depths_m).all():
        return 0.0
    shift_px = np.hypot(measured.shift_x_px.value, measured.shift_y_px.value)
    return float(shift_px * np.nanmedian(depths_m) / camera.lens.focal_px[0])


def jpegs(video: Video, frames: Ints, outlines: Floats | None, quality: int) -> Iterator[bytes]:
    """The pictures of rising `frames`, each masked inside its row of `outlines`, if there are any."""
    pictures = video.frames(frames.tolist())
    if outlines is not None:
        pictures = (mask_face(picture, outline) for picture, outline in zip(pictures, outlines, strict=True))
    return map_with_idle_workers(lambda picture: encode_jpeg(picture, quality), pictures)
