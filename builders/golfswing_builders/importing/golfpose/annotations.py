"""The annotated images: what the four COCO files of each split say, brought together for each image."""

import hashlib
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from golfswing.arrays import Bytes, Floats
from golfswing.exporting.golfpose_layout import FILE_WORDS, IMAGES, coco_file
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.golfpose.coco_file import Annotation, CocoFile, read_coco_file
from golfswing_builders.importing.golfpose.facts import DatasetFacts
from golfswing_builders.jobs.threads import each
from golfswing_schemas import limits
from golfswing_schemas.errors import Problems, some
from golfswing_schemas.skeleton import GOLFPOSE

_SAME_PX = 1e-6


@dataclass(frozen=True, eq=False)
class Picture:
    """`pixels` (22, 2) is NaN where `visibility` (22,) is 0. `source_id` is −1 if it is not certain."""

    name: str
    split: str
    source_id: int
    size_px: tuple[int, int]
    sha256: str
    pixels: Floats
    visibility: Bytes
    boxes: dict[str, Annotation]


def read_jpeg(files: Files, name: str) -> bytes:
    return files.read(f"{IMAGES}/{name}", limits.PICTURE_BYTES)


def read_pictures(files: Files, facts: DatasetFacts, notes: list[str]) -> list[Picture]:
    """In order of split and name."""
    problems = Problems()
    splits: dict[str, list[CocoFile]] = {}
    expected = {coco_file(kind, split): (kind, split) for split in facts.splits for kind in FILE_WORDS}
    for name, (kind, split) in expected.items():
        if name in files:
            with problems.catching():
                splits.setdefault(split, []).append(read_coco_file(files, name, kind))
    names = {split: sorted({name for file in group for name in file.ids}) for split, group in splits.items()}
    listed = Counter(name for group in names.values() for name in group)
    if shared := [repr(name) for name, count in listed.items() if count > 1]:
        problems.add(f"images that are in two splits: {some(shared)}. Keep each golfer in one.")
    if missing := [repr(name) for name in listed if f"{IMAGES}/{name}" not in files]:
        problems.add(
            f"images that are annotated, but not in {IMAGES}/: {some(missing)}. Copy them there, or move "
            "coco/ away to import the npz files alone."
        )
    problems.raise_if_any(files.where)

    if splits and (absent := [name for name in expected if name not in files]):
        notes.append(f"Not found, so their labels are left out: {some(absent, 8)}.")
    stored = [name for name in files.sizes if name.startswith(f"{IMAGES}/")]
    jpegs = [name for name in stored if name.lower().endswith((".jpg", ".jpeg")) and "/." not in name]
    if unlisted := sum(name.removeprefix(f"{IMAGES}/") not in listed for name in jpegs):
        notes.append(f"Images that no COCO file lists, and that are left out: {unlisted:,}.")
    inspected = _inspect_all(files, list(listed), facts)
    return [
        picture
        for split in splits
        for picture in _merge(split, splits[split], names[split], inspected, notes)
    ]


def _inspect_all(
    files: Files, names: list[str], facts: DatasetFacts
) -> dict[str, tuple[tuple[int, int], str]]:
    """The size and hash of each image. Each is decoded, so that a cut file is found before training."""
    sizes = {camera.size_px for cameras in facts.cameras.values() for camera in cameras.values()}

    def inspect(name: str) -> tuple[tuple[int, int] | None, str]:
        jpeg, size = read_jpeg(files, name), None
        try:
            with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
                stored = image.size
                if stored in sizes:
                    image.draft("L", (1, 1))
                    image.load()
                size = stored
        except (OSError, Image.DecompressionBombError):
            pass
        return size, hashlib.sha256(jpeg).hexdigest()

    found = dict(zip(names, each("Checking images", inspect, names, None), strict=True))
    problems = Problems()
    if damaged := [repr(name) for name, (size, _) in found.items() if size is None]:
        problems.add(f"images that are damaged, or not JPEG: {some(damaged)}. Copy them again.")
    odd = [f"{n!r} ({size[0]} × {size[1]})" for n, (size, _) in found.items() if size and size not in sizes]
    if odd:
        known = ", ".join(f"{width} × {height}" for width, height in sorted(sizes))
        problems.add(f"images of a size that no camera has ({known}): {some(odd)}. Use the original images.")
    problems.raise_if_any(files.where / IMAGES)
    return {name: (size, sha256) for name, (size, sha256) in found.items() if size}


def _merge(
    split: str,
    group: Sequence[CocoFile],
    names: Sequence[str],
    inspected: dict[str, tuple[tuple[int, int], str]],
    notes: list[str],
) -> list[Picture]:
    """A row holds one set of labels. Where files disagree, the earlier in `group` wins, and that is noted."""
    ids = _source_ids(split, group, names, notes)
    overruled: Counter[str] = Counter()
    pictures = []
    for name in names:
        points = np.full((len(GOLFPOSE.keypoints), 3), np.nan)
        boxes: dict[str, Annotation] = {}
        for file in group:
            differs = name not in file.ids
            for part in set(file.categories.values()):
                given = file.annotations.get((name, part))
                if given is None:
                    differs |= part in boxes or any((name, part) in other.annotations for other in group)
                    continue
                kept = boxes.setdefault(part, given)
                differs |= (
                    np.abs(np.subtract([*kept.bbox, kept.area], [*given.bbox, given.area])).max() > _SAME_PX
                )
                if file.kind != "detection":
                    members = GOLFPOSE.part_indices(part)
                    own, held = np.reshape(given.keypoints, (-1, 3)), points[members]
                    own[own[:, 2] == 0] = 0
                    differs |= (np.abs(own - held) > _SAME_PX).any()
                    points[members] = np.where(np.isnan(held), own, held)
            overruled[file.name] += bool(differs)
        visibility = np.nan_to_num(points[:, 2]).astype(np.uint8)
        pixels = np.where(visibility[:, None] > 0, points[:, :2], np.nan)
        pictures.append(Picture(name, split, ids[name], *inspected[name], pixels, visibility, boxes))

    for file in group:
        if overruled[file.name]:
            notes.append(
                f"{file.name} lacks {overruled[file.name]:,} of the {len(names):,} images of its split, or "
                "disagrees on them with another file. For exactly its scores, use `golfswing-eval "
                "--annotations` with it."
            )
        if file.kind == "detection" and file.categories != {1: "golfer", 2: "club"}:
            theirs = " and ".join(f"{part} {number}" for number, part in file.categories.items())
            notes.append(f"The category ids are golfer 1 and club 2 here, but {theirs} in {file.name}.")
    return pictures


def _source_ids(
    split: str, group: Sequence[CocoFile], names: Sequence[str], notes: list[str]
) -> dict[str, int]:
    """An id that means two images is not kept: a prediction that used it might be scored on the wrong one."""
    meanings: dict[int, set[str]] = {}
    for file in group:
        for name, number in file.ids.items():
            meanings.setdefault(number, set()).add(name)
    first = {name: next(file.ids[name] for file in group if name in file.ids) for name in names}
    ids = {name: number if len(meanings[number]) == 1 else -1 for name, number in first.items()}
    if others := [file.name for file in group if any(first[n] != number for n, number in file.ids.items())]:
        notes.append(f"`source_id` is the image id in {group[0].name}. Other ids are used in {some(others)}.")
    if unsure := sum(number < 0 for number in ids.values()):
        notes.append(
            f"`source_id` is null for {unsure:,} images of {split}, whose id means another image in another "
            "COCO file. Score predictions that use those ids with `golfswing-eval --annotations`."
        )
    return ids
