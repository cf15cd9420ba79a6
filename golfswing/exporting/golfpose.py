"""A release in the GolfPose authors' layout."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from golfswing.cli.console import tell
from golfswing.coco import coco_dataset
from golfswing.exporting import golfpose_layout as theirs
from golfswing.exporting.folder import write_images, write_notice
from golfswing.exporting.golfpose_cameras import cameras_source
from golfswing.exporting.pickled_npz import write_pickled_npz
from golfswing.files.atomic import new_folder
from golfswing.files.textfiles import write_text
from golfswing.geometry.projection import project
from golfswing.labels import Labels, clip_slices, take
from golfswing.store.files import file_sha256
from golfswing.store.release import Release
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE

_LAYOUT = """
The layout is that of the GolfPose authors' release (https://github.com/MingHanLee/GolfPose). Their 3D code
has their own cameras and subjects written into it. To run it on this data, make this folder `golfswing` in
their repository, and there:

    cat golfswing/{cameras} >> common/golf_dataset.py
    python golfpose_3d.py -d golf -k gt -club 5 {subjects} ...

Keep the golfswing-* files with the rest: `golfswing-build import-golfpose` makes the release again from them.
"""


def export_golfpose(release: Release, out: str | os.PathLike[str]) -> None:
    """Write a release in the GolfPose authors' layout, into the new or empty folder `out`."""
    manifest = release.manifest
    if release.skeleton != GOLFPOSE:
        raise GolfSwingError(
            f"{manifest.identity} has the skeleton {release.skeleton.name}, and the authors' layout holds "
            "only golfpose. Try --format coco."
        )
    release.require("keypoints_3d", "The authors' layout")
    if manifest.labelled_by != "markers":
        raise GolfSwingError(
            f"{manifest.identity} has no mocap, and in the authors' layout its labels would pass for that. "
            f"Try --format coco."
        )
    if manifest.protocol:
        raise GolfSwingError(
            "The authors' code chooses its subjects itself, and import-golfpose needs all clips. Export "
            f"{manifest.key} without a protocol."
        )
    entries = _subject_sessions(release)
    with new_folder(Path(out)) as folder:
        labels = release.arrays()
        names = theirs.image_names(labels)
        swings = _write_sequences(folder, release, labels, entries)
        for split in release.splits:
            if release.has("pictures", split):
                _write_annotations(folder, release, split, names)
        pq.write_table(release.table("poses"), folder / theirs.SIDE_POSES)
        pq.write_table(release.table("swings"), folder / theirs.SIDE_SWINGS)
        files = {p.relative_to(folder).as_posix(): file_sha256(p) for p in folder.rglob("*") if p.is_file()}

        write_images(release, {frame_id: folder / theirs.IMAGES / name for frame_id, name in names.items()})
        hashes = "".join(file_sha256(folder / theirs.IMAGES / name) for name in names.values())
        entries = [entry for entry in entries if entry.name in swings]
        side = theirs.SideFile(
            manifest=manifest,
            cameras=release.cameras,
            sessions={entry.name: dict.fromkeys(swings[entry.name], entry.session) for entry in entries},
            subjects={entry.name: entry.subject for entry in entries if entry.name != entry.subject},
            filmed_by={entry.name: tuple(entry.cameras) for entry in entries},
            quality=release.quality,
            files=dict(sorted(files.items())),
            images_sha256=hashlib.sha256(hashes.encode()).hexdigest(),
        )
        write_text(folder / theirs.SIDE_FILE, side.model_dump_json(indent=1) + "\n")
        _write_steps(folder, release, entries)


@dataclass(frozen=True)
class _SubjectSession:
    """A subject in one session. The authors' code gives a subject one rig, so each session has a name."""

    name: str
    subject: str
    session: str
    #: Only those that filmed the subject: a view that is held out of training must stay out.
    cameras: dict[str, Camera]


def _subject_sessions(release: Release) -> list[_SubjectSession]:
    found: dict[tuple[str, str], _SubjectSession] = {}
    for subject, session, camera in sorted({(c.subject, c.session, c.camera) for c in release.clips()}):
        if (subject, session) not in found:
            name, taken = subject, {entry.name for entry in found.values()}
            if name in taken:
                name = f"{subject}.{session}"
                while name in taken or name in release.manifest.subjects:
                    name += "_"
            found[subject, session] = _SubjectSession(name, subject, session, {})
        found[subject, session].cameras[camera] = release.camera(session, camera)
    return list(found.values())


def _write_steps(folder: Path, release: Release, entries: list[_SubjectSession]) -> None:
    """The cameras for the authors' loader, and the notice that says how to use them."""
    cameras = {entry.name: list(entry.cameras.values()) for entry in entries}
    write_text(folder / theirs.CAMERAS_SOURCE, cameras_source(cameras))
    options = [
        f"--subjects-{split}={','.join(entry.name for entry in entries if entry.subject in members)}"
        for split, members in release.manifest.splits.items()
        if split in ("train", "test")
    ]
    write_notice(folder, release, _LAYOUT.format(cameras=theirs.CAMERAS_SOURCE, subjects=shlex.join(options)))


def _write_sequences(
    folder: Path, release: Release, labels: Labels, entries: list[_SubjectSession]
) -> dict[str, list[str]]:
    """Write both npz files, and return the names of the swings under each name in them."""
    world: dict[str, dict[str, Any]] = {}
    pixels: dict[str, dict[str, Any]] = {}
    by_key, gaps = {(entry.subject, entry.session): entry for entry in entries}, 0
    for subject, name, clips in _swings(labels):
        entry, points = by_key[subject, str(clips[0]["session"][0])], clips[0]["keypoints_world"]
        own = {str(clip["camera"][0]): clip["keypoints_2d"] for clip in clips}
        while name in world.setdefault(entry.name, {}):
            name += "_"
        world[entry.name][name] = points
        pixels.setdefault(entry.name, {})[name] = [
            own[camera] if camera in own else project(calibration, points)[0]
            for camera, calibration in entry.cameras.items()
        ]
        gaps += bool(np.isnan(pixels[entry.name][name]).any())
    metadata = {
        "num_joints": len(GOLFPOSE.keypoints),
        "keypoints_symmetry": [
            [*map(GOLFPOSE.index, side)] for side in zip(*GOLFPOSE.flip_pairs, strict=True)
        ],
        theirs.RELEASE_KEY: release.manifest.name,
    }
    write_pickled_npz(folder / theirs.NPZ_3D, positions_3d=world)
    write_pickled_npz(folder / theirs.NPZ_2D, positions_2d=pixels, metadata=metadata)
    if gaps:
        tell(f"Swings with missing points: {gaps}. These are NaN in the npz; the authors' code expects none.")
    return {name: list(swings) for name, swings in world.items()}


def _swings(labels: Labels) -> Iterator[tuple[str, str, list[Labels]]]:
    """The subject, name and clips of each swing. The layout has one 3D array for all cameras of a swing, so
    cameras that took their frames at other moments make swings of their own."""
    trials: dict[tuple[str, str], list[list[Labels]]] = {}
    for rows in clip_slices(labels):
        clip = take(labels, rows)
        if np.isnan(clip["keypoints_world"]).all():
            continue
        groups = trials.setdefault((str(clip["subject"][0]), str(clip["trial"][0])), [])
        for group in groups:
            if np.array_equal(group[0]["keypoints_world"], clip["keypoints_world"], equal_nan=True):
                group.append(clip)
                break
        else:
            groups.append([clip])
    for (subject, trial), groups in trials.items():
        for group in groups:
            yield subject, trial if len(groups) == 1 else f"{trial}.{group[0]['camera'][0]}", group


def _write_annotations(folder: Path, release: Release, split: str, names: dict[int, str]) -> None:
    labels = release.arrays(split)
    labels = take(labels, labels["has_image"])
    file_names = [names[frame_id] for frame_id in labels["id"].tolist()]
    # An imported release gets the ids back that its prediction files use.
    source_ids = labels["source_id"]
    if source_ids.min() >= 0 and len(np.unique(source_ids)) == len(source_ids):
        labels["id"] = source_ids
    for kind in theirs.FILE_WORDS:
        coco = coco_dataset(labels, kind, release.manifest)
        for image, file_name in zip(coco["images"], file_names, strict=True):
            image["file_name"] = file_name
        for category in coco["categories"]:
            category["name"] = category["supercategory"] = theirs.CATEGORY_NAMES[category["name"]]
        write_text(folder / theirs.coco_file(kind, split), json.dumps(coco, separators=(",", ":")))
