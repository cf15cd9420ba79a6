"""OpenCap's cameraIntrinsicsExtrinsics.pickle, which holds one camera. Nothing in it is run."""

from pathlib import Path

from golfswing_builders.calibration.files.fields import make_intrinsics, make_pose, numbers
from golfswing_builders.calibration.results import LENS_ONLY, StoredCamera, StoredCameras
from golfswing_builders.importing.unpickle import load_pickle, plain
from golfswing_schemas.errors import GolfSwingError, naming


def read_opencap(path: Path) -> StoredCameras:
    """One camera, named "camera". Its world is that of the session's chessboard."""
    try:
        table = {key: plain(value) for key, value in load_pickle(path.read_bytes()).items()}
    except Exception as error:  # A malformed pickle can raise nearly anything.
        raise GolfSwingError(
            f"{path}: it is refused, and nothing in it was run: {error}. The only pickle that is read is "
            "OpenCap's cameraIntrinsicsExtrinsics.pickle. Download the session again."
        ) from None
    with naming(path):
        matrix = numbers(table, "intrinsicMat", count=9)
        height_and_width = numbers(table, "imageSize", count=2)
        intrinsics = make_intrinsics(height_and_width[::-1], matrix, numbers(table, "distortion"), False)
        if "rotation" not in table:
            return {"camera": StoredCamera(intrinsics, LENS_ONLY)}
        pose = make_pose(numbers(table, "rotation", count=9), numbers(table, "translation", count=3) / 1000)
    return {"camera": StoredCamera(intrinsics, pose)}
