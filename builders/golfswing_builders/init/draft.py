"""Drafting a recipe from Nexus session folders.

A lab's files and folders are named after people, and the names of subjects, trials, sessions and cameras go
into the release. So all of those are made up here, and the lab's appear only in paths and comments.
"""

import os
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from golfswing_builders.calibration.results import Unusable
from golfswing_builders.init.marker_sets import Recognised, recognise, up_axis, usual_labels
from golfswing_builders.init.nexus import Capture, find_captures
from golfswing_builders.mocap.select import find_markers, split_label
from golfswing_builders.motion.keypoints import BUILT_IN, needed_markers
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import About
from golfswing_schemas.skeleton import KEYPOINTS

# Vicon's own video cameras, which its mocap clock triggers.
_TRIGGERED = ("vue", "bonita")


@dataclass(frozen=True)
class Draft:
    """A recipe's TOML, what it holds in a few words, and what could not be worked out."""

    text: str
    summary: str
    notes: tuple[str, ...]


def draft_recipe(folder: Path, recipe_folder: Path, name: str) -> Draft:
    """A recipe for the trials under `folder`, with paths relative to `recipe_folder`."""
    head = {"name": name, "version": "1.0.0"}
    validate(About, head, "--name")
    captures, notes = find_captures(folder)
    notes += [f"Left out {capture.c3d}: {capture.setup}." for capture in captures if capture.setup]
    captures = [capture for capture in captures if not capture.setup]
    if not captures:
        raise GolfSwingError(f"{folder}: it holds no trial to build." + "".join(f"\n  - {n}" for n in notes))

    labels = usual_labels([capture.posture for capture in captures])
    marker_set = recognise(labels)
    faults = {capture: _fault(capture, marker_set) for capture in captures}
    sound = [capture for capture in captures if not faults[capture]]
    notes += [f"{capture.c3d}: commented out, as {fault}" for capture, fault in faults.items() if fault]
    subjects = _subjects(captures, marker_set, notes)
    sessions = _sessions(captures)

    blocks = [tomli_w.dumps(head), *_marker_blocks(marker_set, labels, sound, notes)]
    for session in dict.fromkeys(sessions.values()):
        first = next(capture for capture in sessions if sessions[capture] == session)
        blocks.append(_session_block(session, first, recipe_folder))
    counts: Counter[str] = Counter()
    for capture in captures:
        counts[subject := subjects[capture]] += 1
        keys = {"subject": subject, "name": f"swing{counts[subject]:02d}", "session": sessions.get(capture)}
        block = _trial_block(capture, keys, recipe_folder)
        blocks.append(textwrap.indent(block, "# ") if faults[capture] else block)

    notes += [
        f"{capture.c3d}: it has no video, and will give labels without images."
        for capture in sound
        if not capture.videos.keys() & capture.cameras.keys()
    ]
    notes.append("Every subject is in train. Add [splits], and for the card `authors` and `license`.")
    notes = ["".join(c if c.isprintable() else " " for c in note) for note in notes]
    comments = "".join(f"# - {note}\n" for note in notes)
    people, rigs = {subjects[capture] for capture in sound}, set(sessions.values())
    summary = f"{len(sound)} trial(s) of {len(people)} subject(s), {len(rigs)} calibration(s)"
    return Draft("\n".join([f"# A draft. To check or finish:\n{comments}", *blocks]), summary, tuple(notes))


def _fault(capture: Capture, marker_set: Recognised | None) -> str:
    """Why the trial would stop a build; empty if nothing is known to."""
    if not capture.cameras:
        lack = "its .xcp gives no video camera" if capture.xcp else "it has no .xcp of its own"
        return f"{lack}. Define its cameras, and name their session."
    try:
        find_markers(capture.posture, needed_markers(marker_set.rules) if marker_set else [])
    except GolfSwingError as error:
        return f"it does not suit the marker set: {error}"
    return ""


def _subjects(captures: list[Capture], marker_set: Recognised | None, notes: list[str]) -> dict[Capture, str]:
    """S01, S02 and so on: by Nexus's patient folder, else by the C3D's subject, else by its folder."""
    sources = {}
    for capture in captures:
        if capture.patient_folder:
            sources[capture] = f"the patient folder {capture.patient_folder}"
        elif golfer := _golfer(capture, marker_set):
            sources[capture] = f"the Nexus subject '{golfer}'"
        else:
            sources[capture] = f"the folder {capture.c3d.parent}"
    names = {source: f"S{n:02d}" for n, source in enumerate(dict.fromkeys(sources.values()), start=1)}
    notes += [f"{name} is {source}." for source, name in names.items()]
    notes.append("Check that each subject is one person, and each person one subject: splits rely on it.")
    return {capture: names[source] for capture, source in sources.items()}


def _golfer(capture: Capture, marker_set: Recognised | None) -> str:
    """The subject with the most markers of the set: the club is often a subject too."""
    wanted = {name.casefold() for name in needed_markers(marker_set.rules)} if marker_set else None
    parts = map(split_label, capture.posture.labels)
    counts = Counter(
        subject for subject, name in parts if subject and (not wanted or name.casefold() in wanted)
    )
    return (counts.most_common(1)[0][0] if counts else " + ".join(capture.subject_names)).casefold()


def _sessions(captures: list[Capture]) -> dict[Capture, str]:
    """A session for each distinct calibration. The files' bytes do not tell: each holds its trial's time."""
    names: dict[object, str] = {}
    sessions = {}
    for capture in captures:
        rig = tuple(
            (
                device,
                camera.intrinsics.size_px,
                camera.intrinsics.lens,
                pose.rotation.tobytes(),
                *pose.translation_m,
            )
            for device, camera in capture.cameras.items()
            if not isinstance(pose := camera.camera_from_world, Unusable)
        )
        if rig:
            sessions[capture] = names.setdefault(rig, f"session{len(names) + 1}")
    return sessions


def _marker_blocks(
    marker_set: Recognised | None, labels: list[str], sound: list[Capture], notes: list[str]
) -> list[str]:
    if marker_set is None:
        notes.append(
            f"The markers are of no built-in set ({', '.join(BUILT_IN)}). Check the up axis, and fill in "
            f"[keypoints] from these: {', '.join(labels)}."
        )
        return ['[mocap]\nup = "z"\n', "[keypoints]\n" + "".join(f"# {name} = []\n" for name in KEYPOINTS)]
    if missing := [keypoint for keypoint in KEYPOINTS if not marker_set.rules.get(keypoint)]:
        notes.append(f"No markers were found for {', '.join(missing)}. Define them under [keypoints].")
    up = next(filter(None, (up_axis(capture.posture, marker_set.rules) for capture in sound)), "z")
    blocks = [tomli_w.dumps({"mocap": {"marker_set": marker_set.name, "up": up}})]
    return [*blocks, tomli_w.dumps({"keypoints": marker_set.overrides})] if marker_set.overrides else blocks


def _session_block(session: str, capture: Capture, recipe_folder: Path) -> str:
    cameras = {
        f"cam{device}": {
            "calibration": _relative(capture.xcp, recipe_folder),
            "id": device,
            "sync": "hardware" if camera.description.lower().startswith(_TRIGGERED) else "auto",
        }
        for device, camera in capture.cameras.items()
        if capture.xcp
    }
    return tomli_w.dumps({"sessions": {session: {"cameras": cameras}}})


def _trial_block(capture: Capture, keys: dict[str, str | None], recipe_folder: Path) -> str:
    fields = {key: value for key, value in keys.items() if value} | {
        "mocap": _relative(capture.c3d, recipe_folder)
    }
    videos = [
        "videos." + tomli_w.dumps({f"cam{device}": _relative(path, recipe_folder)})
        for device, path in capture.videos.items()
        if device in capture.cameras or not capture.cameras
    ]
    return "".join(["[[trials]]\n", tomli_w.dumps(fields), *videos])


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    # Windows has no relative path from one drive to another.
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()
