"""Hiding markers of the two real Gears swings, to test and measure gap filling."""

from dataclasses import replace

import numpy as np

from golfswing.geometry.transform import fit_rigid
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.filling.repair import fill_gaps, remove_faults

#: The indices of the top and of impact.
DOWNSWING = {"driver": (396, 476), "iron": (393, 479)}
HEAD, GRIP = [29, 30, 31], [32, 33, 34]
PAPER_CLUB = ("shaft", "hosel", "heel", "toe_down", "toe_up")


def mend(markers, wanted):
    """Each wanted marker's path and provenance, and the report."""
    positions, repairs = remove_faults(markers, wanted)
    positions, provenance, report = fill_gaps(replace(markers, positions_m=positions), wanted)
    return {marker: (positions[:, marker], provenance[:, marker]) for marker in wanted}, replace(
        report, repairs=repairs
    )


def read_swing(samples, club):
    return read_mocap(samples / "gears" / f"{club}.c3d")


def window_starts(club, size):
    top, impact = DOWNSWING[club]
    return range(top, impact - size + 1)


def errors_mm(markers, hidden, start, size):
    """(markers, frames): the fill's distance from what was measured; infinite where it stayed missing."""
    frames = slice(start, start + size)
    positions = markers.positions_m.copy()
    positions[frames, hidden] = np.nan
    mended, _ = mend(replace(markers, positions_m=positions), hidden)
    filled = np.array([mended[marker][0][frames] for marker in hidden])
    truth = markers.positions_m[frames, hidden].swapaxes(0, 1)
    errors = np.nan_to_num(np.linalg.norm(filled - truth, axis=-1) * 1000, nan=np.inf, posinf=np.inf)
    return errors[:, np.isfinite(truth).all(axis=(0, 2))]


def with_paper_club(markers, *, bending):
    """The real body, then `PAPER_CLUB` on the real club's motion, with 0.3 mm of noise.

    The four head markers form a 7-iron's head. With `bending` they ride on the real head, and the shaft
    marker is a real one; without, all five are one rigid body that follows the real head and grip.
    """
    real = markers.positions_m
    whole = np.isfinite(real[:, HEAD + GRIP]).all(axis=(1, 2))
    heel, shaft = real[0, HEAD[2]], real[0, GRIP[0]]
    along = (shaft - heel) / np.linalg.norm(shaft - heel)
    toe = np.array([-1.0, 0, 0])
    places = np.array(
        [shaft, heel + 0.07 * along, heel, heel + 0.08 * toe, heel + 0.075 * toe + (0, 0.045, 0.015)]
    )
    carriers = real[whole][:, HEAD if bending else HEAD + GRIP]
    rotation, translation = fit_rigid(np.broadcast_to(carriers[0], carriers.shape), carriers)
    club = np.full((len(real), 5, 3), np.nan)
    club[whole] = places @ rotation.swapaxes(1, 2) + translation[:, None]
    club += np.random.default_rng(0).normal(0, 0.0003, club.shape)
    if bending:
        club[:, 0] = real[:, GRIP[0]]
    positions = np.concatenate([real[:, 1:29], club], axis=1)
    return replace(markers, labels=markers.labels[1:29] + PAPER_CLUB, positions_m=positions)
