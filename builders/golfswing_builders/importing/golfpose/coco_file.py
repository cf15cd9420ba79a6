"""One of the authors' COCO files, checked, by image and part."""

import posixpath
from collections import Counter
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, ValidationError

from golfswing.exporting.golfpose_layout import IMAGES, SIDE_FILE
from golfswing_builders.importing.files import Files
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import GOLFPOSE

_CLASS_NAMES: dict[str, str] = {"person": "golfer", "golfer": "golfer", "club": "club"}


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class _Image(_Entry):
    id: Annotated[int, Field(ge=0, lt=2**63)]
    file_name: str


class _Category(_Entry):
    id: int
    name: str
    keypoints: list[str] = []


class Annotation(_Entry):
    image_id: int
    category_id: int
    bbox: tuple[float, float, NonNegativeFloat, NonNegativeFloat]
    area: NonNegativeFloat
    iscrowd: bool = False
    keypoints: list[float] = []


class _Coco(_Entry):
    images: list[_Image]
    annotations: list[Annotation]
    categories: list[_Category]


@dataclass(frozen=True)
class CocoFile:
    """Images go by their `file_name`, the one thing that the four files of a split must share."""

    name: str
    kind: str
    ids: dict[str, int]
    categories: dict[int, str]
    annotations: dict[tuple[str, str], Annotation]


def read_coco_file(files: Files, name: str, kind: str) -> CocoFile:
    try:
        coco = _Coco.model_validate(files.json(name))
    except ValidationError as error:
        wrong = [
            f"{'.'.join(map(str, item['loc'])) or 'the file'} ({item['msg']})" for item in error.errors()
        ]
        raise GolfSwingError(f"{files.where / name}: not COCO annotations: {some(wrong)}.") from None

    problems = Problems()

    def refuse(what: str, items: list[object]) -> None:
        if items:
            problems.add(f"{what}: {some(items)}.")

    paths = [posixpath.normpath(image.file_name.replace("\\", "/")) for image in coco.images]
    # The authors' configurations look under images/, but a name may also spell that folder out.
    paths = [path if f"{IMAGES}/{path}" in files else path.removeprefix(f"{IMAGES}/") for path in paths]
    ids = [image.id for image in coco.images]
    refuse(
        "images that lie outside images/",
        [repr(p) for p in paths if p.startswith(("/", "../")) or ":" in p[:2]],
    )
    refuse("images that are listed twice", [repr(path) for path, n in Counter(paths).items() if n > 1])
    refuse("ids that several images have", [number for number, n in Counter(ids).items() if n > 1])
    path_of, categories = dict(zip(ids, paths, strict=True)), _categories(coco, kind, problems)

    usable = [a for a in coco.annotations if a.image_id in path_of and a.category_id in categories]
    if SIDE_FILE in files:  # In our own exports, a crowd stands for a box that is not known.
        usable = [annotation for annotation in usable if not annotation.iscrowd]
    keys = [(path_of[a.image_id], categories[a.category_id]) for a in usable]
    refuse(
        "annotations of image ids that are not listed",
        [a.image_id for a in coco.annotations if a.image_id not in path_of],
    )
    refuse(
        "annotations of categories that are not known",
        [*sorted({a.category_id for a in coco.annotations} - categories.keys())],
    )
    refuse("crowds, which a release cannot hold, in the images", [a.image_id for a in usable if a.iscrowd])
    refuse(
        "images with two annotations of one class, which a release cannot hold",
        [repr(path) for (path, _), n in Counter(keys).items() if n > 1],
    )
    if kind != "detection":
        count = len(GOLFPOSE.names(kind))
        refuse(
            f"annotations that are not {count} keypoints (x, y, and 0, 1 or 2), in the images",
            [a.image_id for a in usable if len(a.keypoints) != 3 * count or {*a.keypoints[2::3]} - {0, 1, 2}],
        )
    problems.raise_if_any(files.where / name)
    return CocoFile(
        name, kind, dict(zip(paths, ids, strict=True)), categories, dict(zip(keys, usable, strict=True))
    )


def _categories(coco: _Coco, kind: str, problems: Problems) -> dict[int, str]:
    """By name, as the authors' ids are not known. In a file of keypoints, the file tells the part."""
    if kind == "detection":
        named = {category.id: category.name.strip().casefold() for category in coco.categories}
        if unknown := [repr(name) for name in named.values() if name not in _CLASS_NAMES]:
            problems.add(f"the classes must be 'person' and 'club', not {some(unknown)}.")
        return {number: _CLASS_NAMES[name] for number, name in named.items() if name in _CLASS_NAMES}
    ours = GOLFPOSE.names(kind)
    for category in coco.categories:
        if category.keypoints != ours and sorted(category.keypoints) == sorted(ours):
            problems.add(f"the keypoints are in another order than the paper's: {', '.join(ours)}.")
    return {category.id: kind for category in coco.categories}
