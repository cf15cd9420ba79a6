"""What a solve may change, how far each thing is likely to be off, and where that puts a point's image."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.arrays import Floats
from golfswing.geometry.projection import rays_to_pixels
from golfswing.geometry.transform import Transform, camera_centre, camera_from_world, place_camera
from golfswing_builders.calibration.framing import changed_lens
from golfswing_schemas.camera import Camera, Lens, OpenCVLens, ViconLens

# The unknowns, all as changes to the starting camera: a turn about the subject in radians, the subject's
# place as (x/z, y/z), the logarithms of the subject's size in the picture, of the focal length and of the
# pixels' aspect, the lens's centre as a share of the picture's longer side, k1 k2 p1 p2, and the readout in
# seconds. Each clip's clock offset follows. The size stands in for the distance, because the pictures fix it
# whatever the focal length is.
_TURN, _PLACE, _SIZE, _ZOOM, _ASPECT = slice(0, 3), slice(3, 5), 5, 6, 7
_CENTRE, _DISTORTION = slice(8, 10), slice(10, 14)
POSE, LENS, READOUT, FIRST_OFFSET = slice(0, 6), slice(6, 14), 14, 15

# Standard deviations before any evidence. The pose is free. Distortion is fitted only as far as the evidence
# outweighs these.
_POSE_SD = (1.0, 1.0, 1.0, 0.5, 0.5, 1.0)
# Ordinary lenses on sensors with square pixels.
_UNKNOWN_LENS_SD = (0.7, 0.002, 0.02, 0.02, 0.15, 0.1, 0.002, 0.002)
# A calibrated lens that may since have been zoomed, which also moves its centre and distortion a little.
_KNOWN_LENS_SD = (0.15, 1e-4, 0.002, 0.002, 0.02, 0.02, 1e-4, 1e-4)
_READOUT_SD_S = 0.01
#: The standard deviation of an unknown that may not change.
FIXED = 1e-9
_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class CameraModel:
    """A camera and its clocks, as `unknowns` that change `start`. `prior` and `prior_sd` are like them."""

    start: Camera
    subject_m: Floats
    #: The way in the picture in which the sensor's rows follow one another.
    sensor_down: Floats
    unknowns: Floats
    prior: Floats
    prior_sd: Floats

    @classmethod
    def around(
        cls,
        start: Camera,
        subject_m: Floats,
        sensor_down: Floats,
        readout_s: float,
        clips: int,
        known_lens: bool,
    ) -> "CameraModel":
        """A model that begins at `start`, with every offset 0 until `with_offset` gives it."""
        lens_sd = _KNOWN_LENS_SD if known_lens else _UNKNOWN_LENS_SD
        prior_sd = np.array([*_POSE_SD, *lens_sd, _READOUT_SD_S, *[1.0] * clips])
        prior = np.zeros(len(prior_sd))
        prior[READOUT] = readout_s
        return cls(start, subject_m, sensor_down, prior, prior, prior_sd)

    def with_offset(self, clip: int, offset_s: float, sd_s: float) -> "CameraModel":
        """This model, with a clip's offset believed to be `offset_s`, give or take `sd_s`."""
        unknowns, prior, prior_sd = self.unknowns.copy(), self.prior.copy(), self.prior_sd.copy()
        unknowns[FIRST_OFFSET + clip] = prior[FIRST_OFFSET + clip] = offset_s
        prior_sd[FIRST_OFFSET + clip] = sd_s
        return replace(self, unknowns=unknowns, prior=prior, prior_sd=prior_sd)

    def offset_s(self, clip: int) -> float:
        return float(self.unknowns[FIRST_OFFSET + clip])

    @property
    def readout_s(self) -> tuple[float, float]:
        """The shutter's time across the picture's width and height."""
        across, down = self.sensor_down * self.unknowns[READOUT]
        return float(across), float(down)

    @property
    def camera(self) -> Camera:
        return place_camera(self.start.size_px, self._lens(self.unknowns), self._pose(self.unknowns))

    @property
    def px_per_m(self) -> float:
        """The picture's scale at the subject."""
        depth_m = camera_from_world(self.start).apply(self.subject_m)[2]
        return float(np.mean(self.start.lens.focal_px) / depth_m * np.exp(self.unknowns[_SIZE]))

    def shutter_place(self, pixels: Floats) -> Floats:
        """(N,): how far through the readout each of the pixels (N, 2) is taken, from −0.5 to 0.5."""
        return np.asarray(((pixels + 0.5) / self.start.size_px - 0.5) @ self.sensor_down)

    def project(self, world_m: Floats, unknowns: Floats | None = None) -> Floats:
        """Pixels (..., 2) of points (..., 3) that are known to be in view."""
        unknowns = self.unknowns if unknowns is None else unknowns
        points = self._pose(unknowns).apply(world_m)
        return rays_to_pixels(self._lens(unknowns), points[..., :2] / np.maximum(points[..., 2:], 0.05))

    def project_with_slopes(self, world_m: Floats) -> tuple[Floats, Floats, Floats]:
        """Pixels (..., 2), and their slopes by the pose and lens (..., 2, 14) and the points (..., 2, 3)."""
        pixels = self.project(world_m)
        by_camera = np.zeros((*pixels.shape, READOUT))
        for index in np.flatnonzero(self.prior_sd[:READOUT] > FIXED):
            changed = self.unknowns + _STEP * np.eye(len(self.unknowns))[index]
            by_camera[..., index] = (self.project(world_m, changed) - pixels) / _STEP
        moved = self.project(world_m[..., None, :] + _STEP * np.eye(3))
        return pixels, by_camera, (moved - pixels[..., None, :]).mT / _STEP

    def slopes(self, clip: int, world_m: Floats, velocity_mps: Floats) -> Floats:
        """(N, 2, unknowns): how the images of moving points (N, 3) change with each unknown."""
        pixels, by_camera, by_place = self.project_with_slopes(world_m)
        speed = np.einsum("nca,na->nc", by_place, velocity_mps)
        slopes = np.pad(by_camera, ((0, 0), (0, 0), (0, len(self.unknowns) - READOUT)))
        slopes[..., READOUT] = speed * self.shutter_place(pixels)[:, None]
        slopes[..., FIRST_OFFSET + clip] = speed
        return slopes

    def frozen(self, *some: slice) -> "CameraModel":
        """This model, with some of its unknowns held at the values that they have."""
        prior, prior_sd = self.prior.copy(), self.prior_sd.copy()
        for unknowns in some:
            prior[unknowns], prior_sd[unknowns] = self.unknowns[unknowns], FIXED
        return replace(self, prior=prior, prior_sd=prior_sd)

    def moved_m(self, unknowns: Floats) -> Floats:
        """(3,): from where the starting camera stands to where that of `unknowns` does."""
        return self._pose(unknowns).inverse().translation_m - camera_centre(self.start)

    def _pose(self, unknowns: Floats) -> Transform:
        start = camera_from_world(self.start)
        subject = start.apply(self.subject_m)
        rotation = Rotation.from_rotvec(unknowns[_TURN]).as_matrix() @ start.rotation
        ray = np.append((subject[:2] / subject[2] + unknowns[_PLACE]) * np.exp(-unknowns[_ZOOM]), 1)
        depth_m = subject[2] * np.exp(unknowns[_ZOOM] - unknowns[_SIZE])
        return Transform(rotation, ray * depth_m - rotation @ self.subject_m)

    def _lens(self, unknowns: Floats) -> Lens:
        lens, zoom = self.start.lens, np.exp(unknowns[_ZOOM])
        shift_px = unknowns[_CENTRE] * max(self.start.size_px)
        distortion = np.array(lens.distortion)
        changed = {
            "focal_px": np.array([zoom, zoom * np.exp(unknowns[_ASPECT])]) * lens.focal_px,
            "centre_px": lens.centre_px + shift_px,
            "distortion": distortion,
        }
        if isinstance(lens, ViconLens):  # Its terms are in pixels, so they shrink as the picture grows.
            changed["distortion_centre_px"] = lens.distortion_centre_px + shift_px
            distortion /= zoom ** np.array([2, 4, 6])
        else:
            terms = 4 if isinstance(lens, OpenCVLens) else 2
            distortion[:terms] += unknowns[_DISTORTION][:terms]
        return changed_lens(lens, changed)
