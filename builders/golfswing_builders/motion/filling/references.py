"""References: triangles of visible markers in whose frame a hidden marker keeps its place."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.transform import triangle_frames
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.filling.capture import RIGID_SPREAD_M, Capture, is_seen

#: A reference is judged on the frames this near to the gap, or on the nearest that show the marker.
EVIDENCE_S = 2.0
_EVIDENCE_FRAMES = 100
_FEWEST_FRAMES = 8
_NEIGHBOURS = 7
_LOOSEST_M = 0.05


@dataclass(frozen=True, eq=False)
class Reference:
    """Three `markers`, and the hidden one's mean place `centre_m` (3,) in their frame.

    It drifts about that place along the columns of `axes` (3, 3), by `drift_m2` (3,). `usable` (G,) marks the
    wanted frames in which the triangle is whole.
    """

    markers: Ints
    centre_m: Floats
    axes: Floats
    drift_m2: Floats
    usable: Mask
    rigid: bool


def local_places(corners_m: Floats, points_m: Floats) -> Floats:
    """Points (..., 3) in the frames of their triangles (..., 3, 3)."""
    origin, rotation = triangle_frames(corners_m)
    return np.asarray(((points_m - origin)[..., None, :] @ rotation)[..., 0, :])


def choose_references(capture: Capture, marker: int, seen: Ints, wanted: Ints) -> list[Reference]:
    """The best references for a marker that is measured in the frames `seen` and hidden in those `wanted`."""
    positions = capture.positions_m
    triangles = _triangles(capture, marker, wanted)
    reach = round(EVIDENCE_S * capture.rate_hz)
    nearest = int(np.searchsorted(seen, wanted[0]))
    evidence = seen[max(nearest - reach, 0) : nearest + reach]
    evidence = evidence[:: len(evidence) // _EVIDENCE_FRAMES + 1]
    if not len(triangles) or len(evidence) < _FEWEST_FRAMES:
        return []

    # Arrays are (frames, triangles, ...) from here on.
    after = np.minimum(evidence + 1, len(positions) - 1)
    corners, path = positions[evidence][:, triangles], positions[evidence][:, [marker]]
    places = local_places(corners, path)
    steps = local_places(positions[after][:, triangles], positions[after][:, [marker]]) - places
    kept = is_seen(steps).sum(axis=0) >= _FEWEST_FRAMES
    if not kept.any():
        return []
    triangles, corners, places, steps = triangles[kept], corners[:, kept], places[:, kept], steps[:, kept]

    centres = np.nanmean(places, axis=0)
    scatter, noise = _covariances(places - centres), _covariances(steps) / 2
    sides = lengths(corners - np.roll(corners, 1, axis=-2))
    strain = np.nanstd(np.concatenate([sides, lengths(corners - path[:, :, None])], axis=-1), axis=0)
    now = positions[wanted][:, triangles]
    warp = np.abs(lengths(now - np.roll(now, 1, axis=-2)) - np.nanmean(sides, axis=0))
    usable = (warp < 0.005 + 5 * strain[:, :3]).all(axis=-1)
    usable &= is_seen(triangle_frames(now)[1][..., 0])
    # What held at rest or in a waggle may not hold in a swing: the drift grows with the motion.
    tested_mps = np.where(is_seen(places), capture.activity_mps[evidence, None], 0).max(axis=0)
    inflation = np.maximum(capture.activity_mps[wanted].max() / np.maximum(tested_mps, 0.01), 1) ** 2
    # What held for a moment says little about a time long after it.
    away = np.abs(wanted[:, None] - evidence).min(axis=1).max()
    inflation *= max(2 * away / (evidence[-1] - evidence[0]), 1) ** 4
    # Two corners must be rigid with the marker. The third only tells the roll about the line through them.
    rigid = strain[:, [1, 3, 4]].max(axis=-1) <= RIGID_SPREAD_M

    overall, jitter = (np.trace(matrix, axis1=1, axis2=2) for matrix in (scatter, noise))
    references = []
    for index in _pick(overall * inflation, jitter + 0.01 * overall * inflation, usable, rigid):
        total, axes = np.linalg.eigh(scatter[index])
        drift = np.maximum(total - np.diag(axes.T @ noise[index] @ axes), 0.05 * total) + 1e-9
        drift_m2 = drift * inflation[index]
        references.append(
            Reference(triangles[index], centres[index], axes, drift_m2, usable[:, index], rigid[index])
        )
    return references


def _triangles(capture: Capture, marker: int, wanted: Ints) -> Ints:
    """(T, 3) from the stiffest neighbours: the nearest, then the furthest from that, but a loose one last."""
    spread, length = capture.spread_m[marker], capture.length_m
    share = is_seen(capture.positions_m[wanted]).mean(axis=0)
    # Of equally stiff markers, those seen throughout and those close by are worth more.
    order = np.argsort((spread + 0.002 * length[marker]) / np.maximum(share, 1e-6), kind="stable")
    neighbours = order[((share > 0) & (spread < _LOOSEST_M))[order]][:_NEIGHBOURS]
    triangles = []
    loose = spread > RIGID_SPREAD_M
    for first, *others in combinations(sorted(neighbours, key=lambda m: (loose[m], length[marker, m])), 3):
        triangles.append([first, *sorted(others, key=lambda m: (loose[m], -length[first, m]))])
    return np.array(triangles, dtype=np.int64)


def _covariances(deviations: Floats) -> Floats:
    """(T, 3, 3) from (N, T, 3), without the NaNs."""
    known = np.nan_to_num(deviations).swapaxes(0, 1)
    return np.asarray(known.swapaxes(1, 2) @ known / is_seen(deviations).sum(axis=0)[:, None, None])


def _pick(overall: Floats, jitter: Floats, usable: Mask, rigid: Mask) -> list[int]:
    """For each wanted frame the rigid triangle with least drift; and the one with least noise of all."""
    scores = np.where(usable & rigid, overall, np.inf)
    picked = set(scores.argmin(axis=1)[np.isfinite(scores).any(axis=1)].tolist())
    if usable.any():
        picked.add(int(np.where(usable.sum(axis=0) == usable.sum(axis=0).max(), jitter, np.inf).argmin()))
    return sorted(picked)
