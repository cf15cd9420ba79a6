"""A release in the GolfPose authors' layout."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterator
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
    """Write into `out`, which must be new or empty, what the authors keep in their folder `golfswing`."""
    manifest = release.manifest
    if release.skeleton != GOLFPOSE:
        raise GolfSwingError(
            f"{manifest.identity} has the skeleton {release.skeleton.name}, and the authors' layout holds "
            "only golfpose. Try --format coco."
        )
    if manifest.protocol:
        raise GolfSwingError(
            "The authors' layout holds every camera, and their code chooses subjects itself. Export "
            f"{manifest.key} without a protocol."
        )
    for clip in release.clips():
        release.camera(clip.session, clip.camera)  # Motion alone has no 2D.
    with new_folder(Path(out)) as folder:
        labels = release.arrays()
        names = theirs.image_names(labels)
        sessions, subjects = _write_sequences(folder, release, labels)
        for split in release.splits:
            if release.table_files("frames", split):
                _write_annotations(folder, release, split, names)
        pq.write_table(release.table("poses"), folder / theirs.SIDE_POSES)
        pq.write_table(release.table("swings"), folder / theirs.SIDE_SWINGS)
        files = {p.relative_to(folder).as_posix(): file_sha256(p) for p in folder.rglob("*") if p.is_file()}

        write_images(release, {frame_id: folder / theirs.IMAGES / name for frame_id, name in names.items()})
        hashes = "".join(file_sha256(folder / theirs.IMAGES / name) for name in names.values())
        side = theirs.SideFile(
            manifest=release.manifest,
            cameras=release.cameras,
            sessions=sessions,
            subjects={name: subject for name, subject in subjects.items() if name != subject},
            quality=release.quality,
            files=dict(sorted(files.items())),
            images_sha256=hashlib.sha256(hashes.encode()).hexdigest(),
        )
        write_text(folder / theirs.SIDE_FILE, side.model_dump_json(indent=1) + "\n")
        rigs = {name: release.cameras[next(iter(swings.values()))] for name, swings in sessions.items()}
        ordered = {name: [rig[camera] for camera in sorted(rig)] for name, rig in rigs.items()}
        write_text(folder / theirs.CAMERAS_SOURCE, cameras_source(ordered))
        options = [
            f"--subjects-{split}={','.join(name for name in subjects if subjects[name] in members)}"
            for split, members in manifest.splits.items()
            if split in ("train", "test")
        ]
        write_notice(
            folder, release, _LAYOUT.format(cameras=theirs.CAMERAS_SOURCE, subjects=shlex.join(options))
        )


def _write_sequences(
    folder: Path, release: Release, labels: Labels
) -> tuple[dict[str, dict[str, str]], dict[str, str]]:
    """Write both npz files. For each subject's name in them, return its swings' sessions, and who it is."""
    world: dict[str, dict[str, Any]] = {}
    pixels: dict[str, dict[str, Any]] = {}
    sessions: dict[str, dict[str, str]] = {}
    names, gaps = _subject_names(release), 0
    for golfer, name, clips in _swings(labels):
        session, points = str(clips[0]["session"][0]), clips[0]["keypoints_world"]
        subject = names[golfer, session]
        own = {str(clip["camera"][0]): clip["keypoints_2d"] for clip in clips}
        while name in world.setdefault(subject, {}):
            name += "_"
        world[subject][name] = points
        pixels.setdefault(subject, {})[name] = [
            own[camera] if camera in own else project(calibration, points)[0]
            for camera, calibration in sorted(release.cameras[session].items())
        ]
        sessions.setdefault(subject, {})[name] = session
        gaps += bool(np.isnan(pixels[subject][name]).any())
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
    return sessions, {name: golfer for (golfer, _), name in names.items() if name in sessions}


def _subject_names(release: Release) -> dict[tuple[str, str], str]:
    """By subject and session. The authors' code gives a subject one rig, so a later session is another."""
    names: dict[tuple[str, str], str] = {}
    for subject, session in sorted({(clip.subject, clip.session) for clip in release.clips()}):
        name = subject
        if name in names.values():
            name = f"{subject}.{session}"
            while name in (*names.values(), *release.manifest.subjects):
                name += "_"
        names[subject, session] = name
    return names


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
