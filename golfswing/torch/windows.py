"""Windows of consecutive frames, for models that lift 2D to 3D."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch.utils.data import Dataset

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.projection import opencv_distortion, project_camera_points
from golfswing.home import ALIAS
from golfswing.labels import Labels
from golfswing.store.release import Release
from golfswing.store.virtual import with_virtual_cameras
from golfswing.torch.collation import as_samples
from golfswing.torch.common import ReleaseLike, Sample, as_release, mirror_chance, sample_rng
from golfswing.viewpoints import CameraBatch, Viewpoints, draw_cameras
from golfswing_schemas.base import axis_vector
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError

_Singles = NDArray[np.float32]


class WindowDataset(Dataset[Sample]):
    """Windows of `length` frames, `stride` apart (default: `length`), which never cross a clip's end.

    A sample holds `id` (T,), `keypoints_2d` (T, K, 2) as (2x − width, 2y − height) / width, `keypoints_3d`
    (T, K, 3) in metres from the root in the camera's frame, and the masks `known_2d` and `known_3d` (T, K);
    what is not known is 0. `real` (T,) is False where a window runs past its clip: those slots repeat the
    last frame, and are not known. `flip` is the chance of a mirror. `points` keeps only that many of the
    first keypoints, such as the golfer's 17. `only` keeps the labels of these frame ids alone.

    With `viewpoints`, each sample is seen through a new virtual camera, if its clip has a calibration and
    3D points in the world. Motion alone is seen through four fixed cameras. Clips of separate pictures are
    left out.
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
        only: ArrayLike | None = None,
    ) -> None:
        stride = length if stride is None else stride
        self.release = release = with_virtual_cameras(as_release(release))
        release.require("keypoints_2d", "WindowDataset", split)
        if viewpoints:
            release.require("keypoints_world", "A virtual camera", split)
        count = len(release.skeleton.keypoints)
        self.points = count if points is None else points
        if not 1 <= self.points <= count or length < 1 or stride < 1:
            raise GolfSwingError(
                f"A window needs 1 to {count} points, and a length and stride of at least 1."
            )
        self.length, self.flip, self.viewpoints = length, mirror_chance(release, flip), viewpoints
        self._orders = np.array([range(count), release.skeleton.flip_order()])[:, : self.points]

        kinds = ("keypoints_2d", "keypoints_3d", *(["keypoints_world"] if viewpoints else []))
        labels = release.arrays(split, ["id", "width", "height", *kinds])
        kept = np.ones(len(labels["id"]), bool) if only is None else np.isin(labels["id"], only)
        for kind in kinds:
            labels[kind][~kept] = np.nan
        clips = release.clips(split)
        edges = np.cumsum([0, *(clip.rows for clip in clips)])
        if all(clip.stills for clip in clips):
            raise GolfSwingError(
                f"Windows need a video's frames, and the split '{split}' of {release.manifest.identity} has "
                "only separate pictures."
            )
        windows = [
            (start, stop, number)
            for number, (first, stop) in enumerate(zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True))
            if not clips[number].stills
            for start in range(first, min(max(first + 1, stop - length + stride), stop), stride)
        ]
        starts, stops, numbers = np.array(windows).T
        stops, kept_before = np.minimum(stops, starts + length), np.append(0, kept.cumsum())
        #: (N, 3): the first row of each window, the row after its last, and the number of its clip.
        self._windows = np.column_stack([starts, stops, numbers])[kept_before[stops] > kept_before[starts]]
        #: For each clip, its place in `_cameras`, or −1 if it gets no virtual camera.
        self._camera_numbers = np.full(len(clips), -1)
        if viewpoints:
            self._take_world_points(release, split, labels, edges)
        self._tabulate(labels)

    def _take_world_points(self, release: Release, split: str, labels: Labels, edges: Ints) -> None:
        """In the clips that get virtual cameras, `keypoints_3d` becomes the points in the world."""
        world = labels["keypoints_world"]
        self._ups, clip_centres = np.zeros((2, len(self._camera_numbers), 3))
        cameras: list[Camera] = []
        roots = self._roots(world)[:, 0]
        rooted = np.isfinite(roots[:, 0])
        for number, clip in enumerate(release.clips(split)):
            rows = slice(edges[number], edges[number + 1])
            if rooted[rows].any() and (camera := release.cameras.get(clip.session, {}).get(clip.camera)):
                self._camera_numbers[number], labels["keypoints_3d"][rows] = len(cameras), world[rows]
                cameras.append(camera)
                self._ups[number] = axis_vector(release.manifest.up[clip.session])
                clip_centres[number] = roots[rows][rooted[rows]].mean(axis=0)
        self._cameras = CameraBatch.of(cameras)
        # A camera faces the mean root of its window, or else of its clip.
        sums = np.vstack([np.zeros(4), np.column_stack([np.nan_to_num(roots), rooted]).cumsum(axis=0)])
        totals = sums[self._windows[:, 1]] - sums[self._windows[:, 0]]
        means = totals[:, :3] / totals[:, 3:].clip(1)
        self._centres_m = np.where(totals[:, 3:] > 0, means, clip_centres[self._windows[:, 2]])

    def _tabulate(self, labels: Labels) -> None:
        """Tables with a row for each point of each frame, so that a whole batch is one `take` from each."""
        size, poses = np.column_stack([labels["width"], labels["height"]])[:, None], labels["keypoints_3d"]
        normalised = (2 * labels["keypoints_2d"] - size) / size[..., :1].clip(1)
        self._ids, self._known_2d = labels["id"], np.isfinite(normalised[..., 0]).ravel()
        self._points_2d = np.nan_to_num(normalised.reshape(-1, 2).astype(np.float32), copy=False)
        self._from_root = _homogeneous(poses - self._roots(poses))
        if self.viewpoints:
            self._world = _homogeneous(poses)

    def _roots(self, poses: Floats) -> Floats:
        skeleton = self.release.skeleton
        return np.asarray(poses[:, [*map(skeleton.index, skeleton.root)]].mean(axis=1, keepdims=True))

    def __len__(self) -> int:
        return len(self._windows)

    def __getitem__(self, index: int) -> Sample:
        return {name: values[0] for name, values in self.batch([index]).items()}

    def __getitems__(self, indices: Sequence[int]) -> Sequence[Mapping[str, torch.Tensor]]:
        """A DataLoader calls this for each batch, in place of `__getitem__`."""
        if type(self).__getitem__ is not WindowDataset.__getitem__:  # A subclass changes its samples.
            return [self[index] for index in indices]
        return as_samples(self.batch(indices))

    def batch(self, indices: ArrayLike) -> Sample:
        """The samples at these indices, stacked as a DataLoader gives them."""
        indices, rng = np.asarray(indices), sample_rng()
        starts, stops, clips = self._windows[indices].T
        slots = starts[:, None] + np.arange(self.length)
        rows, real = np.minimum(slots, stops[:, None] - 1), slots < stops[:, None]
        mirrored = rng.random(len(indices)) < self.flip
        orders = self._orders[mirrored.astype(int), None]
        places = len(self.release.skeleton.keypoints) * rows[..., None] + orders

        # These turn the homogeneous points from the root into each window's camera.
        rotations = np.eye(4, 3, dtype=np.float32)[None].repeat(len(indices), axis=0)
        numbers = self._camera_numbers[clips]
        all_virtual = self.viewpoints and numbers.min(initial=0) >= 0  # The usual case needs no masks.
        if not all_virtual:
            points_2d, known_2d = self._points_2d.take(places, axis=0), self._known_2d.take(places)
        if self.viewpoints:
            virtual = slice(None) if all_virtual else numbers >= 0
            centres, ups = self._centres_m[indices[virtual]], self._ups[clips[virtual]]
            drawn = draw_cameras(self.viewpoints, rng, self._cameras.take(numbers[virtual]), centres, ups)
            rotations[virtual, :3] = drawn.rotations.mT
            seen = _projected(drawn, self._world.take(places[virtual], axis=0))
            if all_virtual:
                points_2d, known_2d = seen
            else:
                points_2d[virtual], known_2d[virtual] = seen
        if self.flip:
            signs = np.where(mirrored, -1, 1).astype(np.float32)[:, None]
            rotations[..., 0] *= signs
            points_2d[..., 0] *= signs[..., None]
        from_root = self._from_root.take(places, axis=0)
        points_3d = from_root.reshape(len(indices), -1, 4) @ rotations
        known_3d = (from_root[..., 3] > 0) & real[..., None]
        known_2d &= real[..., None]
        batch: dict[str, NDArray[Any]] = {
            "id": self._ids[rows],
            "keypoints_2d": points_2d,
            "keypoints_3d": points_3d.reshape(*places.shape, 3),
            "known_2d": known_2d,
            "known_3d": known_3d,
            "real": real,
        }
        return {name: torch.from_numpy(values) for name, values in batch.items()}


def _homogeneous(points: Floats) -> _Singles:
    """Points (..., 3) as rows (x, y, z, 1). A point that is not known is all 0, and stays so when moved."""
    rows = np.ones((points.size // 3, 4), np.float32)
    rows[:, :3] = points.reshape(-1, 3)
    rows[np.isnan(rows[:, 0])] = 0
    return rows


def _projected(cameras: CameraBatch, world: _Singles) -> tuple[_Singles, Mask]:
    """`keypoints_2d` and `known_2d` of homogeneous points (N, T, K, 4), each window through its camera."""
    translations = -(cameras.rotations @ cameras.positions_m[..., None])
    poses = np.concatenate([cameras.rotations, translations], axis=2, dtype=np.float32)
    count, per_window = len(world), world.shape[1] * world.shape[2]
    seen = poses @ world.reshape(count, per_window, 4).mT
    known, points_2d = seen[:, 2] > 1e-9, np.empty((count, per_window, 2), np.float32)
    intrinsics = cameras.intrinsics[..., None]
    size, focal, centre = intrinsics[:, :2], intrinsics[:, 2:4], intrinsics[:, 4:6]
    # Points are (N, 2, T × K) here, as numpy is slow where the last axis is short.
    with np.errstate(all="ignore"):
        rays = seen[:, :2] / seen[:, 2:]
        if intrinsics[:, 7:].any():
            x, y = rays[:, 0], rays[:, 1]
            known &= (r2 := x * x + y * y) <= intrinsics[:, 6] ** 2
            rays[:, 0], rays[:, 1] = opencv_distortion(x, y, r2, intrinsics[:, 7:].swapaxes(0, 1))
        pixels = rays * focal + centre
        for other in np.flatnonzero(np.isnan(intrinsics[:, 6, 0])):
            found, known[other] = project_camera_points(cameras.originals[other].lens, seen[other].T)
            pixels[other] = found.T
        np.divide(2 * pixels - size, size[:, :1], out=points_2d.mT)
    if not known.all():
        points_2d[~known] = 0
    return points_2d.reshape(*world.shape[:3], 2), known.reshape(world.shape[:3])
