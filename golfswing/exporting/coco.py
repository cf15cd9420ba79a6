"""A release as COCO JSON with a folder of images, and the files by which MMPose learns its skeleton."""

import os
import re
from pathlib import Path
from pprint import pformat

from golfswing.coco import coco_columns, write_coco_files
from golfswing.exporting.folder import (
    picture_names,
    splits_to_export,
    write_images,
    write_manifest_copy,
    write_notice,
)
from golfswing.files.atomic import new_folder
from golfswing.files.textfiles import write_text
from golfswing.store.release import Release
from golfswing.view.drawing import keypoint_colours
from golfswing_schemas.skeleton import Skeleton

_LAYOUT = """
images/                           the images of all splits
annotations/PART_SPLIT.json       keypoints and boxes of each part: {parts}
annotations/detection_SPLIT.json  boxes alone, with the classes {classes}
metainfo/PART.py                  the skeleton, for MMPose's metainfo=dict(from_file=...)
golfswing-manifest.json           what `golfswing-build import` needs to read this back
"""
# For half-body augmentation, divided as in the paper: the legs and the club head are the lower half.
_LOWER_HALF = re.compile(r"(?<![a-z])(root|hip|knee|ankle|foot|toe|heel|hosel)(?![a-z])", re.IGNORECASE)


def export_coco(release: Release, out: str | os.PathLike[str]) -> None:
    """Write a release as COCO JSON with its pictures, into the new or empty folder `out`.

    Image ids are the release's own.
    """
    splits, skeleton = splits_to_export(release, "COCO"), release.skeleton
    with new_folder(Path(out)) as folder:
        for split in splits:
            labels = release.arrays(split, coco_columns(skeleton))
            write_coco_files(folder / "annotations", split, [labels], release.manifest, release.others(split))
        posed = [part for part in skeleton.parts if skeleton.part_indices(part)]
        for part in posed:
            source = metainfo_source(release.manifest.name, skeleton, part)
            write_text(folder / "metainfo" / f"{part}.py", source)
        write_images(release, {i: folder / "images" / name for i, name in picture_names(release).items()})
        layout = _LAYOUT.format(parts=", ".join(posed) or "none", classes=", ".join(skeleton.classes))
        write_manifest_copy(folder, release)
        write_notice(folder, release, layout)


def metainfo_source(name: str, skeleton: Skeleton, part: str) -> str:
    """MMPose's description of a part, as Python source in which users' names stay strings."""
    members, names, mirror = skeleton.part_indices(part), skeleton.names(part), skeleton.flip_order(part)
    rgb = [list(keypoint_colours(skeleton)[index][::-1]) for index in members]
    info = {
        "dataset_name": f"{name}_{part}",
        "paper_info": {},
        "keypoint_info": {
            number: {
                "name": point,
                "id": number,
                "color": rgb[number],
                "type": "lower" if _LOWER_HALF.search(point) else "upper",
                "swap": "" if mirror[number] == number else names[mirror[number]],
            }
            for number, point in enumerate(names)
        },
        "skeleton_info": {
            number: {"link": (names[a], names[b]), "id": number, "color": rgb[b]}
            for number, (a, b) in enumerate(skeleton.link_indices(part))
        },
        "joint_weights": [skeleton.loss_weights[i] if skeleton.loss_weights else 1.0 for i in members],
        "sigmas": [skeleton.sigmas[index] for index in members],
    }
    # MMEngine replaces "{{ … }}" in a file's text before Python reads it, even inside a string.
    source = pformat(info, width=120, sort_dicts=False).replace("{{", r"\x7b\x7b")
    return f"dataset_info = {source.encode('ascii', 'backslashreplace').decode()}\n"
