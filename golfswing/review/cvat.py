"""CVAT's files: the definition of a skeleton, "CVAT for images 1.1", and its "COCO Keypoints 1.0" export."""

import html
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.files.textfiles import require_file
from golfswing.view.drawing import keypoint_colours
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, naming, some, suggest
from golfswing_schemas.skeleton import Skeleton, Visibility

_EXPORT = 'Export the task as "CVAT for images 1.1".'
#: What reading another or a damaged file may raise.
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError),
    *(ElementTree.ParseError, zipfile.BadZipFile, zlib.error, EOFError),
)
#: For each point of a skeleton, by its name: x, y and COCO's flag.
_Points = dict[str, tuple[float, float, int]]
#: A picture's name, its size, and its skeletons.
_Picture = tuple[str, tuple[int, int] | None, list[_Points]]


@dataclass(frozen=True, eq=False)
class Annotation:
    """The skeleton in one picture. `points` (K, 2) is NaN where CVAT says "outside"."""

    points: Floats
    #: (K,): CVAT's "occluded".
    hidden: Mask
    size_px: tuple[int, int] | None


def skeleton_label(skeleton: Skeleton, pose: Floats) -> dict[str, Any]:
    """The skeleton as CVAT's Raw editor takes a label. `pose` (K, 2) is how a new one looks."""
    # CVAT draws a skeleton in a square of 100, and finds its points by these attributes.
    middle, side = (pose.min(axis=0) + pose.max(axis=0)) / 2, max(np.ptp(pose, axis=0).max(), 1)
    xs, ys = (50 + 90 * (pose - middle) / side).T
    edges = [
        f'<line x1="{xs[a]:.2f}" y1="{ys[a]:.2f}" x2="{xs[b]:.2f}" y2="{ys[b]:.2f}" '
        f'data-type="edge" data-node-from="{a + 1}" data-node-to="{b + 1}"></line>'
        for a, b in skeleton.link_indices()
    ]
    nodes = [
        f'<circle r="0.75" cx="{x:.2f}" cy="{y:.2f}" data-type="element node" data-element-id="{number}" '
        f'data-node-id="{number}" data-label-name="{html.escape(name)}"></circle>'
        for number, (name, x, y) in enumerate(zip(skeleton.keypoints, xs, ys, strict=True), start=1)
    ]
    points = [
        {"name": name, "type": "points", "color": f"#{red:02x}{green:02x}{blue:02x}", "attributes": []}
        for name, (blue, green, red) in zip(skeleton.keypoints, keypoint_colours(skeleton), strict=True)
    ]
    label = {"name": skeleton.whole, "type": "skeleton", "color": "#ffffff", "attributes": []}
    return label | {"sublabels": points, "svg": "\n".join(edges + nodes)}


def write_annotations(
    path: Path, annotations: Mapping[str, Annotation], guessed: Mapping[str, Floats], label: Mapping[str, Any]
) -> None:
    """Write each picture's skeleton. A point that is NaN is "outside", at its place in `guessed`."""
    root = ElementTree.Element("annotations")
    ElementTree.SubElement(root, "version").text = "1.1"
    meta = _add(ElementTree.SubElement(root, "meta"), "task", size=str(len(annotations)), mode="annotation")
    listed = ElementTree.SubElement(meta, "labels")
    _add(listed, "label", **{key: label[key] for key in ("name", "color", "type", "svg")})
    for point in label["sublabels"]:
        _add(listed, "label", **{key: point[key] for key in ("name", "color", "type")}, parent=label["name"])
    for number, (name, one) in enumerate(annotations.items()):
        width, height = map(str, one.size_px or ())
        image = ElementTree.SubElement(root, "image", id=str(number), name=name, width=width, height=height)
        shape = ElementTree.SubElement(image, "skeleton", label=label["name"], source="auto", z_order="0")
        outside = np.isnan(one.points[:, 0])
        for index, (x, y) in enumerate(np.where(outside[:, None], guessed[name], one.points)):
            flags = {"outside": f"{outside[index]:d}", "occluded": f"{one.hidden[index]:d}"}
            ElementTree.SubElement(
                shape, "points", flags, label=label["sublabels"][index]["name"], points=f"{x:.2f},{y:.2f}"
            )
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _add(element: ElementTree.Element, tag: str, /, **fields: str) -> ElementTree.Element:
    """A new child, with an element of text for each field."""
    child = ElementTree.SubElement(element, tag)
    for name, text in fields.items():
        ElementTree.SubElement(child, name).text = text
    return child


def read_annotations(path: Path, skeleton: Skeleton) -> dict[str, Annotation]:
    """By picture, what CVAT exported: its zip file, that file unpacked, or the .xml or .json file in it."""
    annotations: dict[str, Annotation] = {}
    with naming(path):
        try:
            for name, size_px, shapes in _pictures(path):
                if name in annotations:
                    raise GolfSwingError(f"{name} is listed twice. Give one export at a time.")
                if len(shapes) > 1:
                    raise GolfSwingError(f"{name} has several skeletons. Keep the subject's alone.")
                annotations[name] = _annotation(name, size_px, shapes[0] if shapes else {}, skeleton)
        except _DAMAGE as error:
            raise GolfSwingError(f"not an export from CVAT, or damaged ({error}). {_EXPORT}") from None
        if not any(np.isfinite(one.points).any() for one in annotations.values()):
            raise GolfSwingError(f"it has no picture with a skeleton. {_EXPORT}")
    return annotations


def _pictures(path: Path) -> Iterator[_Picture]:
    for suffix, content in _files(path):
        yield from _xml(content) if suffix == ".xml" else _coco(json.loads(content))


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    """The ending and the content of each file of annotations."""
    if path.suffix.lower() == ".zip":
        require_file(path)
        with zipfile.ZipFile(path) as archive:
            members = [one for one in archive.infolist() if _holds_annotations(Path(one.filename))]
            limits.JSON_BYTES.check(sum(member.file_size for member in members))
            yield from ((Path(one.filename).suffix.lower(), archive.read(one)) for one in members)
        return
    for file in sorted(filter(_holds_annotations, path.rglob("*"))) if path.is_dir() else [path]:
        require_file(file, limits.JSON_BYTES)
        yield file.suffix.lower(), file.read_bytes()


def _holds_annotations(path: Path) -> bool:
    is_coco = path.suffix.lower() == ".json" and path.parent.name == "annotations"
    return not path.name.startswith(".") and (is_coco or path.suffix.lower() == ".xml")


def _xml(content: bytes) -> Iterator[_Picture]:
    root = ElementTree.fromstring(content)
    if root.find("track") is not None:
        raise GolfSwingError(f'it is in the format "CVAT for video", which names no pictures. {_EXPORT}')
    for image in root.iterfind("image"):
        shapes = [dict(map(_xml_point, shape.iterfind("points"))) for shape in image.iterfind("skeleton")]
        yield image.attrib["name"], _size(image.attrib), shapes


def _xml_point(point: ElementTree.Element) -> tuple[str, tuple[float, float, int]]:
    x, y = map(float, point.attrib["points"].split(","))
    flag = Visibility.HIDDEN if point.get("occluded") == "1" else Visibility.IN_VIEW
    return point.attrib["label"], (x, y, Visibility.ABSENT if point.get("outside") == "1" else flag)


def _coco(data: Any) -> Iterator[_Picture]:
    names = {category["id"]: category.get("keypoints") for category in data["categories"]}
    shapes: dict[int, list[_Points]] = {}
    for one in data["annotations"]:
        if one.get("keypoints") and not one.get("iscrowd"):
            triples = [(x, y, int(v)) for x, y, v in np.array(one["keypoints"], float).reshape(-1, 3)]
            points = dict(zip(names[one["category_id"]], triples, strict=True))
            shapes.setdefault(one["image_id"], []).append(points)
    for image in data["images"]:
        yield str(image["file_name"]), _size(image), shapes.get(image["id"], [])


def _size(image: Mapping[str, Any]) -> tuple[int, int] | None:
    return (int(image["width"]), int(image["height"])) if image.get("width") else None


def _annotation(name: str, size_px: tuple[int, int] | None, shape: _Points, skeleton: Skeleton) -> Annotation:
    if unknown := [point for point in shape if point not in skeleton.keypoints]:
        hint = suggest(unknown[0], skeleton.keypoints)
        raise GolfSwingError(f"{name} has the points {some(unknown)}, which {skeleton.name} lacks. {hint}")
    if shape and (lacking := [point for point in skeleton.keypoints if point not in shape]):
        raise GolfSwingError(f"{name} lacks the points {some(lacking)}. Use the skeleton of labels.json.")
    values = np.array([shape.get(point, (0, 0, Visibility.ABSENT)) for point in skeleton.keypoints], float)
    known = values[:, 2] > Visibility.ABSENT
    if not (np.abs(values[known, :2]) < 1e6).all():
        raise GolfSwingError(f"{name} has a point whose place is no number of pixels. {_EXPORT}")
    return Annotation(
        np.where(known[:, None], values[:, :2], np.nan), values[:, 2] == Visibility.HIDDEN, size_px
    )
