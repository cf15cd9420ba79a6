"""COCO JSON, as COCO itself, Roboflow, CVAT, MMPose and our own export write it."""

import hashlib
import math
from array import array
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from typing import Annotated, Any

import msgspec

from golfswing.cli.console import tell
from golfswing_builders.importing.files import Files, folder_of
from golfswing_builders.importing.picture_sets.model import Category, Picture, PictureSet, split_named
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import Manifest

_Id = int | str
_NO_BOX = (math.nan,) * 4
#: So many names are tried to find the folder of a file's pictures.
_TRIED_NAMES = 40


class _Image(msgspec.Struct, gc=False):
    id: _Id
    file_name: str
    width: float | None = None
    height: float | None = None
    # MMPose and PoseTrack write vid_id and frame_id, and MMTracking video_id and frame_id.
    vid_id: _Id | None = None
    video_id: _Id | None = None
    video: _Id | None = None
    frame_id: int | None = None
    frame: int | None = None
    is_labeled: bool = True
    subject: _Id | None = None
    trial: _Id = ""
    camera: _Id = ""
    check: Any = None


class _Video(msgspec.Struct):
    id: _Id
    name: str = ""
    fps: Annotated[float, msgspec.Meta(gt=0)] | None = None


class _Category(msgspec.Struct):
    id: _Id
    name: _Id = ""
    keypoints: list[_Id] | None = None
    skeleton: list[tuple[_Id, _Id]] | None = None
    sigmas: list[Annotated[float, msgspec.Meta(gt=0)]] | None = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: _Id
    category_id: _Id | None = None
    id: _Id | None = None
    bbox: tuple[float, ...] | None = None
    area: float | None = None
    iscrowd: bool | float | None = None
    keypoints: Any = None
    #: Decoded only where there is no bbox.
    segmentation: msgspec.Raw = msgspec.Raw(b"null")
    #: CVAT's hold a `rotation`: degrees about the box's centre.
    attributes: Any = None
    object_index: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0


class _File(msgspec.Struct):
    images: list[_Image]
    #: Decoded one at a time, to save memory.
    annotations: list[msgspec.Raw]
    categories: list[_Category]
    videos: list[_Video] = []
    info: Any = None
    licenses: Any = None
    sha256: str = ""


_decode_annotation = msgspec.json.Decoder(_Annotation, strict=False).decode


def read_coco(files: Files, names: Sequence[str], exported: Manifest | None) -> PictureSet | None:
    """The set in those of the JSON files `names` that are COCO labels, or None if none is.

    `exported` is the release that the folder is our export of, if it is one.
    """
    parsed = {name: file for name in names if (file := _parse(files, name))}
    if not parsed:
        return None
    splits = {name: _split(name, exported) for name in parsed}
    if not exported:
        _keep_fullest(parsed, splits)

    found = PictureSet("coco", list(parsed))
    found.sha256 = hashlib.sha256(ascii([(splits[n], parsed[n].sha256) for n in parsed]).encode()).hexdigest()
    positions: dict[str, int] = {}
    label_files: list[str] = []
    for name in list(parsed):
        file = parsed.pop(name)
        numbers: dict[str, int] = {}
        videos = {str(video.id): video for video in file.videos}
        for image, path in zip(file.images, _locate(files, name, file.images), strict=True):
            if str(image.id) in numbers:
                raise GolfSwingError(f"{files.where / name}: two images have the id {image.id}.")
            if not image.is_labeled:
                numbers[str(image.id)] = -1
                continue
            if path not in positions:
                positions[path] = len(found.pictures)
                found.pictures.append(_picture(image, path, splits[name], positions[path], videos))
                label_files.append(name)
            elif not exported:
                raise _listed_twice(files, path, label_files[positions[path]], name)
            numbers[str(image.id)] = positions[path]
        file.images.clear()
        # Our export has the box of a part with keypoints twice: in `detection`, and in the part's own file.
        skipped = set()
        if exported and name.rpartition("/")[2].startswith("detection_"):
            skipped = set(filter(exported.skeleton.part_indices, exported.skeleton.parts))
        _add_annotations(found, file, numbers, skipped, str(files.where / name))
        _add_credit(found, file)
    _tell_videos_apart(found.pictures, label_files)
    return found


def _parse(files: Files, name: str) -> _File | None:
    text = files.read(name)
    sha256 = hashlib.sha256(text).hexdigest()
    try:
        try:
            keys = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        except msgspec.ValidationError:  # It is no object: perhaps a model's results.
            return None
        except msgspec.DecodeError:  # Python's own parser also takes NaN, and a byte order mark.
            text = msgspec.json.encode(keys := files.json(name))
        if not isinstance(keys, dict) or not {"images", "annotations"} <= keys.keys():
            return None
        if "categories" not in keys and "captions" in name:
            return None
        return msgspec.structs.replace(msgspec.json.decode(text, type=_File, strict=False), sha256=sha256)
    except (ValueError, RecursionError) as error:
        raise GolfSwingError(f"{files.where / name}: not valid COCO labels: {error}.") from None


def _split(name: str, exported: Manifest | None) -> str:
    own = [split for split in (exported.splits if exported else ()) if name.endswith(f"_{split}.json")]
    # PoseTrack's annotations/val/ has files named NUMBER_mpii_test.json.
    subfolder = folder_of(name.partition("annotations/")[2])
    return max(own, key=len, default=None) or split_named(subfolder) or split_named(name) or "test"


def _keep_fullest(parsed: dict[str, _File], splits: dict[str, str]) -> None:
    """Of files for the same pictures, such as `instances` and `person_keypoints`, keep the most keypoints."""
    files = dict(parsed)

    @cache
    def shown(name: str) -> set[str]:
        return {image.file_name for image in files[name].images}

    @cache
    def points(name: str) -> int:
        most = -1  # A file with no annotation gives way to one with boxes.
        for raw in files[name].annotations:
            with suppress(ValueError, TypeError):  # A wrong annotation is refused later, with its place.
                most = max(most, len(_decode_annotation(raw).keypoints or ()))
        return most

    for name in files:
        same_split = (other for other in files if other != name and splits[other] == splits[name])
        rivals = (other for other in same_split if shown(other) & shown(name))
        if fuller := next((other for other in rivals if points(other) > points(name)), None):
            tell(f"Not read: {name}, as {fuller} has fuller labels of the same pictures.")
            del parsed[name]


def _locate(files: Files, name: str, images: Sequence[_Image]) -> list[str]:
    """Where each image lies. All names of a file start from one folder, which the format does not state."""
    paths = [image.file_name.replace("\\", "/").removeprefix("./") for image in images]
    tried = paths[:: len(paths) // _TRIED_NAMES + 1]
    by_last_name: dict[str, list[str]] = {path.rpartition("/")[2].casefold(): [] for path in tried}
    for there in files.sizes:
        by_last_name.get(there.rpartition("/")[2].casefold(), []).append(there)
    # Each match votes for a way to the files: the folders to drop from a name, and those to put before it.
    votes: Counter[tuple[str, str]] = Counter()
    for path in tried:
        for there in by_last_name[path.rpartition("/")[2].casefold()]:
            # A name may also start with folders of the labeller's computer.
            lead, folder = folder_of(path).split("/")[:-1], folder_of(there).split("/")[:-1]
            while lead and folder and lead[-1].casefold() == folder[-1].casefold():
                del lead[-1], folder[-1]
            votes["".join(f"{part}/" for part in lead), "".join(f"{part}/" for part in folder)] += 1
    if not votes:
        return [folder_of(name) + path for path in paths]

    split, subset = split_named(name), name.rpartition("_")[2].removesuffix(".json")

    def rank(way: tuple[str, str]) -> tuple[bool, int, bool, bool]:
        dropped, folder = way
        named = split_named(folder)
        own = (
            folder == folder_of(name) or (named is not None and named == split) or subset in folder.split("/")
        )
        return named in (None, split) or split is None, votes[way], own, not dropped

    best, *others = sorted(votes, key=rank, reverse=True)
    if others and others[0][0] == best[0] and rank(others[0]) == rank(best):
        raise GolfSwingError(
            f"{files.where / name}: its pictures could be those in {best[1] or '.'} or in "
            f"{others[0][1] or '.'}. Move one of those folders away."
        )
    paths = [best[1] + path.removeprefix(best[0]) for path in paths]
    if all(path in files for path in paths):
        return paths
    # They may have been listed on a system that ignores letter case.
    folded = {there.casefold(): there for there in files.sizes}
    return [path if path in files else folded.get(path.casefold(), path) for path in paths]


def _listed_twice(files: Files, path: str, first: str, second: str) -> GolfSwingError:
    if first == second:
        return GolfSwingError(f"{files.where / first}: two images are the file {path}. Keep one.")
    return GolfSwingError(
        f"{files.where}: both {first} and {second} label {path}. A picture belongs to one file and one "
        "split. Remove it from one, or give just the file that you want."
    )


def _picture(image: _Image, path: str, split: str, position: int, videos: dict[str, _Video]) -> Picture:
    numbered = str(image.id).isdecimal() and int(image.id) < 2**63
    picture = Picture(path, split, int(image.id) if numbered else position, check=image.check)
    if image.width and image.height and math.isfinite(image.width * image.height):
        picture.listed_px = _whole_pixels(image.width, image.height)
    picture.frame = image.frame if image.frame_id is None else image.frame_id
    key = next((str(key) for key in (image.vid_id, image.video_id, image.video) if key is not None), "")
    video = videos.get(key)
    picture.video, picture.fps = (video.name or key, video.fps) if video else (key, None)
    if image.subject not in (None, ""):
        picture.clip = str(image.subject).strip(), str(image.trial).strip(), str(image.camera).strip()
    return picture


@lru_cache(64)  # Pictures of one size then share a tuple, which saves memory.
def _whole_pixels(width: float, height: float) -> tuple[int, int]:
    return round(width), round(height)


def _tell_videos_apart(pictures: Sequence[Picture], label_files: Sequence[str]) -> None:
    """If two files both have frame 7 of video 1, each file counts its videos anew."""
    first: dict[tuple[str, int | None], str] = {}
    framed = [
        (p, name) for p, name in zip(pictures, label_files, strict=True) if p.video and p.frame is not None
    ]
    if any(first.setdefault((picture.video, picture.frame), name) != name for picture, name in framed):
        for picture, name in framed:
            picture.video = f"{name}/{picture.video}"


def _add_annotations(
    found: PictureSet, file: _File, pictures: dict[str, int], skipped: set[str], where: str
) -> None:
    """`pictures` has their positions by id, and `skipped` the names of categories to leave out."""
    categories = {str(category.id): category for category in file.categories}
    numbers: dict[str, int] = {}
    for place, raw in enumerate(file.annotations, start=1):
        try:
            one = _decode_annotation(raw)
            if (picture := pictures.get(str(one.image_id))) is None:
                raise ValueError(f"no image has the id {one.image_id}")
            key = str(one.category_id)
            if one.category_id is None and len(categories) == 1:
                (key,) = categories
            if key not in categories:
                raise ValueError(f"no category has the id {one.category_id}")
            if categories[key].name in skipped:
                continue
            points = _points(one.keypoints or ())
            if key not in numbers:
                numbers[key] = _add_category(found, categories[key], len(points) // 3)
            category = found.categories[numbers[key]]
            if points and not category.keypoints:
                unnamed = ("",) * (len(points) // 3)
                category = found.categories[numbers[key]] = replace(category, keypoints=unnamed)
            if len(points) not in (0, 3 * len(category.keypoints)):
                raise ValueError(
                    f"it has {len(points)} keypoint values, and {category.name} has "
                    f"{len(category.keypoints)} keypoints of 3 values each"
                )
            if (box := _box(one)) is _NO_BOX and not points:
                raise ValueError("it has neither a bbox nor keypoints")
        except ValueError as error:
            item = f"number {place}"
            with suppress(ValueError, TypeError, LookupError):
                item = f"with the id {msgspec.json.decode(raw)['id']}"
            raise GolfSwingError(f"{where}: the annotation {item}: {error}. Correct or remove it.") from None
        found.annotations.add(
            picture, numbers[key], box, points, one.area or 0, bool(one.iscrowd), one.object_index
        )


def _points(values: Any) -> Sequence[float]:
    """Some tools write a list for each point, numbers as text, or null for no place."""
    with suppress(TypeError, OverflowError):
        return array("d", values)
    try:
        flat = [value for point in values for value in point] if isinstance(values[0], list) else values
        return array("d", [math.nan if value is None else float(value) for value in flat])
    except (TypeError, ValueError, OverflowError, KeyError):
        raise ValueError("its keypoints are not all numbers") from None


def _box(one: _Annotation) -> Sequence[float]:
    """The upright box round its bbox, or else round its polygons."""
    if not one.bbox:
        with suppress(ValueError):  # There are none, or it has a mask.
            polygons = msgspec.json.decode(one.segmentation, type=list[list[float]])
            xs, ys = ([value for polygon in polygons for value in polygon[axis::2]] for axis in (0, 1))
            return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
        return _NO_BOX
    if len(one.bbox) != 4 or not math.isfinite(sum(one.bbox)) or min(one.bbox[2:]) < 0:
        raise ValueError(f"its bbox is not x, y, width and height: {list(one.bbox)}")
    if not (isinstance(one.attributes, dict) and one.attributes.get("rotation")):
        return one.bbox
    x, y, width, height = one.bbox
    angle = math.radians(msgspec.convert(one.attributes["rotation"], float, strict=False))
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    across, down = width * cos + height * sin, width * sin + height * cos
    return x + (width - across) / 2, y + (height - down) / 2, across, down


def _add_category(found: PictureSet, listed: _Category, points: int) -> int:
    """Its position in the set. Files may number their categories differently, so the name counts."""
    names = tuple(map(str, listed.keypoints or [""] * points))
    links = [(str(a), str(b)) for a, b in listed.skeleton or ()]
    # COCO counts the ends of links from 1. Some files count from 0, or give names.
    first = 0 if any("0" in link for link in links) else 1
    places = {name: k for k, name in enumerate(names)} | {str(k + first): k for k in range(len(names))}
    if not places.keys() >= {end for link in links for end in link}:
        links = []  # They are another skeleton's: CrowdPose's files have COCO's.
    category = Category(
        str(listed.name or listed.id),
        names,
        tuple((places[a], places[b]) for a, b in links),
        sigmas=tuple(listed.sigmas or ()),
    )
    if len(category.sigmas) not in (0, len(names)):
        raise ValueError(f"its category has {len(category.sigmas)} sigmas for {len(names)} keypoints")
    for number, known in enumerate(found.categories):
        if known.name == category.name:
            if known.keypoints and names and known.keypoints != names:
                raise ValueError(
                    f"{known.name} has other keypoints in an earlier file: {some(known.keypoints)}"
                )
            found.categories[number] = known if known.keypoints else category
            return number
    found.categories.append(category)
    return len(found.categories) - 1


def _add_credit(found: PictureSet, file: _File) -> None:
    info = file.info if isinstance(file.info, dict) else {}
    title, url, author = (str(info.get(key) or "").strip() for key in ("description", "url", "contributor"))
    # Roboflow fills these with words about itself.
    found.title = found.title or ("" if title.startswith("Exported from roboflow") else title)
    found.url = found.url or ("" if url.endswith("/undefined") else url)
    found.authors = found.authors or ((author,) if author else ())
    licenses = file.licenses if isinstance(file.licenses, list) else []
    names = (str(one.get("name") or "").strip() for one in licenses if isinstance(one, dict))
    found.licenses = tuple(dict.fromkeys([*found.licenses, *filter(None, names)]))
    if info.get("origin") == "simulated":
        found.origin = "simulated"
