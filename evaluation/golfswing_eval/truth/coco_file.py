"""The images and objects of a COCO annotation file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints, find
from golfswing.maintenance.verification import check_if_listed
from golfswing.store.files import file_sha256
from golfswing_eval.io import coco_json
from golfswing_eval.metrics.matching import Objects
from golfswing_eval.truth.groups import Grouping
from golfswing_schemas.errors import Problems, some
from golfswing_schemas.tables import CHECKS


@dataclass(frozen=True, eq=False)
class FileFrames:
    """The images of a COCO annotation file, which tells nothing of subjects or swings."""

    path: Path
    ids: Ints
    info: Any
    #: (frames, 2) Width and height, NaN if not given.
    size_px: Floats
    #: Only a release's own files have them.
    checks: NDArray[np.str_] | None
    #: None if the file has not been hashed yet.
    sha256: str | None
    swings: None = None
    notes: tuple[str, ...] = ()

    @property
    def keys(self) -> Ints:
        return self.ids

    @property
    def groups(self) -> dict[str, Grouping]:
        return {}

    @cached_property
    def about(self) -> dict[str, Any]:
        """A release's own COCO files say in `info` which release that is, and whether it is simulated."""
        info = self.info if isinstance(self.info, dict) else {}
        ours = info.get("origin") in ("recorded", "simulated")
        origin, version = (info["origin"], str(info.get("version"))) if ours else ("unknown", None)
        name = str(info.get("description")) if ours else self.path.name
        digest = self.sha256 or file_sha256(self.path)
        source = f"from {name}@{version}, {origin} data, labels {str(info.get('fingerprint'))[:12]}"
        identity = f"{self.path.name} ({source if ours else 'origin not stated'}; SHA-256 {digest[:12]})"
        about = {"name": name, "version": version, "fingerprint": digest, "origin": origin}
        about |= {"identity": identity, "protocol": None, "split": None}
        return about | {"labelled_by": info.get("labelled_by")}

    def locate(self, ids: Ints, problems: Problems) -> Ints:
        frames = find(ids, self.ids)
        if (frames < 0).any():
            problems.add(
                f"id {some(np.unique(ids[frames < 0]))} is not among the images of {self.path}. "
                "Give the annotations that the predictions were made for."
            )
        return frames


@dataclass(frozen=True, eq=False)
class Annotations:
    frames: FileFrames
    objects: Objects
    #: Names by category id, in the order of `objects.category`.
    classes: dict[int, str]
    #: For each class: its number of points, and its entry in the file.
    counts: list[int]
    categories: list[coco_json.Category]
    notes: tuple[str, ...]


def read_annotations(path: Path, task: str) -> Annotations:
    """A COCO file's images and objects, with their keypoints if that is the task."""
    sha256 = check_if_listed(path)
    file = coco_json.read_annotations(path, task)
    problems = Problems()
    records = file.annotations
    triples, counts = np.empty((len(records), 0, 3)), np.zeros(len(records), np.int64)
    if task == "keypoints":
        records, triples, counts = coco_json.keypoints_of(records, problems, blanks=True)
    ids = np.array([record.image_id for record in records], np.int64)
    box = coco_json.boxes_of(records)
    crowd = np.array([record.iscrowd for record in records], bool)
    points, labelled = triples[..., :2], triples[..., 2] > 0
    area, ignored = box[:, 2] * box[:, 3], crowd
    if task == "keypoints":
        stated = np.array([record.area for record in records], np.float64)
        ignored = crowd | np.array([record.num_keypoints == 0 for record in records], bool)
        ignored |= ~labelled.any(axis=1)
        area = np.where(ignored & np.isnan(stated), area, stated)

    wrong = ~(np.isfinite(box).all(axis=1) & np.isfinite(area) & (area >= 0))
    if not np.isfinite(triples).all():
        wrong |= (labelled & ~np.isfinite(points).all(axis=2)).any(axis=1)
    if wrong.any():
        problems.add(
            f"a box, area or labelled point is missing or not finite, or an area is negative, in image "
            f"{some(ids[wrong])}. Mend it, or give the point visibility 0."
        )
    classes = {entry.id: entry.name or str(entry.id) for entry in file.categories}
    if len(set(classes.values())) < len(classes):
        classes = {number: f"{name} ({number})" for number, name in classes.items()}
    numbers = np.array([record.category_id for record in records], np.int64)
    category = find(numbers, np.array(list(classes), np.int64))
    if (category < 0).any():
        problems.add(f"category {some(np.unique(numbers[category < 0]))} is not in `categories`. Add it.")
    if not file.images or not classes:
        problems.add("it lists no images or no categories, so there is nothing to score against.")
    problems.raise_if_any(path)

    image_ids, first = np.unique(np.array([image.id for image in file.images], np.int64), return_index=True)
    widths, heights = [image.width for image in file.images], [image.height for image in file.images]
    checks = [image.check for image in file.images]
    known = np.array(checks)[first] if all(check in CHECKS for check in checks) else None
    frames = FileFrames(
        path, image_ids, file.info, np.array([widths, heights], float).T[first], known, sha256
    )
    frame = find(ids, frames.ids)
    # People make a subset by cutting `images` alone, and pycocotools allows that.
    kept, unlisted = frame >= 0, np.count_nonzero(frame < 0)
    notes = (f"Annotations left out, as their images are not listed: {unlisted:,}.",) if unlisted else ()
    columns: tuple[Any, ...] = (frame, category, box, area, crowd, ignored, points, labelled)
    objects = Objects(*(column[kept] if unlisted else column for column in columns))
    entries = list({entry.id: entry for entry in file.categories}.values())
    most = np.zeros(len(entries), np.int64)
    np.maximum.at(most, category, counts)
    sizes = [int(count) or len(entry.keypoints or ()) for count, entry in zip(most, entries, strict=True)]
    return Annotations(frames, objects, classes, sizes, entries, notes)
