"""A COCO or YOLO set as the content of a release, step by step."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from golfswing.cli.console import tell
from golfswing.labels import MAX_FRAMES, frame_ids
from golfswing.store.layout import MANIFEST_COPY, QUALITY
from golfswing_builders.importing.files import Files, folder_of
from golfswing_builders.importing.picture_sets.clips import make_clips, name_clips
from golfswing_builders.importing.picture_sets.coco import read_coco
from golfswing_builders.importing.picture_sets.credit import Additions, describe
from golfswing_builders.importing.picture_sets.leaks import find_groups, name_roboflow_videos, separate_splits
from golfswing_builders.importing.picture_sets.model import PictureSet
from golfswing_builders.importing.picture_sets.objects import Exif, make_rows
from golfswing_builders.importing.picture_sets.pictures import Headers, read_headers
from golfswing_builders.importing.picture_sets.skeleton import make_layout
from golfswing_builders.importing.picture_sets.yolo import CLASS_LIST_NAME, YAML_NAME, read_yolo
from golfswing_builders.writing.content import Content
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, some, suggest
from golfswing_schemas.manifest import (
    PARTIAL_COPY,
    About,
    Labeller,
    Manifest,
    Measure,
    Source,
    check_format_version,
)
from golfswing_schemas.skeleton import Skeleton

_SPLIT_ORDER = ("train", "validation", "test")
_WHO = {"people": "people", "model": "a model", "markers": "motion capture"}
_NO_SUBJECTS = (
    "The files do not say who is in the pictures. Each subject here is a video or a group of pictures, so "
    "one person may be in several."
)


@dataclass(frozen=True)
class Choices:
    """What the user says. `import_labels` explains each."""

    name: str
    version: str
    labelled_by: Literal["people", "model"] | None
    skeleton: Skeleton | None
    about: Additions
    exif: Exif | None
    keep_splits: bool
    partial: bool


def read_picture_set(files: Files, label_file: str | None, choices: Choices) -> tuple[Content, bool]:
    """The content, and whether it is an export of a draft. With a `label_file`, no other is read."""
    names = _label_files(files, label_file)
    exported = _exported_release(files, names)
    labelled_by = _labeller(choices, exported)
    found = _read_labels(files, names, exported, files.where / (label_file or ""))
    where = files.where / found.label_files[0] if len(found.label_files) == 1 else files.where
    if exported:
        _restore_clips(found, exported)
    else:
        _leave_out_unlabelled_splits(found)
    name_roboflow_videos(found.pictures)
    _require_pictures(files, found, choices.partial, where)
    headers = read_headers(files, [picture.name for picture in found.pictures])
    _check_sizes(found, headers, where)

    skeleton = choices.skeleton or (exported.skeleton if exported else None)
    layout = make_layout(choices.name, found.categories, skeleton)
    rows_stated = bool(exported and found.format == "coco" and layout.skeleton == exported.skeleton)
    rows = make_rows(found, layout, headers, labelled_by, rows_stated, choices.exif, where)
    groups = find_groups(files, found, headers)
    separate_splits(found, groups, choices.keep_splits, where)
    named = name_clips(found.pictures, groups, headers, where)
    clips = list(
        make_clips(files, found.pictures, headers, rows, named, layout.skeleton, labelled_by, exported)
    )
    split_of = {key[0]: found.pictures[indices[0]].split for key, indices in named.items()}

    described = describe(files, found, exported, choices.about)
    _check_measure(choices.about.measure, layout.skeleton)
    if not all(picture.clip for picture in found.pictures):
        found.notes.append(_NO_SUBJECTS)
    if any(re.search(r"point_[0-9]+$", point) for point in layout.skeleton.keypoints):
        found.notes.append(
            "The keypoints have no names, so no other skeleton shares any. Name them with --skeleton."
        )
    about = described.model_dump(include=set(About.model_fields), exclude_none=True)
    splits = dict.fromkeys([*(exported.splits if exported else ()), *_SPLIT_ORDER, *split_of.values()])
    inherits_assumed_sigmas = bool(exported and exported.assumed_sigmas and not choices.skeleton)
    content = Content(
        about=validate(About, about | {"name": choices.name, "version": choices.version}, "the release"),
        source=_source(found, headers, choices, described),
        splits={split: [subject for subject in split_of if split_of[subject] == split] for split in splits},
        cameras={},
        up={},
        clips=clips,
        notes=found.notes,
        skeleton=layout.skeleton,
        labelled_by=labelled_by,
        label_models=exported.label_models if exported else (),
        credit=described.credit,
        measure=described.measure,
        assumed_sigmas=layout.assumed_sigmas or inherits_assumed_sigmas,
        parents=exported.lineage if exported else (),
    )
    return content, bool(exported and exported.draft)


def _label_files(files: Files, given: str | None) -> list[str]:
    """The files that may hold labels. Those of a release do not count: one may have been written here."""
    if given:
        return [given]
    releases = tuple(
        folder_of(name) for name in files.named(QUALITY) if folder_of(name) + MANIFEST_FILE in files
    )
    if "" in releases:
        raise GolfSwingError(f"{files.where} is a release already. Open it by its path.")
    names = files.named(rf"(?!{MANIFEST_COPY}).*\.json|{YAML_NAME}|{CLASS_LIST_NAME}")
    return [name for name in names if not name.startswith(releases)]


def _exported_release(files: Files, label_files: list[str]) -> Manifest | None:
    """The release of which these files are our export, if they are one."""
    for name in files.named(MANIFEST_COPY):
        if all(label_file.startswith(folder_of(name)) for label_file in label_files):
            check_format_version(data := files.json(name), files.where / name)
            return validate(Manifest, data, files.where / name)
    return None


def _labeller(choices: Choices, exported: Manifest | None) -> Labeller:
    if exported:
        if choices.labelled_by not in (None, exported.labelled_by):
            maker = _WHO[exported.labelled_by]
            tell(f"This is an export of labels that {maker} made, and the release says so.")
        return exported.labelled_by
    if choices.labelled_by is None:
        raise GolfSwingError("Say who made the labels: --labelled-by people, or --labelled-by model.")
    return choices.labelled_by


def _read_labels(files: Files, names: list[str], exported: Manifest | None, where: object) -> PictureSet:
    jsons = [name for name in names if name.lower().endswith(".json")]
    others = [
        name for name in names if re.fullmatch(f"{YAML_NAME}|.*({CLASS_LIST_NAME})", name, re.IGNORECASE)
    ]
    both = read_coco(files, jsons, exported), read_yolo(files, others, exported)
    sets = [found for found in both if found]
    if len(sets) > 1:
        listed = " and ".join(found.label_files[0] for found in sets)
        raise GolfSwingError(
            f"{files.where} holds both COCO and YOLO labels ({listed}). Give the file of one."
        )
    if not sets:
        raise GolfSwingError(
            f"{where}: found no COCO file (JSON with images, annotations and "
            "categories), and no YOLO settings (YAML with names, or classes.txt). For GolfDB or Penn Action, "
            "add --as golfdb or --as penn-action."
        )
    if not sets[0].labelled().any():
        raise GolfSwingError(f"{files.where}: no picture has a label in {some(sets[0].label_files)}.")
    return sets[0]


def _restore_clips(found: PictureSet, exported: Manifest) -> None:
    """An exported picture has its frame's id, which tells its clip."""
    keys = [clip.key for clip in exported.clips]
    by_id = {int(frame_ids(*key, np.zeros(1, np.int64))[0]): key for key in keys}
    for picture in found.pictures:
        frame = picture.source_id % MAX_FRAMES
        if key := by_id.get(picture.source_id - frame):
            picture.clip, picture.frame = key, frame


def _leave_out_unlabelled_splits(found: PictureSet) -> None:
    """A split with no label at all has not been labelled, or its labels are secret, as COCO's test-dev is."""
    labelled, splits = found.labelled(), np.array([picture.split for picture in found.pictures])
    kept = np.isin(splits, splits[labelled])
    for split, count in Counter(splits[~kept].tolist()).items():
        found.notes.append(f"Pictures of {split} that are left out, as none of them has a label: {count:,}.")
    if empty := np.count_nonzero(kept & ~labelled):
        found.notes.append(f"Pictures with no label, which are taken to show no object: {empty:,}.")
    found.keep(kept)


def _require_pictures(files: Files, found: PictureSet, partial: bool, where: object) -> None:
    """With `partial`, leave out the pictures that are missing. If all are, keep their labels."""
    missing = [picture.name for picture in found.pictures if picture.name not in files]
    if not missing:
        return
    share = f"{len(missing):,} of {len(found.pictures):,}"
    if not partial:
        raise GolfSwingError(
            f"{where}: {share} pictures are missing: {some(missing, 3)}. Put them there, or import what "
            "there is with --partial."
        )
    if len(missing) == len(found.pictures):
        if unsized := next((picture for picture in found.pictures if not picture.listed_px), None):
            raise GolfSwingError(f"{where}: {unsized.name} is missing, and its size is not stated.")
        found.notes.append(f"{PARTIAL_COPY} it has the labels, and no pictures.")
        return
    found.notes.append(f"{PARTIAL_COPY} {share} pictures were missing, and their labels are left out.")
    found.keep(np.array([picture.name in files for picture in found.pictures]))
    if not found.labelled().any():
        raise GolfSwingError(f"{where}: none of the pictures that are there has a label.")


def _check_sizes(found: PictureSet, headers: Headers, where: object) -> None:
    for picture, shown, stored in zip(
        found.pictures, headers.shown_px.tolist(), headers.stored_px.tolist(), strict=True
    ):
        if shown[0] and picture.listed_px and list(picture.listed_px) not in (shown, stored):
            listed, real = ("{} × {}".format(*size) for size in (picture.listed_px, shown))
            raise GolfSwingError(
                f"{where}: {picture.name} is listed as {listed}, but is {real}. Use the pictures that the "
                "labels were made on."
            )


def _check_measure(measure: Measure | None, skeleton: Skeleton) -> None:
    """`in_box` scores a model's keypoints against boxes, so the set need not have them."""
    for point in measure.keypoints if measure and measure.name != "in_box" else ():
        if point not in skeleton.keypoints:
            raise GolfSwingError(
                f"The measure names '{point}', which the set lacks. {suggest(point, skeleton.keypoints)}"
            )


def _source(found: PictureSet, headers: Headers, choices: Choices, described: Additions) -> Source:
    recipe = {field.name: getattr(choices, field.name) for field in fields(choices)}
    recipe["about"] = described.model_dump(mode="json", exclude_none=True)
    recipe["skeleton"] = choices.skeleton and choices.skeleton.model_dump(mode="json")
    pictures = hashlib.sha256(headers.hashes.astype("<u8").tobytes()).hexdigest()
    return Source(
        recipe={"import": found.format} | recipe, inputs={"labels": found.sha256, "pictures": pictures}
    )
