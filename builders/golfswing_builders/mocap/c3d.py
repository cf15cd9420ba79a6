"""C3D files.

The format states most facts twice, in the header and in the parameters. Where the two differ, the file's size
decides between them, or the file is refused.
"""

import math
from itertools import product
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.mocap.c3d_parameters import BLOCK, REMEDY, Header, Parameters, from_dec, read_metadata
from golfswing_builders.mocap.markers import Markers, check_size, is_frame_rate
from golfswing_builders.mocap.units import to_metres
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units

#: The header counts frames in 16 bits, and holds this number for any beyond.
LAST_HEADER_FRAME = 0xFFFF
_NOT_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


def read_c3d(path: Path, units: Units | None) -> Markers:
    """The file's points, without those that it lists as angles, forces and the like."""
    content = path.read_bytes()
    header, parameters = read_metadata(content)
    if not header.points and parameters.number("ROTATION:USED"):
        raise GolfSwingError(
            "it holds the poses of body segments, as Theia3D writes them, and those are not read. Export the "
            "joint centres as points, for example as landmarks from Visual3D."
        )
    if not header.points:
        raise GolfSwingError("it holds no markers. Reconstruct and label the trial, then export it again.")
    rate_hz, scale = _rate_and_scale(header, parameters)
    first, frames = _span(header, parameters)
    check_size(frames, header.points)
    positions = _positions(content, header, parameters, frames, rate_hz, scale)

    labels = (parameters.texts("POINT:LABELS") + [""] * header.points)[: header.points]
    outputs = {label for kind in _NOT_POSITIONS for label in parameters.texts(f"POINT:{kind}") if label}
    kept = [index for index, label in enumerate(labels) if label not in outputs]
    if not kept:
        raise GolfSwingError("it holds a model's outputs, but no markers. Export it with its trajectories.")
    return Markers(
        labels=tuple(labels[index] for index in kept),
        positions_m=to_metres(positions[:, kept], "".join(parameters.texts("POINT:UNITS")[:1]), units),
        rate_hz=rate_hz,
        start_s=max(first - 1, 0) / rate_hz,
    )


def subject_names(path: Path) -> list[str]:
    """The subjects that a C3D file lists. `read_mocap` must have accepted the file."""
    _, parameters = read_metadata(path.read_bytes())
    return parameters.texts("SUBJECTS:NAMES")


def _rate_and_scale(header: Header, parameters: Parameters) -> tuple[float, float]:
    """A negative scale says only that the samples are floats."""
    rate_hz = parameters.number("POINT:RATE") or header.rate_hz
    scale = parameters.number("POINT:SCALE") or header.scale
    if not is_frame_rate(rate_hz) or not 0 < abs(scale) < math.inf:
        raise GolfSwingError(f"its frame rate ({rate_hz:g}) or scale ({scale:g}) is not valid. {REMEDY}")
    pairs = {"frame rate": (header.rate_hz, rate_hz)}
    if not (scale < 0 and header.scale < 0):
        pairs["scale"] = header.scale, scale
    for what, (stated, value) in pairs.items():
        # Loose enough for a header that rounds 59.94 to 60.
        if stated and not math.isclose(stated, value, rel_tol=0.0011):
            raise GolfSwingError(
                f"its {what} is {stated:g} in the header and {value:g} in the parameters. {REMEDY}"
            )
    return rate_hz, scale


def _span(header: Header, parameters: Parameters) -> tuple[int, int]:
    """The first frame's number, and the count of frames."""
    first, last = header.first_frame, header.last_frame
    fields = [parameters.numbers(f"TRIAL:ACTUAL_{end}_FIELD") for end in ("START", "END")]
    # Each field is two 16-bit words. Within the header's range they are left alone, as editors that crop
    # a trial leave them stale.
    actual = [int(words[0]) % 2**16 + int(words[1]) % 2**16 * 2**16 for words in fields if len(words) == 2]
    if len(actual) == 2 and actual[1] > LAST_HEADER_FRAME and last in (LAST_HEADER_FRAME, actual[1] % 2**16):
        first, last = actual
    elif (count := int(parameters.number("POINT:LONG_FRAMES"))) and first + count - 1 >= LAST_HEADER_FRAME:
        last = first + count - 1
    elif last == LAST_HEADER_FRAME:
        raise GolfSwingError(
            "it runs past frame 65,534 and does not say where it ends. Export a shorter part of the trial."
        )
    if last < first:
        raise GolfSwingError(f"it holds no frames: its header says {first} to {last}. {REMEDY}")
    return first, last - first + 1


def _frame_words(
    size: int, header: Header, parameters: Parameters, frames: int, rate_hz: float, word_size: int
) -> int:
    """The length of one frame, in a file of `size` bytes. Writers miscount analog samples in either place."""

    def counts(name: str, in_header: int) -> set[int]:
        return {in_header, max(int(parameters.number(name)), 0) or in_header}

    analog = round(parameters.number("ANALOG:USED") * parameters.number("ANALOG:RATE") / rate_hz)
    in_header = (header.data_offset // BLOCK + 1, frames, header.points)
    layouts = list(
        product(
            counts("POINT:DATA_START", in_header[0]),
            counts("POINT:FRAMES", frames) if frames < LAST_HEADER_FRAME else {frames},
            counts("POINT:USED", header.points),
            {header.analog_words, max(analog, 0)},
        )
    )
    if len(layouts) > 1:
        layouts = [
            (block, count, points, words)
            for block, count, points, words in layouts
            if 0 <= size - (block - 1) * BLOCK - count * (4 * points + words) * word_size <= BLOCK
        ]
    if [layout[:3] for layout in layouts] != [in_header]:
        raise GolfSwingError(
            "the file is cut short, or its header and its parameters count frames, markers or analog "
            f"channels differently. {REMEDY}"
        )
    return 4 * header.points + layouts[0][3]


def _positions(
    content: bytes, header: Header, parameters: Parameters, frames: int, rate_hz: float, scale: float
) -> Floats:
    """(F, points, 3) in the file's units."""
    word = np.dtype("<f4" if scale < 0 else "<i2")
    length = _frame_words(len(content), header, parameters, frames, rate_hz, word.itemsize)
    if (held := (len(content) - header.data_offset) // (length * word.itemsize)) < frames:
        raise GolfSwingError(f"the file is cut short: it holds {held} of its {frames} frames. {REMEDY}")
    words = np.frombuffer(content, word, frames * length, header.data_offset)
    words = words.reshape(frames, -1)[:, : 4 * header.points].reshape(frames, header.points, 4)
    if scale < 0 and header.is_dec:
        words = from_dec(words)
    # The fourth word is the residual, which is negative in a gap.
    with np.errstate(invalid="ignore"):
        values = words[..., :3].astype(np.float64)
    return np.where(words[..., 3:] < 0, np.nan, values * (scale if scale > 0 else 1))
