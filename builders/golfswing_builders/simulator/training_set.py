"""Writes the simulator's training golfers as a release: pictures from all round, and each one's swing."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.boxes import box_columns
from golfswing.geometry.projection import in_image
from golfswing.geometry.track import Track
from golfswing.geometry.transform import look_at, place_camera
from golfswing.home import TRAINING_SET
from golfswing.labels import MAX_FRAMES, Labels
from golfswing.store.release import Release
from golfswing_builders.jobs.threads import each
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.simulator.body.segments import turn
from golfswing_builders.simulator.motion.markers import true_keypoints
from golfswing_builders.simulator.motion.swing import Swing
from golfswing_builders.simulator.plan import THREADS
from golfswing_builders.simulator.render.filming import frame_times
from golfswing_builders.simulator.studio import about_simulated
from golfswing_builders.simulator.training import training_pictures, training_swing
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.release import ReleaseWriter, open_writer
from golfswing_builders.writing.shards import add_shard
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.manifest import About, Source
from golfswing_schemas.skeleton import GOLFPOSE, Provenance, Visibility
from golfswing_schemas.tables import PHASES

#: The one camera name: each picture and each swing has a viewpoint of its own.
_CAMERA = "around"
_CAMERA_SEED = 0x7EA2
_JPEG_QUALITY = 90
_FPS = 60
# From a distant golfer to one whose club leaves the picture.
_HEIGHT_SHARE = (0.3, 0.7)
# A golfer's split depends on their number alone, so no set trains on another's validation golfers.
_VALIDATION_EVERY = 16
_NOTES = (
    "These golfers are for training. None of them is in golfswing-sim or in a simulated lab.",
    "The trial `pictures` holds separate pictures, each from its own viewpoint, with no calibration or time.",
    "The labels are the simulator's own geometry, with no noise.",
)


def write_training_set(
    golfers: range, pictures: int, size_px: int, *, swings: bool = True, out: Path | None = None
) -> Release:
    """Write a release with `pictures` square pictures of each golfer, in `out` or else the data home.

    With `swings`, each golfer also has a clip with no pictures, for lifters: their swing, through one camera.
    """
    name = f"{TRAINING_SET}-{len(golfers)}x{pictures}-{size_px}px"
    name += f"-from{golfers.start}" if golfers.start else ""
    name += "" if swings else "-no-swings"
    about, source = About(**about_simulated(name)), Source(recipe={"name": name}, inputs={})
    with open_writer(about, source, out) as writer:
        if isinstance(writer, Release):
            return writer
        clips = each("Drawing golfers", partial(_pictures, writer, pictures, size_px), golfers, THREADS)
        cameras, splits = {}, dict[str, list[str]](train=[], validation=[])
        for golfer in golfers:
            validates = golfer % _VALIDATION_EVERY == _VALIDATION_EVERY - 1 and len(golfers) > 1
            splits["validation" if validates else "train"].append(_subject(golfer))
            if swings:
                swing = training_swing(golfer)
                camera = _draw_camera(golfer, swing, size_px)
                cameras[_subject(golfer)] = {_CAMERA: camera}
                clips.append(_swing(golfer, swing, camera))
        up = {_subject(golfer): "z" for golfer in golfers}
        content = Content(about, source, splits, cameras, up, clips, notes=_NOTES)  # type: ignore[arg-type]
        return writer.finish(writer.write(content, draft=False))


def _pictures(writer: ReleaseWriter, count: int, size_px: int, golfer: int) -> LabelledClip:
    """Draw a golfer's pictures, and store them at once: all golfers' would not fit in memory."""
    size = (size_px, size_px)
    drawn = training_pictures(golfer, count, size_px=size, height_share=_HEIGHT_SHARE)
    pixels, seen = np.array([one.keypoints_2d for one in drawn]), np.array([one.visible for one in drawn])
    flags = np.where(seen, Visibility.IN_VIEW, Visibility.HIDDEN) * in_image(size, pixels)
    unknown_world = np.full((count, len(GOLFPOSE.keypoints), 3), np.nan)
    labels = _rows(golfer, "pictures", unknown_world, None) | {
        "time_s": np.full(count, np.nan),
        "width": np.full(count, size_px, np.int32),
        "height": np.full(count, size_px, np.int32),
        "keypoints_2d": pixels,
        "keypoints_3d": np.array([one.keypoints_3d for one in drawn]),
        "visibility": flags.astype(np.uint8),
        "provenance": np.full(flags.shape, Provenance.MEASURED, np.uint8),
        **box_columns(pixels, size, GOLFPOSE),
        "phase": _phase_names(np.array([one.phase for one in drawn])),
        "has_image": np.full(count, True),
    }
    clip = LabelledClip(labels, lambda: (encode_jpeg(one.image, _JPEG_QUALITY) for one in drawn), stills=True)
    writer.shards.new.add(shard := add_shard(writer.shards.folder, clip, GOLFPOSE))
    return replace(clip, images=None, shard=shard, check="passed")


def _swing(golfer: int, swing: Swing, camera: Camera) -> LabelledClip:
    times_s = frame_times(swing, _FPS)
    labels = _rows(golfer, "swing", true_keypoints(swing, times_s), camera)
    labels["phase"] = _phase_names(
        np.interp(times_s, swing.phase_times_s, range(4), left=np.nan, right=np.nan)
    )
    return LabelledClip(labels, offset_s=0.0, sync="hardware", check="passed")


def _rows(golfer: int, trial: str, world_m: Floats, camera: Camera | None) -> Labels:
    known = np.asarray(np.isfinite(world_m).all(axis=-1), np.uint8)
    track = Track(world_m, known, _FPS, 0.0, GOLFPOSE)
    frames, subject = np.arange(len(world_m)), _subject(golfer)
    labels = label_frames(
        (subject, trial, _CAMERA), subject, track, camera, frames, frames / _FPS, has_image=False
    )
    return labels | {"id": _ids(golfer, trial, frames), "check": np.full(len(frames), "confirmed")}


def _ids(golfer: int, trial: str, frames: Ints) -> Ints:
    """Counted and not hashed: among tens of thousands of clips, two hashes might well be equal."""
    return np.asarray((2 * golfer + 1 + (trial == "swing")) * MAX_FRAMES + frames.astype(np.int64))


def _draw_camera(golfer: int, swing: Swing, size_px: int) -> Camera:
    """At any bearing, 3 to 8 m away and 0.5 to 3 m up. It takes in 4 m at the golfer."""
    rng = np.random.default_rng((_CAMERA_SEED, golfer))
    aim = swing.position_m + np.array([0, 0, 1.3])
    position = aim + rng.uniform(3, 8) * turn("z", rng.uniform(0, 360))[:, 0]
    position[2] = rng.uniform(0.5, 3)
    focal, centre = size_px * float(np.linalg.norm(position - aim)) / 4, (size_px - 1) / 2
    lens = OpenCVLens(focal_px=(focal, focal), centre_px=(centre, centre), distortion=(0, 0, 0, 0))
    return place_camera((size_px, size_px), lens, look_at(position, aim, (0, 0, 1)))


def _phase_names(phases: Floats) -> np.ndarray:
    """Of phases that run from 0 at the takeaway to 3 at the finish, and are NaN outside the swing."""
    return np.array(PHASES)[np.where(np.isnan(phases), 0, 1 + np.digitize(phases, [1, 2]))]


def _subject(golfer: int) -> str:
    return f"training{golfer:06d}"
