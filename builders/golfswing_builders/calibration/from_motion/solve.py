"""One camera from all of a session's clips: start from a calibration or hints, then close in on the shaft."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from golfswing.arrays import spaced_indices
from golfswing.geometry.projection import project
from golfswing_builders.calibration.from_motion import uncertainty
from golfswing_builders.calibration.from_motion.first_guess import LEAST_HINTS, guess_cameras
from golfswing_builders.calibration.from_motion.fit import Fit, fit_camera, held_in_place, held_out_misses
from golfswing_builders.calibration.from_motion.hints import Hints, TrialKey, read_hints
from golfswing_builders.calibration.from_motion.model import FIRST_OFFSET, CameraModel
from golfswing_builders.calibration.from_motion.residuals import Evidence, hint_evidence, shaft_evidence
from golfswing_builders.calibration.from_motion.shaft_lines import measure_lines, rough_lines
from golfswing_builders.calibration.from_motion.uncertainty import Solution, checked_solution, typical_miss_px
from golfswing_builders.sync import Scene, SyncInput, search
from golfswing_builders.sync.measure.shaft import detect_shaft, load_footage
from golfswing_schemas.camera import Camera, Lens
from golfswing_schemas.errors import GolfSwingError

# The shaft counts as seen in a clip if this many detections agree, and this share of the frames searched.
_LEAST_DETECTIONS, _LEAST_SHARE = 15, 0.4
# How far the labels may be from the shaft in each round of looking for it.
_SLACKS_M = (0.12, 0.03, 0.005)
# More clips add time and little else.
_MOST_CLIPS = 8
# How well an offset is known when it is stated, found from the body's motion, or guessed from hints.
_STATED_S, _BODY_S, _GUESSED_S = 1e-6, 0.015, 0.3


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
            if start.hints:
                return checked_solution(inputs, fit, "hints")
            return checked_solution(inputs, held_in_place(fit), "calibration")
        if start.hints:
            from_hints.append(fit_camera(start.model, start.hints, 0.03 * start.model.px_per_m))
    if from_hints:
        return checked_solution(inputs, min(from_hints, key=typical_miss_px), "hints")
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
        main = max(reading, key=lambda index: len(reading[index].times_s))
        guesses += [(guess, main, reading) for guess in guess_cameras(clips[main], reading[main], lens)]
    for guess, main, reading in sorted(guesses, key=lambda row: row[0].cost)[:3]:
        offsets = {main: guess.offset_s}
        for index in reading.keys() - {main}:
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
    chosen = spaced_indices(len(clips), _MOST_CLIPS)
    for index in sorted({*chosen, *(own.clip for own in start.hints)} - set(timed)):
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
        seen = {}
        for index, frames in footage.items():
            if frames:
                found = detect_shaft(
                    frames, scene(index), frames.times_s + model.offset_s(index), np.zeros(4)
                )
                if len(found.times_s) >= _LEAST_DETECTIONS:
                    seen[index] = found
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

    # False detections in a clip that does not show the shaft must not count as evidence.
    shown, limit_px = [], 2 * uncertainty.SHAFT_MISS_MM / 1000 * model.px_per_m
    for own, misses in zip(shafts, held_out_misses(fit), strict=False):
        agreeing = (np.abs(misses).reshape(-1, 2).max(axis=1) < limit_px).sum()
        if agreeing >= max(_LEAST_DETECTIONS, _LEAST_SHARE * seen[own.clip].tried):
            shown.append(own)
    if len(shown) == len(shafts):
        return fit
    return fit_camera(model, [*shown, *start.hints], _SLACKS_M[-1] * model.px_per_m) if shown else None
