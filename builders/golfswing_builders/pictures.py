"""Still pictures: finding, reading and encoding them."""

import glob
import re
from pathlib import Path

import cv2
import numpy as np

from golfswing.arrays import Bytes
from golfswing.textfiles import require_file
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
    return sorted(pictures, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)), path))


def read_picture(path: Path) -> Bytes:
    """(height, width, 3) BGR, turned as its EXIF tag says."""
    require_file(path)
    data = np.fromfile(path, dtype=np.uint8)  # cv2.imread cannot open names in other scripts on Windows.
    picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if picture is None:
        raise GolfSwingError(f"{path}: not a picture, or a damaged one. Copy it again from its source.")
    return np.asarray(picture, dtype=np.uint8)


def encode_jpeg(bgr: Bytes, quality: int) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
