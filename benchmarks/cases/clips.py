"""Varied simulated clips with known truth, for the benchmarks of the sync. Videos are cached in a folder."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.files.video import write_video
from golfswing.geometry.track import Track
from golfswing.geometry.transform import Transform, camera_from_world, look_at, place_camera
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.simulator import (
    SPOT_M,
    Swing,
    draw_golfer,
    draw_swing,
    record_markers,
    render_frames,
    true_keypoints,
)
from golfswing_builders.video.grays import GrayStore
from golfswing_builders.video.reader import Video, open_video
from golfswing_schemas.camera import Camera, OpenCVLens

_SIZES_PX = [(640, 360)] * 6 + [(360, 640), (360, 640), (854, 480), (960, 540), (1280, 720)]
_RATES = (30, 30, 30, 50, 50, 60, 60, 60, 60, 100, 100, 120, 240)


@dataclass(frozen=True, eq=False)
class Clip:
    """`camera` is a little off the true one, as a calibration is. `neighbour` is 20° to 180° round.

    `repeat` gives the same golfer's next swing with the same club, and `stranger` another golfer's.
    """

    video: Video
    markers: Markers
    track: Track
    repeat: Callable[[], Track]
    stranger: Callable[[], Track]
    camera: Camera
    neighbour: Camera
    px_per_m: float
    fps: int
    offset_s: float
    readout_s: float
    about: str


def make_clip(seed: int, cache: Path, store: GrayStore) -> Clip:
    rng, golfer = np.random.default_rng([seed, 1]), draw_golfer((seed, 2))
    swing = draw_swing(golfer, (seed, 3))
    size_px, bearing = _SIZES_PX[rng.integers(len(_SIZES_PX))], rng.uniform(0, 360)
    camera = _camera(rng, size_px, bearing)
    fps = int(rng.choice(_RATES))
    offset_s = rng.uniform(-1.5, -0.5) if rng.random() < 0.2 else rng.uniform(-0.3, swing.top_s - 0.5)
    times_s = np.arange(offset_s, swing.duration_s + rng.uniform(-0.3, 0.3), 1 / fps)
    exposure_ms = min(np.exp(rng.uniform(np.log(0.3), np.log(6))), 900 / fps)
    readout_ms = rng.uniform(0.3, 0.9) * min(1000 / fps, 20) * (rng.random() < 0.25)
    bystander, flicker = rng.random() < 0.4, rng.uniform(0.02, 0.08) * (rng.random() < 0.3)
    noise, crf = rng.uniform(0, 5), int(rng.integers(18, 30))

    # A change to the simulator's swings must not meet videos of the old ones.
    path = cache / f"{seed}-{zlib.crc32(true_keypoints(swing, times_s).round(5).tobytes()):08x}.mp4"
    if not path.exists():
        pictures = render_frames(
            swing,
            camera,
            times_s,
            exposure_ms=exposure_ms,
            readout_ms=readout_ms,
            bystander=bystander,
            seed=seed,
        )
        grain = np.random.default_rng(seed).normal(128, noise, (2 * size_px[1], size_px[0], 1))
        grain = grain.round().astype(np.uint8).repeat(3, axis=2)
        rows = np.random.default_rng(seed).integers(size_px[1], size=len(times_s))
        gains = 1 + flicker * np.sin(2 * np.pi * 100.3 * times_s)
        noisy = (
            cv2.addWeighted(picture, gain, grain[row : row + size_px[1]], 1, -128)
            for picture, gain, row in zip(pictures, gains, rows, strict=True)
        )
        partial = path.with_suffix(".part.mp4")
        write_video(partial, noisy, fps, x264={"preset": "superfast", "crf": str(crf), "threads": "1"})
        partial.rename(path)

    return Clip(
        video=open_video(path, None, store),
        markers=record_markers(swing, seed),
        track=_recorded(swing, seed),
        repeat=lambda: _recorded(draw_swing(golfer, (seed, 4), swing.club), seed),
        stranger=lambda: _recorded(
            draw_swing(draw_golfer((seed, 5), golfer.handedness), (seed, 6), swing.club), seed
        ),
        camera=bumped(camera, rng.normal(0, 0.0007 * camera.lens.focal_px[0], 2)),
        neighbour=_camera(rng, size_px, bearing + rng.uniform(20, 180)),
        px_per_m=camera.lens.focal_px[0] / camera_from_world(camera).apply(np.add(SPOT_M, (0, 0, 1)))[2],
        fps=fps,
        offset_s=offset_s,
        readout_s=readout_ms / 1000,
        about=f"{size_px[0]}x{size_px[1]}, {fps} Hz, {bearing:.0f}°, {exposure_ms:.1f} ms, crf {crf}",
    )


def bumped(camera: Camera, shift_px: np.ndarray) -> Camera:
    """Turned about its centre, so that the middle of its picture moves by `shift_px`."""
    turn = Rotation.from_rotvec(
        np.array([-shift_px[1], shift_px[0], 0]) / camera.lens.focal_px[0]
    ).as_matrix()
    pose = Transform(turn @ np.array(camera.rotation), turn @ np.array(camera.translation_m))
    return place_camera(camera.size_px, camera.lens, pose)


def _camera(rng: np.random.Generator, size_px: tuple[int, int], bearing: float) -> Camera:
    distance_m, angle = rng.uniform(2.8, 4.5), np.radians(bearing)
    spot = np.array([*SPOT_M[:2], 0])
    position = spot + np.array(
        [distance_m * np.cos(angle), distance_m * np.sin(angle), rng.uniform(0.6, 2.2)]
    )
    target = spot + np.array([0, 0, 1.15]) + rng.normal(0, 0.12, 3)
    focal_px = size_px[1] * distance_m / rng.uniform(2.4, 3.8)
    lens = OpenCVLens(
        focal_px=(focal_px, focal_px),
        centre_px=(size_px[0] / 2, size_px[1] / 2),
        distortion=(rng.uniform(-0.15, 0), 0.05, 0, 0),
    )
    return place_camera(size_px, lens, look_at(position, target, (0, 0, 1)))


def _recorded(swing: Swing, seed: int) -> Track:
    return build_motion(record_markers(swing, seed), load_marker_set("golfpose", Path())).track
