"""The third step: whether a clip may ship, and which camera its labels are made with."""

from collections.abc import Sequence
from dataclasses import replace

from golfswing_builders.calibration.results import size_text
from golfswing_builders.motion.body.upright import check_in_view
from golfswing_builders.pipeline.clip import Clip, by_view, describe_view
from golfswing_builders.recipe.duplicates import mocap_signature, refuse_copies, video_signature
from golfswing_builders.recipe.inputs import Inputs
from golfswing_builders.recipe.read import describe_trial, split_of
from golfswing_schemas.errors import GolfSwingError, Problems


def check_camera_sees_subject(clip: Clip) -> None:
    """Refuse a clip whose camera does not see the subject, whichever way round the anchor's board lay."""
    if clip.calibration is None:
        return
    errors = []
    for camera in clip.calibration.all_turns:
        try:
            check_in_view(clip.motion.track, camera, clip.motion.up)
        except GolfSwingError as error:
            errors.append(error)
    if len(errors) == len(clip.calibration.all_turns):
        raise errors[0]


def _check_clip(clip: Clip) -> None:
    """Refuse a clip that has no offset or no frame to label, or that failed and is not accepted."""
    alignment, (start, end) = clip.alignment, clip.span_s
    if alignment is None:
        if not len(clip.frames):
            raise GolfSwingError("range_s holds no frame. Widen it.")
    elif alignment.offset_s is None:
        raise GolfSwingError(alignment.reason)
    elif not len(clip.frames):
        raise GolfSwingError(
            f"the video runs from {clip.times_s[0]:g} to {clip.times_s[-1]:g} s on the mocap clock, and has "
            f"no frame in the trial's {start:g} to {end:g} s. If it was cropped with the trial, give "
            f"offset_s = {clip.motion.track.start_s:g} for it."
        )
    elif alignment.verdict == "failed" and clip.camera_name not in clip.trial.accept:
        raise GolfSwingError(f"{alignment.reason} To go on regardless, `exclude` or `accept` the camera.")


def _choose_camera(clips: Sequence[Clip]) -> list[Clip]:
    """Give the clips of one view one camera. Their videos settle which way round the anchor's board lay."""
    filmed = [clip for clip in clips if clip.video]
    if (calibration := (filmed or clips)[0].calibration) is None:
        return list(clips)
    videos = [clip.video for clip in filmed if clip.video]
    if odd := next((video for video in videos if video.size_px != videos[0].size_px), None):
        raise GolfSwingError(
            f"{odd.path} is {size_text(odd.size_px)}, but {videos[0].path} is "
            f"{size_text(videos[0].size_px)}. Give each window its own session."
        )
    alignments = [clip.alignment for clip in filmed if clip.alignment]
    votes = [(found.camera, found.verdict) for found in alignments if found.camera is not None]
    # A clip that did not pass may still have recognised its trial from one side of the board.
    turns = {turn for turn, verdict in votes if verdict == "passed"} or {turn for turn, _ in votes}
    if len(turns) > 1:
        raise GolfSwingError(
            "its videos disagree on which way round the board lay. If the camera was moved between trials, "
            "give those a session of their own."
        )
    if not turns and len(calibration.candidates) > 1:
        raise GolfSwingError(
            "the board looks the same when turned, and no video settles which way round it lay. Give the "
            "anchor's origin_px."
        )
    camera = calibration.all_turns[min(turns, default=0)]
    return [replace(clip, calibration=calibration, camera=camera) for clip in clips]


def check_motions(clips: Sequence[Clip], inputs: Inputs) -> None:
    """Refuse what is wrong before any pixel is read."""
    problems, split = Problems(), split_of(inputs.recipe)
    motions = [
        mocap_signature(
            describe_trial(c.trial),
            split[c.trial.subject],
            c.motion.track.positions_m[c.frames],
            (inputs.files[inputs.folder / c.trial.mocap].sha256, c.trial.prefix),
            c.frames,
        )
        for c in {clip.key[:2]: clip for clip in clips if len(clip.frames)}.values()
    ]
    refuse_copies(motions, "mocap recording", problems)
    for clip in clips:
        if not clip.settings.solve:
            with problems.catching(str(clip)):
                check_camera_sees_subject(clip)
    problems.raise_if_any(inputs.path)


def check_clips(clips: Sequence[Clip], inputs: Inputs) -> list[Clip]:
    """The synced clips with their cameras, in order of key; or one error that tells all problems."""
    problems, split, checked = Problems(), split_of(inputs.recipe), []
    videos = [
        video_signature(f"{c},", split[c.trial.subject], c.thumbnails, c.file.sha256, c.frames)
        for c in clips
        if c.file and c.thumbnails is not None and len(c.thumbnails)
    ]
    refuse_copies(videos, "video", problems)
    for clip in clips:
        with problems.catching(str(clip)):
            _check_clip(clip)
    for view, own in by_view(clips).items():
        with problems.catching(describe_view(view)):
            checked += _choose_camera(own)
    problems.raise_if_any(inputs.path)
    return sorted(checked, key=lambda clip: clip.key)
