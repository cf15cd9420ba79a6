"""Light: how bright each vertex of a figure is, and the shadow that the figure casts on the ground."""

from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.geometry.vectors import unit
from golfswing_builders.simulator.body.segments import cross
from golfswing_builders.simulator.render.mesh import Mesh
from golfswing_builders.simulator.render.viewpoint import Viewpoint


@dataclass(frozen=True, eq=False)
class Light:
    """A sun or lamp, which `toward` (3,) points at, and light from all around. `tint` (3,) is a BGR gain.

    `direct` and `ambient` are their strengths: a surface that gets 1 in all has its own colour.
    """

    toward: Floats
    direct: float
    ambient: float
    tint: Floats

    def shade(self, mesh: Mesh, points_m: Floats, eye_m: Floats) -> Floats:
        """Return (V, 2) for a mesh's vertices (V, 3): the gain of its colour, and white glints to add."""
        a, b, c = points_m.T.astype(np.float32).take(mesh.triangles.T, axis=1).swapaxes(0, 1)
        faces, corners = np.cross(b - a, c - a, axis=0), mesh.triangles.T.ravel()
        sums = np.stack([np.bincount(corners, np.tile(axis, 3), len(points_m)) for axis in faces], axis=1)
        normals = sums / (np.sqrt(np.einsum("vi,vi->v", sums, sums))[:, None] + 1e-12)
        facing = normals @ self.toward
        # Light wraps a little past the edge, and more of it comes from the sky than from the ground.
        direct = self.direct * np.maximum(facing + 0.15, 0) / 1.15 * self._unshadowed(mesh, points_m)
        gain = self.ambient * (1 + 0.3 * normals[:, 2]) + direct
        halfway = unit(self.toward + unit(eye_m - points_m[0]))
        glint = np.maximum(normals @ halfway, 0) ** 8 * direct + 0.25 * np.maximum(normals[:, 2], 0) ** 2
        return np.column_stack([gain, 170 * mesh.gloss * glint])

    def cast_shadow(self, picture: Bytes, mesh: Mesh, points_m: Floats, view: Viewpoint) -> None:
        """Darken the ground of a BGR picture, in place, in the shadow of a mesh at `points_m` (V, 3)."""
        pixels, _ = view.project(points_m - points_m[:, 2:] / self.toward[2] * self.toward)
        pixels = np.clip(pixels, -4000, 8000)
        if np.isnan(pixels).any():
            return
        left, top = np.clip(pixels.min(axis=0) - 8, 0, view.size_px).astype(int)
        right, bottom = np.clip(pixels.max(axis=0) + 8, 0, view.size_px).astype(int)
        window = picture[top:bottom, left:right]
        if not window.size:
            return
        lit = np.full(window.shape[:2], 255, np.uint8)
        dark = 255 * (1 - 0.9 * self.direct / (self.direct + self.ambient))
        for part in np.split((16 * (pixels - (left, top))).astype(np.int32), np.cumsum(mesh.part_sizes)[:-1]):
            cv2.fillConvexPoly(lit, cv2.convexHull(part), dark, cv2.LINE_8, 4)
        softness = 3 if self.direct > self.ambient else 9
        soft = cv2.cvtColor(cv2.blur(lit, (softness, softness)), cv2.COLOR_GRAY2BGR)
        window[:] = cv2.multiply(window, soft, scale=1 / 255)

    def _unshadowed(self, mesh: Mesh, points_m: Floats) -> Floats:
        """The share (V,) of the direct light that gets past the figure's own parts, taken as balls."""
        across = unit(cross(self.toward, np.array([0.01, 0, 1])))
        # As the light sees them: z is toward it.
        points = (points_m @ np.array([across, cross(self.toward, across), self.toward]).T).astype(np.float32)
        x, y, z = np.ascontiguousarray(points.T)
        # Each part is cut in three along its length. The ball in a piece is about as wide as it is thin.
        ends = np.cumsum(mesh.part_sizes)
        starts = (ends[:, None] - np.outer(mesh.part_sizes, (1, 2 / 3, 1 / 3))).astype(int).ravel()
        counts = np.diff(starts, append=ends[-1])
        centres = np.add.reduceat(points, starts) / counts[:, None].astype(np.float32)
        apart = np.linalg.norm(points - np.repeat(centres, counts, axis=0), axis=1)
        radii = np.minimum.reduceat(apart, starts) * 1.15
        (cx, cy, cz), radii = centres[radii > 0.035].T[..., None], radii[radii > 0.035, None]
        miss = ((x - cx) ** 2 + (y - cy) ** 2) / radii**2 + np.float32(9) * (z > cz - radii)
        return np.asarray(np.clip(miss.min(axis=0, initial=9) - 0.5, 0, 1))
