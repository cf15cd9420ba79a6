"""C3D files.

ezc3d reads the parameters. The samples are unpacked here, because ezc3d 1.7.2 silently returns fewer frames
of a cut file, and loses step in a file whose ANALOG group is wrong.
"""

import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ezc3d
import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.units import to_metres
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units

BLOCK = 512
#: The header counts frames in 16 bits, and holds this number for any beyond.
LAST_HEADER_FRAME = 0xFFFF
_KEY, _INTEL, _DEC, _MIPS = 0x50, 84, 85, 86
_NOT_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
_AGAIN = "Copy or export it again."

Group = dict[str, Any]


@dataclass(frozen=True)
class _Header:
    points: int
    analog_words: int
    first_frame: int
    last_frame: int
    data_offset: int
    is_dec: bool


def read_c3d(path: Path, units: Units | None) -> Markers:
    content = path.read_bytes()
    header = _header(content)
    point, analog, trial = _parameters(path)
    rate_hz, scale = _number(point, "RATE"), _number(point, "SCALE")
    if rate_hz <= 0 or not scale:
        raise GolfSwingError(f"its frame rate ({rate_hz:g}) or scale ({scale:g}) is not valid. {_AGAIN}")
    first, frames = _span(header, point, trial)
    analog_words = round(_number(analog, "USED") * _number(analog, "RATE") / rate_hz)
    positions = _positions(content, header, frames, scale, analog_words)

    labels = (_texts(point, "LABELS") + [""] * header.points)[: header.points]
    outputs = {label for kind in _NOT_POSITIONS for label in _texts(point, kind) if label}
    kept = [index for index, label in enumerate(labels) if label not in outputs]
    return Markers(
        labels=tuple(labels[index] for index in kept),
        positions_m=to_metres(positions[:, kept], "".join(_texts(point, "UNITS")[:1]), units),
        rate_hz=rate_hz,
        start_s=max(first - 1, 0) / rate_hz,
    )


def _header(content: bytes) -> _Header:
    """The header, with the checks that keep ezc3d from hanging on a file cut inside its parameters."""
    if len(content) < 2 or content[0] < 2 or content[1] != _KEY:
        raise GolfSwingError(f"this is not a C3D file. {_AGAIN}")
    parameters_offset = (content[0] - 1) * BLOCK
    if len(content) < parameters_offset + 4:
        raise GolfSwingError(f"the file is cut short, inside its header. {_AGAIN}")
    processor = content[parameters_offset + 3]
    if processor == _MIPS:
        raise GolfSwingError(
            "it is in the MIPS (SGI, big-endian) encoding, which ezc3d cannot read. "
            "Save it again in the Intel (PC) encoding."
        )
    points, analog_words, first, last, data_block = struct.unpack_from("<4H6xH", content, 2)
    if processor not in (_INTEL, _DEC) or data_block <= content[0]:
        raise GolfSwingError(f"its header is damaged. {_AGAIN}")
    if not points:
        raise GolfSwingError("it holds no markers. Reconstruct and label the trial, then export it again.")
    header = _Header(points, analog_words, first, last, (data_block - 1) * BLOCK, processor == _DEC)
    if len(content) <= header.data_offset:
        raise GolfSwingError(f"the file is cut short, before its first frame. {_AGAIN}")
    _check_records(content[parameters_offset + 4 : header.data_offset])
    return header


def _check_records(section: bytes) -> None:
    """Refuse parameters whose sizes do not add up, on which ezc3d crashes or hangs."""
    at = 0
    try:
        while name_size := abs(struct.unpack_from("b", section, at)[0]):
            is_group = section[at + 1] > 127
            link = at + 2 + name_size
            (step,) = struct.unpack_from("<H", section, link)
            end = link + 2
            if not is_group:
                item_size, rank = struct.unpack_from("bB", section, end)
                end += 2 + rank + abs(item_size) * math.prod(section[end + 2 : end + 2 + rank])
            end += 1 + section[end]
            if not step:
                return
            if end != link + step:
                break
            at = end
        else:
            return
    except (IndexError, struct.error):
        if at == len(section):
            return
    raise GolfSwingError(f"its parameters are damaged. {_AGAIN}")


def _parameters(path: Path) -> tuple[Group, Group, Group]:
    """The POINT, ANALOG and TRIAL groups."""
    try:
        groups = ezc3d.c3d(str(path))["parameters"]
    except (OSError, RuntimeError, ValueError, IndexError, MemoryError) as error:
        raise GolfSwingError(f"the file is cut short or damaged ({error}). {_AGAIN}") from None
    return groups["POINT"], groups.get("ANALOG", {}), groups.get("TRIAL", {})


def _number(group: Group, name: str) -> float:
    """A 32-bit value as its writer meant it: 59.94, not 59.939999."""
    values = group[name]["value"] if name in group else []
    if isinstance(values, np.ndarray) and values.size and np.isfinite(values.flat[0]):
        return float(str(np.float32(values.flat[0])))
    return 0.0


def _texts(group: Group, name: str) -> list[str]:
    """A list of strings, which past 255 entries goes on in NAME2, NAME3 and so on."""
    texts: list[str] = []
    key, part = name, 1
    while key in group:
        texts += [str(text).encode(errors="replace").decode().strip(" \0") for text in group[key]["value"]]
        part += 1
        key = f"{name}{part}"
    return texts


def _span(header: _Header, point: Group, trial: Group) -> tuple[int, int]:
    """The first frame's number, and the count of frames."""
    first, last = header.first_frame, header.last_frame
    fields = [np.ravel(trial.get(f"ACTUAL_{end}_FIELD", {}).get("value", [])) for end in ("START", "END")]
    # Each field is two 16-bit words. Within the header's range they are left alone, as editors that crop
    # a trial leave them stale.
    actual = [int(words[0]) % 2**16 + int(words[1]) * 2**16 for words in fields if len(words) == 2]
    if len(actual) == 2 and actual[1] > LAST_HEADER_FRAME and last in (LAST_HEADER_FRAME, actual[1] % 2**16):
        first, last = actual
    elif (count := int(_number(point, "LONG_FRAMES"))) and first + count - 1 >= LAST_HEADER_FRAME:
        last = first + count - 1
    elif last == LAST_HEADER_FRAME:
        raise GolfSwingError(
            "it runs past frame 65,534 and does not say where it ends. Export a shorter part of the trial."
        )
    if last < first:
        raise GolfSwingError(f"it holds no frames: its header says {first} to {last}. {_AGAIN}")
    return first, last - first + 1


def _positions(content: bytes, header: _Header, frames: int, scale: float, analog_words: int) -> Floats:
    """(F, points, 3) in the file's units. A negative scale means that the words are floats."""
    word = np.dtype("<f4" if scale < 0 else "<i2")
    size = len(content) - header.data_offset
    lengths = {4 * header.points + count for count in (header.analog_words, analog_words)}
    if len(lengths) > 1:
        # Some writers miscount the analog samples in the header, and others in the parameters.
        lengths = {length for length in lengths if 0 <= size - frames * length * word.itemsize <= BLOCK}
    if len(lengths) != 1:
        raise GolfSwingError(f"the file is cut short, or its count of analog channels is wrong. {_AGAIN}")
    words_per_frame = lengths.pop()
    if (held := size // (words_per_frame * word.itemsize)) < frames:
        raise GolfSwingError(f"the file is cut short: it holds {held} of its {frames} frames. {_AGAIN}")
    words = np.frombuffer(content, word, frames * words_per_frame, header.data_offset)
    words = words.reshape(frames, -1)[:, : 4 * header.points].reshape(frames, header.points, 4)
    if scale < 0 and header.is_dec:
        # A DEC float is an IEEE float of four times the value, with its halves exchanged.
        bits = words.view("<u4")
        words = (bits << 16 | bits >> 16).view("<f4") / 4
    # The fourth word is the residual, which is negative in a gap.
    with np.errstate(invalid="ignore"):
        values = words[..., :3].astype(np.float64)
    return np.where(words[..., 3:] < 0, np.nan, values * (scale if scale > 0 else 1))
