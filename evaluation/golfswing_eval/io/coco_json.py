"""COCO's two kinds of JSON, results and annotations, read into arrays.

Parsing is most of the time that scoring takes. Each list of keypoints is therefore left as text until it
can be packed into doubles, so that millions of Python floats are never alive at once.
"""

import struct
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import numpy as np

from golfswing.arrays import Floats
from golfswing.files.textfiles import read_json, require_file
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, Problems, some

Id = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
Box = tuple[float, float, float, float]
Points = TypeVar("Points")
Record = TypeVar("Record")


class BoxResult(msgspec.Struct, gc=False):
    image_id: Id
    bbox: Box
    score: float
    category_id: Id | None = None


class KeypointResult(msgspec.Struct, Generic[Points], gc=False):
    image_id: Id
    keypoints: Points
    score: float
    category_id: Id | None = None


class BoxAnnotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: Box
    iscrowd: int | bool = 0


class KeypointAnnotation(msgspec.Struct, Generic[Points], gc=False):
    image_id: Id
    category_id: Id
    bbox: Box
    area: float
    keypoints: Points
    iscrowd: int | bool = 0
    num_keypoints: int = -1


class Image(msgspec.Struct, gc=False):
    id: Id


class Category(msgspec.Struct):
    id: Id
    name: str = ""
    keypoints: list[str] | None = None


class AnnotationFile(msgspec.Struct, Generic[Record]):
    images: list[Image]
    categories: list[Category]
    annotations: list[Record]
    info: Any = None


_NUMBERS = msgspec.json.Decoder(list[float], strict=False)


def read_results(source: Path | Sequence[Any], task: str, problems: Problems) -> dict[str, Any]:
    """A results file, or its list in memory, as a submission's columns. Malformed entries become problems."""
    if task == "pose3d":
        raise GolfSwingError("COCO results hold no 3D poses. Give a table with id and keypoints_3d.")
    fast, plain = (
        (BoxResult, BoxResult)
        if task == "boxes"
        else (KeypointResult[msgspec.Raw], KeypointResult[list[float]])
    )
    records: list[Any] | None = _decode(source, list[fast]) if isinstance(source, Path) else None  # type: ignore[valid-type]
    if records is None:
        items = read_json(source) if isinstance(source, Path) else source
        if not isinstance(items, list | tuple):
            raise GolfSwingError(
                'not COCO results, which are a list: [{"image_id": …, "score": …}, …]. '
                "An annotation file goes after --annotations."
            )
        records = _convert_each(items, plain, problems)

    columns: dict[str, Any] = {}
    if task == "boxes":
        columns["box"] = boxes_of(records)
    else:
        records, columns["keypoints_2d"] = pack_keypoints(records, problems)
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
    fast, plain = (
        (BoxAnnotation, BoxAnnotation)
        if task == "boxes"
        else (KeypointAnnotation[msgspec.Raw], KeypointAnnotation[list[float]])
    )
    file: AnnotationFile[Any] | None = _decode(path, AnnotationFile[fast])  # type: ignore[valid-type]
    if file is None:
        try:
            file = msgspec.convert(read_json(path), AnnotationFile[Any], strict=False)
        except msgspec.ValidationError as error:
            raise GolfSwingError(
                f"{path}: not COCO annotations, which hold images, categories and annotations: {error}."
            ) from None
        problems = Problems()
        file.annotations = _convert_each(file.annotations, plain, problems)
        problems.raise_if_any(path)
    return file


def boxes_of(records: Sequence[Any]) -> Floats:
    return np.frombuffer(b"".join([_packer(4)(*record.bbox) for record in records])).reshape(-1, 4)


def pack_keypoints(records: list[Any], problems: Problems) -> tuple[list[Any], Floats]:
    """The records whose keypoints are well formed, and those keypoints as (N, K, 3)."""
    rows = []
    for record in records:
        numbers = record.keypoints
        if isinstance(numbers, msgspec.Raw):
            try:
                numbers = _NUMBERS.decode(numbers)
            except msgspec.DecodeError:
                numbers = ()
        rows.append(_packer(len(numbers))(*numbers))

    sizes = Counter(map(len, rows))
    usual = next((size for size, _ in sizes.most_common() if size and size % 24 == 0), 0)
    if rows and (len(sizes) > 1 or not usual):
        for size in sorted(sizes, key=sizes.__getitem__, reverse=True)[:10]:
            if size != usual or not usual:
                ids = [record.image_id for record, row in zip(records, rows, strict=True) if len(row) == size]
                found = f"has {size // 8} numbers" if size else "is empty, nested, or holds null or text"
                others = f" ({usual // 8} numbers, as in the other entries)" if usual else ""
                problems.add(
                    f"keypoints {found} at id {some(ids)}. Write one flat list with x, y and a confidence "
                    f"or visibility for each point{others}."
                )
        records = [record for record, row in zip(records, rows, strict=True) if len(row) == usual > 0]
        rows = [row for row in rows if len(row) == usual > 0]
    return records, np.frombuffer(b"".join(rows)).reshape(len(rows), usual // 24, 3)


@cache
def _packer(count: int) -> Any:
    return struct.Struct(f"{count}d").pack


def _decode(path: Path, kind: Any) -> Any:
    """None for a file that needs a closer look: msgspec stops at the first fault, and at Python's NaN."""
    require_file(path, limits.JSON_BYTES)
    content = path.read_bytes()
    if len(content) > limits.PREDICTIONS.most:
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
            faults.setdefault(str(error).replace("`$.", "`"), []).append(number)
    for fault, numbers in list(faults.items())[:20]:
        problems.add(f"entry {some(numbers)}: {fault}.")
    return records
