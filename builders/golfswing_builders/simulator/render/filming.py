"""A swing as a camera sees it: frames, and video files."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Bytes, Floats
from golfswing.geometry.projection import project_camera_points
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.simulator.body.club import BALL_RADIUS_M
from golfswing_builders.simulator.body.golfer import Seed, draw_golfer
from golfswing_builders.simulator.body.segments import unit
from golfswing_builders.simulator.motion.bystander import walk
from golfswing_builders.simulator.motion.markers import MARKERS, true_markers
from golfswing_builders.simulator.motion.swing import Swing, ball_path_m
from golfswing_builders.simulator.render.figure import club_mesh, person_mesh
from golfswing_builders.simulator.render.mesh import Mesh, join
from golfswing_builders.simulator.render.painting import Layer, Shutter, paint
from golfswing_builders.simulator.render.room import Room, backdrop, draw_room
from golfswing_schemas.camera import Camera

_BATCH = 48
_NOISE_LEVELS = 3
_DISC_RADII_M = np.array([0.006] * len(MARKERS) + [BALL_RADIUS_M])
_DISC_COLOURS = np.array([(200.0, 200, 200)] * len(MARKERS) + [(245, 245, 245)])
# Depth is compared face by face, so a marker needs a head start on the cloth under it.
_DISC_AHEAD_M = 0.025


def frame_times(swing: Swing, fps: float, offset_s: float = 0.0) -> Floats:
    """The mocap times of frames from `offset_s` to the end of the recording."""
    return offset_s + np.arange(int((swing.duration_s - offset_s) * fps + 1e-6) + 1) / fps


def render_frames(
    swing: Swing,
    camera: Camera,
    times_s: ArrayLike,
    *,
    exposure_ms: float = 1.0,
    readout_ms: float = 0.0,
    bystander: bool = False,
    seed: Seed = 0,
) -> Iterator[Bytes]:
    """BGR pictures (height, width, 3) at times (T,) on the mocap clock.

    A time is the middle of the exposure of the middle row, and the last row is exposed `readout_ms` after the
    first. `seed` picks the room, its light and the bystander.
    """
    times, shutter = np.asarray(times_s, dtype=np.float64), Shutter(exposure_ms / 1000, readout_ms / 1000)
    rng, room = np.random.default_rng(seed).spawn(1)[0], draw_room(seed)
    passer, phase = draw_golfer(int(rng.integers(2**62))), rng.random()
    passer_mesh, mesh = person_mesh(passer), join([person_mesh(swing.golfer), club_mesh(swing.club)])
    empty = backdrop(room, camera, swing.position_m)
    camera_m = camera_from_world(camera).inverse().translation_m
    grain = rng.integers(0, _NOISE_LEVELS + 1, 2 * empty.size, dtype=np.uint8)

    for start in range(0, len(times), _BATCH):
        moments = times[start : start + _BATCH, None] + shutter.moments_s
        flat = moments.ravel()
        discs = np.concatenate([true_markers(swing, flat), ball_path_m(swing, flat)[:, None]], axis=1)
        figures = [(mesh, np.concatenate([mesh.posed(swing.pose(flat)), discs], axis=1))]
        if bystander:
            pose = walk(passer.body, flat, swing.position_m, camera_m, phase)
            figures.insert(0, (passer_mesh, passer_mesh.posed(pose)))
        for rows in np.arange(flat.size).reshape(moments.shape):
            picture = empty.copy()
            for figure, points in figures:
                paint(picture, _layer(figure, points[rows], camera, room), shutter)
            noise = grain[rng.integers(empty.size) :][: empty.size].reshape(empty.shape)
            yield np.asarray(cv2.add(picture, noise), dtype=np.uint8)


def write_video(
    path: Path,
    swing: Swing,
    camera: Camera,
    *,
    fps: float,
    offset_s: float = 0.0,
    frames: int | None = None,
    exposure_ms: float = 1.0,
    readout_ms: float = 0.0,
    bystander: bool = False,
    seed: Seed = 0,
) -> Floats:
    """Write H.264 whose frame n is at mocap time `offset_s + n / fps`, and return those times (frames,).

    With no count of `frames`, the video ends with the mocap. The rest is as for `render_frames`.
    """
    import av  # Here, so that pictures can be drawn on a machine that has no video library.

    times = frame_times(swing, fps, offset_s) if frames is None else offset_s + np.arange(frames) / fps
    pictures = render_frames(
        swing, camera, times, exposure_ms=exposure_ms, readout_ms=readout_ms, bystander=bystander, seed=seed
    )
    with av.open(str(path), "w") as container:
        # One thread, because x264's output depends on their number.
        options = {"preset": "ultrafast", "crf": "20", "threads": "1"}
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        stream.width, stream.height = camera.size_px
        stream.pix_fmt = "yuv444p" if stream.width % 2 or stream.height % 2 else "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(picture, format="bgr24")))
        container.mux(stream.encode())
    return times


def _layer(mesh: Mesh, points_m: Floats, camera: Camera, room: Room) -> Layer:
    """`points_m` (M, V, 3): the mesh's vertices at the shutter's moments, then any markers and the ball."""
    to_camera = camera_from_world(camera)
    in_camera = to_camera.apply(points_m)
    now = in_camera[len(in_camera) // 2]
    a, b, c, d = now.take(mesh.quads.T, axis=0)
    normals, centres = np.cross(c - a, d - b), (a + b + c + d) / 4
    facing = np.einsum("qi,qi->q", normals, centres) < 0
    disc_depths = now[len(mesh.vertices_m) :, 2]
    discs = len(disc_depths)
    lit = room.shade(mesh.colours[facing], unit(normals[facing]) @ to_camera.rotation)
    return Layer(
        pixels=project_camera_points(camera.lens, in_camera)[0],
        quads=mesh.quads[facing],
        radii_px=camera.lens.focal_px[0] * _DISC_RADII_M[:discs] / np.maximum(disc_depths, 0.1),
        depths_m=np.concatenate([centres[facing, 2], disc_depths - _DISC_AHEAD_M]),
        colours=np.concatenate([lit, _DISC_COLOURS[:discs] * room.tint]),
    )
