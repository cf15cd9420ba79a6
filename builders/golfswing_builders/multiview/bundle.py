"""Bundle adjustment: the cameras and clocks under which the views' points meet, and bones keep their length.

Two views alone leave the angle between them and their focal lengths almost free. The bones and the club fix
those, as a wand does in a mocap lab.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.lengths import link_vectors
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.calibration.from_motion.model import FIXED, READOUT, CameraModel
from golfswing_builders.motion.body.joints import percentile
from golfswing_builders.multiview.anatomy import Bones
from golfswing_builders.multiview.rays import triangulate
from golfswing_builders.multiview.views import NOISE_M, View, Views, slowest, times_along_motion
from golfswing_schemas.errors import GolfSwingError

# A measurement this many standard deviations off has half its weight.
_CAUCHY_SCALE = 2.0
_OFFSET_SD_S, _LOG_LENGTH_SD = 0.03, 0.3
# Shorter links, as on a club's head or a face, are lost in the noise.
_SHORTEST_M, _LEAST_BONES = 0.14, 3
# The step by which speeds are taken, and how many other cameras are drawn from the covariance.
_TICK_S, _DRAWS = 0.002, 24


@dataclass(frozen=True, eq=False)
class Bundle:
    models: dict[str, CameraModel]
    #: For each trial, what to add to each view's times.
    offsets_s: list[dict[str, float]]
    #: (N, K, 3): the poses that were fitted, NaN for the keypoints that were not.
    points_m: Floats
    #: The mean robust cost of a measurement.
    cost: float
    #: (draws, N, K, 3): the same poses in the first camera's frame, under other cameras that fit as well.
    draws_m: Floats


def adjust(
    trials: Sequence[Views], models: Mapping[str, CameraModel], bones: Bones, frames: int, slack_m: float = 0
) -> Bundle:
    """Fit to about so many `frames` of each trial, from `models` that miss the points by about `slack_m`."""
    problem = _Problem(trials, dict(models), bones, frames)
    while slack_m > NOISE_M:
        problem.step(slack_m)
        slack_m *= 0.5
    for _ in range(8):
        if problem.step(0) < 0.003:
            break
    return problem.result()


class _Problem:
    """Gauss-Newton steps. Each frame's points are eliminated first, by the Schur complement.

    That leaves the shared unknowns: each camera's, each view's offset, and the logs of the bones' lengths.
    """

    def __init__(self, trials: Sequence[Views], models: dict[str, CameraModel], bones: Bones, frames: int):
        self.trials, self.models, self.all_keypoints = trials, models, bones.keypoints
        seen_m = _seen_lengths_m([view for trial in trials for view in trial.values()], bones.links)
        long = seen_m > _SHORTEST_M
        if long.sum() < _LEAST_BONES:
            raise GolfSwingError(
                "the poses have too few bones to solve cameras by. Give the skeleton `links`."
            )
        self.keypoints, links = np.unique(bones.links[long], return_inverse=True)
        self.links, self.length_sd = links.reshape(-1, 2), bones.sd_m[long] / seen_m[long]

        fixed = [slowest(trial.values()) for trial in trials]
        self.times_s = [times_along_motion(trial.values(), frames) for trial in trials]
        self.trial = np.repeat(np.arange(len(trials)), [len(times) for times in self.times_s])

        # Left and right share a length. The club may be another in each trial.
        keys = bones.twin[long] + len(long) * bones.on_implement[long] * np.arange(len(trials))[:, None]
        _, first, length_of = np.unique(keys, return_index=True, return_inverse=True)
        clock_sd = [
            [FIXED if trial.get(name) is view else _OFFSET_SD_S for name in models]
            for trial, view in zip(trials, fixed, strict=True)
        ]
        groups: list[tuple[ArrayLike, ArrayLike]] = [
            ([m.prior[:READOUT] for m in models.values()], [m.prior_sd[:READOUT] for m in models.values()]),
            (np.zeros_like(clock_sd), clock_sd),
            (np.log(np.tile(seen_m[long], len(trials))[first]), np.full(len(first), _LOG_LENGTH_SD)),
        ]
        self.prior, self.prior_sd = (np.concatenate([np.ravel(group[n]) for group in groups]) for n in (0, 1))
        places = np.split(np.arange(len(self.prior)), np.cumsum([np.size(group[0]) for group in groups])[:-1])
        self.of_camera, self.of_clock = places[0].reshape(len(models), -1), places[1].reshape(len(trials), -1)
        self.of_length = places[2][length_of.reshape(keys.shape)]
        self.unknowns = self.prior.copy()
        self.unknowns[self.of_camera] = [model.unknowns[:READOUT] for model in models.values()]

        pixels = [self._seen(number, name)[0] for number, name in enumerate(models)]
        points = triangulate([model.camera for model in models.values()], pixels, 5 * NOISE_M)
        self.known = np.isfinite(points[..., 0])
        self.points = np.where(self.known[..., None], points, next(iter(models.values())).subject_m)

    def step(self, slack_m: float) -> float:
        """Take one step, and return the longest change of a camera's unknown."""
        parts = [self._view_rows(n, name, slack_m) for n, name in enumerate(self.models)]
        parts.append(self._bone_rows(slack_m))
        residuals, by_points, by_shared = (
            np.concatenate([part[n] for part in parts], axis=1) for n in range(3)
        )
        self.cost = float(np.concatenate([part[3] for part in parts]).mean())

        own = by_points.mT @ by_points + np.eye(by_points.shape[2])
        coupling, point_gradient = by_points.mT @ by_shared, by_points.mT @ residuals[..., None]
        inverse = np.linalg.inv(own)
        self.point_slopes = inverse @ coupling
        flat, size, sd = by_shared.reshape(-1, len(self.prior)), len(self.prior), self.prior_sd
        hessian = flat.T @ flat - coupling.reshape(-1, size).T @ self.point_slopes.reshape(-1, size)
        gradient = flat.T @ residuals.ravel() - self.point_slopes.reshape(-1, size).T @ point_gradient.ravel()
        # In units of the prior, or seconds and radians side by side would make it ill-conditioned.
        self.covariance = np.linalg.inv(np.eye(size) + hessian * np.outer(sd, sd))
        change = sd * (self.covariance @ (sd * gradient + (self.unknowns - self.prior) / sd))
        longest = float(np.abs(change[self.of_camera]).max())
        change /= max(1, longest / 0.3)
        self.unknowns = self.unknowns - change
        steps = (inverse @ point_gradient)[..., 0] - self.point_slopes @ change
        self.points -= steps.reshape(self.points.shape).clip(-1, 1)
        return longest

    def result(self) -> Bundle:
        models = {name: self._model(n, name, self.unknowns) for n, name in enumerate(self.models)}
        factor = np.linalg.cholesky(self.covariance + 1e-9 * np.eye(len(self.prior)))
        draws = []
        for change in np.random.default_rng(0).normal(size=(_DRAWS, len(factor))) @ factor.T * self.prior_sd:
            camera = self._model(0, next(iter(models)), self.unknowns + change).camera
            moved = self.points - (self.point_slopes @ change).reshape(self.points.shape)
            draws.append(self._all_keypoints(camera_from_world(camera).apply(moved)))
        offsets_s = [dict(zip(models, row.tolist(), strict=True)) for row in self.unknowns[self.of_clock]]
        return Bundle(models, offsets_s, self._all_keypoints(self.points), self.cost, np.array(draws))

    def _all_keypoints(self, points: Floats) -> Floats:
        poses = np.full((len(points), self.all_keypoints, 3), np.nan)
        poses[:, self.keypoints] = np.where(self.known[..., None], points, np.nan)
        return poses

    def _model(self, number: int, name: str, unknowns: Floats) -> CameraModel:
        model = self.models[name]
        return replace(model, unknowns=np.append(unknowns[self.of_camera[number]], model.unknowns[READOUT:]))

    def _seen(self, number: int, name: str, later_s: float = 0) -> tuple[Floats, Floats]:
        """One camera's pixels (N, K, 2) and errors (N, K) at the chosen moments."""
        pixels = np.full((len(self.trial), len(self.keypoints), 3), np.nan)
        for index, (trial, times_s) in enumerate(zip(self.trials, self.times_s, strict=True)):
            if name in trial:
                found = trial[name].at(times_s + later_s - self.unknowns[self.of_clock[index, number]])
                pixels[self.trial == index] = np.dstack(found)[:, self.keypoints]
        return pixels[..., :2], pixels[..., 2]

    def _view_rows(self, number: int, name: str, slack_m: float) -> tuple[Floats, Floats, Floats, Floats]:
        """One camera's weighted residuals (N, R), Jacobians by points and by shared unknowns, and costs."""
        model, (count, size) = self._model(number, name, self.unknowns), self.known.shape
        scale = next(trial[name].px_per_m for trial in self.trials if name in trial)
        seen, errors_m = self._seen(number, name)
        pixels, by_camera, by_place = model.project_with_slopes(self.points)
        residuals_m = (pixels - seen) / scale
        usable = self.known & np.isfinite(residuals_m[..., 0])
        weights, costs = _robust(np.linalg.norm(residuals_m, axis=-1), np.hypot(errors_m, slack_m), usable)
        before, after = (self._seen(number, name, side * _TICK_S)[0] for side in (-1, 1))

        by_points = np.einsum("nkca,kl->nkcla", by_place / scale, np.eye(size))
        by_shared = np.zeros((count, size, 2, len(self.prior)))
        by_shared[..., self.of_camera[number]] = by_camera / scale
        speeds = np.nan_to_num(after - before) / (2 * _TICK_S * scale)
        by_shared[np.arange(count), :, :, self.of_clock[self.trial, number]] = speeds
        rows = weights.repeat(2, axis=1)
        return (
            rows * np.nan_to_num(residuals_m).reshape(count, -1),
            rows[..., None] * np.nan_to_num(by_points).reshape(count, 2 * size, -1),
            rows[..., None] * np.nan_to_num(by_shared).reshape(count, 2 * size, -1),
            costs,
        )

    def _bone_rows(self, slack_m: float) -> tuple[Floats, Floats, Floats, Floats]:
        """As `_view_rows`. A bone's residual is a share of its length, so a smaller scene gains nothing."""
        (count, size), (starts, ends) = self.known.shape, self.links.T
        vectors = self.points[:, ends] - self.points[:, starts]
        lengths, place = np.linalg.norm(vectors, axis=-1) + 1e-9, self.of_length[self.trial]
        shares = lengths / np.exp(self.unknowns[place])
        errors = np.broadcast_to(np.hypot(self.length_sd, 2 * slack_m), shares.shape)
        weights, costs = _robust(np.abs(shares - 1), errors, self.known[:, starts] & self.known[:, ends])
        incidence = np.eye(size)[ends] - np.eye(size)[starts]
        by_points = np.einsum("nba,bk->nbka", vectors * (weights * shares / lengths**2)[..., None], incidence)
        by_shared = np.zeros((*shares.shape, len(self.prior)))
        np.put_along_axis(by_shared, place[..., None], -(weights * shares)[..., None], axis=2)
        return weights * (shares - 1), by_points.reshape(count, len(starts), -1), by_shared, costs


def _robust(residuals: Floats, errors: Floats, usable: Mask) -> tuple[Floats, Floats]:
    """The rows' weights under Cauchy's loss, 0 for those that are not `usable`, and the others' costs."""
    squares = np.square(residuals / (_CAUCHY_SCALE * errors))
    return np.where(usable, 1 / (errors * np.sqrt(1 + squares)), 0), np.log1p(squares[usable])


def _seen_lengths_m(views: Sequence[View], links: Ints) -> Floats:
    """(L,): how long each link looks when it lies across a view. NaN for one that is never seen."""
    lengths = np.concatenate(
        [np.linalg.norm(link_vectors(view.pixels, links.tolist()), axis=-1) / view.px_per_m for view in views]
    )
    return np.array([percentile(column, 85) for column in lengths.T])
