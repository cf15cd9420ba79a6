"""A release as Ultralytics reads it: a text file beside each image, and `data.yaml`."""

import os
from operator import truediv
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from golfswing.cli.console import tell
from golfswing.coco import coco_columns, coco_dataset, coco_kinds, default_kind, image_batches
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
from golfswing_schemas.errors import GolfSwingError

_LAYOUT = """
data.yaml            give its path to Ultralytics as `data`
images/SPLIT/ID.jpg  ID is the frame's id in the release
labels/SPLIT/ID.txt  class, box and keypoints, as shares of the image's width and height
golfswing-manifest.json  what `golfswing-build import` needs to read this back
"""


def export_yolo(release: Release, out: str | os.PathLike[str], part: str | None = None) -> None:
    """Write a release for Ultralytics YOLO, into the new or empty folder `out`.

    `part` is one of the skeleton's, or "detection" for the boxes of all classes. By default it is the whole,
    if there are keypoints.
    """
    splits, names = splits_to_export(release, "YOLO"), picture_names(release)
    kind = part or default_kind(release.skeleton)
    with new_folder(Path(out)) as folder:
        written = {split: ids for split in splits if (ids := _write_labels(folder, release, split, kind))}
        if not written:
            raise GolfSwingError(
                f"{release.manifest.identity} has no image in which the boxes of {kind} are known. Choose "
                f"one of its parts: {', '.join(release.skeleton.parts)}."
            )
        paths = {i: folder / f"images/{split}/{names[i]}" for split, ids in written.items() for i in ids}
        settings = _settings(release, kind, list(written))
        notes = []
        if settings["val"] == settings["train"]:
            notes.append(_hold_out(release, folder, paths))
            settings |= {"train": "train.txt", "val": "val.txt"}
        elif settings["val"] not in ("images/validation", "images/val"):
            notes.append(f"There is no split 'validation', so data.yaml validates on {settings['val']}.")
        write_text(folder / "data.yaml", yaml.safe_dump(settings, sort_keys=False, default_flow_style=None))
        write_images(release, paths)
        write_manifest_copy(folder, release)
        if left_out := len(names) - len(paths):
            notes.append(f"{left_out:,} images are left out: a box is not known, and YOLO cannot ignore one.")
        write_notice(folder, release, "\n".join([_LAYOUT, *notes]))
    for note in notes:
        tell(note)


def _write_labels(folder: Path, release: Release, split: str, kind: str) -> list[int]:
    """Write a split's text files, and return the ids of their images."""
    labels, others = release.arrays(split, coco_columns(release.skeleton)), release.others(split)
    folder, written = folder / "labels" / split, list[int]()
    for rows in image_batches([labels], release.skeleton):
        if texts := _label_texts(coco_dataset(rows, kind, release.manifest, others)):
            folder.mkdir(parents=True, exist_ok=True)
        for frame_id, text in texts.items():
            (folder / f"{frame_id}.txt").write_bytes(text.encode())
        written += texts
    return written


def _label_texts(coco: dict[str, Any]) -> dict[int, str]:
    """The text for each image by its id. An image with a region to ignore is left out."""
    sizes = {image["id"]: (image["width"], image["height"]) for image in coco["images"]}
    texts = dict.fromkeys(sizes, "")
    for annotation in coco["annotations"]:
        width, height = sizes[annotation["image_id"]]
        x, y, w, h = annotation["bbox"]
        points = annotation.get("keypoints", [])
        values = (annotation["category_id"] - 1, x + w / 2, y + h / 2, w, h, *points)
        units = (1, width, height, width, height) + (width, height, 1) * (len(points) // 3)
        line = " ".join(["%.7g"] * len(values)) + "\n"
        texts[annotation["image_id"]] += line % tuple(map(truediv, values, units))
    unknown = {annotation["image_id"] for annotation in coco["annotations"] if annotation["iscrowd"]}
    return {frame_id: text for frame_id, text in texts.items() if frame_id not in unknown}


def _hold_out(release: Release, folder: Path, paths: dict[int, Path]) -> str:
    """Divide train between `train.txt` and `val.txt`, and say how. Scores on trained images are too high."""
    rows = release.arrays("train", columns=["id", "subject"])
    written = np.isin(rows["id"], list(paths))
    ids, subjects = rows["id"][written], rows["subject"][written]
    kind, groups = ("subjects", subjects) if len(set(subjects)) > 1 else ("images", np.arange(len(ids)))
    distinct = np.unique(groups)
    held = distinct[-max(1, len(distinct) // 10) :]
    in_val = np.isin(groups, held)
    for name, chosen in (("train", ids[~in_val]), ("val", ids[in_val])):
        lines = (f"./{paths[frame_id].relative_to(folder).as_posix()}\n" for frame_id in chosen.tolist())
        write_text(folder / f"{name}.txt", "".join(lines))
    return f"There is no split 'validation', so val.txt holds out {len(held):,} of train's {kind}."


def _settings(release: Release, kind: str, splits: list[str]) -> dict[str, Any]:
    """Ultralytics needs a `val`, and picks the best epoch on it. So it is `test` only as a last resort."""
    val = next(split for split in ("validation", "val", "train", *splits) if split in splits)
    settings: dict[str, Any] = {
        "train": "images/train" if "train" in splits else None,
        "val": f"images/{val}",
    }
    skeleton = release.skeleton
    if "test" in splits:
        settings["test"] = "images/test"
    settings["names"] = dict(enumerate(coco_kinds(skeleton)[kind]))
    if kind != "detection":
        members = skeleton.part_indices(kind)
        settings["kpt_shape"] = [len(members), 3]
        settings["flip_idx"] = skeleton.flip_order(kind)
        settings["kpt_names"] = {0: skeleton.names(kind)}
        settings["kpt_oks_sigmas"] = [skeleton.sigmas[index] for index in members]
    return settings
