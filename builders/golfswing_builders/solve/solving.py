"""One camera from all of a session's clips: start from a calibration or hints, then close in on the shaft."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.projection import in_image, project
from golfswing_builders.solve.evidence import Evidence, hint_evidence, implement_keypoints, shaft_evidence
from golfswing_builders.solve.fit import Fit, fit_camera, held_in_place, held_out_misses
from golfswing_builders.solve.hints import Hints, TrialKey, read_hints
from golfswing_builders.solve.model import FIRST_OFFSET, CameraModel
from golfswing_builders.solve.shaft_lines import measure_lines, rough_lines
from golfswing_builders.solve.start import LEAST_HINTS, guess_cameras
from golfswing_builders.sync import Scene, SyncInput, load_footage, search, sight_shaft
from golfswing_schemas.base import Frozen
from golfswing_schemas.camera import Camera, Lens
from golfswing_schemas.errors import GolfSwingError

# The uncertainty at the body above which a camera is refused. With the shaft it is in pixels, or in
# millimetres where that is more. With hints alone it is half of what the check of the body can see.
_SHAFT_LIMIT_PX, _SHAFT_LIMIT_MM, _HINTS_LIMIT_MM = 3.0, 8.0, 40.0
# Held-out sightings or hints that typically miss by more than this were not made by one still camera.
_SHAFT_MISS_MM, _HINTS_MISS_MM = 10.0, 70.0
# The shaft counts as seen in a clip if this many sightings agree, and this share of the frames searched.
_LEAST_SIGHTINGS, _LEAST_SHARE = 15, 0.4
# How far the labels may be from the shaft in each round of looking for it.
_SLACKS_M = (0.12, 0.03, 0.005)
# On simulated rigs, errors ran about this much above what the covariance alone allows.
_UNMODELLED = 1.3
# More clips add time and little else.
_MOST_CLIPS = 8
# How well an offset is known when it is stated, found from the body's motion, or guessed from hints.
_STATED_S, _BODY_S, _GUESSED_S = 1e-6, 0.015, 0.3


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
    #: The median miss of sightings or hints, each by a fit that did not see its frame.
    held_out_px: float
    evidence: Literal["shaft", "hints"]
    start: Literal["calibration", "hints"]


@dataclass(frozen=True, eq=False)
class _Start:
    """A rough camera, with the hints that it fits and the clips whose offsets it roughly has."""

    model: CameraModel
    hints: list[Evidence]
    timed: list[int]


def solve_camera(
    clips: Mapping[TrialKey, SyncInput], hints: Path | None = None, lens: Lens | None = None
) -> Solution:
    """Fit one camera's pose, lens, readout and clock offsets to its clips, keyed by subject and trial.

    It starts from the clips' `cameras`, which may be wrong by some degrees, or from a file of `hints`.
    `lens` is for a camera whose lens is calibrated and whose place is not. Raises `GolfSwingError` if the
    evidence leaves the labels too uncertain.
    """
    inputs = list(clips.values())
    if len({(clip.video.size_px, clip.video.timeline.sensor_down) for clip in inputs}) > 1:
        raise GolfSwingError(
            "its videos differ in size or in which way is up. Give each kind its own session."
        )
    readings = read_hints(hints, clips) if hints else []
    by_index = [{list(clips).index(key): own for key, own in reading.items()} for reading in readings]

    from_hints: list[Fit] = []
    for start in _starts(inputs, by_index, lens):
        start = _timed_by_body(inputs, start)
        if fit := _fit_to_shaft(inputs, start):
            return (
                _judged(inputs, fit, "hints")
                if start.hints
                else _judged(inputs, held_in_place(fit), "calibration")
            )
        if start.hints:
            from_hints.append(fit_camera(start.model, start.hints, 0.03 * start.model.px_per_m))
    if from_hints:
        return _judged(inputs, min(from_hints, key=_held_out_px), "hints")
    if hints:
        raise GolfSwingError(
            f"{hints}: no trial has {LEAST_HINTS} hints on different keypoints at moments that its mocap "
            "holds. Give about a dozen in one trial, from head to feet and on the club, in several frames."
        )
    raise GolfSwingError(
        "no shaft can be found near where the calibration puts it, so the camera cannot be solved from that. "
        "Give `hints`: about a dozen clicks on keypoints, or a pose file."
    )


def _starts(
    clips: Sequence[SyncInput], readings: Sequence[Mapping[int, Hints]], lens: Lens | None
) -> Iterator[_Start]:
    """Rough cameras to try, the likeliest first."""
    given = [*clips[0].cameras, *clips[0].rejected]
    lens = given[0].lens if given else lens
    guesses = []
    for reading in filter(None, readings):
        most = max(reading, key=lambda index: len(reading[index].times_s))
        guesses += [(guess, most, reading) for guess in guess_cameras(clips[most], reading[most], lens)]
    for guess, most, reading in sorted(guesses, key=lambda row: row[0].cost)[:3]:
        offsets = {most: guess.offset_s}
        for index in reading.keys() - {most}:
            if (offset_s := _offset_by_hints(clips[index], reading[index], guess.camera)) is not None:
                offsets[index] = offset_s
        model, hints = _model(clips, guess.camera, known_lens=lens is not None), []
        for index, offset_s in sorted(offsets.items()):
            if clips[index].offset_s is None:
                model = model.with_offset(index, offset_s, _GUESSED_S)
            hints.append(hint_evidence(index, clips[index].track, reading[index], offset_s))
        fit = fit_camera(model, hints, 0.15 * model.px_per_m)
        errors_s = np.sqrt(np.diag(fit.covariance)[FIRST_OFFSET:])
        yield _Start(fit.model, hints, [index for index in offsets if errors_s[index] < _BODY_S])
    for camera in given:
        yield _Start(_model(clips, camera, known_lens=True), [], [])


def _model(clips: Sequence[SyncInput], camera: Camera, known_lens: bool) -> CameraModel:
    points = np.concatenate([clip.track.positions_m[::10].reshape(-1, 3) for clip in clips])
    down = np.array(clips[0].video.timeline.sensor_down)
    readout_s = float(down @ clips[0].readout_s)
    model = CameraModel.around(camera, np.nanmedian(points, axis=0), down, readout_s, len(clips), known_lens)
    for index, clip in enumerate(clips):
        if clip.offset_s is not None:
            model = model.with_offset(index, clip.offset_s, _STATED_S)
    return model


def _offset_by_hints(clip: SyncInput, hints: Hints, camera: Camera) -> float | None:
    """The offset at which a further clip's hints, however few, lie nearest to a known camera's labels."""
    if clip.offset_s is not None:
        return clip.offset_s
    track = clip.track
    offsets = np.arange(track.start_s - hints.times_s.min(), track.end_s - hints.times_s.max(), 0.01)
    samples = np.rint((offsets[:, None] + hints.times_s - track.start_s) * track.rate_hz).astype(int)
    labels = project(camera, track.positions_m[samples, hints.keypoints])[0]
    misses = np.nan_to_num(np.linalg.norm(labels - hints.pixels, axis=-1), nan=max(camera.size_px))
    return float(offsets[misses.mean(axis=1).argmin()]) if len(offsets) else None


def _timed_by_body(clips: Sequence[SyncInput], start: _Start) -> _Start:
    """Offsets from the body's motion, for the clips that hints have not timed."""
    model, timed = start.model, list(start.timed)
    spread = np.unique(np.linspace(0, len(clips) - 1, _MOST_CLIPS).round().astype(int)).tolist()
    for index in sorted({*spread, *(own.clip for own in start.hints)} - set(timed)):
        if clips[index].offset_s is not None:
            timed.append(index)
        elif peaks := search(clips[index], model.camera).peaks:
            model = model.with_offset(index, peaks[0].offset_s, _BODY_S)
            timed.append(index)
    return _Start(model, start.hints, sorted(timed))


def _fit_to_shaft(clips: Sequence[SyncInput], start: _Start) -> Fit | None:
    """Look for the shaft near the labels, fit, and look again. None if no clip shows it."""
    model = start.model

    def scene(index: int) -> Scene:
        return Scene(clips[index].track, model.camera, model.readout_s, clips[index].span_s)

    footage = {i: load_footage(clips[i].video, scene(i), model.offset_s(i)) for i in start.timed}
    for slack_m in _SLACKS_M:
        seen = {
            index: sight_shaft(frames, scene(index), model.offset_s(index), np.zeros(2))
            for index, frames in footage.items()
            if frames
        }
        seen = {index: own for index, own in seen.items() if len(own.times_s) >= _LEAST_SIGHTINGS}
        if not seen:
            return None
        scale, last = model.px_per_m, slack_m == _SLACKS_M[-1]
        lines = {
            i: measure_lines(clips[i].video, own, scale) if last else rough_lines(own, scale)
            for i, own in seen.items()
        }
        shafts = [shaft_evidence(index, clips[index].track, own) for index, own in lines.items()]
        fit = fit_camera(model, [*shafts, *start.hints], slack_m * model.px_per_m)
        model = fit.model

    # Chance lines in a clip that does not show the shaft must not count as evidence.
    sound = []
    for own, misses in zip(shafts, held_out_misses(fit), strict=False):
        agreeing = (
            np.abs(misses).reshape(-1, 2).max(axis=1) < 2 * _SHAFT_MISS_MM / 1000 * model.px_per_m
        ).sum()
        if agreeing >= max(_LEAST_SIGHTINGS, _LEAST_SHARE * seen[own.clip].tried):
            sound.append(own)
    if len(sound) == len(shafts):
        return fit
    return fit_camera(model, [*sound, *start.hints], _SLACKS_M[-1] * model.px_per_m) if sound else None


def _held_out_px(fit: Fit) -> float:
    """The median miss of the shaft's sightings, or of the hints if there are none."""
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
        track, skeleton = clips[index].track, clips[index].track.skeleton
        implement = implement_keypoints(skeleton)
        body = [place for place, name in enumerate(skeleton.keypoints) if name not in implement]
        times = np.linspace(*clips[index].span_s, 30)
        world, later = (track.at(times + tick)[0][:, body].reshape(-1, 3) for tick in (0, 0.001))
        shown = in_image(model.start.size_px, project(model.camera, world)[0])
        slopes.append(model.slopes(index, world[shown], np.nan_to_num(later - world)[shown] / 0.001))
    if not sum(map(len, slopes)):
        return float(max(model.start.size_px))
    sd = np.sqrt(np.diag(fit.covariance))
    draws: Floats = np.random.default_rng(0).multivariate_normal(
        np.zeros(len(sd)), fit.covariance / np.outer(sd, sd), 400, check_valid="ignore"
    )
    errors = np.linalg.norm(np.concatenate(slopes) @ (draws * sd).T, axis=1)
    return _UNMODELLED * float(np.percentile(np.nanmean(errors, axis=0), 90))


def _judged(clips: Sequence[SyncInput], fit: Fit, start: Literal["calibration", "hints"]) -> Solution:
    model, on_shaft = fit.model, fit.evidence[0].on_shaft
    used = sorted({own.clip for own in fit.evidence if own.on_shaft == on_shaft})
    mm_per_px = 1000 / model.px_per_m
    held_out_px, uncertainty_px = _held_out_px(fit), _uncertainty_px(clips, fit, used)
    if held_out_px * mm_per_px > (_SHAFT_MISS_MM if on_shaft else _HINTS_MISS_MM):
        what, cause = (
            ("shaft", "Did the camera move or zoom while it filmed, or was the video stabilised?")
            if on_shaft
            else (
                "hints",
                "Check their frame numbers, that left and right are the subject's own, and the trial.",
            )
        )
        raise GolfSwingError(
            f"no camera fits the {what}: the best misses by {held_out_px:.1f} px "
            f"({held_out_px * mm_per_px:.0f} mm) in frames that it was not fitted to. {cause}"
        )
    limit_px = max(_SHAFT_LIMIT_PX, _SHAFT_LIMIT_MM / mm_per_px) if on_shaft else _HINTS_LIMIT_MM / mm_per_px
    if uncertainty_px > limit_px:
        remedy = (
            "Record another trial with this camera in which the club is waved slowly all round the golfer, "
            "high and low, near and far. Or calibrate the lens with a board."
            if on_shaft
            else "No shaft was found in the pictures. Give more hints, from head to feet, in frames where "
            "the subject is near and far, or record a trial in which a club with markers is waved about."
        )
        raise GolfSwingError(
            f"the solved camera leaves labels on the body uncertain by {uncertainty_px:.1f} px "
            f"({uncertainty_px * mm_per_px:.0f} mm), and the limit is {limit_px:.1f} px. {remedy}"
        )
    return Solution(
        camera=model.camera,
        offsets_s=[model.offset_s(index) if index in used else None for index in range(len(clips))],
        readout_s=model.readout_s,
        uncertainty_px=uncertainty_px,
        uncertainty_mm=uncertainty_px * mm_per_px,
        held_out_px=held_out_px,
        evidence="shaft" if on_shaft else "hints",
        start=start,
    )
