"""What the picture files themselves say. Only their headers are decoded."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from xxhash import xxh3_64_intdigest

from golfswing.arrays import Floats, Ints, Mask
from golfswing.cli.progress import with_bar
from golfswing_builders.importing.files import Files
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, naming
from golfswing_schemas.manifest import PictureSuffix

PICTURE_NAME = r".*\.(jpe?g|jfif|mpo|png|webp|bmp|tiff?|heic|heif|avif|dng)"
_SUFFIXES: dict[str, PictureSuffix] = {
    "JPEG": ".jpg",
    "PNG": ".png",
    "WEBP": ".webp",
    "BMP": ".bmp",
    "TIFF": ".tif",
}
_FORMATS = tuple(_SUFFIXES)
#: A JPEG or PNG file that ends so was not cut short.
_ENDS = (b"\xff\xd9", b"IEND\xaeB`\x82")
_PNG_TAG_SIGNS = (b"eXIf", b"Raw profile type exif", b"tiff:Orientation")


@dataclass(frozen=True, eq=False)
class Headers:
    """An entry for each picture. One that is not `present` has a size of 0."""

    present: Mask
    #: Width and height (N, 2) as stored, before any turn.
    stored_px: Ints
    #: EXIF's orientation, from 1 to 8.
    orientation: Ints
    suffixes: list[PictureSuffix]
    #: Quick hashes of the files, which show whether a set has changed.
    hashes: NDArray[np.uint64]

    @property
    def shown_px(self) -> Ints:
        return np.where(self.orientation[:, None] > 4, self.stored_px[:, ::-1], self.stored_px)


class _Header(NamedTuple):
    #: Width, height and orientation.
    facts: tuple[int, int, int]
    suffix: PictureSuffix
    #: Of a JPEG file, all that comes before the pixels.
    start: bytes


def read_headers(files: Files, names: Sequence[str]) -> Headers:
    """Refuses a file that is no picture, or is cut short."""
    count = len(names)
    present = np.array([name in files for name in names], bool)
    facts, hashes = np.tile([0, 0, 1], (count, 1)), np.zeros(count, np.uint64)
    suffixes: list[PictureSuffix] = [".jpg"] * count
    last = None
    with warnings.catch_warnings(action="ignore"):  # Pillow warns of large pictures, and of odd EXIF data.
        for index in with_bar(np.flatnonzero(present).tolist(), "Reading pictures"):
            data = files.read(names[index], limits.PICTURE_BYTES)
            # JPEG files from one program start alike, and need not be parsed again.
            if not (last and last.start and data.startswith(last.start) and data.endswith(_ENDS[0])):
                with naming(files.where / names[index]):
                    last = _header(data)
            facts[index], suffixes[index], hashes[index] = last.facts, last.suffix, xxh3_64_intdigest(data)
    return Headers(present, facts[:, :2], facts[:, 2], suffixes, hashes)


def _header(data: bytes) -> _Header:
    try:
        image = Image.open(file := io.BytesIO(data), formats=_FORMATS)
        start = data[: file.tell()] if image.format == "JPEG" else b""
        limits.PICTURE_PIXELS.check(image.width * image.height)
        turn = _orientation(image, data)
        # Pillow gives a TIFF's size as shown, and any other's as stored.
        width, height = image.size[::-1] if image.format == "TIFF" and turn > 4 else image.size
        if not data.endswith(_ENDS):
            image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise GolfSwingError(
            "not a whole JPEG, PNG, WebP, BMP or TIFF picture. Copy it again from its source, or convert it."
        ) from None
    return _Header((width, height, turn), _SUFFIXES.get(image.format or "", ".jpg"), start)


def _orientation(image: Image.Image, data: bytes) -> int:
    """Refuses a turn that Pillow makes, for `load_dataset`, and OpenCV does not, for everything else."""
    # Pillow decodes a whole PNG to look for tags, as they may follow the pixels.
    if image.format == "PNG" and not any(sign in data for sign in _PNG_TAG_SIGNS):
        return 1
    turn = image.getexif().get(ExifTags.Base.Orientation)
    if not isinstance(turn, int) or not 2 <= turn <= 8:
        return 1
    exif = Image.Exif()
    exif.load(image.info.get("exif", b""))
    if image.format != "TIFF" and ExifTags.Base.Orientation not in exif:
        raise GolfSwingError(
            "a tag outside its EXIF data (XMP, or PNG text) turns it in some programs and not in others. "
            "Save it without that tag, the way up that it was labelled."
        )
    return turn


def as_shown(points: Floats, orientation: Ints, stored_px: Ints) -> Floats:
    """Points (N, K, 2) of N stored pictures, in those pictures once they are turned as their tags say."""
    mirrored = np.column_stack([np.isin(orientation, (2, 3, 7, 8)), np.isin(orientation, (3, 4, 6, 7))])
    points = np.where(mirrored[:, None], stored_px[:, None] - points, points)
    return np.where(orientation[:, None, None] > 4, points[..., ::-1], points)
