"""The header and the parameters of a C3D file, as c3d.org describes them.

ezc3d 1.7.2 would read these too, but only along with all samples, and it trusts the counts that it finds: one
wrong byte can stall it or crash the process.
"""

import math
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing_schemas.errors import GolfSwingError

BLOCK = 512
REMEDY = "Copy or export it again."
_KEY, _INTEL, _DEC, _MIPS = 0x50, 84, 85, 86
_TEXT = -1
_NUMBERS = {1: "i1", 2: "<u2", 4: "<f4"}


@dataclass(frozen=True)
class Header:
    """The file's first block. Offsets are in bytes."""

    points: int
    analog_words: int
    first_frame: int
    last_frame: int
    scale: float
    rate_hz: float
    parameters_offset: int
    data_offset: int
    is_dec: bool


@dataclass(frozen=True)
class Parameters:
    """By "GROUP:NAME". Integers are counts, and so are read without a sign."""

    values: dict[str, list[str] | NDArray[Any]]

    def numbers(self, name: str) -> list[float]:
        """32-bit values as their writer meant them: 59.94, not 59.939999."""
        values = self.values.get(name)
        if not isinstance(values, np.ndarray) or not np.isfinite(values).all():
            return []
        return [float(str(value)) for value in values]

    def number(self, name: str) -> float:
        """0 if there is none."""
        return next(iter(self.numbers(name)), 0.0)

    def texts(self, name: str) -> list[str]:
        """Past 255 entries, a list goes on in NAME2, NAME3 and so on."""
        texts: list[str] = []
        key, part = name, 1
        while isinstance(values := self.values.get(key), list):
            texts += values
            part += 1
            key = f"{name}{part}"
        return texts


def from_dec(words: NDArray[Any]) -> NDArray[np.float32]:
    """A DEC float is an IEEE float of four times the value, with its halves exchanged."""
    bits = words.view("<u4")
    with np.errstate(invalid="ignore"):
        return np.asarray((bits << 16 | bits >> 16).view("<f4") / 4)


def read_metadata(content: bytes) -> tuple[Header, Parameters]:
    """From a whole file's `content`. MIPS files and cut ones are refused."""
    header = _read_header(content)
    # The section counts its blocks in one byte, which bounds the work.
    end = min(header.data_offset, header.parameters_offset + 255 * BLOCK)
    try:
        return header, _parse(content[header.parameters_offset + 4 : end], header.is_dec)
    except (IndexError, KeyError, ValueError, struct.error):
        raise GolfSwingError(f"its parameters are damaged. {REMEDY}") from None


def _read_header(content: bytes) -> Header:
    if len(content) < 2 or content[0] < 2 or content[1] != _KEY:
        raise GolfSwingError(f"this is not a C3D file. {REMEDY}")
    offset = (content[0] - 1) * BLOCK
    if len(content) < offset + 4:
        raise GolfSwingError(f"the file is cut short, inside its header. {REMEDY}")
    processor = content[offset + 3]
    if processor == _MIPS:
        raise GolfSwingError(
            "it is in the MIPS (SGI, big-endian) encoding, which is not supported. "
            "Save it again in the Intel (PC) encoding."
        )
    points, analog_words, first, last, scale, block, rate = struct.unpack_from("<4H2x4sH2x4s", content, 2)
    if processor not in (_INTEL, _DEC) or block <= content[0]:
        raise GolfSwingError(f"its header is damaged. {REMEDY}")
    data_offset = (block - 1) * BLOCK
    if points and len(content) <= data_offset:
        raise GolfSwingError(f"the file is cut short, before its first frame. {REMEDY}")
    is_dec = processor == _DEC
    scale, rate = (float(str(value)) for value in _numbers(scale + rate, 4, is_dec))
    return Header(points, analog_words, first, last, scale, rate, offset, data_offset, is_dec)


def _parse(section: bytes, is_dec: bool) -> Parameters:
    """A record is a group's name or a parameter. It ends in a description, and links to the next record."""
    groups: dict[int, str] = {}
    values: dict[tuple[int, str], list[str] | NDArray[Any]] = {}
    at = 0
    while at < len(section) and section[at]:
        name_size, group = struct.unpack_from("bb", section, at)
        link = at + 2 + abs(name_size)
        name = _text(section[at + 2 : link]).upper()
        (step,) = struct.unpack_from("<H", section, link)
        at = link + 2
        if group < 0:
            groups[-group] = name
        else:
            kind, rank = struct.unpack_from("bB", section, at)
            shape, at = section[at + 2 : at + 2 + rank], at + 2 + rank
            size = abs(kind) * math.prod(shape)
            data, at = section[at : at + size], at + size
            if kind == _TEXT:
                width = max(shape[0], 1) if shape else 1
                values[group, name] = [_text(data[i : i + width]) for i in range(0, len(data), width)]
            else:
                values[group, name] = _numbers(data, kind, is_dec)
        if not step:
            break
        if at != link + step:  # Some writers leave out an empty description's one byte.
            at += 1 + section[at]
        if at != link + step:
            raise ValueError("a record's sizes do not add up")
    return Parameters({f"{groups.get(group)}:{name}": value for (group, name), value in values.items()})


def _numbers(data: bytes, kind: int, is_dec: bool) -> NDArray[Any]:
    numbers = np.frombuffer(data, _NUMBERS[kind])
    return from_dec(numbers) if is_dec and kind == 4 else numbers


def _text(data: bytes) -> str:
    return data.decode(errors="replace").strip(" \0")
