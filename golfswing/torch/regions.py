"""The part of a frame that its crops can reach, as a JPEG that is much quicker to decode than the frame.

A region is the map (3, 3) from its pixels to the frame's, as doubles, and then its JPEG.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.crops import placing, warp
from golfswing.torch.framing import Framing

# Pixels of a region for each pixel of a crop, in the order tried. Sharp or noisy frames need more.
_DENSITIES = (1.5, 1.75, 2, 2.5, 3, 4)
_QUALITY, _UNCHANGED_QUALITIES = 80, (90, 97)
# Trial crops must reach this, which leaves the others a margin over 35 dB.
_LEAST_PSNR_DB = 36.5
_TRIALS = ((-1, 0, 0, 0.5), (1, 1, 1, -1), (0, -1, -1, 1))
_SHIFTED_TRIALS = ((-1, 1, 1, 0.3), (-1, 1, -1, -0.3), (-1, -1, 1, 0.7), (-1, -1, -1, -0.7))
_LARGEST_SHARE = 1 / 3
_MAP_BYTES = 72

#: Part of the cache's key. Raise the number with any change to this module that changes a region.
METHOD = f"2, OpenCV {cv2.__version__}"


def make_region(rgb: Bytes, frame_bytes: int, box: Floats, framing: Framing) -> bytes:
    """The smallest region whose crops are close to the frame's own; empty if that would save little."""
    changes: tuple[tuple[float, ...], ...] = _TRIALS if any(framing.jitter) else _TRIALS[:1]
    changes += _SHIFTED_TRIALS if any(framing.jitter[1:3]) else ()
    trials = [framing.placement(box, np.array(change)) for change in changes]
    wanted = [warp(rgb, trial, framing.size_px) for trial in trials]
    for region in _candidates(rgb, box, framing):
        if len(region) > frame_bytes * _LARGEST_SHARE:
            break
        picture, image_from_region = _unpack(region)
        found = (warp(picture, trial @ image_from_region, framing.size_px) for trial in trials)
        if all(cv2.PSNR(a, b) >= _LEAST_PSNR_DB for a, b in zip(found, wanted, strict=True)):
            return region
    return b""


def cut_from_region(region: bytes, placement: Floats, size_px: tuple[int, int]) -> Bytes:
    """The RGB crop that a map from the frame gives, cut from that frame's region."""
    picture, image_from_region = _unpack(region)
    return warp(picture, placement @ image_from_region, size_px)


def _candidates(rgb: Bytes, box: Floats, framing: Framing) -> Iterator[bytes]:
    if not any(framing.jitter):  # There is only one crop, and its mirror image.
        placement = framing.placement(box, np.zeros(4))
        crop, sampling = warp(rgb, placement, framing.size_px), cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
        yield from (_pack(crop, placement, quality, sampling) for quality in _UNCHANGED_QUALITIES)
        return
    centre, reach = box[:2] + box[2:] / 2, framing.reach(box)
    for density in _DENSITIES:
        step = max(framing.zoom(box) / density, 1)
        margin = step + 1  # Interpolation reads the next pixel too.
        low = np.maximum(np.floor(centre - reach - margin), 0).astype(int)
        high = np.minimum(np.ceil(centre + reach + margin) + 1, rgb.shape[1::-1]).astype(int)
        if (high <= low).any():
            return
        size = np.ceil((high - low) / step).astype(int)
        picture = np.asarray(cv2.resize(rgb[low[1] : high[1], low[0] : high[0]], size.tolist()), np.uint8)
        placement = placing(low - 0.5, np.full(2, -0.5), size / (high - low))
        yield _pack(picture, placement, _QUALITY, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420)
        if step == 1:
            return


def _pack(rgb: Bytes, placement: Floats, quality: int, sampling: int) -> bytes:
    settings = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), settings)[1]
    return np.linalg.inv(placement).astype("<f8").tobytes() + jpeg.tobytes()


def _unpack(region: bytes) -> tuple[Bytes, Floats]:
    return decode_rgb(region[_MAP_BYTES:]), np.frombuffer(region, "<f8", 9).reshape(3, 3)


def decode_rgb(file: bytes) -> Bytes:
    """(height, width, 3), turned as its EXIF tag says: labels are of the picture as it is shown."""
    return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
