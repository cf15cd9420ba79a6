"""What brings the labelled shaft onto the one seen: an offset, a shifted picture, a rolling shutter."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.projection import project
from golfswing_builders.sync.scene import Scene
from golfswing_builders.sync.shaft import Footage, Sightings, shaft_ends, sight_shaft
from golfswing_schemas.skeleton import INDEX

# The unknowns: seconds, pixels in x and y, seconds of readout in x and y, and metres by which the markers
# at the grip and the head stand off the shaft's axis, toward the toe and the face.
_TIME, _SHIFT, _READOUT, _MOUNTS = 0, slice(1, 3), slice(3, 5), slice(5, 9)
_MOUNT_M = 0.012
# A sighting's expected error, in three parts: the shaft's bend and the like, the pixel grid, and blur.
_ERROR_M, _ERROR_PX, _ERROR_S = 0.003, 0.3, 0.00025
# Neighbouring frames err alike, so all of them together count as no more than this many.
_INDEPENDENT = 25
_LEAST_SIGHTINGS = 8
_TICK_S = 0.0005


@dataclass(frozen=True, eq=False)
class Shutter:
    """A second fit that may add `readout_s` (2,), which moves the club head's time by up to `effect_s`."""

    readout_s: Floats
    effect_s: Floats
    misfits: Floats


@dataclass(frozen=True, eq=False)
class ClubFit:
    """The corrections with their errors, and how far each sighting stays from the corrected labels.

    That is given in pixels, and as `misfits`: multiples of the sighting's expected error.
    """

    offset_s: float
    offset_error_s: float
    shift_px: Floats
    shift_covariance: Floats
    shutter: Shutter
    misses_px: Floats
    misfits: Floats
    #: Whether a neighbouring sighting misses the labels in the same way. Chance lines seldom do.
    echoed: Mask
    tried: int


def fit_club(footage: Footage, scene: Scene, offset_s: float) -> ClubFit | None:
    """Start from an offset good to a few hundredths of a second. None if the shaft can hardly be seen."""
    unknowns = np.zeros(9)
    unknowns[_TIME] = offset_s
    # The fastest frames come within reach only once the slower ones have corrected the offset.
    for leniencies in ((30, 15, 8, 4, 2, 2), (8, 4, 2, 2, 2, 2)):
        seen = sight_shaft(footage, scene, unknowns[_TIME], unknowns[_SHIFT])
        if len(seen.times_s) < _LEAST_SIGHTINGS:
            return None
        for leniency in leniencies:
            unknowns, _ = _step(scene, seen, unknowns, leniency, free_readout=False)
    _, covariance = _step(scene, seen, unknowns, 2, free_readout=False)
    misses, _, errors = _linearise(scene, seen, unknowns)

    rolling = unknowns
    for leniency in (8, 4, 2, 2):
        rolling, _ = _step(scene, seen, rolling, leniency, free_readout=True)
    rolling_misses, _, _ = _linearise(scene, seen, rolling)
    heads = shaft_ends(scene.pixels(seen.times_s + unknowns[_TIME]))[:, 1] / scene.camera.size_px
    reach = (np.nanmax(heads, axis=0) - np.nanmin(heads, axis=0)) / 2
    return ClubFit(
        offset_s=float(unknowns[_TIME]),
        offset_error_s=float(np.sqrt(covariance[_TIME, _TIME])),
        shift_px=unknowns[_SHIFT],
        shift_covariance=covariance[_SHIFT, _SHIFT],
        shutter=Shutter(
            readout_s=rolling[_READOUT],
            effect_s=np.abs(rolling[_READOUT]) * reach,
            misfits=np.abs(rolling_misses / errors).max(axis=1),
        ),
        misses_px=np.abs(misses).max(axis=1),
        misfits=np.abs(misses / errors).max(axis=1),
        echoed=_echoed(misses, errors),
        tried=seen.tried,
    )


def _echoed(misses: Floats, errors: Floats) -> Mask:
    size = np.abs(misses).max(axis=1, keepdims=True)
    allowed = 0.3 * np.minimum(size[1:], size[:-1]) + errors[1:]
    alike = (np.abs(np.diff(misses, axis=0)) < allowed).all(axis=1)
    return np.asarray(np.append(alike, False) | np.append(False, alike))


def _step(
    scene: Scene, seen: Sightings, unknowns: Floats, leniency: float, free_readout: bool
) -> tuple[Floats, Floats]:
    """One Gauss-Newton step that discounts sightings over `leniency` errors off, and its covariance."""
    misses, slopes, errors = _linearise(scene, seen, unknowns)
    trust = 1 / (1 + np.square(misses / errors).mean(axis=1, keepdims=True) / leniency**2) ** 2
    weights = trust / errors**2 * min(1.0, _INDEPENDENT / max(float(trust.sum()), 1.0))
    readout_s = 0.02 if free_readout else 1e-7
    prior = 1 / np.square([0.05, *[0.2 * scene.px_per_m] * 2, *[readout_s] * 2, *[_MOUNT_M] * 4])
    covariance = np.linalg.inv(np.einsum("ne,nei,nej->ij", weights, slopes, slopes) + np.diag(prior))
    pull = prior * unknowns
    pull[_TIME] = 0
    return unknowns - covariance @ (np.einsum("ne,nei->i", weights * misses, slopes) + pull), covariance


def _linearise(scene: Scene, seen: Sightings, unknowns: Floats) -> tuple[Floats, Floats, Floats]:
    """The labels' distance (N, 2) from each line seen, its slopes (N, 2, 9) and its expected error, in px."""
    times = seen.times_s + unknowns[_TIME]
    world, pixels, _ = scene.observe(times)
    blend = np.stack([1 - seen.along, seen.along], axis=-1)
    direction = seen.ends_px[:, 1] - seen.ends_px[:, 0]
    normal = direction[:, ::-1] * (1, -1) / np.linalg.norm(direction, axis=-1, keepdims=True)

    def across(ends_px: Floats) -> Floats:
        return np.asarray(np.einsum("nek,nkc,nc->ne", blend, ends_px, normal))

    ends = shaft_ends(pixels)
    velocity = (shaft_ends(scene.pixels(times + _TICK_S)) - ends) / _TICK_S
    slopes = np.zeros((len(times), 2, len(unknowns)))
    slopes[..., _TIME] = across(velocity)
    slopes[..., _SHIFT] = normal[:, None]
    rows = (ends + 0.5) / scene.camera.size_px - 0.5
    slopes[..., _READOUT] = np.stack([across(velocity * rows[..., [axis]]) for axis in (0, 1)], axis=-1)
    sideways = np.einsum("nkac,nc->nka", _mount_slopes(scene, world), normal)
    slopes[..., _MOUNTS] = (blend[..., None] * sideways[:, None]).reshape(-1, 2, 4)

    misses = across(ends) - np.einsum("nec,nc->ne", seen.ends_px, normal) + slopes[..., 1:] @ unknowns[1:]
    errors = np.hypot(_ERROR_M * scene.px_per_m + _ERROR_PX, _ERROR_S * slopes[..., _TIME])
    # The offset has moved this frame into a gap of the mocap.
    lost = np.isnan(misses)
    return np.where(lost, 0, misses), np.where(lost[..., None], 0, slopes), np.where(lost, 1e6, errors)


def _mount_slopes(scene: Scene, world_m: Floats) -> Floats:
    """(N, 2, 2, 2): pixels per metre that each end of the shaft moves toward the toe and toward the face."""
    ends = shaft_ends(world_m)
    axis = ends[:, 1] - ends[:, 0]
    face = np.cross(axis, world_m[:, INDEX["toe_down"]] - ends[:, 1])
    sides = np.stack([np.cross(face, axis), face], axis=1)
    sides /= np.maximum(np.linalg.norm(sides, axis=-1, keepdims=True), 1e-9)
    moved = project(scene.camera, ends[:, :, None] + _MOUNT_M * sides[:, None])[0]
    return np.nan_to_num((moved - project(scene.camera, ends)[0][:, :, None]) / _MOUNT_M)
