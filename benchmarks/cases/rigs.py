"""Clips whose cameras are known, and the rough starts that users would give for them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.geometry.projection import in_image
from golfswing.geometry.track import Track
from golfswing.geometry.transform import Transform, camera_from_world, look_at, place_camera
from golfswing_builders.sync import Scene, SyncInput
from golfswing_builders.video.reader import Video
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.skeleton import GOLFPOSE

CLICKED = (
    "head", "left_foot", "right_foot", "hosel", "left_wrist", "hosel",
    "right_knee", "left_shoulder", "hosel", "right_elbow", "left_hip", "hosel",
)  # fmt: skip
ON_THE_BODY = ("right_wrist", "left_knee", "right_shoulder", "left_elbow")


@dataclass(frozen=True)
class Truth:
    video: Video
    track: Track
    camera: Camera
    offset_s: float
    readout_s: float

    def clip(self, cameras=()):
        """What the solver is told: no offset and no readout."""
        span_s = (self.track.start_s, self.track.end_s)
        return SyncInput(self.video, self.track, span_s, cameras, (), {}, "measured", None, None, (0, 0))

    def labels(self, camera, offset_s, readout_s):
        span_s = (self.track.start_s, self.track.end_s)
        return Scene(self.track, camera, readout_s, span_s).pixels(self.video.times_s + offset_s)

    @property
    def pixels(self):
        pixels = self.labels(self.camera, self.offset_s, (0, self.readout_s))
        return np.where(in_image(self.camera.size_px, pixels)[..., None], pixels, np.nan)

    def errors_px(self, solution, clip=0):
        """(frames, keypoints), NaN where the true point is not in the picture."""
        labels = self.labels(solution.camera, solution.offsets_s[clip], solution.readout_s)
        return np.linalg.norm(labels - self.pixels, axis=-1)

    def clicks(self, rng, noise_px=4.0):
        """Twelve (frame, keypoint, x, y), spread over the clip."""
        pixels, rows, spare = self.pixels, [], iter(ON_THE_BODY)
        for turn, name in enumerate(CLICKED):
            name = name if np.isfinite(pixels[:, GOLFPOSE.index(name)]).any() else next(spare)
            own = pixels[:, GOLFPOSE.index(name)]
            frames = np.flatnonzero(np.isfinite(own[:, 0]))
            frame = frames[int((turn + rng.random()) / len(CLICKED) * len(frames))]
            x, y = np.clip(own[frame] + rng.normal(0, noise_px, 2), 0, np.subtract(self.camera.size_px, 1))
            rows.append((frame, name, round(x), round(y)))
        return rows

    def write_clicks(self, path, rng, noise_px=4.0, trial="S1,swing"):
        lines = [f"{trial},{frame},{name},{x},{y}\n" for frame, name, x, y in self.clicks(rng, noise_px)]
        path.write_text("subject,trial,frame,keypoint,x,y\n" + "".join(lines))
        return path


def draw_camera(rng, track, azimuth_deg, size_px):
    """A camera that sees the whole swing. The azimuth is 0 face on, and 90 down the line from behind."""
    address = dict(zip(GOLFPOSE.keypoints, track.positions_m[0], strict=True))
    ahead = (address["hosel"] - address["root"]) * (1, 1, 0)
    ahead /= np.linalg.norm(ahead)
    behind = np.cross(ahead, (0, 0, 1))
    rising = track.positions_m[:, GOLFPOSE.index("hosel")]
    behind *= np.sign((rising[np.argmax(rising[:, 2] > 0.6)] - address["hosel"]) @ behind)
    angle, distance_m = np.radians(azimuth_deg), rng.uniform(3.2, 5.5)
    target = (address["root"] + 0.3 * ahead) * (1, 1, 0) + (0, 0, 1.15) + rng.normal(0, 0.08, 3)
    position = target + distance_m * (np.cos(angle) * ahead + np.sin(angle) * behind)
    position[2] = rng.uniform(0.8, 1.9)
    focal = min(size_px) * distance_m / rng.uniform(2.7, 3.4)
    lens = OpenCVLens(
        focal_px=(focal, focal * rng.normal(1, 0.001)),
        centre_px=(np.array(size_px) / 2 + rng.normal(0, 0.012 * max(size_px), 2)).tolist(),
        distortion=(rng.uniform(-0.2, 0.1), rng.uniform(0, 0.1), *rng.normal(0, 0.001, 2), 0),
    )
    return place_camera(size_px, lens, look_at(position, target, (*rng.normal(0, 0.02, 2), 1)))


def bumped(camera, rng, degrees, zoom):
    """The calibration of a camera that was afterwards turned, moved by 2 cm, and zoomed about the middle."""
    axis, way = (vector / np.linalg.norm(vector) for vector in rng.normal(size=(2, 3)))
    bump = Transform(Rotation.from_rotvec(np.radians(degrees) * axis).as_matrix(), 0.02 * way)
    middle, lens = (np.array(camera.size_px) - 1) / 2, camera.lens
    before = {
        "focal_px": tuple(np.divide(lens.focal_px, zoom).tolist()),
        "centre_px": tuple((middle + (lens.centre_px - middle) / zoom).tolist()),
    }
    return place_camera(camera.size_px, lens.model_copy(update=before), bump @ camera_from_world(camera))
