"""The build, from a folder of videos and their poses to a model-labelled release."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.cli.console import tell
from golfswing.maintenance.verification import verify
from golfswing.store.lineage import video_role
from golfswing.store.release import Release
from golfswing.swing import Swing
from golfswing_builders.from_poses.corrections import Correction, apply_corrections, corrections_in
from golfswing_builders.from_poses.folder import (
    NO_SUBJECT,
    Recording,
    Skipped,
    clip_name,
    find_recordings,
    joint_sha256,
)
from golfswing_builders.from_poses.labels import PosedVideo, labelled_clip, rows_in_2d
from golfswing_builders.from_poses.poses import PoseFiles, PoseSource
from golfswing_builders.from_poses.reruns import (
    LATER_INPUTS,
    Rerun,
    earlier_splits,
    inherit,
    last_seen,
    released_videos,
    with_heights,
)
from golfswing_builders.from_poses.rig_labels import Rig
from golfswing_builders.from_poses.rigs import (
    calibration_hashes,
    find_calibrations,
    require_heights,
    solve_rigs,
)
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_builders.from_poses.versions import (
    FIRST_VERSION,
    choose_splits,
    next_version,
)
from golfswing_builders.from_poses.videos import process_videos
from golfswing_builders.recipe.splits import check_splits
from golfswing_builders.writing.content import Content, LabelledClip, manifest_sha256, swing_rows
from golfswing_builders.writing.destination import versions_between, versions_of
from golfswing_builders.writing.release import open_writer
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.manifest import About, Source
from golfswing_schemas.quality import Quality
from golfswing_schemas.recipe import DEFAULT_SESSION


def release_from_poses(
    folder: str | os.PathLike[str],
    name: str,
    *,
    keypoints: str | os.PathLike[str] | None = None,
    source: PoseSource | None = None,
    settings: LabelSettings | None = None,
    about: Mapping[str, Any] | None = None,
    version: str | None = None,
    out: str | os.PathLike[str] | None = None,
    draft: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Release:
    """Make a model-labelled release of the videos in `folder`, and return it.

    `keypoints` is a folder with a pose file for each video. `source` gives the poses; by default it reads
    those files. `about` may give a `license`, `authors` and the like. A new version keeps the settings,
    splits and people's corrections of the last. With no `version` it is the next one, and is refused if it
    would lose a video of the last, or have another source. The rest is as for `build_release`.

    A video that cannot be used is listed and skipped. With none left, it raises `GolfSwingError`.
    """
    source, settings, skipped = source or PoseFiles(), settings or LabelSettings(), Skipped()
    place = None if out is None else Path(out)
    validate(About, {**(about or {}), "name": name, "version": version or FIRST_VERSION}, "the release")
    root, pose_root = Path(folder), None if keypoints is None else Path(keypoints)
    if scheduler:  # A cluster's workers run in other folders.
        root, pose_root = root.absolute(), pose_root and pose_root.absolute()
    versions = versions_of(name, place)
    number = version or next_version(versions, place)
    lower = versions_between(versions, "", number)
    # A draft, or this very version, may be there already. It gives settings and splits, but it is no parent.
    # So do the higher versions, if there is no other.
    guides = [*lower, *(one for one in versions if one.manifest.version == number)] or versions
    newest = guides[-1] if guides else None
    if newest:
        settings, about = inherit(newest, settings, about or {})
    released = released_videos(newest) if newest else {}
    recordings = find_recordings(
        root, pose_root, skipped, workers, views=settings.triangulate, released=released
    )
    _require_videos(recordings, skipped, root)
    _require_known_subjects(recordings, settings, root)
    require_heights(recordings, settings, root)
    reruns = [Rerun(one, recordings) for one in reversed(guides) if released_videos(one)]
    parents = [rerun for rerun in reruns if rerun.earlier in lower]
    settings = with_heights(settings, recordings, reruns)
    calibrations = find_calibrations(recordings, root, workers)

    inputs = {**source.inputs, **_hashes(recordings), **calibration_hashes(calibrations)}
    made = validate(About, {**(about or {}), "name": name, "version": number}, "the release")
    facts = made.model_dump(mode="json", exclude={"version"}, exclude_defaults=True)
    recipe = {"label": settings.model_dump(mode="json", exclude_defaults=True) | facts}
    if newest and _is_asked_for(newest, version, place) and _is_made_from(newest, recipe["label"], inputs):
        tell("This version is built already, from the same inputs.")
        return newest
    if lower and newest and not version and (newest is lower[-1] or newest.manifest.draft):
        Rerun(lower[-1], recordings).refuse_losses(source.inputs, root, skipped)
    corrections = {rerun.earlier: corrections_in(rerun.earlier, keys) for rerun, keys in last_seen(parents)}
    if any(corrections.values()):
        inputs["release"] = manifest_sha256(parents[0].earlier.manifest)
    origin = Source(recipe=recipe | {"name": name, "version": number}, inputs=dict(sorted(inputs.items())))

    with open_writer(made, origin, place, workers=workers, scheduler=scheduler, fresh=fresh) as writer:
        if isinstance(writer, Release):
            return writer
        videos = process_videos(recordings, source, settings, writer, skipped)
        if not videos:
            writer.work.journal.unlink(missing_ok=True)  # There is nothing to resume from.
        videos, rigs = solve_rigs(videos, calibrations, settings, writer.jobs, skipped)
        _require_videos(videos, skipped, root)
        # Splits that are asked for take the place of a draft's.
        splits = earlier_splits(parents if settings.splits else reruns)
        content = _content(made, origin, videos, rigs, recordings, settings, splits)
        if parents:
            content = _as_child(content, Rerun(parents[0].earlier, [posed.recording for posed in videos]))
        for earlier, own in corrections.items():
            content = _with_corrections(content, own, earlier, may_lose=bool(version))
        release = writer.finish(writer.write(content, draft))
    for line in skipped.lines():
        tell(f"Skipped {line}")
    for note in content.notes:
        tell(f"Note: {note}")
    return release


def _require_videos(left: Sequence[object], skipped: Skipped, folder: Path) -> None:
    if not left:
        causes = "".join(f"\n  - {line}" for line in skipped.lines())
        raise GolfSwingError(f"{folder}: no video can be labelled.{causes}")


def _require_known_subjects(recordings: Sequence[Recording], settings: LabelSettings, folder: Path) -> None:
    subjects, problems = {recording.key[0] for recording in recordings}, Problems()
    others = subjects - {subject for members in settings.splits.values() for subject in members}
    check_splits({**settings.splits, "": sorted(others)}, subjects, problems)
    problems.raise_if_any(folder)


def _hashes(recordings: Sequence[Recording]) -> dict[str, str]:
    videos = {video_role(one.key): one.video.sha256 for one in recordings}
    poses = {
        f"{video_role(one.key)}/poses": joint_sha256(one.pose_files) for one in recordings if one.pose_files
    }
    return videos | poses


def _is_asked_for(newest: Release, version: str | None, out: Path | None) -> bool:
    """Whether the newest release has the version and the folder that were given, if any were."""
    return version in (None, newest.manifest.version) and (out is None or out.resolve() == newest.folder)


def _is_made_from(release: Release, settings: Mapping[str, Any], inputs: Mapping[str, str]) -> bool:
    """Whether a release is final and whole, and it or one of its parents was labelled from the same."""
    manifest = release.manifest
    own = {role: sha256 for role, sha256 in manifest.source.inputs.items() if role not in LATER_INPUTS}
    # `split` may have changed the name and the splits since.
    later = {"name": None, "splits": None}
    return (
        manifest.source.recipe.get("label", {}) | later == {**settings, **later}
        and all(
            set(asked) <= set(manifest.splits.get(split, ()))
            for split, asked in settings.get("splits", {}).items()
        )
        and own == inputs
        and not manifest.draft
        and verify(release).whole
    )


def _content(
    about: About,
    source: Source,
    videos: Sequence[PosedVideo],
    rigs: Sequence[Rig],
    recordings: Sequence[Recording],
    settings: LabelSettings,
    old_splits: Mapping[str, Sequence[str]],
) -> Content:
    clips, swings = _label(videos, rigs, settings)
    subjects = {clip.key[0] for clip in clips}
    return Content(
        about=about,
        source=source,
        splits=choose_splits(subjects, settings.splits, old_splits),
        cameras={rig.session: rig.solved.cameras for rig in rigs},
        up={rig.session: "z" for rig in rigs},
        clips=clips,
        subjects={rig.subject: {"height_m": rig.height_m} for rig in rigs if rig.height_m},
        swings=swings,
        quality=Quality(rigs=[rig.quality(clips) for rig in rigs]),
        notes=list(_notes(videos, clips, rigs, swings, recordings)),
        skeleton=videos[0].skeleton,
        faces=settings.faces,
        image_every=settings.image_every,
        solved_cameras={rig.session: rig.solved_cameras for rig in rigs if rig.solved_cameras},
        labelled_by="model",
        label_models=list(dict.fromkeys(model for one in videos for model in one.poses.models)),
    )


def _as_child(content: Content, last: Rerun) -> Content:
    """With notes of what differs from the last version, and with its parents of other names."""
    earlier, notes = last.earlier.manifest, list(content.notes)
    if lost := last.lost_corrections:
        notes.append(f"People's corrections of {some(lost)} are only in {earlier.key}: it has other videos.")
    for split, subjects in content.splits.items():
        if moved := [one for one in subjects if last.split_of.get(one, split) != split]:
            notes.append(f"Now in {split}, and in another split in {earlier.key}: {some(moved)}.")
    trained = content.splits.get("train", ())
    if len(content.splits) == 1 and len(trained) > 1 and NO_SUBJECT not in trained:
        notes.append(
            "There is no test split: a video that was in train stays there under any name. To have one, give "
            "--split test=SUBJECT, and train anew."
        )
    # By these, a model that was trained under the other name is known to have seen the subjects.
    renamed = any(parent.name != earlier.name for parent in earlier.parents)
    return replace(content, notes=notes, parents=earlier.lineage if renamed else ())


def _with_corrections(
    content: Content, corrections: Mapping[int, Correction], release: Release, *, may_lose: bool
) -> Content:
    """With those of an earlier release's `corrections` whose videos could be labelled."""
    earlier, ids = release.manifest, np.concatenate([clip.labels["id"] for clip in content.clips])
    if not (count := int(np.isin(ids, list(corrections)).sum())):
        return content
    if release.skeleton != content.skeleton:
        note = f"People's corrections in {earlier.key} are of another skeleton"
        if not may_lose:
            raise GolfSwingError(
                f"{note}, {release.skeleton.name}. Give that --skeleton, or a --version to do without them."
            )
        return replace(content, notes=[*content.notes, f"{note}, and are not used."])
    notes = [*content.notes, f"People's corrections of {count:,} frames are from {earlier.key}."]
    newly_masked = content.faces == "blur" and earlier.faces != "blur"
    clips = apply_corrections(content.clips, corrections, content.skeleton, keep_hidden=newly_masked)
    parents = list(dict.fromkeys([*content.parents, *earlier.lineage]))
    return replace(content, clips=clips, notes=notes, parents=parents)


def _label(
    videos: Sequence[PosedVideo], rigs: Sequence[Rig], settings: LabelSettings
) -> tuple[list[LabelledClip], list[dict[str, Any]]]:
    """The clips, and the rows of the table `swings`."""
    rig_of = {(rig.subject, trial): rig for rig in rigs for trial in rig.solved.trials}
    clips, swings = [], []
    for posed in videos:
        labels, key = rows_in_2d(posed, settings), posed.recording.key
        if key[:2] in rig_of:
            clips.append(rig_of[key[:2]].clip(posed, labels, settings))
        else:
            clips.append(labelled_clip(posed, labels, settings))
            swings += _with_frames(key[:2], posed.poses.swings)
    for (subject, trial), rig in rig_of.items():
        swings += swing_rows(subject, trial, rig.session, rig.swings[trial])
    return clips, swings


def _with_frames(trial: tuple[str, ...], swings: Sequence[Swing]) -> list[dict[str, Any]]:
    rows = swing_rows(trial[0], trial[1], DEFAULT_SESSION, swings)
    return [
        row | {f"{event}_frame": frame for event, frame in swing.events_frame.items()}
        for row, swing in zip(rows, swings, strict=True)
    ]


def _notes(
    videos: Sequence[PosedVideo],
    clips: Sequence[LabelledClip],
    rigs: Sequence[Rig],
    swings: Sequence[Mapping[str, Any]],
    recordings: Sequence[Recording],
) -> Iterator[str]:
    labelled = np.concatenate([clip.labels["visibility"] > 0 for clip in clips])
    yield f"The model labelled {labelled.mean():.0%} of the points. One that it is unsure of has no label."
    for rig in rigs:
        yield from (f"{rig.session}: {note}" for note in rig.solved.notes)
    used = {posed.recording for posed in videos}
    if left_out := [recording.name for recording in recordings if recording not in used]:
        yield f"These videos could not be used, or are copies: {some(left_out)}."
    if untested := [posed.recording.name for posed in videos if not posed.poses.tested]:
        yield f"The pose files of these videos were not compared with the pictures: {some(untested)}."
    swung = {(swing["subject"], swing["trial"]) for swing in swings}
    if not swung:
        yield "No swing was found."
    elif still := [clip_name(clip.key) for clip in clips if clip.key[:2] not in swung]:
        yield f"No swing was found in {some(still)}."
    if left := sorted({swing["subject"] for swing in swings if swing["handedness"] == "left"}):
        yield (
            f"These subjects swing left-handed: {some(left)}. If one of them is right-handed, the videos are "
            "mirrored: the labels fit the pictures, but left and right are not that person's."
        )
    if unmasked := sum(clip.unmasked for clip in clips):
        yield f"{unmasked:,} frames have no picture, because the face could not be placed and masked."
    if (loose := Counter(clip.key[0] for clip in clips)[NO_SUBJECT]) > 1:
        yield (
            f"{loose:,} videos are in no subfolder, and count as one subject, {NO_SUBJECT}. For splits, give "
            "each person a subfolder."
        )
