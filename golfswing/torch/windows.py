"""Windows of consecutive frames, for models that lift 2D to 3D."""

import numpy as np
from torch.utils.data import Dataset

from golfswing.geometry.projection import project_camera_points
from golfswing.geometry.transform import camera_from_world
from golfswing.home import ALIAS
from golfswing.labels import clip_slices
from golfswing.torch.common import ReleaseLike, Sample, as_release, as_sample, sample_rng
from golfswing.viewpoints import Viewpoints
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import axis_vector


class WindowDataset(Dataset[Sample]):
    """Windows of `length` frames, `stride` apart (default: `length`), which never cross a clip's end.

    A sample holds `id` (T,), `keypoints_2d` (T, K, 2) as (2x − width, 2y − height) / width, `keypoints_3d`
    (T, K, 3) in metres from the root in the camera's frame, and the masks `known_2d` and `known_3d` (T, K);
    what is not known is 0. `real` (T,) is False where a window runs past its clip: those slots repeat the
    last frame, and are not known. `flip` is the chance of a mirror. With `viewpoints`, each sample is seen
    through a virtual camera. `points` keeps only that many of the first keypoints, such as the golfer's 17.
    """

    def __init__(
        self,
        release: ReleaseLike = ALIAS,
        split: str = "train",
        length: int = 243,
        stride: int | None = None,
        *,
        points: int | None = None,
        flip: float = 0.0,
        viewpoints: Viewpoints | None = None,
    ) -> None:
        stride = length if stride is None else stride
        self.release, self.length = as_release(release), length
        skeleton = self.release.skeleton
        count = len(skeleton.keypoints)
        self.points = count if points is None else points
        if not 1 <= self.points <= count or length < 1 or stride < 1:
            raise GolfSwingError(
                f"A window needs 1 to {count} points, and a length and stride of at least 1."
            )
        self._root, self._flip_order = [skeleton.index(name) for name in skeleton.root], skeleton.flip_order()
        self.flip, self.viewpoints = flip, viewpoints
        for clip in self.release.clips(split):
            self.release.camera(clip.session, clip.camera)  # Motion alone has no 2D to lift.
        self.labels = self.release.arrays(split)
        #: The first row of each window, and the end of its clip.
        self.windows = [
            (start, rows.stop)
            for rows in clip_slices(self.labels)
            for start in range(
                rows.start, min(max(rows.start + 1, rows.stop - length + stride), rows.stop), stride
            )
        ]

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, index: int) -> Sample:
        start, stop = self.windows[index]
        slots = start + np.arange(self.length)
        rows, real, rng = np.minimum(slots, stop - 1), slots < stop, sample_rng()
        pixels, in_camera = self.labels["keypoints_2d"][rows], self.labels["keypoints_3d"][rows]
        width, height = self.labels["width"][start], self.labels["height"][start]

        world = self.labels["keypoints_world"][rows]
        roots = world[:, self._root].mean(axis=1)
        if self.viewpoints and (roots := roots[np.isfinite(roots[:, 0])]).size:
            session = str(self.labels["session"][start])
            camera = self.release.cameras[session][self.labels["camera"][start]]
            up = axis_vector(self.release.manifest.up[session])
            camera = self.viewpoints(rng, camera, roots.mean(axis=0), up)
            in_camera = camera_from_world(camera).apply(world)
            pixels, (width, height) = project_camera_points(camera.lens, in_camera)[0], camera.size_px

        flat = (2 * pixels - (width, height)) / width
        solid = in_camera - in_camera[:, self._root].mean(axis=1, keepdims=True)
        if rng.random() < self.flip:
            flat, solid = flat[:, self._flip_order] * (-1, 1), solid[:, self._flip_order] * (-1, 1, 1)
        flat, solid = flat[:, : self.points], solid[:, : self.points]
        return as_sample(
            id=self.labels["id"][rows],
            keypoints_2d=np.nan_to_num(flat),
            keypoints_3d=np.nan_to_num(solid),
            known_2d=np.isfinite(flat[..., 0]) & real[:, None],
            known_3d=np.isfinite(solid[..., 0]) & real[:, None],
            real=real,
        )
