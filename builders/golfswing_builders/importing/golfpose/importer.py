"""Importing the GolfPose authors' folder, step by step."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from golfswing.cli.console import tell
from golfswing.exporting.golfpose_layout import FILE_WORDS, NPZ_2D, NPZ_3D, SIDE_FILE, coco_file
from golfswing.home import PAPER
from golfswing.known_sets import KNOWN_SETS
from golfswing.store.release import Release
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.golfpose.annotations import Picture, read_pictures
from golfswing_builders.importing.golfpose.facts import (
    DatasetFacts,
    exported_facts,
    paper_facts,
    read_side_file,
)
from golfswing_builders.importing.golfpose.folder import open_files
from golfswing_builders.importing.golfpose.pairing import Pairing, pair, video_and_number
from golfswing_builders.importing.golfpose.paper import SPLITS
from golfswing_builders.importing.golfpose.restore import restore
from golfswing_builders.importing.golfpose.rows import phases_and_swings, swing_clip, unpaired_clip
from golfswing_builders.importing.golfpose.sequences import FilmedSwing, check_rig, read_views
from golfswing_builders.importing.golfpose.unpaired import UnpairedClip, check_golfers, find_unpaired
from golfswing_builders.writing.content import Content
from golfswing_builders.writing.release import write_release
from golfswing_schemas.manifest import Source

_KEPT = (
    "Frames with an image have the 2D keypoints, visibility, boxes and areas of the COCO files, unchanged, "
    "so their boxes may reach outside the image. `frame` counts from the start of a swing in the npz files."
)
_UNKNOWN = (
    "The files do not say how each point was obtained, nor when each frame was taken: `provenance` is 4, and "
    "times and speeds are null."
)
_CHANGED = (
    "This was imported from an export that had been changed since, so its labels are those of its npz and "
    "COCO files, and no longer those of the release that was exported."
)


def import_release(
    source: str | os.PathLike[str],
    out: Path | None = None,
    *,
    version: str | None = None,
    draft: bool = False,
) -> Release:
    """Make and return a release from the GolfPose authors' folder or zip, or from an export in its layout.

    It goes in `out`, or else the data home. Its manifest's notes say what was found.
    """
    with open_files(Path(source)) as files:
        side = read_side_file(files)
        if side is None:
            annotated = any(coco_file(kind, split) in files for kind in FILE_WORDS for split in SPLITS)
            content = _read(files, paper_facts(annotated), [])
        elif restored := restore(files, side):
            content, draft = restored, draft or side.manifest.draft
        else:
            # It must not pass for the version that it was.
            content = _read(files, exported_facts(side), [_CHANGED])
            draft |= version in (None, side.manifest.version)
        if version is not None:
            content = replace(content, about=content.about.revised("--version", version=version))
        return write_release(content, out, draft=draft)


def _read(files: Files, facts: DatasetFacts, notes: list[str]) -> Content:
    views = read_views(files, facts, notes)
    check_rig(views, files, notes)
    pictures = read_pictures(files, facts, notes)
    pairing = pair(pictures, views)
    check_golfers(pictures, views, pairing, facts, files)
    unpaired = find_unpaired(pictures, views, pairing, facts, files)
    _tell_pairs(pictures, views, pairing, unpaired)

    shown: list[dict[int, Picture]] = [{} for _ in views]
    for index, (number, frame) in pairing.frames.items():
        shown[number][frame] = pictures[index]
    phases = {}
    swings: list[dict[str, Any]] = []
    for view in views:
        if (view.subject, view.swing) not in phases:
            phases[view.subject, view.swing], rows = phases_and_swings(view.world_m, facts.rates_hz)
            swings += [
                {"subject": view.subject, "trial": view.swing, "session": view.session} | r for r in rows
            ]
    clips = [
        *[swing_clip(v, phases[v.subject, v.swing], own, files) for v, own in zip(views, shown, strict=True)],
        *[unpaired_clip(clip, files) for clip in unpaired],
    ]
    split_of = {view.subject: facts.split(view.subject) for view in views}
    split_of |= {clip.subject: clip.split for clip in unpaired}
    return Content(
        about=facts.about,
        source=_source(files, facts, pictures),
        splits={split: [name for name in split_of if split_of[name] == split] for split in facts.splits},
        cameras=facts.cameras,
        up=facts.up,
        clips=clips,
        subjects=facts.subjects,
        swings=swings,
        credit=KNOWN_SETS[PAPER].credit if facts.about.name == PAPER else None,
        notes=[*notes, *_pairing_notes(views, pairing, unpaired), _UNKNOWN],
    )


def _source(files: Files, facts: DatasetFacts, pictures: Sequence[Picture]) -> Source:
    roles = {"3D": NPZ_3D, "2D": NPZ_2D, "side file": SIDE_FILE} | {
        f"{word} {split}": coco_file(kind, split)
        for split in facts.splits
        for kind, word in FILE_WORDS.items()
    }
    inputs = {role: files.sha256(name) for role, name in roles.items() if name in files}
    inputs["images"] = hashlib.sha256("".join(picture.sha256 for picture in pictures).encode()).hexdigest()
    return Source(recipe={"import": "golfpose"}, inputs=inputs)


def _pairing_notes(
    views: Sequence[FilmedSwing], pairing: Pairing, unpaired: Sequence[UnpairedClip]
) -> list[str]:
    total = len(pairing.fits)
    if not total:
        return ["No annotated image was found: there are only the npz files' labels."]
    swings = {(view.subject, view.swing) for view in views}
    filmed = {(views[view].subject, views[view].swing) for view, _ in pairing.frames.values()}
    notes = [
        f"{len(pairing.frames):,} of {total:,} images are paired with a 3D frame, by keypoints that agree "
        f"within {pairing.tolerance_px:.2f} px. {len(filmed)} of {len(swings)} swings have images."
    ]
    if unpaired:
        lost = sum(not fits for fits in pairing.fits)
        notes.append(
            f"Images that fit no frame: {lost:,}; that fit, but not one frame for certain: "
            f"{total - len(pairing.frames) - lost:,}. They keep their 2D labels and have no 3D, in the "
            "trials named unpaired-*."
        )
    if unidentified := sorted({clip.subject for clip in unpaired} - {view.subject for view in views}):
        notes.append(
            f"Nothing shows who is in the images of {', '.join(unidentified)}. They stay in the split of "
            "their COCO file, but may show another subject: do not move them to a different split."
        )
    return [*notes, _KEPT]


def _tell_pairs(
    pictures: Sequence[Picture],
    views: Sequence[FilmedSwing],
    pairing: Pairing,
    unpaired: Sequence[UnpairedClip],
) -> None:
    """On the console only, as the names of files do not go into a release."""
    frames: dict[tuple[str, int], list[int]] = {}
    for index, (view, frame) in sorted(pairing.frames.items()):
        frames.setdefault((video_and_number(pictures[index].name)[0], view), []).append(frame)
    for (video, view), own in frames.items():
        swing = "/".join((views[view].subject, views[view].swing, views[view].camera))
        tell(f"{video + '*'!r}: {len(own):,} paired with {swing}, frames {min(own)} to {max(own)}")
    for clip in unpaired:
        video = video_and_number(next(iter(clip.pictures.values())).name)[0]
        tell(f"{video + '*'!r}: {len(clip.pictures):,} not paired, kept as {clip.subject}/{clip.trial}")
