"""COCO's two kinds of JSON, results and annotations, read into arrays.

Parsing is most of the time that scoring takes. Each list of keypoints is packed into bytes as soon as it is
parsed, so that millions of Python floats are never alive at once.
"""

import math
import struct
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.files.textfiles import read_json, require_file
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.submission import FACT_COLUMNS, POINT_COUNTS

Id = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
Box = tuple[float, float, float, float]
Record = TypeVar("Record")


def _pack_points(record: Any) -> None:
    """Replace a new record's `keypoints` with the bytes of their doubles."""
    record.keypoints = _packer(len(record.keypoints))(*record.keypoints)


class _Result(msgspec.Struct, gc=False, kw_only=True):
    """The first entry of a list may hold the `FACT_COLUMNS`."""

    given: Any = None
    trained_on: Any = None
    weights_sha256: Any = None
    keypoint_names: Any = None
    ids_from: Any = None


class BoxResult(_Result, gc=False):
    image_id: Id
    bbox: Box
    score: float
    category_id: Id | None = None


class KeypointResult(_Result, gc=False):
    image_id: Id
    score: float
    keypoints: tuple[float, ...] = ()
    category_id: Id | None = None

    def __post_init__(self) -> None:
        _pack_points(self)


class BoxAnnotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: Box
    iscrowd: int | bool = 0


class KeypointAnnotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: Box
    #: A class without keypoints may lack both.
    area: float = math.nan
    keypoints: tuple[float, ...] = ()
    iscrowd: int | bool = 0
    num_keypoints: int = -1

    def __post_init__(self) -> None:
        _pack_points(self)


class Image(msgspec.Struct, gc=False):
    id: Id
    width: float | None = None
    height: float | None = None
    check: Any = None


class Category(msgspec.Struct):
    id: Id
    name: str = ""
    keypoints: list[str] | None = None
    sigmas: list[Annotated[float, msgspec.Meta(ge=1e-6)]] | None = None


class AnnotationFile(msgspec.Struct, Generic[Record]):
    images: list[Image]
    categories: list[Category]
    annotations: list[Record]
    info: Any = None


_POINT_BYTES = 3 * 8
_FLAT_LIST = "Write one flat list with x, y and a confidence or visibility for each point"


def read_results(source: Path | Sequence[Any], task: str, problems: Problems) -> dict[str, Any]:
    """A results file, or its list in memory, as a submission's columns. Malformed entries become problems."""
    if task == "pose3d":
        raise GolfSwingError("COCO results hold no 3D poses. Give a table with id and keypoints_3d.")
    kind = BoxResult if task == "boxes" else KeypointResult
    records: list[Any] | None = _decode(source, list[kind]) if isinstance(source, Path) else None  # type: ignore[valid-type]
    if records is None:
        items = read_json(source) if isinstance(source, Path) else source
        if not isinstance(items, list | tuple):
            raise GolfSwingError(
                'not COCO results, which are a list: [{"image_id": …, "score": …}, …]. '
                "An annotation file goes after --annotations."
            )
        records = _convert_each(items, kind, problems)

    columns = {key: fact for key in FACT_COLUMNS if records and (fact := getattr(records[0], key))}
    if task == "boxes":
        columns["box"] = boxes_of(records)
    else:
        records, columns["keypoints_2d"], counts = keypoints_of(records, problems)
        if len(counts) and not counts.any():
            problems.add("no entry has keypoints. For boxes, run `golfswing-eval boxes`.")
        columns[POINT_COUNTS] = counts
    columns["id"] = np.array([record.image_id for record in records], np.int64)
    columns["score"] = np.array([record.score for record in records], np.float64)
    categories = [record.category_id for record in records]
    if None not in categories:
        columns["category"] = np.array(categories, np.int64)
    elif set(categories) != {None}:
        lacking = [record.image_id for record in records if record.category_id is None]
        problems.add(f"no category_id at id {some(lacking)}, though other entries have one. Add it.")
    return columns


def read_annotations(path: Path, task: str) -> AnnotationFile[Any]:
    kind = BoxAnnotation if task == "boxes" else KeypointAnnotation
    file: AnnotationFile[Any] | None = _decode(path, AnnotationFile[kind])  # type: ignore[valid-type]
    if file is None:
        try:
            file = msgspec.convert(read_json(path), AnnotationFile[Any], strict=False)
        except msgspec.ValidationError as error:
            raise GolfSwingError(
                f"{path}: not COCO annotations, which hold images, categories and annotations: {error}."
            ) from None
        problems = Problems()
        file.annotations = _convert_each(file.annotations, kind, problems)
        problems.raise_if_any(path)
    return file


def boxes_of(records: Sequence[Any]) -> Floats:
    return np.frombuffer(b"".join([_packer(4)(*record.bbox) for record in records])).reshape(-1, 4)


def keypoints_of(
    records: list[Any], problems: Problems, blanks: bool = False
) -> tuple[list[Any], Floats, Ints]:
    """The records whose keypoints are well formed, those keypoints as (N, K, 3), and each record's number.

    Classes may differ in their number of points, and the shorter are padded with 0. With `blanks`, a record
    may have none though its class has.
    """
    rows = [record.keypoints for record in records]
    sizes = np.array([*map(len, rows)], np.int64)
    if len(sizes) and (sizes.min() < sizes.max() or sizes[0] % _POINT_BYTES):
        valid = _well_formed(records, sizes, blanks, problems)
        records, sizes = [*compress(records, valid)], sizes[valid]
        longest = int(sizes.max(initial=0))
        limits.TABLE_BYTES.check(len(sizes) * longest)
        rows = [row.ljust(longest, b"\0") for row in compress(rows, valid)]
    counts = sizes // _POINT_BYTES
    return records, np.frombuffer(bytearray().join(rows)).reshape(len(rows), counts.max(initial=0), 3), counts


def _well_formed(records: list[Any], sizes: Ints, blanks: bool, problems: Problems) -> list[bool]:
    """Whether each record has the number of points that most of its class have. The others are problems."""
    kinds = [(record.category_id, size) for record, size in zip(records, sizes.tolist(), strict=True)]
    usual: dict[object, int] = {}
    for (category, size), _ in Counter(kinds).most_common():
        if size and size % _POINT_BYTES == 0:
            usual.setdefault(category, size)
    odd = [kind for kind in dict.fromkeys(kinds) if kind[1] != usual.get(kind[0], 0)]
    odd = [(category, size) for category, size in odd if size or not blanks]
    for category, size in odd[:10]:
        ids = [one.image_id for one, kind in zip(records, kinds, strict=True) if kind == (category, size)]
        others = f" ({usual[category] // 8} numbers, as in the other entries)" if category in usual else ""
        problems.add(f"keypoints has {size // 8} numbers at id {some(ids)}. {_FLAT_LIST}{others}.")
    faulty = set(odd)
    return [kind not in faulty for kind in kinds]


@cache
def _packer(count: int) -> Any:
    return struct.Struct(f"{count}d").pack


def _decode(path: Path, kind: Any) -> Any:
    """None for a file that needs a closer look: msgspec stops at the first fault, and at Python's NaN."""
    require_file(path, limits.JSON_BYTES)
    content = path.read_bytes()
    if len(content) > len("{},") * limits.PREDICTIONS.most:
        limits.PREDICTIONS.check(content.count(b"{"), path)
    try:
        return msgspec.json.decode(content, type=kind, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def _convert_each(items: Sequence[Any], kind: Any, problems: Problems) -> list[Any]:
    records = []
    faults: dict[str, list[int]] = {}
    for number, item in enumerate(items, 1):
        if isinstance(item, dict):  # Lists made in Python often hold numpy's arrays and numbers.
            item = {key: value.tolist() if hasattr(value, "tolist") else value for key, value in item.items()}
        try:
            records.append(msgspec.convert(item, kind, strict=False))
        except msgspec.ValidationError as error:
            fault = str(error).replace("`$.", "`")
            if "`keypoints" in fault:
                fault = f"keypoints is nested, or holds null or text. {_FLAT_LIST}"
            faults.setdefault(fault, []).append(number)
    for fault, numbers in list(faults.items())[:20]:
        problems.add(f"entry {some(numbers)}: {fault}.")
    return records
