"""The report's part on 3D from several views: where the cameras stand, and how well the views agree."""

from typing import Any

import cv2
import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.transform import camera_centre
from golfswing.labels import Labels, take
from golfswing.store.release import Release
from golfswing.view.drawing import close_up, decode_image
from golfswing.view.pages import picture_uri
from golfswing_schemas.camera import Camera
from golfswing_schemas.quality import Disagreement, RigQuality, ViewQuality

_Row = dict[str, Any]

_COLUMNS = ("id", "trial", "camera", "frame", "session", "keypoints_2d", "keypoints_world")
_WORST_FRAMES, _PICTURE_PX = 4, 480
#: The side of the plan, and the length of the lines that show a camera's field of view.
_PLAN_PX, _SIGHT_M = 300, 1.0


def rig_sections(release: Release) -> list[_Row]:
    """What `rigs.html` shows of each rig, the least certain first."""
    if not (rigs := sorted(release.quality.rigs, key=lambda rig: -rig.uncertainty_mm)):
        return []
    labels = release.arrays(columns=_COLUMNS)
    return [_section(release, rig, take(labels, labels["session"] == rig.session)) for rig in rigs]


def _section(release: Release, rig: RigQuality, labels: Labels) -> _Row:
    cameras = release.cameras[rig.session]
    middle_m = np.nanmedian(labels["keypoints_world"], axis=(0, 1))
    places = {name: camera_centre(camera) for name, camera in cameras.items()}
    worst = sorted(((one, view) for view in rig.views for one in view.worst), key=lambda x: -x[0].error_px)
    return {
        "quality": rig,
        "cameras": [
            {
                "name": name,
                "size_px": camera.size_px,
                "focal_px": camera.lens.focal_px[0],
                "distance_m": float(np.linalg.norm(places[name] - middle_m)),
                "height_m": float(places[name][2]),
                "swapped": sum(view.swapped_frames for view in rig.views if view.camera == name),
            }
            for name, camera in cameras.items()
        ],
        "plan": _plan(cameras, places, middle_m),
        "points": _points(release, rig, list(cameras)),
        "worst": [_picture(release, labels, view, one) for one, view in worst[:_WORST_FRAMES]],
    }


def _plan(cameras: dict[str, Camera], places: dict[str, Floats], middle_m: Floats) -> _Row:
    """The rig from above, in the pixels of a drawing."""
    corners = np.array([middle_m, *places.values()])[:, :2]
    scale = _PLAN_PX / (np.ptp(corners, axis=0).max() + 2 * _SIGHT_M)

    def drawn(point_m: Floats) -> list[float]:
        from_middle = point_m[:2] - (corners.min(axis=0) + corners.max(axis=0)) / 2
        return list((_PLAN_PX / 2 + scale * from_middle * (1, -1)).round(1).tolist())

    shown = []
    for name, camera in cameras.items():
        half = camera.size_px[0] / 2 / camera.lens.focal_px[0]
        left, right = (places[name] + _SIGHT_M * np.array([x, 0, 1]) @ camera.rotation for x in (-half, half))
        shown.append({"name": name, "at": drawn(places[name]), "left": drawn(left), "right": drawn(right)})
    return {"side": _PLAN_PX, "metre": round(scale, 1), "subject": drawn(middle_m), "cameras": shown}


def _points(release: Release, rig: RigQuality, cameras: list[str]) -> list[_Row]:
    """For each keypoint, the share that is missing and each camera's disagreement, the worst first."""
    rows = []
    for index, name in enumerate(release.skeleton.keypoints):
        errors_px = [_median_error_px(rig, camera, index) for camera in cameras]
        missing = float(np.mean([view.missing[index] for view in rig.views]))
        rows.append({"name": name, "missing": missing, "error_px": errors_px})
    return sorted(rows, key=lambda row: -row["missing"])


def _median_error_px(rig: RigQuality, camera: str, keypoint: int) -> float | None:
    errors = (view.error_px[keypoint] for view in rig.views if view.camera == camera)
    known = [error for error in errors if error is not None]
    return float(np.median(known)) if known else None


def _picture(release: Release, labels: Labels, view: ViewQuality, worst: Disagreement) -> _Row:
    in_view = (labels["trial"] == view.trial) & (labels["camera"] == view.camera)
    row = int((in_view & (labels["frame"] == worst.frame)).argmax())
    picture, points = decode_image(release.image(int(labels["id"][row]))), labels["keypoints_2d"][row]
    size = max(6, picture.shape[0] // 40)
    found = tuple(np.clip(worst.found_px, -1e5, 1e5).round().astype(int).tolist())
    cv2.drawMarker(picture, found, (0, 0, 255), cv2.MARKER_TILTED_CROSS, size, max(1, size // 6), cv2.LINE_AA)
    close = close_up(picture, points, np.vstack([points, worst.found_px]), _PICTURE_PX, release.skeleton)
    keypoint = release.skeleton.keypoints[worst.keypoint]
    return {"view": view, "worst": worst, "keypoint": keypoint, "picture": picture_uri(close)}
