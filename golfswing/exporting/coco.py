"""A release as COCO JSON with a folder of images."""

import shutil
from pathlib import Path

from golfswing.coco import CLASSES
from golfswing.exporting.images import write_images
from golfswing.exporting.metainfo import metainfo_source
from golfswing.exporting.notice import write_notice
from golfswing.files.atomic import new_folder
from golfswing.files.textfiles import write_text
from golfswing.store import layout
from golfswing.store.release import Release
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import PARTS

_LAYOUT = """
images/                           the images of all splits
annotations/PART_SPLIT.json       keypoints and boxes of golfer (17 points), club (5) or golfer_with_club (22)
annotations/detection_SPLIT.json  the boxes of golfer and club, as two classes
metainfo/PART.py                  the skeleton, for MMPose's metainfo=dict(from_file=...)
"""


def export_coco(release: Release, out: Path) -> None:
    """Write into `out`, which must be new or empty. Image ids are the release's own."""
    manifest = release.manifest
    splits = layout.config_files(manifest, "frames")
    if not splits:
        raise GolfSwingError(
            f"{manifest.identity} has no images, and COCO holds only images. Try --format golfpose."
        )
    with new_folder(out) as folder:
        (folder / "annotations").mkdir()
        for split in splits:
            for kind in CLASSES:
                source = release.file(layout.coco_path(kind, split))
                shutil.copyfile(source, folder / "annotations" / source.name)
        for part in PARTS:
            write_text(folder / "metainfo" / f"{part}.py", metainfo_source(manifest.name, part))
        write_images(release, lambda frame_id: folder / "images" / layout.image_name(frame_id))
        write_notice(folder, manifest, _LAYOUT)
