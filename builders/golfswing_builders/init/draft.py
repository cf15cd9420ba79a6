"""Drafting a recipe from the recordings under a folder.

A lab's files and folders are named after people, and the names of subjects, trials, sessions and cameras go
into the release. So all of those are made up here, and the lab's appear only in paths and comments.
"""

import json
import os
import textwrap
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from golfswing_builders.init.marker_sets import Recognised, recognise, usual_labels
from golfswing_builders.init.nexus import find_nexus, is_nexus_folder
from golfswing_builders.init.opencap import find_opencap, opencap_sessions
from golfswing_builders.init.plain import POSE2SIM_AXES, find_plain, find_pose2sim
from golfswing_builders.init.recording import Recording, list_files, read_posture
from golfswing_builders.mocap.c3d import subject_names
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.select import split_label
from golfswing_builders.motion.keypoints import BUILT_IN, needed_markers
from golfswing_builders.motion.trial import choose_markers
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import About
from golfswing_schemas.skeleton import GOLFPOSE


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
    notes: list[str] = []
    postures = _read_trials(folder, notes)
    labels = usual_labels(list(postures.values()))
    marker_set = recognise(labels)
    wanted = needed_markers(marker_set.rules) if marker_set else []
    if marker_set and marker_set.name == "pose2sim":
        postures = {
            replace(one, axes=one.axes or POSE2SIM_AXES): posture for one, posture in postures.items()
        }

    filmed = any(recording.cameras for recording in postures)
    faults = {one: _fault(one, posture, wanted, filmed, notes) for one, posture in postures.items()}
    sound = [recording for recording in postures if not faults[recording]]
    notes += [f"{one.mocap}: commented out, as {fault}" for one, fault in faults.items() if fault]
    subjects = _subjects(postures, wanted, notes)

    blocks = [tomli_w.dumps(head), *_marker_blocks(marker_set, labels, notes)]
    sessions: dict[object, str] = {}
    counts: Counter[str] = Counter()
    trials = []
    for recording in postures:
        if recording.cameras and recording.rig not in sessions:
            sessions[recording.rig] = f"session{len(sessions) + 1}"
            blocks.append(_session_block(sessions[recording.rig], recording, recipe_folder, notes))
        counts[subject := subjects[recording]] += 1
        keys = {"subject": subject, "name": f"swing{counts[subject]:02d}"}
        block = _trial_block(recording, keys, sessions.get(recording.rig), recipe_folder)
        trials.append(textwrap.indent(block, "# ") if faults[recording] else block)

    notes += [
        f"{one.mocap}: it has no video, and will give labels without images."
        for one in sound
        if not one.videos
    ]
    notes.append("Every subject is in train. Add [splits], and for the card `authors` and `license`.")
    notes = ["".join(c if c.isprintable() else " " for c in note) for note in dict.fromkeys(notes)]
    comments = "".join(f"# - {note}\n" for note in notes)
    people = {subjects[recording] for recording in sound}
    summary = f"{len(sound)} trial(s) of {len(people)} subject(s), {len(sessions)} calibration(s)"
    return Draft(
        "\n".join([f"# A draft. To check or finish:\n{comments}", *blocks, *trials]), summary, tuple(notes)
    )


def _find_recordings(folder: Path, notes: list[str]) -> list[Recording]:
    """Each part of the tree is read by the layout that it has."""
    files = list_files(folder)
    recordings = []
    for session in opencap_sessions(files):
        recordings += find_opencap(session, [path for path in files if session in path.parents], notes)
        files = [path for path in files if session not in path.parents]
    by_folder: dict[Path, list[Path]] = {}
    for path in files:
        by_folder.setdefault(path.parent, []).append(path)
    pose2sim_trials = [place.parent for place in by_folder if place.name == "pose-3d"]
    for place, siblings in by_folder.items():
        if place.name == "pose-3d":
            recordings += find_pose2sim(place, files, notes)
        elif is_nexus_folder(siblings):
            recordings += find_nexus(siblings, notes)
        elif not any(trial in place.parents for trial in pose2sim_trials):
            recordings += find_plain(siblings, notes)
    return recordings


def _read_trials(folder: Path, notes: list[str]) -> dict[Recording, Markers]:
    """The recordings that can be read and may be swings, each with its markers' median places."""
    recordings = _find_recordings(folder, notes)
    if not recordings:
        raise GolfSwingError(
            f"{folder}: there is no C3D, TRC, TSV or CSV file in it or below. Export the trials first."
        )
    postures = {}
    for recording in recordings:
        try:
            postures[recording] = read_posture(recording.mocap)
        except GolfSwingError as error:
            notes.append(f"Left out {error}")
    if not postures:
        raise GolfSwingError(f"{folder}: it holds no trial to build." + "".join(f"\n  - {n}" for n in notes))
    return postures


def _fault(recording: Recording, posture: Markers, wanted: list[str], filmed: bool, notes: list[str]) -> str:
    """Why the trial would stop a build; empty if nothing is known to. `filmed` tells if any has cameras."""
    if not recording.cameras and (filmed or recording.videos):
        return "it has no camera. Define its cameras, and name their session."
    try:
        *_, absent = choose_markers(posture, wanted, ())
    except GolfSwingError as error:
        return f"it does not suit the marker set: {error}"
    if absent:
        notes.append(
            f"{recording.mocap}: it has no marker {some(absent)}, so some keypoints will be missing."
        )
    return ""


def _subjects(
    postures: dict[Recording, Markers], wanted: list[str], notes: list[str]
) -> dict[Recording, str]:
    """S01, S02 and so on: as the layout tells, else by the mocap file's subject, else by its folder."""
    sources = {}
    for recording, posture in postures.items():
        if recording.owner:
            sources[recording] = recording.owner
        elif golfer := _golfer(recording.mocap, posture, wanted):
            sources[recording] = f"the mocap subject '{golfer}'"
        else:
            sources[recording] = f"the folder {recording.mocap.parent}"
    names = {source: f"S{n:02d}" for n, source in enumerate(dict.fromkeys(sources.values()), start=1)}
    notes += [f"{name} is {source}." for source, name in names.items()]
    notes.append("Check that each subject is one person, and each person one subject: splits rely on it.")
    return {recording: names[source] for recording, source in sources.items()}


def _golfer(path: Path, posture: Markers, wanted: list[str]) -> str:
    """The subject with the most markers of the set: the club is often a subject too."""
    folded = {name.casefold() for name in wanted}
    parts = map(split_label, posture.labels)
    counts = Counter(
        subject for subject, name in parts if subject and (not folded or name.casefold() in folded)
    )
    if counts:
        return counts.most_common(1)[0][0].casefold()
    return " + ".join(subject_names(path)).casefold() if path.suffix.lower() == ".c3d" else ""


def _marker_blocks(marker_set: Recognised | None, labels: list[str], notes: list[str]) -> list[str]:
    if marker_set is None:
        notes.append(
            f"The markers are of no built-in set ({', '.join(BUILT_IN)}). Fill in [keypoints] from these: "
            f"{', '.join(labels)}."
        )
        return ["[keypoints]\n" + "".join(f"# {name} = []\n" for name in GOLFPOSE.keypoints)]
    if missing := [keypoint for keypoint in GOLFPOSE.keypoints if not marker_set.rules.get(keypoint)]:
        other = (
            ' With no club, skeleton = "coco-17" or "halpe-26" may suit better.' if "hosel" in missing else ""
        )
        notes.append(f"No markers were found for {', '.join(missing)}. Define them under [keypoints].{other}")
    blocks = [tomli_w.dumps({"mocap": {"marker_set": marker_set.name}})]
    return [*blocks, tomli_w.dumps({"keypoints": marker_set.overrides})] if marker_set.overrides else blocks


def _session_block(session: str, recording: Recording, recipe_folder: Path, notes: list[str]) -> str:
    cameras: dict[str, dict[str, Any]] = {}
    for name, keys in recording.cameras.items():
        cameras[name] = {
            key: _relative(x, recipe_folder) if isinstance(x, Path) else x for key, x in keys.items()
        }
        if "hints" in keys and not keys["hints"].exists():
            notes.append(
                f"Camera {name} of {session} has no calibration, so it is solved from the motion, and must "
                f"not have moved between trials. Write about 12 clicks on keypoints to {keys['hints']}, as "
                "subject,trial,frame,keypoint,x,y; or give as `hints` the pose file that "
                "`golfswing-baseline run` writes."
            )
    axes = f"[sessions.{session}.mocap]\naxes = {json.dumps(recording.axes)}\n\n" if recording.axes else ""
    return axes + tomli_w.dumps({"sessions": {session: {"cameras": cameras}}})


def _trial_block(recording: Recording, keys: dict[str, str], session: str | None, recipe_folder: Path) -> str:
    fields = (
        keys
        | ({"session": session} if session else {})
        | {"mocap": _relative(recording.mocap, recipe_folder)}
    )
    shift = [f"shift_m = {json.dumps(recording.shift_m)}\n"] if recording.shift_m else []
    videos = [
        "videos." + tomli_w.dumps({name: _relative(path, recipe_folder)})
        for name, path in recording.videos.items()
    ]
    return "".join(["[[trials]]\n", tomli_w.dumps(fields), *shift, *videos])


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    # Windows has no relative path from one drive to another.
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()
