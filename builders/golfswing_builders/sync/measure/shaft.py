"""Where the pictures show the shaft of a club or bat, frame by frame, near where the labels put it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Ints, Mask
from golfswing.geometry.projection import in_image
from golfswing_builders.sync import limits
from golfswing_builders.sync.measure.images import Singles, median_picture
from golfswing_builders.sync.measure.ridge import LEAST_STATIONS, find_ridges
from golfswing_builders.sync.scene import Scene, evenly_spaced, window_around
from golfswing_builders.video.grays import Window
from golfswing_builders.video.reader import Video
from golfswing_schemas.skeleton import Provenance

#: How far to either side of its labels the shaft is looked for.
REACH_M = 0.25
# Once the labels are fitted, a narrow search finds it in most frames, and costs a quarter as much.
_NARROW_M = 0.09
_PX_PER_M = 212
_BACKGROUND_FRAMES = 15
_BATCH = 96
_STATIONS, _ROWS = 16, 6
# Hands cover the top of the shaft, and a club's head is no line.
_ALONG = np.linspace(0.06, 0.92, _STATIONS * _ROWS)
_ALONG_STATIONS = _ALONG.reshape(_STATIONS, _ROWS).mean(axis=1)
_SHORTEST_M = 0.25
_CLUB_THICKNESS_M, _BAT_THICKNESS_M = 0.03, 0.1
_LONGEST_EXPOSURE_S = 0.008
_LIMB_RADIUS_M, _TRUNK_RADIUS_M = 0.10, 0.16
_LIMB_WORDS = ("elbow", "wrist", "knee", "ankle", "foot", "toe", "heel")


@dataclass(frozen=True, eq=False)
class Footage:
    """`pictures` of the window in some `frames` (N,) at the video's `times_s` (N,), and their median."""

    window: Window
    frames: Ints
    times_s: Floats
    period_s: float
    pictures: Sequence[Bytes]
    background: Bytes


@dataclass(frozen=True, eq=False)
class ShaftDetections:
    """The shaft in N rising `frames` at the video's `times_s`, of `tried` ones where it should be in view.

    `ends_px` (N, 2, 2) are the ends of the piece seen, and `along` (N, 2) their places: grip 0, head 1.
    """

    frames: Ints
    times_s: Floats
    ends_px: Floats
    along: Floats
    tried: int


def shaft_window(scene: Scene, ends_px: Floats, slack_m: float = 0) -> Window:
    """The part of the picture in which a shaft is looked for, whose labels have these ends (T, 2, 2)."""
    return window_around(scene, ends_px, REACH_M + 0.1 + slack_m, _PX_PER_M)


def load_footage(video: Video, scene: Scene, offset_s: float, most: int = 120) -> Footage | None:
    """Up to `most` frames spread along the shaft's path. None if it is not in view, or hardly moves."""
    frames = scene.frames_within(video.times_s + offset_s)
    ends = scene.shaft_ends(scene.pixels(video.times_s[frames] + offset_s))
    usable = in_image(scene.camera.size_px, ends.mean(axis=1))
    frames, ends = frames[usable], ends[usable]
    if len(frames) < 3 or np.ptp(ends[:, 1], axis=0).max() < limits.STILL_M * scene.px_per_m:
        return None
    # Slow frames fix the position best, and fast ones the time. Still ones would put it in the background.
    period_s = video.period_s
    speed = np.linalg.norm(np.gradient(ends[:, 1], axis=0), axis=-1) / scene.px_per_m / period_s
    frames = frames[evenly_spaced(np.minimum(speed, np.sqrt(speed)) + 1e-3, most)]

    window = shaft_window(scene, ends)
    pictures = list(video.grays_in(window, frames))
    few = np.array([pictures[index] for index in evenly_spaced(np.ones(len(frames)), _BACKGROUND_FRAMES)])
    return Footage(window, frames, video.times_s[frames], period_s, pictures, median_picture(few))


def detect_every_frame(
    video: Video, footage: Footage, scene: Scene, times_s: Floats, warp: Floats
) -> ShaftDetections:
    """Look for the shaft in all frames of the span, given the mocap `times_s` of all the video's frames.

    `footage` gives the window and the background. Only a batch of frames is in memory at a time.
    """
    frames, batches = scene.frames_within(times_s), []
    pictures = video.grays_in(footage.window, frames)
    for some in np.array_split(frames, len(frames) // _BATCH + 1):
        shown = list(islice(pictures, len(some)))
        batch = replace(footage, frames=some, times_s=video.times_s[some], pictures=shown)
        batches.append(detect_shaft(batch, scene, times_s[some], warp, (_NARROW_M, REACH_M)))
    columns = zip(*((b.frames, b.times_s, b.ends_px, b.along) for b in batches), strict=True)
    seen, seen_s, ends_px, along = map(np.concatenate, columns)
    return ShaftDetections(seen, seen_s, ends_px, along, sum(batch.tried for batch in batches))


def detect_shaft(
    footage: Footage, scene: Scene, times_s: Floats, warp: Floats, reaches_m: tuple[float, ...] = (REACH_M,)
) -> ShaftDetections:
    """Look for the shaft near the labels, taken at the frames' mocap `times_s` and moved by `warp`.

    Each of `reaches_m` is tried in turn, on the frames in which the shaft is not yet found.
    """
    window, px_per_m = footage.window, scene.px_per_m / footage.window.factor
    _, pixels, provenance = scene.observe(times_s)
    places = window.place(pixels + scene.warp_slopes(pixels) @ warp)
    grip, head = scene.shaft_ends(places).swapaxes(0, 1)
    length = np.linalg.norm(head - grip, axis=-1)
    normal = (head - grip)[:, ::-1] * (-1, 1) / np.maximum(length, 1e-9)[:, None]

    exposure_s = min(footage.period_s, _LONGEST_EXPOSURE_S)
    before, after = (scene.shaft_ends(scene.pixels(times_s + side * exposure_s / 2)) for side in (-1, 1))
    smear_m = np.nan_to_num(np.linalg.norm(after - before, axis=-1)[:, 1]) / scene.px_per_m
    is_club = "hosel" in (scene.track.skeleton.implement or ())
    widest_m = smear_m + (_CLUB_THICKNESS_M if is_club else _BAT_THICKNESS_M)
    # A spline across a gap can be centimetres off, and that is no fault of the camera's.
    kinds = scene.shaft_ends(provenance[..., None].astype(np.float64))[..., 0]
    usable = (length >= _SHORTEST_M * px_per_m) & (kinds != Provenance.INTERPOLATED).all(axis=1)

    tried = np.zeros(len(times_s), bool)
    along, across = np.full((2, len(times_s), 2), np.nan)
    for reach_m in reaches_m:
        fits = (widest_m < reach_m) | (reach_m == reaches_m[-1])
        rows, reach = np.flatnonzero(usable & fits & np.isnan(along[:, 0])), round(reach_m * px_per_m)
        hidden = _hidden(scene, window, places[rows], normal[rows], reach)
        in_view = (~hidden[..., reach]).sum(axis=1) >= LEAST_STATIONS + 2
        usable[rows[~in_view]] = False
        if not len(rows := rows[in_view]):
            continue
        tried[rows] = True
        strips = _strips(footage, rows, grip[rows], head[rows], normal[rows], reach)
        ridges = find_ridges(np.where(hidden[in_view], np.float32(np.nan), strips), widest_m[rows] * px_per_m)
        along[rows[ridges.strips]] = np.interp(ridges.stations, np.arange(_STATIONS), _ALONG_STATIONS)
        across[rows[ridges.strips]] = ridges.columns - reach

    ends = grip[:, None] + along[..., None] * (head - grip)[:, None] + across[..., None] * normal[:, None]
    seen = np.isfinite(along[:, 0])
    return ShaftDetections(
        footage.frames[seen], footage.times_s[seen], window.pixels(ends[seen]), along[seen], int(tried.sum())
    )


def _strips(footage: Footage, rows: Ints, grip: Floats, head: Floats, normal: Floats, reach: int) -> Singles:
    """(N, stations, columns): the pictures minus the background, along each labelled shaft."""
    corner = grip + _ALONG[0] * (head - grip) - reach * normal
    matrices = np.stack([normal, (_ALONG[1] - _ALONG[0]) * (head - grip), corner], axis=-1)
    size, flags = (2 * reach + 1, len(_ALONG)), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cuts = np.empty((2, len(rows), *size[::-1]), np.uint8)
    for index, (row, matrix) in enumerate(zip(rows, matrices, strict=True)):
        for cut, source in zip(cuts, (footage.pictures[row], footage.background), strict=True):
            cv2.warpAffine(source, matrix, size, cut[index], flags, cv2.BORDER_REPLICATE)
    sums = cuts.reshape(2, len(rows), _STATIONS, _ROWS, -1).sum(axis=3, dtype=np.uint16)
    picture, background = sums / np.float32(_ROWS)
    ratios = np.sort(((picture[..., ::3] + 1) / (background[..., ::3] + 1)).reshape(len(rows), -1), axis=1)
    flicker = ratios[:, ratios.shape[1] // 2, None, None]
    return np.asarray(picture / flicker - background, np.float32)


def _hidden(scene: Scene, window: Window, places: Floats, normal: Floats, reach: int) -> Mask:
    """(N, stations, columns): off the picture, or on the body, whose limbs and seams look like a shaft."""
    coarse = 4
    grip, head = scene.shaft_ends(places).swapaxes(0, 1)[:, :, None, None]
    columns = np.arange(-reach, reach + 1, coarse) + (coarse - 1) / 2
    grid = grip + _ALONG_STATIONS[:, None, None] * (head - grip) + columns[:, None] * normal[:, None, None]
    x, y = np.moveaxis(grid, -1, 0).astype(np.float32, order="C")
    points_x, points_y = places.T[..., None, None].astype(np.float32)
    hidden = (np.minimum(x, y) < coarse) | (x > window.size[0] - coarse) | (y > window.size[1] - coarse)
    names, px_per_m = scene.track.skeleton.keypoints, scene.px_per_m / window.factor
    for a, b in scene.bones:
        limb = any(word in names[a] + names[b] for word in _LIMB_WORDS)
        radius = (_LIMB_RADIUS_M if limb else _TRUNK_RADIUS_M) * px_per_m
        bone_x, bone_y = points_x[b] - points_x[a], points_y[b] - points_y[a]
        dx, dy = x - points_x[a], y - points_y[a]
        share = np.clip((dx * bone_x + dy * bone_y) / (bone_x**2 + bone_y**2 + 1e-6), 0, 1)
        hidden |= np.square(dx - share * bone_x) + np.square(dy - share * bone_y) < radius**2
    return np.asarray(hidden.repeat(coarse, axis=2)[..., : 2 * reach + 1])
