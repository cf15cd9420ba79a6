"""YOLO's text files, as Ultralytics, Roboflow, CVAT, Darknet and our own export write them."""

import hashlib
import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress
from typing import Any, Literal

import numpy as np
import yaml
from pydantic import BaseModel, PositiveFloat, PositiveInt

from golfswing_builders.importing.files import Files, folder_of
from golfswing_builders.importing.picture_sets.model import Category, Picture, PictureSet, split_named
from golfswing_builders.importing.picture_sets.pictures import PICTURE_NAME
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import Manifest

#: Ultralytics's settings, or the bare list of classes that Darknet and older tools keep.
YAML_NAME, CLASS_LIST_NAME = r".*\.ya?ml", r".*\.names|classes\.txt|_darknet\.labels"
_SPLIT_KEYS = {
    "train": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
}
#: A point may lie outside its picture, but a number past this is in pixels.
_FURTHEST = 1.9
_IF_KEYPOINTS = ". For keypoints, add kpt_shape to the YAML file"


class _Settings(BaseModel, coerce_numbers_to_str=True):
    names: list[str] | dict[int, str] = []
    nc: PositiveInt | None = None
    kpt_shape: tuple[PositiveInt, Literal[2, 3]] | None = None
    kpt_names: list[str] | dict[int, list[str]] = []
    flip_idx: list[int] = []
    kpt_oks_sigmas: list[PositiveFloat] = []
    path: str = ""
    roboflow: dict[str, str | None] = {}

    @cached_property
    def classes(self) -> dict[int, str]:
        if isinstance(self.names, dict):
            return self.names
        unnamed = (f"class_{number}" for number in range(min(self.nc or 0, 10_000)))
        return dict(enumerate(self.names or unnamed))


def read_yolo(files: Files, names: Sequence[str], exported: Manifest | None) -> PictureSet | None:
    """The set that one of the files `names` describes, or None if none does.

    `exported` is the release that the folder is our export of, if it is one.
    """
    described = {name: data for name in names if (data := _parse(files, name))}
    described = {name: data for name, data in described.items() if _is_yaml(name)} or described
    if not described:
        return None
    name, data = next(iter(described.items()))
    folders = {folder_of(one) for one in described}
    if any(other != data for other in described.values()) or (_is_yaml(name) and len(folders) > 1):
        raise GolfSwingError(f"{files.where} holds several sets ({some(described)}). Give the file of one.")
    settings, where = validate(_Settings, data, files.where / name), files.where / name
    if exported:
        data = {split: f"images/{split}" for split in exported.splits}
    found = PictureSet("yolo", [name], normalised=True)
    found.title, found.url, licence = (
        settings.roboflow.get(key) or "" for key in ("project", "url", "license")
    )
    found.licenses = (licence,) if licence else ()

    base = folder_of(name)
    if not _is_yaml(name):  # Roboflow and LabelImg put a copy of the list in each folder of labels.
        base = re.sub(r"(^|/)labels/.*", r"\1", folder_of(posixpath.commonprefix(list(folders))))
    splits = _splits(files, name, base, data, bool(exported), found.notes)
    digest, unlabelled = hashlib.sha256(files.read(name)), 0
    stems = [_stem(path).rpartition("/")[2] for path in splits]
    # As Ultralytics does, take a name that is a number for the picture's id.
    numbered = all(stem.isdecimal() and len(stem) < 19 for stem in stems)
    numbered = numbered and len({*zip(map(int, stems), splits.values(), strict=True)}) == len(stems)
    for position, ((path, split), stem) in enumerate(zip(splits.items(), stems, strict=True)):
        found.pictures.append(Picture(path, split, int(stem) if numbered else position))
        label_file = next((label for label in _label_names(path) if label in files), None)
        text = files.text(label_file) if label_file else ""
        unlabelled += label_file is None and path in files
        digest.update(ascii((path, split, text)).encode())
        for kind, box, points in _lines(text, settings, files, label_file):
            found.annotations.add(position, kind, box, points)
    _add_categories(found, settings, where)
    found.sha256 = digest.hexdigest()
    if unlabelled == len(splits):
        raise GolfSwingError(
            f"{where}: no picture has a label file, such as {_label_names(next(iter(splits)))[0]}."
        )
    return found


def _is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def _parse(files: Files, name: str) -> dict[Any, Any] | None:
    text = files.text(name)
    if not _is_yaml(name):
        return {"names": [line.strip() for line in text.splitlines() if line.strip()]}
    try:
        data = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise GolfSwingError(
            f"{files.where / name}: not valid YAML: {' '.join(str(error).split())}."
        ) from None
    if not isinstance(data, dict) or not {"names", "nc"} & data.keys():
        return None
    return {key: value for key, value in data.items() if value is not None}


def _splits(
    files: Files, name: str, base: str, data: dict[Any, Any], own: bool, notes: list[str]
) -> dict[str, str]:
    """The split of each picture, by its path. A picture that is listed or labelled may be missing.

    The paths in `data`, which is the content of the file `name`, start from the folder `base`. In our `own`
    exports, any key names a split.
    """
    pictures = files.named(PICTURE_NAME)
    split_names = {key: key for key in data} if own else _SPLIT_KEYS
    keys = {key: split for key in data if (split := split_names.get(str(key).lower()))}
    splits: dict[str, str] = {}
    absent = []
    # Many files give their training pictures as `val` too, as Ultralytics needs one.
    for key in sorted(keys, key=lambda key: (keys[key] != "train", keys[key] != "test")):
        for entry in data[key] if isinstance(data[key], list) else [data[key]]:
            if isinstance(entry, list | dict):
                raise GolfSwingError(f"{files.where / name}: {key} must be a path, or a list of paths.")
            possible = _possible_paths(str(entry), base, str(data.get("path", "")))
            paths = next(filter(None, (_entry_pictures(files, one, base, pictures) for one in possible)), [])
            if not paths and not own:
                absent.append(f"{key}: {entry}")
                notes.append(f"The settings name pictures for {keys[key]} that are not there.")
            if twice := sum(splits.setdefault(path, keys[key]) != keys[key] for path in paths):
                notes.append(f"Pictures left out of {keys[key]}, as another split lists them too: {twice:,}.")
    if not keys:  # Darknet's layout, or CVAT's with subsets of other names.
        inside = (path for path in pictures if path.startswith(base))
        splits = {path: split_named(folder_of(path[len(base) :])) or "test" for path in inside}
    if not splits:
        raise GolfSwingError(
            f"{files.where / name}: found no pictures{f' for {some(absent)}' if absent else ''}. Keep this "
            "file in the folder that holds them. YOLO's labels cannot be read without the pictures' sizes."
        )
    if unnamed := sum(_label_names(path)[0] in files for path in pictures if path not in splits):
        notes.append(
            f"Labelled pictures that are left out, as the settings put them in no split: {unnamed:,}."
        )
    return splits | _without_picture(files, pictures, splits)


def _possible_paths(path: str, base: str, start: str = "") -> Iterator[str]:
    """Where a path from `start` may lead. It may begin with another computer's folders, or with `../`."""
    outer, own = (
        [part for part in re.split(r"[/\\]", text) if part not in ("", ".", "..")] for text in (start, path)
    )
    # With its split's name taken off, a path would lead to other splits' pictures.
    named = [place for place, part in enumerate(own) if split_named(part)]
    last = len(outer) + (named[-1] if named else max(len(own) - 1, 0))
    return (base + "/".join([*outer, *own][first:]) for first in range(last + 1))


def _entry_pictures(files: Files, entry: str, base: str, pictures: Sequence[str]) -> list[str]:
    """The pictures in a folder, or those that a text file lists."""
    if entry not in files:
        prefix = entry if entry == base else f"{entry}/"
        return [path for path in pictures if path.startswith(prefix)]
    found = []
    for line in filter(None, map(str.strip, files.text(entry).splitlines())):
        possible = [*_possible_paths(line, folder_of(entry)), *_possible_paths(line, base)]
        found.append(next((path for path in possible if path in files), possible[0]))
    return found


def _stem(path: str) -> str:
    """Without its suffix. This is several times as fast as `splitext`."""
    return path.rpartition(".")[0] or path


def _label_names(path: str) -> list[str]:
    """Ultralytics keeps labels in `labels/`, in place of the last `images/`. Darknet keeps them beside."""
    beside = _stem(path) + ".txt"
    before, found, after = f"/{beside}".rpartition("/images/")
    return [f"{before}/labels/{after}"[1:], beside] if found else [beside]


def _without_picture(files: Files, pictures: Sequence[str], splits: dict[str, str]) -> dict[str, str]:
    """The pictures that label files in `labels/` are for, and that are missing."""
    stems = set(map(_stem, {*pictures, *splits}))
    by_folder = {folder_of(path): split for path, split in splits.items()}
    missing = {}
    for label in sorted(files.sizes):
        if not label.endswith(".txt") or label.endswith("/classes.txt"):
            continue
        before, found, after = f"/{label[:-4]}".rpartition("/labels/")
        stem = f"{before}/images/{after}"[1:]
        if not found or stem in stems:
            continue
        if split := by_folder.get(folder_of(stem)) or split_named(folder_of(stem)):
            missing[f"{stem}.jpg"] = split
    return missing


def _lines(
    text: str, settings: _Settings, files: Files, name: str | None
) -> Iterator[tuple[int, Sequence[float], Sequence[float]]]:
    """The class, box and points of each line. As in Ultralytics, a repeated line counts once."""
    seen = {""}
    for number, line in enumerate(text.splitlines(), start=1):
        if (line := line.strip()) not in seen:
            seen.add(line)
            try:
                yield _line(line.split(), settings)
            except ValueError as error:
                raise GolfSwingError(f"{files.where / str(name)}, line {number}: {error}.") from None


def _line(words: Sequence[str], settings: _Settings) -> tuple[int, Sequence[float], Sequence[float]]:
    try:
        values = list(map(float, words))
    except ValueError:
        values = [math.nan]
    if not math.isfinite(sum(values)):
        raise ValueError("write numbers with a decimal point, and spaces between them")
    count, size = settings.kpt_shape or (0, 3)
    if values[0] not in settings.classes:
        raise ValueError(f"there is no class {words[0]}. The classes are {some(settings.classes)}")
    points: list[float] = []
    # CVAT may end a line with the number of a track, and a model with its confidence.
    if len(values) in (5, 6, 5 + count * size, 6 + count * size):
        x, y, width, height = places = values[1:5]
        box = (x - width / 2, y - height / 2, width, height)
        if count and len(values) > 6:
            points = values[5 : 5 + count * size]
            xs, ys = points[::size], points[1::size]
            if size == 2:  # With no flags, (0, 0) or a negative number stands for no point.
                flags = [2 if min(x, y) >= 0 and x + y > 0 else 0 for x, y in zip(xs, ys, strict=True)]
                points = [*chain(*zip(xs, ys, flags, strict=True))]
            # CVAT keeps the place of a point that has no label, however far out it is.
            places += compress(xs + ys, points[2::3] * 2)
    elif not count and len(values) > 6 and len(values) % 2:  # A polygon, or the corners of a turned box.
        places, xs, ys = values[1:], values[1::2], values[2::2]
        box = (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    else:
        wanted = f"a box needs 5{_IF_KEYPOINTS}"
        if count:
            wanted = f"kpt_shape [{count}, {size}] needs {5 + count * size}"
        raise ValueError(f"it has {len(values)} numbers, and {wanted}")
    if max(places) > _FURTHEST:
        hint = "" if count or len(values) < 7 else _IF_KEYPOINTS
        raise ValueError(f"{max(places):g} is no share of the picture's size, from 0 to 1{hint}")
    if min(box[2:]) < 0:
        raise ValueError("the box has a negative width or height")
    return int(values[0]), box, points


def _add_categories(found: PictureSet, settings: _Settings, where: object) -> None:
    """A category for each class that is used. The annotations then give its position, and not its number."""
    annotations, (count, _) = found.annotations, settings.kpt_shape or (0, 3)
    for key in ("flip_idx", "kpt_oks_sigmas"):
        if count and (entries := len(getattr(settings, key))) not in (0, count):
            raise GolfSwingError(f"{where}: {key} has {entries} entries for {count} keypoints.")
    kinds = sorted(annotations.points)
    labelled = {kind: np.flatnonzero((annotations.triples(kind)[..., 2] > 0).any(axis=0)) for kind in kinds}
    used = {kind: int(points.max(initial=-1)) + 1 for kind, points in labelled.items()}
    found.categories = [_category(kind, used, settings, where) for kind in kinds]
    annotations.table["category"] = np.searchsorted(kinds, annotations.table["category"])
    annotations.points = {place: annotations.points[kind] for place, kind in enumerate(kinds)}


def _category(kind: int, used: dict[int, int], settings: _Settings, where: object) -> Category:
    """`used` says for each class how many of a line's keypoints it needs: up to the last that has a label.

    Every line has room for the largest skeleton, and a smaller one, such as a club's, is padded with zeros.
    Its first point is then not the larger one's first point, and gets neither its name nor its flip.
    """
    name, named, (count, _) = settings.classes[kind], settings.kpt_names, settings.kpt_shape or (0, 3)
    if not used[kind]:
        return Category(name)
    padded = used[kind] < max(used.values())
    if isinstance(named, dict):
        largest = (names for names in named.values() if len(names) == count and not padded)
        named = named.get(kind) or next(largest, [])
    if named and not used[kind] <= len(named) <= count:
        raise GolfSwingError(
            f"{where}: kpt_names has {len(named)} entries for the {count} keypoints of {name}."
        )
    names = tuple(named or [""] * (used[kind] if padded else count))
    if len(names) < count:
        return Category(name, names)
    return Category(name, names, flip_order=tuple(settings.flip_idx), sigmas=tuple(settings.kpt_oks_sigmas))
