"""A release's cameras as the GolfPose authors' 3D loader wants them.

That loader has their subjects and rig as globals of `common/golf_dataset.py`. It takes a point in millimetres
to a board's frame, subtracts `square_size` from x, and applies a Rodrigues vector and a translation.
"""

from collections.abc import Mapping, Sequence
from pprint import pformat
from typing import Any

from scipy.spatial.transform import Rotation

from golfswing_schemas.camera import Camera, OpenCVLens

_SOURCE = """

# The cameras of a golfswing export. Append this file to common/golf_dataset.py.
all_cameras_extrinsic_params = {cameras}
# Each camera above has its own lens, and is placed in the mocap frame itself, with no board between.
cameras_intrinsic_params = [{{}}] * {most}
square_size = 0
vicon_to_world_basis_dots = dict.fromkeys(
    all_cameras_extrinsic_params, [[(0, 0, 0), (1, 0, 0), (0, 1, 0)]] * {most}
)
world_to_vicon_basis_dots = dict.fromkeys(
    all_cameras_extrinsic_params, [[(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]] * {most}
)
"""


def cameras_source(cameras: Mapping[str, Sequence[Camera]]) -> str:
    """Python source that replaces those globals, given the cameras of each subject in the npz files."""
    entries = {subject: list(map(_entry, own)) for subject, own in cameras.items()}
    source = _SOURCE.format(
        cameras=pformat(entries, width=120, sort_dicts=False), most=max(map(len, cameras.values()), default=0)
    )
    return source.encode("ascii", "backslashreplace").decode()


def _entry(camera: Camera) -> dict[str, Any]:
    # Their training reads only the pose and the size. The lens has room for five of OpenCV's terms.
    terms = camera.lens.distortion if isinstance(camera.lens, OpenCVLens) else ()
    k1, k2, p1, p2, k3, *_ = *terms, 0, 0, 0, 0, 0
    return {
        "orientation": Rotation.from_matrix(camera.rotation).as_rotvec().tolist(),
        "translation": [1000 * metres for metres in camera.translation_m],
        "res_w": camera.size_px[0],
        "res_h": camera.size_px[1],
        "center": list(camera.lens.centre_px),
        "focal_length": list(camera.lens.focal_px),
        "radial_distortion": [k1, k2, k3],
        "tangential_distortion": [p1, p2],
        "azimuth": 70,
    }
