"""A swing as a camera sees it: frames, and video files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Bytes, Floats
from golfswing_builders.simulator.body.golfer import Seed, draw_golfer
from golfswing_builders.simulator.motion.casual import walk
from golfswing_builders.simulator.motion.swing import Swing, ball_path_m
from golfswing_builders.simulator.render.figure import club_mesh, person_mesh
from golfswing_builders.simulator.render.mesh import join
from golfswing_builders.simulator.render.painting import paint, paint_ball
from golfswing_builders.simulator.render.room import backdrop, draw_room
from golfswing_builders.simulator.render.scenery import draw_light, draw_scenery
from golfswing_builders.simulator.render.viewpoint import Shutter, Viewpoint
from golfswing_schemas.camera import Camera

#: The studio is evenly lit, and one room from every camera. The others are as `scenery` draws them.
Place = Literal["studio", "indoors", "outdoors"]

_BATCH = 48
_NOISE_LEVELS = 3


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
    place: Place = "studio",
    seed: Seed = 0,
) -> Iterator[Bytes]:
    """BGR pictures (height, width, 3) at times (T,) on the mocap clock.

    A time is the middle of the exposure of the middle row, and the last row is exposed `readout_ms` after the
    first. `seed` picks the look of the `place`, its light and the bystander.
    """
    times, shutter = np.asarray(times_s, dtype=np.float64), Shutter(exposure_ms / 1000, readout_ms / 1000)
    rng, view = np.random.default_rng(seed).spawn(1)[0], Viewpoint.of(camera)
    passer, phase = draw_golfer(int(rng.integers(2**62)), varied=swing.golfer.varied), rng.random()
    mesh = join([person_mesh(swing.golfer), club_mesh(swing.club, swing.golfer)])
    passer_mesh = person_mesh(passer) if bystander else None
    if place == "studio":
        room = draw_room(seed)
        light, empty = room.light, backdrop(room, camera, swing.position_m)
    else:
        light = draw_light(rng, outdoors=place == "outdoors")
        empty = draw_scenery(rng, view, swing.position_m, outdoors=place == "outdoors")
    grain = rng.integers(0, _NOISE_LEVELS + 1, 2 * empty.size, dtype=np.uint8)

    for start in range(0, len(times), _BATCH):
        moments = times[start : start + _BATCH, None] + shutter.moments_s
        flat = moments.ravel()
        figures, ball = [(mesh, mesh.posed(swing.pose(flat)))], ball_path_m(swing, flat)
        if passer_mesh:
            pose = walk(passer.body, flat, swing.position_m, view.position_m, phase)
            figures.insert(0, (passer_mesh, passer_mesh.posed(pose)))
        for rows in np.arange(flat.size).reshape(moments.shape):
            picture = empty.copy()
            if place != "studio":
                for figure, points in figures:
                    light.cast_shadow(picture, figure, points[rows[len(rows) // 2]], view)
            paint_ball(picture, ball[rows], view, shutter)
            for figure, points in figures:
                paint(figure, points[rows], view, shutter, light).lay_over(picture)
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
    **filming: Any,
) -> Floats:
    """Write H.264 whose frame n is at mocap time `offset_s + n / fps`, and return those times (frames,).

    With no count of `frames`, the video ends with the mocap. `filming` is passed to `render_frames`.
    """
    from golfswing.files import video  # Here, so that pictures can be drawn with no video library.

    times = frame_times(swing, fps, offset_s) if frames is None else offset_s + np.arange(frames) / fps
    pictures = render_frames(swing, camera, times, **filming)
    # One thread, because x264's output depends on their number.
    video.write_video(path, pictures, fps, x264={"preset": "ultrafast", "threads": "1"})
    return times
