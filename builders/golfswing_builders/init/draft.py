"""Drafting a recipe from the recordings under a folder.

A lab's files and folders are named after people, and the names of subjects, trials, sessions and cameras go
into the release. So all of those are made up here, and the lab's appear only in paths and comments.
"""

import json
import os
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from golfswing_builders.init.marker_sets import Recognised, recognise_each, usual_labels
from golfswing_builders.init.nexus import find_nexus, is_nexus_folder
from golfswing_builders.init.opencap import find_opencap, opencap_sessions
from golfswing_builders.init.plain import POSE2SIM_AXES, find_plain, find_pose2sim
from golfswing_builders.init.recording import (
    MOCAP_SUFFIXES,
    Recording,
    list_files,
    read_median_pose,
    videos_among,
    with_suffix,
    written_by_run,
)
from golfswing_builders.mocap.c3d import subject_names
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.select import split_label
from golfswing_builders.motion.keypoints import BUILT_IN, needed_markers
from golfswing_builders.motion.trial import choose_markers
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import About
from golfswing_schemas.skeleton import GOLFPOSE

_NO_CLUB = ' With no club, skeleton = "coco-17" or "halpe-26" may suit better.'
_FACES = (
    '# "blur" masks the subject\'s face, and no one else\'s. `publish --public` needs a flag for "keep".\n'
    'faces = "keep"\n'
)


@dataclass(frozen=True)
class Draft:
    """A recipe's TOML, what it holds in a few words, and what could not be worked out."""

    text: str
    summary: str
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Trial:
    recording: Recording
    median_pose: Markers
    marker_set: Recognised | None

    @property
    def needed_markers(self) -> list[str]:
        return needed_markers(self.marker_set.rules) if self.marker_set else []


def draft_recipe(folder: Path, recipe_folder: Path, name: str) -> Draft:
    """A recipe for the trials under `folder`, with paths relative to `recipe_folder`."""
    validate(About, {"name": name, "version": "1.0.0"}, "--name")
    notes: list[str] = []
    trials = _read_trials(folder, notes)
    marker_sets = {trial.marker_set.name: trial.marker_set for trial in trials if trial.marker_set}
    filmed = any(trial.recording.cameras for trial in trials)
    faults = {trial: _fault(trial, filmed, bool(marker_sets), notes) for trial in trials}
    notes += [
        f"{trial.recording.mocap}: commented out, as {fault}" for trial, fault in faults.items() if fault
    ]
    subjects = _subjects(trials, notes)
    blocks = _head_blocks(name, trials, marker_sets, filmed, notes)

    sessions: dict[object, str] = {}
    counts: Counter[str] = Counter()
    trial_blocks = []
    for trial in trials:
        recording, subject = trial.recording, subjects[trial]
        keys = _session_keys(trial, len(marker_sets) > 1, notes)
        setup = recording.rig if recording.cameras else None, repr(keys.get("mocap"))
        if keys and setup not in sessions:
            sessions[setup] = f"session{len(sessions) + 1}"
            blocks.append(_session_block(sessions[setup], keys, recipe_folder, notes))
        counts[subject] += 1
        names = {"subject": subject, "name": f"swing{counts[subject]:02d}"}
        block = _trial_block(recording, names, sessions.get(setup), recipe_folder)
        trial_blocks.append(textwrap.indent(block, "# ") if faults[trial] else block)

    sound = [trial for trial in trials if not faults[trial]]
    for recording in (trial.recording for trial in sound if not trial.recording.videos):
        notes.append(f"{recording.mocap}: it has no video, and will give labels without images.")
    notes.append("Every subject is in train. Add [splits], and for the card `authors` and `license`.")
    notes = ["".join(c if c.isprintable() else " " for c in note) for note in dict.fromkeys(notes)]
    comments = "# A draft. To check or finish:\n" + "".join(f"# - {note}\n" for note in notes)
    people = {subjects[trial] for trial in sound}
    summary = f"{len(sound)} trial(s) of {len(people)} subject(s), {len(sessions)} session(s)"
    return Draft("\n".join([comments, *blocks, *trial_blocks]), summary, tuple(notes))


def _head_blocks(
    name: str, trials: list[_Trial], marker_sets: dict[str, Recognised], filmed: bool, notes: list[str]
) -> list[str]:
    """The TOML that all sessions share."""
    head = {"name": name, "version": "1.0.0"}
    if "keypoints" in marker_sets and all(trial.recording.mocap.stem.endswith("-pose") for trial in trials):
        head["description"] = "The 3D points are a model's estimates from video. No marker was measured."
        notes.append("These files are `golfswing-baseline run`'s estimates. `label` builds from the videos.")
    blocks = [tomli_w.dumps(head)]
    if filmed:
        blocks[0] += _FACES
        notes.append('Faces are kept in the pictures. To mask the subject\'s, set faces = "blur".')
    if not marker_sets:
        blocks.append(_unknown_markers(usual_labels([trial.median_pose for trial in trials]), notes))
    elif len(marker_sets) == 1:
        blocks.append(tomli_w.dumps(_marker_keys(next(iter(marker_sets.values())), notes)))
    return blocks


def _session_keys(trial: _Trial, names_its_marker_set: bool, notes: list[str]) -> dict[str, Any]:
    recording, marker_set = trial.recording, trial.marker_set
    keys = _marker_keys(marker_set, notes) if marker_set and names_its_marker_set else {}
    if axes := recording.axes or (POSE2SIM_AXES if marker_set and marker_set.name == "pose2sim" else None):
        keys["mocap"] = keys.get("mocap", {}) | {"axes": axes}
    return keys | {"cameras": recording.cameras} if recording.cameras else keys


def _find_recordings(folder: Path, notes: list[str]) -> list[Recording]:
    """Each part of the tree is read by the layout that it has."""
    files = list_files(folder)
    # An overlay is no camera's video. Poses are a trial only where there is no mocap.
    from_run = written_by_run(files)
    if not set(with_suffix(files, *MOCAP_SUFFIXES)) - from_run:
        from_run = set(videos_among(list(from_run)))
    if from_run:
        notes.append(
            f"Not used, as `golfswing-baseline run` wrote them: {some(sorted(x.name for x in from_run))}."
        )
    files = [path for path in files if path not in from_run]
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
            recordings += find_plain(siblings, files, notes)
    return recordings


def _read_trials(folder: Path, notes: list[str]) -> list[_Trial]:
    """The recordings that can be read and may be swings."""
    recordings = _find_recordings(folder, notes)
    if not recordings:
        raise GolfSwingError(
            f"{folder}: there is no C3D, TRC, TSV or CSV file in it or below. Export the trials first."
        )
    median_poses = {}
    anchors = {
        keys["anchor"]["mocap"] for one in recordings for keys in one.cameras.values() if "anchor" in keys
    }
    for recording in (one for one in recordings if one.mocap not in anchors):
        try:
            median_poses[recording] = read_median_pose(recording.mocap)
        except GolfSwingError as error:
            notes.append(f"Left out {error}")
    if not median_poses:
        raise GolfSwingError(f"{folder}: it holds no trial to build." + "".join(f"\n  - {n}" for n in notes))
    poses = list(median_poses.values())
    return list(map(_Trial, median_poses, poses, recognise_each(poses)))


def _fault(trial: _Trial, any_filmed: bool, any_marker_set: bool, notes: list[str]) -> str:
    """Why the trial would stop a build, beside the others; empty if nothing is known to."""
    if any_marker_set and not trial.marker_set:
        labels = ", ".join(usual_labels([trial.median_pose]))
        return f"its markers are of no built-in set. Give it a session with [keypoints] from: {labels}."
    if not trial.recording.cameras and (any_filmed or trial.recording.videos):
        return "it has no camera. Define its cameras, and name their session."
    try:
        *_, absent = choose_markers(trial.median_pose, trial.needed_markers, ())
    except GolfSwingError as error:
        return f"it does not suit the marker set: {error}"
    if absent:
        path = trial.recording.mocap
        notes.append(f"{path}: it has no marker {some(absent)}, so some keypoints will be missing.")
    return ""


def _subjects(trials: list[_Trial], notes: list[str]) -> dict[_Trial, str]:
    """S01, S02 and so on."""
    owners = {trial: trial.recording.owner or _owner(trial) for trial in trials}
    names = {owner: f"S{n:02d}" for n, owner in enumerate(dict.fromkeys(owners.values()), start=1)}
    notes += [f"{name} is {owner}." for owner, name in names.items()]
    notes.append("Check that each subject is one person, and each person one subject: splits rely on it.")
    return {trial: names[owner] for trial, owner in owners.items()}


def _owner(trial: _Trial) -> str:
    """In words: the mocap file's subject, or else its folder."""
    path, needed = trial.recording.mocap, {name.casefold() for name in trial.needed_markers}
    # The club is often a subject too, so take the one with the most markers of the set.
    counts = Counter(
        subject
        for subject, name in map(split_label, trial.median_pose.labels)
        if subject and (not needed or name.casefold() in needed)
    )
    subject = counts.most_common(1)[0][0] if counts else ""
    if not subject and path.suffix.lower() == ".c3d":
        subject = " + ".join(subject_names(path))
    return f"the mocap subject '{subject.casefold()}'" if subject else f"the folder {path.parent}"


def _unknown_markers(labels: list[str], notes: list[str]) -> str:
    notes.append(
        f"The markers are of no built-in set ({', '.join(BUILT_IN)}). Fill in [keypoints] from these: "
        f"{', '.join(labels)}."
    )
    return "[keypoints]\n" + "".join(f"# {name} = []\n" for name in GOLFPOSE.keypoints)


def _marker_keys(marker_set: Recognised, notes: list[str]) -> dict[str, Any]:
    if missing := [keypoint for keypoint in GOLFPOSE.keypoints if not marker_set.rules.get(keypoint)]:
        other = _NO_CLUB if "hosel" in missing else ""
        notes.append(
            f"No markers were found for {', '.join(missing)} in the set {marker_set.name}. Define them "
            f"under [keypoints].{other}"
        )
    keys: dict[str, Any] = {"mocap": {"marker_set": marker_set.name}}
    return keys | {"keypoints": marker_set.overrides} if marker_set.overrides else keys


def _session_block(session: str, keys: dict[str, Any], recipe_folder: Path, notes: list[str]) -> str:
    for name, camera in keys.get("cameras", {}).items():
        if "hints" in camera and not camera["hints"].exists():
            notes.append(
                f"Camera {name} of {session} has no calibration, so it is solved from the motion, and must "
                f"not have moved between trials. Write about 12 clicks on keypoints to {camera['hints']}, as "
                "subject,trial,frame,keypoint,x,y; or give as `hints` the pose file that "
                "`golfswing-baseline run` writes."
            )

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(own) for key, own in value.items()}
        return _relative(value, recipe_folder) if isinstance(value, Path) else value

    return tomli_w.dumps({"sessions": {session: plain(keys)}})


def _trial_block(recording: Recording, keys: dict[str, str], session: str | None, recipe_folder: Path) -> str:
    fields = keys | {"session": session} if session else keys
    fields = fields | {"mocap": _relative(recording.mocap, recipe_folder)}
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
