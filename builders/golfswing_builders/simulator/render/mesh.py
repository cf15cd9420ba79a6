"""Coloured surfaces that hang on a body's segments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_builders.simulator.body.segments import SEGMENT, Pose

#: A cross-section: its segment, its height along z, its half depth (x) and half width (y), and a shift in x.
Ring = tuple[str, float, float, float, float]


@dataclass(frozen=True, eq=False)
class Mesh:
    """`vertices_m` (V, 3), each in the frame of one of the `segments` (V,).

    The corners of the `quads` (Q, 4) run anticlockwise as seen from outside. `colours` (Q, 3) are BGR.
    """

    vertices_m: Floats
    segments: Ints
    quads: Ints
    colours: Floats

    def posed(self, pose: Pose) -> Floats:
        """The vertices (T, V, 3) in the world."""
        world = np.empty((len(pose.origins_m), *self.vertices_m.shape))
        for segment in np.unique(self.segments):
            own = self.segments == segment
            turned = self.vertices_m[own] @ pose.rotations[:, segment].swapaxes(1, 2)
            world[:, own] = turned + pose.origins_m[:, segment, None]
        return world


def loft(rings: Sequence[Ring], colours: Floats, squareness: float = 0.0) -> Mesh:
    """A skin over rings that rise along z. `colours` (rings − 1, sides, 3) start at the front, +x.

    Rings may belong to different segments, and the skin then bends between them. `squareness` takes the
    cross-section from an ellipse at 0 to a rectangle at 1.
    """
    bands, sides, _ = colours.shape
    angles = (np.arange(sides) - 0.5) * 2 * np.pi / sides
    x, y = (np.sign(wave) * np.abs(wave) ** (1 - squareness) for wave in (np.cos(angles), np.sin(angles)))
    z, depth, width, shift = np.array([ring[1:] for ring in rings]).T[..., None]
    vertices = np.stack(np.broadcast_arrays(shift + depth * x, width * y, z), axis=-1)
    here = np.arange(bands * sides).reshape(bands, sides)
    beside = np.roll(here, -1, axis=1)
    return Mesh(
        vertices.reshape(-1, 3),
        np.repeat([SEGMENT[ring[0]] for ring in rings], sides),
        np.stack([here, beside, beside + sides, here + sides], axis=-1).reshape(-1, 4),
        colours.reshape(-1, 3),
    )


def join(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices_m) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.vertices_m for mesh in meshes]),
        np.concatenate([mesh.segments for mesh in meshes]),
        np.concatenate([mesh.quads + start for mesh, start in zip(meshes, starts, strict=True)]),
        np.concatenate([mesh.colours for mesh in meshes]),
    )
