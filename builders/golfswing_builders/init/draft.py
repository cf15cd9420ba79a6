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


def draft_recipe(folder: Path, recipe_folder: Path, name: str) -> Draft:
    """A recipe for the trials under `folder`, with paths relative to `recipe_folder`."""
    head = {"name": name, "version": "1.0.0"}
    validate(About, head, "--name")
    notes: list[str] = []
    median_poses = _read_trials(folder, notes)
    sets = dict(zip(median_poses, recognise_each(list(median_poses.values())), strict=True))
    kinds = {own.name: own for own in sets.values() if own}
    wanted = {one: needed_markers(own.rules) if own else [] for one, own in sets.items()}

    filmed = any(recording.cameras for recording in median_poses)
    faults = {
        one: _fault(one, median_pose, wanted[one], filmed, notes) for one, median_pose in median_poses.items()
    }
    for recording in (one for one, own in sets.items() if kinds and not own):
        labels = ", ".join(usual_labels([median_poses[recording]]))
        faults[recording] = (
            f"its markers are of no built-in set. Give it a session with [keypoints] from: {labels}."
        )
    sound = [recording for recording in median_poses if not faults[recording]]
    notes += [f"{one.mocap}: commented out, as {fault}" for one, fault in faults.items() if fault]
    subjects = _subjects(median_poses, wanted, notes)

    if "keypoints" in kinds and all(recording.mocap.stem.endswith("-pose") for recording in median_poses):
        head["description"] = "The 3D points are a model's estimates from video. No marker was measured."
        notes.append("These files are `golfswing-baseline run`'s estimates. `label` builds from the videos.")
    blocks = [tomli_w.dumps(head) + (_FACES if filmed else "")]
    if filmed:
        notes.append('Faces are kept in the pictures. To mask the subject\'s, set faces = "blur".')
    if not kinds:
        blocks.append(_unknown_markers(usual_labels(list(median_poses.values())), notes))
    elif len(kinds) == 1:
        blocks.append(tomli_w.dumps(_marker_keys(next(iter(kinds.values())), notes)))

    sessions: dict[object, str] = {}
    counts: Counter[str] = Counter()
    trials = []
    for recording, own in sets.items():
        # With several marker sets, each session names its own.
        keys = _marker_keys(own, notes) if own and len(kinds) > 1 else {}
        if axes := recording.axes or (POSE2SIM_AXES if own and own.name == "pose2sim" else None):
            keys["mocap"] = keys.get("mocap", {}) | {"axes": axes}
        if recording.cameras:
            keys["cameras"] = recording.cameras
        setup = recording.rig if recording.cameras else None, repr(keys.get("mocap"))
        if keys and setup not in sessions:
            sessions[setup] = f"session{len(sessions) + 1}"
            blocks.append(_session_block(sessions[setup], keys, recipe_folder, notes))
        counts[subject := subjects[recording]] += 1
        names = {"subject": subject, "name": f"swing{counts[subject]:02d}"}
        block = _trial_block(recording, names, sessions.get(setup), recipe_folder)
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
    summary = f"{len(sound)} trial(s) of {len(people)} subject(s), {len(sessions)} session(s)"
    return Draft(
        "\n".join([f"# A draft. To check or finish:\n{comments}", *blocks, *trials]), summary, tuple(notes)
    )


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


def _read_trials(folder: Path, notes: list[str]) -> dict[Recording, Markers]:
    """The recordings that can be read and may be swings, each with its markers' median places."""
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
    return median_poses


def _fault(
    recording: Recording, median_pose: Markers, wanted: list[str], filmed: bool, notes: list[str]
) -> str:
    """Why the trial would stop a build; empty if nothing is known to. `filmed` tells if any has cameras."""
    if not recording.cameras and (filmed or recording.videos):
        return "it has no camera. Define its cameras, and name their session."
    try:
        *_, absent = choose_markers(median_pose, wanted, ())
    except GolfSwingError as error:
        return f"it does not suit the marker set: {error}"
    if absent:
        notes.append(
            f"{recording.mocap}: it has no marker {some(absent)}, so some keypoints will be missing."
        )
    return ""


def _subjects(
    median_poses: dict[Recording, Markers], wanted: dict[Recording, list[str]], notes: list[str]
) -> dict[Recording, str]:
    """S01, S02 and so on: as the layout tells, else by the mocap file's subject, else by its folder."""
    sources = {}
    for recording, median_pose in median_poses.items():
        if recording.owner:
            sources[recording] = recording.owner
        elif golfer := _golfer(recording.mocap, median_pose, wanted[recording]):
            sources[recording] = f"the mocap subject '{golfer}'"
        else:
            sources[recording] = f"the folder {recording.mocap.parent}"
    names = {source: f"S{n:02d}" for n, source in enumerate(dict.fromkeys(sources.values()), start=1)}
    notes += [f"{name} is {source}." for source, name in names.items()]
    notes.append("Check that each subject is one person, and each person one subject: splits rely on it.")
    return {recording: names[source] for recording, source in sources.items()}


def _golfer(path: Path, median_pose: Markers, wanted: list[str]) -> str:
    """The subject with the most markers of the set: the club is often a subject too."""
    folded = {name.casefold() for name in wanted}
    parts = map(split_label, median_pose.labels)
    counts = Counter(
        subject for subject, name in parts if subject and (not folded or name.casefold() in folded)
    )
    if counts:
        return counts.most_common(1)[0][0].casefold()
    return " + ".join(subject_names(path)).casefold() if path.suffix.lower() == ".c3d" else ""


def _unknown_markers(labels: list[str], notes: list[str]) -> str:
    notes.append(
        f"The markers are of no built-in set ({', '.join(BUILT_IN)}). Fill in [keypoints] from these: "
        f"{', '.join(labels)}."
    )
    return "[keypoints]\n" + "".join(f"# {name} = []\n" for name in GOLFPOSE.keypoints)


def _marker_keys(marker_set: Recognised, notes: list[str]) -> dict[str, Any]:
    if missing := [keypoint for keypoint in GOLFPOSE.keypoints if not marker_set.rules.get(keypoint)]:
        other = ' With no club, skeleton = "coco-17" or "halpe-26" may suit better.' * ("hosel" in missing)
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
