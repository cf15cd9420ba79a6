"""When each frame of a video was taken, from its timestamps or its pictures' numbers."""

import re
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_schemas.errors import GolfSwingError

# How far stamps that are only rounded stray from even spacing, in ticks; and a camera's clock from its rate.
_ROUNDING, _CLOCK_ERROR = 1.05, 0.002


def times_from_stamps(
    path: Path, stamps: list[int | None], tick_s: float, stated_fps: float, capture_fps: float | None
) -> Floats:
    """Seconds from the first frame, given the stamps of the decoded frames in ticks of the container."""
    if len(stamps) == 1:
        return np.zeros(1)
    if None in stamps or len(set(stamps)) < len(stamps):
        if capture_fps is None:
            raise GolfSwingError(
                f"{path}: its timestamps are absent or repeated. Give the camera's capture_fps."
            )
        return np.arange(len(stamps)) / capture_fps

    # Decoders give frames in display order, but in AVI the stamps of B-frames stay in stored order.
    ticks = np.sort(np.array(stamps, dtype=np.int64))
    ticks -= ticks[0]
    stated_step = 1 / (stated_fps * tick_s)
    rates = (stated_fps, capture_fps or stated_fps) if tick_s <= 1e-3 else ()
    slots = _frame_numbers(ticks, [1 / (fps * tick_s) for fps in rates])
    even = (np.diff(slots) >= 1).all()
    if capture_fps is not None:
        if not even:
            raise GolfSwingError(
                f"{path}: its frame rate changes along the file, so one capture_fps cannot time it. "
                "Use the camera's original file, not an edited copy."
            )
        return slots / capture_fps

    # Matroska rounds stamps to 1 ms, in which a club head moves 45 mm. Undo what is only rounding.
    if even and np.ptp(np.diff(ticks)) > 0:
        step = np.polyfit(slots, ticks, 1)[0]
        # A phone's clock runs a little off its stated rate, and then the stamps drift from that rate.
        if abs(step - stated_step) * slots[-1] < 0.25:
            step = stated_step
        plausible = step >= 2 or abs(step / stated_step - 1) < _CLOCK_ERROR
        if plausible and np.ptp(ticks - step * slots) <= _ROUNDING:
            return np.asarray(slots * step * tick_s, dtype=np.float64)
    return ticks.astype(np.float64) * tick_s


def _frame_numbers(ticks: Ints, known_steps: list[float]) -> Ints:
    """Each frame's number at the camera's constant rate, with skips where frames were dropped."""
    counted = np.arange(len(ticks))
    # Rounded steps of 1 and 2 ticks look like dropped frames, so only a known rate can tell.
    for step in (step for step in known_steps if 1 < step < 2):
        fitted = np.polyfit(counted, ticks, 1)[0]
        tries = [(counted, step), (counted, fitted if abs(fitted / step - 1) < _CLOCK_ERROR else step)]
        # The first stamp was rounded too, by an unknown amount.
        for phase in sorted(np.linspace(-0.5, 0.5, 101), key=abs):
            tries.append((np.rint((ticks + phase) / step).astype(np.int64), step))
        for slots, period in tries:
            if np.ptp(ticks - period * slots) <= _ROUNDING and (np.diff(slots) >= 1).all():
                return slots
    steps = np.diff(ticks)
    median = np.quantile(steps, 0.5, method="lower")
    period = steps[np.abs(steps - median) <= median / 2].mean()
    return np.concatenate([[0], np.cumsum(np.rint(steps / period))]).astype(np.int64)


def times_from_numbers(folder: Path, pictures: list[Path], capture_fps: float | None) -> Floats:
    """Seconds from the first picture. A skipped number is a dropped frame."""
    if capture_fps is None:
        raise GolfSwingError(f"{folder}: a folder of pictures has no rate. Give the camera's capture_fps.")
    counted = [re.findall(r"[0-9]{1,18}", picture.stem) for picture in pictures]
    if len({len(numbers) for numbers in counted}) > 1 or not counted[0]:
        raise GolfSwingError(f"{folder}: its pictures must all be numbered alike, as in frame_0001.jpg.")
    numbers = np.array([[int(number) for number in row] for row in counted], dtype=np.int64)
    counters = np.flatnonzero(np.ptp(numbers, axis=0))
    if len(pictures) == 1:
        return np.zeros(1)
    if len(counters) != 1 or np.diff(numbers[:, counters[0]]).min() != 1:
        raise GolfSwingError(
            f"{folder}: one number in its pictures' names must count frames in steps of 1, with none twice. "
            f"They start {pictures[0].name}, {pictures[1].name}."
        )
    return np.asarray((numbers[:, counters[0]] - numbers[0, counters[0]]) / capture_fps)
