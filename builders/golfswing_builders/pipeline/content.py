"""From checked clips to the content of a release: labels, swings, measurements and notes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from golfswing.cli.console import tell
from golfswing.swing import Swing, find_swings, has_swings
from golfswing_builders.pipeline.clip import Clip, by_view, describe_view
from golfswing_builders.pipeline.label import label_clip
from golfswing_builders.pipeline.quality import camera_quality, clip_quality, trial_quality
from golfswing_builders.recipe.inputs import Inputs
from golfswing_builders.recipe.read import describe_trial, recipe_splits
from golfswing_builders.writing.content import Content, LabelledClip, swing_rows
from golfswing_schemas.base import axis_vector
from golfswing_schemas.errors import some
from golfswing_schemas.quality import Quality
from golfswing_schemas.recipe import Subject


def gather_content(inputs: Inputs, clips: Sequence[Clip]) -> Content:
    """Label the clips, which are in order of key. Labels are always worked out afresh."""
    recipe, labelled = inputs.recipe, [label_clip(clip) for clip in clips]
    trials = list({clip.key[:2]: clip for clip in clips}.values())
    views = {view: own[0] for view, own in by_view(clips).items()}
    solved = [view for view, clip in views.items() if clip.solution]
    notes = [*_camera_notes(views), *_motion_notes(inputs, trials), *_check_notes(clips, labelled)]
    for note in notes:
        tell(f"Note: {note}")
    return Content(
        about=recipe,
        source=inputs.source,
        splits=recipe_splits(recipe),
        cameras={
            session: {name: c.camera for (own, name), c in views.items() if own == session and c.camera}
            for session, _ in views
        },
        up={clip.trial.session: clip.motion.up for clip in trials},
        clips=labelled,
        subjects=inputs.source.recipe.get("subjects", {}),
        swings=[row for c in trials for row in swing_rows(*c.key[:2], c.trial.session, _swings_in_range(c))],
        quality=Quality(
            cameras=[
                camera_quality(*view, c.calibration.quality) for view, c in views.items() if c.calibration
            ],
            trials=[trial_quality(*clip.key[:2], clip.motion) for clip in trials],
            clips=[clip_quality(*clip.key, clip.alignment) for clip in clips if clip.alignment],
        ),
        notes=notes,
        skeleton=inputs.skeleton,
        faces=recipe.faces,
        image_every=recipe.image_every,
        solved_cameras={session: [name for own, name in solved if own == session] for session, _ in solved},
    )


def _swings_in_range(clip: Clip) -> list[Swing]:
    """The swings of which the trial's range holds some part."""
    start, end = clip.trial.range_s or (-np.inf, np.inf)
    times = [[time for time in swing.events_s.values() if time is not None] for swing in clip.swings]
    return [
        swing
        for swing, own in zip(clip.swings, times, strict=True)
        if min(own, default=end) <= end and max(own, default=start) >= start
    ]


def _camera_notes(views: Mapping[tuple[str, str], Clip]) -> Iterator[str]:
    for view, clip in views.items():
        for warning in clip.calibration.quality.warnings if clip.calibration else ():
            yield f"{describe_view(view)}: {warning}"
        if solution := clip.solution:
            yield (
                f"{describe_view(view)} was solved from the motion, by the {solution.evidence}. Nine "
                f"times in ten, its 2D labels are within {solution.uncertainty_px:.1f} px, and its "
                f"`keypoints_3d` within {solution.place_uncertainty_mm:.0f} mm, or "
                f"{solution.pose_uncertainty_mm:.0f} mm from the root. `keypoints_world` is the mocap's own."
            )


def _motion_notes(inputs: Inputs, trials: Sequence[Clip]) -> list[str]:
    notes, unseen = [], dict[str, list[str]]()
    for clip in trials:
        track = clip.motion.track
        notes += [f"{describe_trial(clip.trial)}: {note}" for note in clip.motion.notes]
        names = ", ".join(np.array(track.skeleton.keypoints)[~track.provenance.any(axis=0)])
        unseen.setdefault(names, []).append("/".join(clip.key[:2]))
        stated = inputs.recipe.subjects.get(clip.trial.subject, Subject()).handedness
        found = find_swings(replace(track), axis_vector(clip.motion.up)) if stated and clip.swings else []
        if any(swing.handedness != stated for swing in found):
            notes.append(f"{describe_trial(clip.trial)} is labelled {stated}-handed, but its motion is not.")
    swingless = ["/".join(clip.key[:2]) for clip in trials if not clip.swings]
    if swingless and has_swings(inputs.skeleton):
        notes.append(
            f"No swing was found in {some(swingless)}. That needs a full swing, and the club's head."
        )
    for names, where in unseen.items():
        if names:
            notes.append(f"No labels for {names} in {'any trial' if len(unseen) == 1 else ', '.join(where)}.")
    return notes


def _check_notes(clips: Sequence[Clip], labelled: Sequence[LabelledClip]) -> list[str]:
    notes, alignments = [], [clip.alignment for clip in clips if clip.alignment]
    if by_body := sum(a.verdict == "passed" and a.confidence <= 0.5 for a in alignments):
        notes.append(
            f"{by_body} of {len(alignments)} clips passed the check on the body's motion alone, "
            "with no club to go by. That can miss an error of about 12 ms or 6 cm, or the video of a very "
            "like trial."
        )
    for clip in clips:
        name, alignment = "{}/{}, camera {}".format(*clip.key), clip.alignment
        if alignment and alignment.verdict == "unchecked":
            if why := clip.trial.accept.get(clip.camera_name):
                outcome = f'It was accepted, because: "{why}".'
            elif alignment.doubtful.any():
                which = "it has" if alignment.doubtful.all() else "its fastest frames have"
                outcome = f"So {which} no pictures. To have them, `accept` the camera and check the overlays."
            else:
                outcome = "Look at the overlays in the report."
            notes.append(f"{name}, is unchecked: {alignment.reason} {outcome}")
        elif alignment and alignment.verdict == "failed":
            notes.append(
                f"{name}, failed the check of labels against pixels and was accepted, because: "
                f'"{clip.trial.accept[clip.camera_name]}". The check said: {alignment.reason}'
            )
    if unmasked := {"/".join(clip.key): clip.unmasked for clip in labelled if clip.unmasked}:
        notes.append(
            f"{sum(unmasked.values()):,} frames have no picture, because the face's place was not "
            f"confirmed, so it could not be masked: in {some(unmasked)}."
        )
    return notes
