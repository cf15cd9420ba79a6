"""Where and when the pictures show the body, from its outline. This needs no implement.

Two frames differ where the body is in one of them and not in the other. The labels, drawn as a figure with
limbs of ordinary thickness, say where that should be. A figure that is too thick or too thin is so on both
sides of each limb, and therefore does not bias the place found.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.geometry.projection import project_camera_points
from golfswing.geometry.transform import camera_from_world
from golfswing.geometry.vectors import unit
from golfswing_builders.motion.body.joints import SIDES, joint_index
from golfswing_builders.sync.measure.images import Singles, brightness_ratio, sample
from golfswing_builders.sync.scene import Scene, evenly_spaced, window_around
from golfswing_builders.video.grays import Window
from golfswing_builders.video.reader import Video

_ROUGH_DELAYS_S = np.array([-120, -50, -20, 0, 20, 50, 120]) / 1000
_DELAYS_S = np.array([-120, -45, -15, 0, 15, 45, 120]) / 1000
# Of the frames chosen, each is compared with the one this many later, so that the limbs have moved clear.
_LAG = 6
_PX_PER_M = 50
_MOST_FRAMES, _PARTS = 36, 6
_REACH_M = 0.45
# A difference of this many grey levels counts half. Shadows and noise are mostly fainter.
_CONTRAST = 12.0
# Detail is kept between these two scales: finer is clothing and coarser is light.
_FINE_M, _COARSE_M = 0.02, 0.1
# Labels slip against the outline by about this as the body turns, which in slow motion looks like a delay.
_SLIP_M = 0.005
_LEAST_DRAWN = 0.25
_JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_SUBPIXEL_BITS = 4
_POINTS = 128 * 96


@dataclass(frozen=True, eq=False)
class BodyFit:
    """The clock and the warp (see `Scene.warp_slopes`) at which the labels best fit the body's outline.

    Errors are standard errors, by the jackknife: each sixth of the motion is left out in turn.
    """

    offset_s: float
    offset_error_s: float
    #: How fast the body's keypoints cross the picture while it moves, as a root mean square.
    speed_m_s: float
    warp: Floats
    warp_covariance: Floats
    #: The correlation of the changes seen with those predicted.
    match: float
    #: How well each sixth (6,) matches, as a share of the best.
    part_matches: Floats
    #: The correlation if each sixth takes its own offset.
    retimed_match: float
    #: Each sixth's middle (6,) on the video's clock, and the shift (6, 2) that fits it best.
    times_s: Floats
    shifts_px: Floats


def body_window(scene: Scene) -> Window:
    """The part of the picture in which the body is looked for."""
    return window_around(scene, scene.visible_px[:, scene.body], _REACH_M + 0.1, _PX_PER_M)


def fit_body(video: Video, scene: Scene, offset_s: float) -> BodyFit | None:
    """Fit from an offset good to a tenth of a second. None if too few frames show the body moving."""
    frames = scene.frames_within(video.times_s + offset_s)
    pixels = scene.pixels(video.times_s[frames] + offset_s)[:, scene.body]
    steps = np.linalg.norm(np.diff(pixels, axis=0), axis=-1)
    travel = np.nan_to_num(steps).mean(axis=1)
    if travel.sum() < 0.05 * scene.px_per_m:
        return None
    chosen = evenly_spaced(travel, _MOST_FRAMES)
    speeds = np.nan_to_num(steps[chosen]) / np.diff(video.times_s[frames])[chosen, None] / scene.px_per_m
    frames, speed_m_s = frames[1:][chosen], float(np.sqrt(np.square(speeds).mean()))
    if len(frames) < 2 * _PARTS + _LAG:
        return None
    drawn = np.isfinite(_limbs(scene, scene.observe(video.times_s[frames] + offset_s)[0])[0]).all(axis=(2, 3))
    if drawn.mean() < _LEAST_DRAWN:
        return None
    window = body_window(scene)
    px_per_m, times_s = scene.px_per_m / window.factor, video.times_s[frames]
    pictures = list(video.grays_in(window, frames))
    changes = np.array([_change(a, b) for a, b in zip(pictures, pictures[_LAG:], strict=False)])
    seen = np.array([_band_pass(change, px_per_m) for change in changes])
    part = np.arange(len(seen)) * _PARTS // len(seen)

    # Place and time in turn, twice: first roughly, and then around the best offset.
    predicted = _predict(scene, window, times_s + offset_s, np.zeros(1), np.zeros(4))[0]
    shifts_px = _best_shifts(seen, predicted, px_per_m) * window.factor
    warp = np.array([*shifts_px[0], 0, 0])
    rough = _predict(scene, window, times_s[::2] + offset_s, _ROUGH_DELAYS_S, warp, _LAG // 2)
    delay_s = _parabola_peak(_ROUGH_DELAYS_S, np.array([np.vdot(each, seen[::2]) for each in rough]))
    if abs(delay_s) > 0.008:
        offset_s += delay_s
        predicted = _predict(scene, window, times_s + offset_s, np.zeros(1), np.zeros(4))[0]
        shifts_px = _best_shifts(seen, predicted, px_per_m) * window.factor
    warp, covariance = _fit_warp(scene, window, seen, predicted, part, shifts_px[0])
    delayed = _predict(scene, window, times_s + offset_s, _DELAYS_S, warp)

    by_part = np.eye(_PARTS)[part].T
    products = by_part @ np.array([np.einsum("nyx,nyx->n", each, seen) for each in delayed]).T
    top, whole = int(products.sum(axis=0).argmax()), products.sum(axis=0)
    own = [np.vdot(each, _band_pass(each, px_per_m)) for each in delayed[top]]
    energies = np.sqrt((by_part @ own) * (by_part @ np.einsum("nyx,nyx->n", changes, seen))) + 1e-9
    # Limbs that have no labels leave their share of the changes unexplained.
    whole_energy = energies.sum() * np.sqrt(drawn.mean())
    # A passer-by lowers a part's correlation, and a dull background its strength. Wrong labels lower both.
    strengths = products[:, top] / np.array([energies, by_part @ own + 1e-9])
    without_each = [_parabola_peak(_DELAYS_S, whole - row) for row in products]
    return BodyFit(
        offset_s=offset_s + _parabola_peak(_DELAYS_S, whole),
        offset_error_s=float(np.hypot(np.std(without_each) * np.sqrt(_PARTS - 1), _SLIP_M / speed_m_s)),
        speed_m_s=speed_m_s,
        warp=warp,
        warp_covariance=covariance,
        match=float(whole[top] / whole_energy),
        part_matches=(strengths / np.maximum(strengths.max(axis=1, keepdims=True), 1e-9)).max(axis=0),
        retimed_match=float(products.max(axis=1).sum() / whole_energy),
        times_s=np.array([(times_s[:-_LAG] + times_s[_LAG:])[row > 0].mean() / 2 for row in by_part]),
        shifts_px=shifts_px[1:],
    )


def _change(first: np.ndarray, second: np.ndarray) -> Singles:
    """From 0 where two pictures are alike to 1 where they clearly differ."""
    square = np.square(first - second * np.float32(brightness_ratio(first, second)))
    return np.asarray(square / (square + np.float32(_CONTRAST**2)))


def _band_pass(picture: Singles, px_per_m: float) -> Singles:
    fine = cv2.GaussianBlur(picture, (0, 0), _FINE_M * px_per_m)
    side = round(2.45 * _COARSE_M * px_per_m) | 1  # Two box filters make nearly a Gaussian, and quickly.
    return np.asarray(fine - cv2.blur(cv2.blur(picture, (side, side)), (side, side)), np.float32)


def _limbs(scene: Scene, points_m: Floats) -> tuple[Floats, Floats]:
    """The ends (T, L, 2, 3) and radii (L,) of a figure's limbs, from all keypoints (T, K, 3)."""
    skeleton = scene.track.skeleton
    joints = [joint_index(skeleton, f"{side}_{joint}") for side in SIDES for joint in _JOINTS]
    if None in joints:
        links = scene.bones or [(index, index) for index in scene.body]
        return points_m[:, links], np.full(len(links), 0.06)

    sides = np.array([points_m[:, index] for index in joints]).reshape(2, len(_JOINTS), -1, 3)
    neck, _, _, pelvis, _, _ = sides.mean(axis=0)
    up, limbs = unit(neck - pelvis), []
    for shoulder, elbow, wrist, hip, knee, ankle in sides:
        limbs += [
            (shoulder, elbow, 0.05),
            (elbow, wrist + 0.1 * unit(wrist - elbow), 0.04),
            (hip, knee, 0.075),
            (knee, ankle + 0.03 * unit(ankle - knee), 0.055),
            ((2 * shoulder + neck) / 3 - 0.06 * up, (2 * hip + pelvis) / 3, 0.1),
        ]
    # A head's keypoint may be its centre, its top or its nose, so it gives only the direction.
    heads = [index for name in ("head", "nose") if (index := joint_index(skeleton, name)) is not None]
    to_head = unit(points_m[:, heads[0]] - neck) if heads else up
    to_head = np.where(np.isnan(to_head), up, to_head)
    limbs += [(neck, neck + 0.2 * to_head, 0.05), (neck + 0.18 * to_head, neck + 0.22 * to_head, 0.09)]
    ends = np.array([limb[:2] for limb in limbs]).transpose(2, 0, 1, 3)
    return ends, np.array([limb[2] for limb in limbs])


def _predict(
    scene: Scene, window: Window, times_s: Floats, delays_s: Floats, warp: Floats, lag: int = _LAG
) -> list[Singles]:
    """For each delay, where (N − lag, height, width) each of N frames should differ from a later one."""
    delayed_s = (times_s + delays_s[:, None]).ravel().clip(scene.track.start_s, scene.track.end_s)
    ends_m, radii_m = _limbs(scene, scene.observe(delayed_s)[0])
    ends_m = camera_from_world(scene.camera).apply(ends_m)
    pixels = project_camera_points(scene.camera.lens, ends_m)[0]
    places = window.place(pixels + scene.warp_slopes(pixels) @ warp)
    places = places.reshape(len(delays_s), len(times_s), -1, 4)
    widths = 2 * radii_m * scene.camera.lens.focal_px[0] / ends_m[..., 2].mean(axis=-1) / window.factor
    # Near a gap in the mocap, a delay must not gain or lose by having more limbs than another.
    known = (np.abs(places) < 1e4).all(axis=(0, 3))
    # Antialiasing adds a pixel to a line's width.
    widths = widths.reshape(places.shape[:3])[len(delays_s) // 2] - 1
    widths = np.where(known, np.rint(widths).clip(1, 200), 0)
    corners = np.rint(np.nan_to_num(places).clip(-1e4, 1e4) * 2**_SUBPIXEL_BITS).astype(int)
    changes = []
    for lines in corners:
        figures = np.zeros((len(times_s), *window.size[::-1]), np.uint8)
        for figure, limbs, sizes in zip(figures, lines.tolist(), widths.astype(int).tolist(), strict=True):
            for (x0, y0, x1, y1), width in zip(limbs, sizes, strict=True):
                if width:
                    cv2.line(figure, (x0, y0), (x1, y1), 255, width, cv2.LINE_AA, _SUBPIXEL_BITS)
        high, low = np.maximum(figures[:-lag], figures[lag:]), np.minimum(figures[:-lag], figures[lag:])
        # Where the body is in both frames, the pictures may or may not differ.
        changes.append((high - low // 2).astype(np.float32))
    return changes


def _fit_warp(
    scene: Scene, window: Window, seen: Singles, predicted: Singles, part: Ints, shift_px: Floats
) -> tuple[Floats, Floats]:
    """The warp near `shift_px` that lays the `predicted` changes on those `seen`, and its covariance."""
    height, width = seen.shape[1:]
    # Points drawn evenly from the predicted changes. The fit climbs the mean of what is seen at them.
    total = np.cumsum(predicted, dtype=np.float64)
    drawn = np.searchsorted(total, (np.arange(_POINTS) + 0.5) * total[-1] / _POINTS)
    pair, y, x = np.unravel_index(drawn, predicted.shape)
    places, by_part = np.stack([x, y], axis=-1).astype(np.float64), np.eye(_PARTS)[part[pair]].T
    # In these units, a step of 1 in any term moves the body by about 5 cm.
    units = np.array([0.05 * scene.px_per_m] * 2 + [0.1] * 2)
    slopes = scene.warp_slopes(window.pixels(places)) * units / window.factor
    stack = seen.reshape(-1, width)
    gradients = [cv2.Sobel(stack, cv2.CV_32F, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0)]
    layers = np.asarray(cv2.merge([stack, *gradients]), np.float32)

    def gradients_by_part(terms: Floats) -> Floats:
        """(parts, 4): the gradient of each part's share of the correlation."""
        moved = (places + (slopes.reshape(-1, 4) @ terms).reshape(-1, 2)).clip(0, (width - 1, height - 1))
        moved[:, 1] += pair * height
        values = np.nan_to_num(sample(layers, moved.reshape(-1, 128, 2))).reshape(-1, 3)
        gradient = values[:, 1:2] * slopes[:, 0] + values[:, 2:] * slopes[:, 1]
        # A larger figure covers more. Without this, the points would gather on the strongest changes.
        gradient[:, 2] += values[:, 0] * units[2]
        return np.asarray(by_part @ gradient)

    terms = np.array([*shift_px, 0, 0]) / units
    changes = [gradients_by_part(terms - step) - gradients_by_part(terms + step) for step in 0.3 * np.eye(4)]
    hessian = np.sum(changes, axis=1) / 0.6
    values, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    inverse = axes / np.maximum(values, 0.05 * np.abs(values).max() + 1e-12) @ axes.T
    for _ in range(8):
        newton_steps = gradients_by_part(terms) @ inverse
        terms = terms + newton_steps.sum(axis=0).clip(-0.5, 0.5)
        if np.abs(newton_steps.sum(axis=0)).max() < 0.01:
            break
    return terms * units, np.cov(newton_steps * units, rowvar=False) * _PARTS


def _best_shifts(seen: Singles, predicted: Singles, px_per_m: float) -> Floats:
    """(7, 2): the shifts in the window's pixels at which the two correlate best, in all and in each sixth."""
    height, width = (cv2.getOptimalDFTSize(side) for side in seen.shape[1:])
    padding = (0, height - seen.shape[1], 0, width - seen.shape[2], cv2.BORDER_CONSTANT)
    spectra = np.zeros((_PARTS, height, width), np.float32)
    for index, pair in enumerate(zip(seen, predicted, strict=True)):
        first, second = (cv2.dft(cv2.copyMakeBorder(each, *padding)) for each in pair)
        spectra[index * _PARTS // len(seen)] += cv2.mulSpectrums(first, second, 0, conjB=True)
    reach, finer, best = round(_REACH_M * px_per_m), 5, []
    shifts = np.arange(-reach, reach + 1)
    for spectrum in (spectra.sum(axis=0), *spectra):
        scores = cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT)[np.ix_(shifts % height, shifts % width)]
        best.append(cv2.minMaxLoc(cv2.resize(scores, None, None, finer, finer, cv2.INTER_CUBIC))[3])
    return np.asarray((np.array(best) + 0.5) / finer - 0.5 - reach)


def _parabola_peak(delays_s: Floats, scores: Floats) -> float:
    """The best delay, from a parabola through the best of those tried and its neighbours."""
    top = int(np.clip(scores.argmax(), 1, len(scores) - 2))
    near_s = delays_s[top - 1 : top + 2]
    curvature, slope, _ = np.polyfit(near_s, scores[top - 1 : top + 2], 2)
    return float(np.clip(slope / max(-2 * curvature, 1e-9), near_s[0], near_s[-1]))
