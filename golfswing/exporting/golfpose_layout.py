"""The GolfPose authors' folder, and the side file that we add to it. The importer reads both."""

import re
from typing import Literal

from pydantic import Field

from golfswing.labels import Labels
from golfswing_schemas.base import Frozen
from golfswing_schemas.camera import Camera
from golfswing_schemas.manifest import InnerPath, Manifest, Sha256
from golfswing_schemas.quality import Quality

NPZ_3D = "data_3d_golf_gt.npz"
NPZ_2D = "data_2d_golf_gt.npz"
IMAGES = "images"
#: The authors' word for each of our COCO files, and for each part.
FILE_WORDS = {"golfer_with_club": "kps22", "golfer": "person", "club": "club", "detection": "2cls"}
CATEGORY_NAMES = {"golfer": "person", "club": "club", "golfer_with_club": "golfer"}

CAMERAS_SOURCE = "golfswing-cameras.py"
SIDE_FILE = "golfswing-export.json"
#: The layout has no place for times, provenance, phases, swings or the boxes of frames without an image.
SIDE_POSES = "golfswing-poses.parquet"
SIDE_SWINGS = "golfswing-swings.parquet"
#: In the 2D file's metadata, so that an export that has lost its side file is not taken for the authors'.
RELEASE_KEY = "golfswing_release"


class SideFile(Frozen):
    """What `golfswing-export.json` holds: all of a release that the authors' layout has no place for."""

    format_version: Literal[1] = 1
    manifest: Manifest
    cameras: dict[str, dict[str, Camera]] = Field(description="A swing's 2D arrays are in order of name")
    sessions: dict[str, dict[str, str]] = Field(description="By subject, then by the swing's name in the npz")
    subjects: dict[str, str] = Field({}, description="Whom a name in the npz stands for, where it differs")
    filmed_by: dict[str, tuple[str, ...]] = Field(
        {}, description="The cameras of each name in the npz. If it is not here, all of its session's."
    )
    quality: Quality
    files: dict[InnerPath, Sha256] = Field(description="The files of labels, as they were exported")
    images_sha256: Sha256 = Field(description="Of the images' own hashes, in the order of their rows")


def coco_file(kind: str, split: str) -> str:
    """The authors' path for one of our COCO files."""
    return f"coco/hscc_golf_{FILE_WORDS[kind]}_2d_{split}.json"


def image_names(labels: Labels) -> dict[int, str]:
    """The `file_name` of each frame that has an image, by id, from the labels of a whole release.

    Names are free text. A leading number keeps each folder apart from the others, whatever is dropped from
    its name, and from the names that Windows reserves.
    """
    keys = ("id", "subject", "trial", "camera", "frame")
    rows = list(zip(*(labels[key][labels["has_image"]].tolist() for key in keys), strict=True))
    subjects = {name: number for number, name in enumerate(sorted({row[1] for row in rows}), start=1)}
    folders = {
        (subject, trial, camera): f"{subjects[subject]:02d}_{_plain(subject)}/"
        f"{number:03d}_{_plain(trial)}.{_plain(camera)}"
        for number, (subject, trial, camera) in enumerate(sorted({row[1:4] for row in rows}), start=1)
    }
    return {row[0]: f"{folders[row[1:4]]}/{row[4]:06d}.jpg" for row in rows}


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]+", "_", name)[:30]
