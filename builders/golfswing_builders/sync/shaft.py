"""Where the pictures show the club's shaft, frame by frame, near where the labels put it."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.geometry.projection import in_image
from golfswing_builders.sync.flow import frame_period, spread
from golfswing_builders.sync.ridge import LEAST_STATIONS, find_ridge
from golfswing_builders.sync.scene import Scene, Window, sample, window_around
from golfswing_builders.video.reader import Video
from golfswing_schemas.skeleton import INDEX, PARTS, Provenance, part_links

#: How far to either side of its labels the shaft is looked for.
REACH_M = 0.25
_PX_PER_M = 220
_MOST_FRAMES = 120
_BACKGROUND_FRAMES = 21
_STATIONS, _ROWS = 16, 6
# Hands cover the top of the shaft, and the club's head is no line.
_ALONG = np.linspace(0.06, 0.92, _STATIONS * _ROWS)
_ALONG_STATIONS = _ALONG.reshape(_STATIONS, _ROWS).mean(axis=1)
_SHORTEST_M = 0.25
_THICKEST_M = 0.03
_LONGEST_EXPOSURE_S = 0.008
_BONES = np.array(part_links("golfer"))
_TRUNK = [INDEX[name] for name in ("spine", "thorax", "head")]
_BONE_RADII_M = np.where(np.isin(_BONES[:, 1], _TRUNK), 0.16, 0.10)


@dataclass(frozen=True, eq=False)
class Footage:
    """`pictures` (N, height, width) of the window at the video's `times_s` (N,), and their median."""

    window: Window
    times_s: Floats
    period_s: float
    pictures: Bytes
    background: np.ndarray


@dataclass(frozen=True, eq=False)
class Sightings:
    """The shaft in N frames, at the video's `times_s`, of the `tried` ones where it should be in plain view.

    `ends_px` (N, 2, 2) are the ends of the piece seen, and `along` (N, 2) their places: grip 0, head 1.
    """

    times_s: Floats
    ends_px: Floats
    along: Floats
    tried: int


def shaft_ends(points: Floats) -> Floats:
    """(T, 2, C): the grip's and the head's end of the shaft, from all keypoints (T, 22, C)."""
    hosel = points[:, INDEX["hosel"]]
    return np.stack(
        [points[:, INDEX["shaft"]], np.where(np.isnan(hosel), points[:, INDEX["heel"]], hosel)], 1
    )


def load_footage(video: Video, scene: Scene, offset_s: float) -> Footage | None:
    """Frames spread along the club's path; None if there is no club in view, or it hardly moves."""
    times = video.times_s + offset_s
    frames = np.flatnonzero((times >= scene.span_s[0]) & (times <= scene.span_s[1]))
    ends = shaft_ends(scene.pixels(times[frames]))
    usable = in_image(scene.camera.size_px, ends.mean(axis=1))
    frames, ends = frames[usable], ends[usable]
    if len(frames) < 3 or np.ptp(ends[:, 1], axis=0).max() < 0.1 * scene.px_per_m:
        return None
    # Slow frames show best where the club is, and fast ones when. Idle ones would put it in the background.
    period_s = frame_period(video)
    travel_m = np.linalg.norm(np.gradient(ends[:, 1], axis=0), axis=-1) / scene.px_per_m
    speed = travel_m / period_s
    frames = frames[spread(np.minimum(speed, np.sqrt(speed)) + 1e-3, _MOST_FRAMES)]

    window = window_around(scene, ends, REACH_M + 0.1, _PX_PER_M)
    pictures = np.array([window.cut(gray) for gray in video.grays(frames.tolist(), window.size_px)])
    few = pictures[spread(np.ones(len(pictures)), _BACKGROUND_FRAMES)]
    return Footage(window, video.times_s[frames], period_s, pictures, _median(few).astype(np.float32))


def sight_shaft(footage: Footage, scene: Scene, offset_s: float, shift_px: Floats) -> Sightings:
    """Look for the shaft around labels that are taken at `offset_s` and moved by `shift_px` (2,)."""
    window, times = footage.window, footage.times_s + offset_s
    _, pixels, provenance = scene.observe(times)
    places = window.place(pixels + shift_px)
    px_per_m = scene.px_per_m * float(window.scale.mean())
    exposure_s = min(footage.period_s, _LONGEST_EXPOSURE_S)
    before, after = (shaft_ends(scene.pixels(times + side * exposure_s / 2))[:, 1] for side in (-1, 1))
    smear_m = np.nan_to_num(np.linalg.norm(after - before, axis=-1)) / scene.px_per_m
    # A spline across a gap can be centimetres off, and that is no fault of the camera's.
    guessed = (provenance[:, PARTS["club"]][:, :2] == Provenance.INTERPOLATED).any(axis=1)
    reach = round(REACH_M * px_per_m)
    across = np.arange(-reach, reach + 1)

    found, tried = [], 0
    for frame, (grip, head) in enumerate(shaft_ends(places)):
        length = float(np.linalg.norm(head - grip))
        if guessed[frame] or not length >= _SHORTEST_M * px_per_m:
            continue
        normal = np.array([grip[1] - head[1], head[0] - grip[0]]) / length
        grid = grip + _ALONG[:, None, None] * (head - grip) + across[:, None] * normal
        strip = _foreground(footage, frame, grid).reshape(_STATIONS, _ROWS, -1).mean(axis=1)
        strip[_on_body(grid[_ROWS // 2 :: _ROWS], places[frame], px_per_m)] = np.nan
        if np.isfinite(strip[:, reach]).sum() < LEAST_STATIONS + 2:
            continue
        tried += 1
        if ridge := find_ridge(strip, (_THICKEST_M + smear_m[frame]) * px_per_m):
            along = np.interp(ridge.stations, np.arange(_STATIONS), _ALONG_STATIONS)
            ends = grip + along[:, None] * (head - grip) + (ridge.columns[:, None] - reach) * normal
            found.append((footage.times_s[frame], window.pixels(ends), along))
    return Sightings(
        np.array([row[0] for row in found]),
        np.reshape([row[1] for row in found], (-1, 2, 2)),
        np.reshape([row[2] for row in found], (-1, 2)),
        tried,
    )


def _median(pictures: Bytes) -> Bytes:
    """Bit by bit from the top, which is many times quicker than sorting each pixel."""
    median = np.zeros(pictures.shape[1:], np.uint8)
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        above = (pictures >= median + np.uint8(bit)).sum(axis=0, dtype=np.uint8)
        median += np.uint8(bit) * (above > len(pictures) // 2)
    return median


def _foreground(footage: Footage, frame: int, grid: Floats) -> np.ndarray:
    picture, background = (
        sample(footage.pictures[frame].astype(np.float32), grid),
        sample(footage.background, grid),
    )
    ratios = ((picture + 1) / (background + 1))[::4, ::4]
    ratios = ratios[np.isfinite(ratios)]
    flicker = np.median(ratios) if len(ratios) else np.float32(1)
    return np.asarray(picture / flicker - background)


def _on_body(grid: Floats, places: Floats, px_per_m: float) -> np.ndarray:
    """Where the golfer is, whose limbs and seams look like a shaft and may hide it."""
    start, stop = (places[_BONES[:, end]] @ np.array([1, 1j]) for end in (0, 1))
    offset = ((grid @ np.array([1, 1j]))[..., None] - start).astype(np.complex64)
    bone = (stop - start).astype(np.complex64)
    along = np.clip((offset * bone.conj()).real / (np.abs(bone) ** 2 + 1e-6), 0, 1)
    return np.asarray((np.abs(offset - along * bone) < _BONE_RADII_M * px_per_m).any(axis=-1))
