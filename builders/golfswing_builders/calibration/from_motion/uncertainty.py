"""How far a fitted camera can be trusted, and its refusal if that is not far enough."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.calibration.from_motion.fit import Fit, held_out_misses
from golfswing_builders.motion.body.joints import body_indices
from golfswing_builders.sync import SyncInput
from golfswing_schemas.base import Frozen
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError

# The uncertainty at the body above which a camera is refused. With the shaft it is in pixels, or in
# millimetres where that is more. With hints alone it is half of what the check of the body can see.
_SHAFT_LIMIT_PX, _SHAFT_LIMIT_MM, _HINTS_LIMIT_MM = 3.0, 8.0, 40.0
# Held-out detections or hints that typically miss by more than this were not made by one still camera.
SHAFT_MISS_MM, _HINTS_MISS_MM = 10.0, 70.0
# On simulated rigs, errors ran about this much above what the covariance alone allows.
_UNMODELLED = 1.3
_CAUSES = {
    "shaft": "Did the camera move or zoom while it filmed, or was the video stabilised?",
    "hints": "Check their frame numbers, that left and right are the subject's own, and the trial.",
}
_REMEDIES = {
    "shaft": "Record another trial with this camera in which the club is waved slowly all round the golfer, "
    "high and low, near and far. Or calibrate the lens with a board.",
    "hints": "No shaft was found in the pictures. Give more hints, from head to feet, in frames where the "
    "subject is near and far, or record a trial in which a club with markers is waved about.",
}


class Solution(Frozen):
    """A solved camera, and how far it can be trusted."""

    camera: Camera
    #: For each clip, in the order given. None for a clip that the fit did not use: sync it as usual.
    offsets_s: list[float | None]
    #: A rolling shutter's time across the picture's width and height.
    readout_s: tuple[float, float]
    #: The mean error of the labels on the body is under this nine times in ten.
    uncertainty_px: float
    uncertainty_mm: float
    #: The like bounds for `keypoints_3d`: in the camera's frame, and from the root.
    place_uncertainty_mm: float
    pose_uncertainty_mm: float
    #: The median miss of detections or hints, each by a fit that did not see its frame.
    held_out_px: float
    evidence: Literal["shaft", "hints"]
    start: Literal["calibration", "hints"]


def typical_miss_px(fit: Fit) -> float:
    """The median miss of the shaft's detections, or of the hints if there are none."""
    on_shaft = fit.evidence[0].on_shaft
    pairs = zip(fit.evidence, held_out_misses(fit), strict=True)
    misses = np.concatenate([own for evidence, own in pairs if evidence.on_shaft == on_shaft]).reshape(-1, 2)
    distances = np.abs(misses).mean(axis=1) if on_shaft else np.linalg.norm(misses, axis=1)
    return float(np.median(np.nan_to_num(distances, nan=max(fit.model.start.size_px))))


def _uncertainty_px(clips: Sequence[SyncInput], fit: Fit, used: Sequence[int]) -> float:
    """The 90th percentile, over the cameras that the evidence allows, of the mean error on the body."""
    model = fit.model
    slopes = []
    for index in used:
        track = clips[index].track
        body = body_indices(track.skeleton)
        times = np.linspace(*clips[index].span_s, 30)
        world, later = (track.at(times + tick)[0][:, body].reshape(-1, 3) for tick in (0, 0.001))
        shown = in_image(model.start.size_px, project(model.camera, world)[0])
        slopes.append(model.slopes(index, world[shown], np.nan_to_num(later - world)[shown] / 0.001))
    if not sum(map(len, slopes)):
        return float(max(model.start.size_px))
    errors = np.linalg.norm(np.concatenate(slopes) @ _draws(fit).T, axis=1)
    return _UNMODELLED * float(np.percentile(np.nanmean(errors, axis=0), 90))


def _uncertainty_3d_mm(clip: SyncInput, fit: Fit) -> Floats:
    """As `_uncertainty_px`, for all keypoints in the camera's frame, and for them relative to the root.

    A longer lens further away gives almost the same picture, so the first is far larger than pixels suggest.
    """
    model, skeleton = fit.model, clip.track.skeleton
    world = clip.track.at(np.linspace(*clip.span_s, 10))[0]
    cameras = [replace(model, unknowns=model.unknowns + change).camera for change in _draws(fit)[:100]]
    errors = np.array([camera_from_world(camera).apply(world) for camera in cameras])
    errors -= camera_from_world(model.camera).apply(world)
    root = errors[:, :, [skeleton.index(name) for name in skeleton.root]].mean(axis=2, keepdims=True)
    if np.isnan(root).all():
        root = np.nanmean(errors, axis=(1, 2), keepdims=True)
    means = np.nanmean(np.linalg.norm([errors, errors - root], axis=-1), axis=(2, 3))
    return np.asarray(1000 * _UNMODELLED * np.percentile(means, 90, axis=1))


def _draws(fit: Fit) -> Floats:
    """(400, unknowns): changes to the fitted camera that the evidence allows."""
    sd = np.sqrt(np.diag(fit.covariance))
    correlation, rng = fit.covariance / np.outer(sd, sd), np.random.default_rng(0)
    return np.asarray(sd * rng.multivariate_normal(np.zeros(len(sd)), correlation, 400, check_valid="ignore"))


def checked_solution(
    clips: Sequence[SyncInput], fit: Fit, start: Literal["calibration", "hints"]
) -> Solution:
    """Raises `GolfSwingError` if the fit misses its evidence, or leaves the labels too uncertain."""
    model, on_shaft = fit.model, fit.evidence[0].on_shaft
    evidence: Literal["shaft", "hints"] = "shaft" if on_shaft else "hints"
    used = sorted({own.clip for own in fit.evidence if own.on_shaft == on_shaft})
    mm_per_px = 1000 / model.px_per_m
    held_out_px, uncertainty_px = typical_miss_px(fit), _uncertainty_px(clips, fit, used)
    if held_out_px * mm_per_px > (SHAFT_MISS_MM if on_shaft else _HINTS_MISS_MM):
        raise GolfSwingError(
            f"no camera fits the {evidence}: the best misses by {held_out_px:.1f} px "
            f"({held_out_px * mm_per_px:.0f} mm) in frames that it was not fitted to. {_CAUSES[evidence]}"
        )
    limit_px = max(_SHAFT_LIMIT_PX, _SHAFT_LIMIT_MM / mm_per_px) if on_shaft else _HINTS_LIMIT_MM / mm_per_px
    if uncertainty_px > limit_px:
        raise GolfSwingError(
            f"the solved camera leaves labels on the body uncertain by {uncertainty_px:.1f} px "
            f"({uncertainty_px * mm_per_px:.0f} mm), and the limit is {limit_px:.1f} px. "
            + _REMEDIES[evidence]
        )
    place_mm, pose_mm = _uncertainty_3d_mm(clips[used[0]], fit)
    return Solution(
        camera=model.camera,
        offsets_s=[model.offset_s(index) if index in used else None for index in range(len(clips))],
        readout_s=model.readout_s,
        uncertainty_px=uncertainty_px,
        uncertainty_mm=uncertainty_px * mm_per_px,
        place_uncertainty_mm=place_mm,
        pose_uncertainty_mm=pose_mm,
        held_out_px=held_out_px,
        evidence=evidence,
        start=start,
    )
