"""Still pictures: finding, reading and encoding them."""

import glob
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from golfswing.arrays import Bytes
from golfswing.files.sorting import natural_key
from golfswing.files.textfiles import require_file
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}


def list_pictures(folder: Path, pattern: str = ".") -> list[Path]:
    """The pictures that a glob pattern or a subfolder's name selects in `folder`, in counting order."""
    if (folder / pattern).is_dir():
        found = list((folder / pattern).iterdir())
    else:
        # Cameras write .JPG where people type .jpg.
        stem, dot, suffix = pattern.rpartition(".")
        if dot + suffix.lower() in SUFFIXES:
            pattern = stem + dot + "".join(f"[{letter.lower()}{letter.upper()}]" for letter in suffix)
        # Unlike Path.glob, this takes absolute patterns too.
        found = [folder / name for name in glob.glob(pattern, root_dir=folder)]  # noqa: PTH207
    # macOS leaves a "._NAME.jpg" beside each picture on a memory card.
    pictures = [path for path in found if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    if not pictures:
        raise GolfSwingError(f"{folder / pattern}: no pictures ({', '.join(sorted(SUFFIXES))}) found.")
    return sorted(pictures, key=natural_key)


def read_picture(path: Path) -> Bytes:
    """(height, width, 3) BGR, turned as its EXIF tag says."""
    require_file(path, limits.PICTURE_BYTES)
    _refuse_huge(path)
    data = np.fromfile(path, dtype=np.uint8)  # cv2.imread cannot open names in other scripts on Windows.
    picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if picture is None:
        raise GolfSwingError(f"{path}: not a picture, or a damaged one. Copy it again from its source.")
    return np.asarray(picture, dtype=np.uint8)


def _refuse_huge(path: Path) -> None:
    """Pillow reads the header alone. Whether the picture is sound is for the decoder to say."""
    try:
        with suppress(OSError, ValueError, SyntaxError), Image.open(path) as header:
            limits.PICTURE_PIXELS.check(header.width * header.height, path)
    except Image.DecompressionBombError:
        most, remedy = limits.PICTURE_PIXELS.most, limits.PICTURE_PIXELS.remedy
        raise GolfSwingError(f"{path}: it is past the limit of {most:,} pixels. {remedy}") from None


def encode_jpeg(bgr: Bytes, quality: int) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
