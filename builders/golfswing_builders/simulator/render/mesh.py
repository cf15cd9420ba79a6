"""Textured surfaces that hang on a body's segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from golfswing.arrays import Bytes, Floats, Ints
from golfswing_builders.simulator.body.segments import SEGMENT, SEGMENTS, Pose

#: A cross-section: its segment, its height along z, its half depth (x) and half width (y), and a shift in x.
Ring = tuple[str, float, float, float, float]
#: The side of a part's texture, in texels. Rows rise along the part. The middle column is its front, +x.
TILE = 64


@dataclass(frozen=True, eq=False)
class Mesh:
    """`vertices_m` (V, 3), each in the frame of one of the `segments` (V,), with a `gloss` (V,) from 0 to 1.

    The corners of the `triangles` (N, 3) run anticlockwise as seen from outside, and lie at `texels`
    (N, 3, 2) in the BGR `texture`. `part_sizes` counts the vertices of each part, which is roughly convex.
    """

    vertices_m: Floats
    segments: Ints
    gloss: Floats
    triangles: Ints
    texels: Floats
    texture: Bytes
    part_sizes: tuple[int, ...]

    def posed(self, pose: Pose) -> Floats:
        """Return the vertices (T, V, 3) in the world."""
        frames = np.concatenate([pose.rotations.swapaxes(2, 3), pose.origins_m[:, :, None]], axis=2)
        return np.asarray(self._by_segment @ frames.reshape(len(frames), -1, 3))

    @cached_property
    def _by_segment(self) -> Floats:
        """(V, 4 × segments): x, y, z and 1 in the columns of each vertex's segment, and 0 elsewhere."""
        count = len(self.segments)
        matrix = np.zeros((count, len(SEGMENTS), 4))
        matrix[np.arange(count), self.segments] = np.column_stack([self.vertices_m, np.ones(count)])
        return matrix.reshape(count, -1)


def loft(
    rings: Sequence[Ring],
    sides: int,
    tile: Floats,
    *,
    heights_m: Sequence[float] | None = None,
    squareness: float = 0.0,
    gloss: float = 0.0,
) -> Mesh:
    """Return a skin over rings that rise along z, painted with a BGR `tile` (TILE, TILE, 3) or one colour.

    Rings may belong to different segments. The skin then bends between them, and `heights_m` says where
    each lies along the whole. `squareness` takes the cross-section from an ellipse at 0 to a rectangle at 1.
    """
    angles = np.linspace(-np.pi, np.pi, sides, endpoint=False)
    x, y = (np.sign(wave) * np.abs(wave) ** (1 - squareness) for wave in (np.cos(angles), np.sin(angles)))
    z, depth, width, shift = np.array([ring[1:] for ring in rings]).T[..., None]
    vertices = np.stack([shift + depth * x, width * y, z + 0 * x], axis=-1).reshape(-1, 3)
    heights = np.array(z[:, 0] if heights_m is None else heights_m)
    rows = (heights - heights.min()) / np.ptp(heights) * (TILE - 1)
    ring, side = _corners(len(rings), sides)
    return Mesh(
        vertices_m=vertices,
        segments=np.repeat([SEGMENT[ring[0]] for ring in rings], sides),
        gloss=np.full(len(vertices), gloss),
        triangles=ring * sides + side % sides,
        texels=np.stack([side * (TILE - 1) / sides, rows[ring]], axis=-1),
        texture=np.broadcast_to(np.clip(tile, 0, 255).astype(np.uint8), (TILE, TILE, 3)),
        part_sizes=(len(vertices),),
    )


def join(meshes: Sequence[Mesh]) -> Mesh:
    """Return several meshes as one, with their textures one below another."""
    starts = np.cumsum([0] + [len(mesh.vertices_m) for mesh in meshes[:-1]])
    tops = np.cumsum([0] + [len(mesh.texture) for mesh in meshes[:-1]])
    return Mesh(
        vertices_m=np.concatenate([mesh.vertices_m for mesh in meshes]),
        segments=np.concatenate([mesh.segments for mesh in meshes]),
        gloss=np.concatenate([mesh.gloss for mesh in meshes]),
        triangles=np.concatenate([mesh.triangles + n for mesh, n in zip(meshes, starts, strict=True)]),
        texels=np.concatenate([mesh.texels + np.array([0, n]) for mesh, n in zip(meshes, tops, strict=True)]),
        texture=np.concatenate([mesh.texture for mesh in meshes]),
        part_sizes=tuple(size for mesh in meshes for size in mesh.part_sizes),
    )


@cache
def _corners(rings: int, sides: int) -> tuple[Ints, Ints]:
    """The ring and the side (N, 3) of each triangle's corners. Side `sides` is side 0 again."""
    ring, side = np.indices((rings - 1, sides)).reshape(2, -1, 1, 1)
    above, beside = np.array([[0, 0, 1], [0, 1, 1]]), np.array([[0, 1, 1], [0, 1, 0]])
    return (ring + above).reshape(-1, 3), (side + beside).reshape(-1, 3)
