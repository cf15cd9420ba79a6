"""The build, from a recipe to a release."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from golfswing import home
from golfswing.arrays import Ints
from golfswing.cli.console import tell
from golfswing.geometry.track import Track
from golfswing.store.release import Release
from golfswing.swing import Swing, find_swings, phases
from golfswing_builders.jobs.files import HashedFile
from golfswing_builders.jobs.keys import basis_of
from golfswing_builders.jobs.workshop import Options, Workshop
from golfswing_builders.pipeline.check import Checked, check_clips, frames_within, labelled_span
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.pipeline.read import open_recordings
from golfswing_builders.recipe.inputs import hash_inputs
from golfswing_builders.recipe.read import (
    describe_trial,
    read_recipe,
    recipe_splits,
    trial_cameras,
    used_cameras,
)
from golfswing_builders.report.quality import gather_notes, gather_quality
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.video.reader import Video
from golfswing_builders.writing.content import Clip, Content, swing_rows
from golfswing_builders.writing.destination import destination
from golfswing_builders.writing.release import make_release
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Source
from golfswing_schemas.recipe import Recipe, Subject, Trial, axis_vector


def build_release(
    recipe_path: Path,
    out: Path | None = None,
    *,
    draft: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Release:
    """Build into `out`, or else the data home. Everything is checked before any image is written.

    `scheduler` is the address of a Dask cluster. With `fresh`, nothing is taken from earlier versions.
    """
    if scheduler is not None:
        recipe_path = recipe_path.absolute()  # Workers run in other folders.
    recipe = read_recipe(recipe_path)
    name = recipe.name.casefold()
    if name == home.PAPER or (name == home.SIMULATED and recipe.origin != "simulated"):
        raise GolfSwingError(f"{recipe_path}: the name {recipe.name} is kept for other data. Choose another.")
    folder = destination(recipe, out)
    source, inputs = hash_inputs(recipe, recipe_path, workers)
    content = partial(_content, recipe, recipe_path, source, inputs)
    return make_release(recipe, source, content, folder, draft, Options(workers, scheduler, fresh))


def _content(
    recipe: Recipe, recipe_path: Path, source: Source, inputs: Mapping[Path, HashedFile], workshop: Workshop
) -> Content:
    """Labels are always worked out afresh. Only what takes decoding pictures is ever remembered."""
    recordings = open_recordings(recipe, recipe_path, inputs, workshop)
    checked = check_clips(recipe, recipe_path, recordings, inputs, workshop)
    for file in inputs.values():
        file.require_unchanged()
    views = used_cameras(recipe)
    up = {session: recipe.session(session).mocap.up for session in views}
    notes = gather_notes(recipe, recordings, checked)
    clips: list[Clip] = []
    rows: list[dict[str, Any]] = []
    for trial in recipe.trials:
        # A copy, so that its splines are freed once the trial is labelled.
        track = replace(recordings.motions[trial.subject, trial.name].track)
        swings = find_swings(track, axis_vector(up[trial.session]))
        stated = recipe.subjects.get(trial.subject, Subject()).handedness
        if stated and any(swing.handedness != stated for swing in swings):
            notes.append(f"{describe_trial(trial)} is labelled {stated}-handed, but its motion is not.")
            swings = find_swings(track, axis_vector(up[trial.session]), stated)
        clips += [
            _clip(recipe, trial, c, track, swings, checked, inputs) for c in trial_cameras(recipe, trial)
        ]
        rows += swing_rows(trial.subject, trial.name, trial.session, _within(swings, trial))

    for note in notes:
        tell(f"Note: {note}")
    return Content(
        about=recipe,
        source=source,
        splits=recipe_splits(recipe),
        cameras={
            session: {c: checked.cameras[session, c] for c in names} for session, names in views.items()
        },
        up=up,
        clips=clips,
        subjects=source.recipe.get("subjects", {}),
        swings=rows,
        quality=gather_quality(recordings, checked),
        notes=notes,
    )


def _clip(
    recipe: Recipe,
    trial: Trial,
    camera: str,
    track: Track,
    swings: list[Swing],
    checked: Checked,
    inputs: Mapping[Path, HashedFile],
) -> Clip:
    key = (trial.subject, trial.name, camera)
    question, alignment = checked.questions.get(key), checked.alignments.get(key)
    times = question.video.times_s + (alignment.offset_s or 0.0) if question and alignment else track.times_s
    frames = frames_within(times, labelled_span(trial, track))
    if not len(frames):
        raise GolfSwingError(f"trial {key[0]}/{key[1]}: range_s holds no frame. Widen it.")
    labels = label_frames(
        key,
        trial.session,
        track,
        checked.cameras[trial.session, camera],
        frames,
        times[frames],
        readout_s=question.readout_s if question else (0.0, 0.0),
        has_image=question is not None,
    )
    labels["phase"] = phases(track, swings, times[frames])
    if not (question and alignment):
        return Clip(labels)
    images = partial(_jpegs, question.video, frames, recipe.jpeg_quality)
    return Clip(
        labels,
        images,
        alignment.offset_s,
        question.sync,
        "accepted" if alignment.verdict == "failed" else alignment.verdict,
        basis_of([labels, images], inputs),
    )


def _jpegs(video: Video, frames: Ints, quality: int) -> Iterator[bytes]:
    return (encode_jpeg(picture, quality) for picture in video.frames(frames.tolist()))


def _within(swings: list[Swing], trial: Trial) -> list[Swing]:
    """The swings of which the trial's range holds some part."""
    if trial.range_s is None:
        return swings
    start, end = trial.range_s
    return [
        swing
        for swing in swings
        if (times := [time for time in swing.events_s.values() if time is not None])
        and min(times) <= end
        and max(times) >= start
    ]
