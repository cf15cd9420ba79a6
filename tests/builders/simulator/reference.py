"""Projection by OpenCV itself, so that the truth does not rest on the code that made the labels."""

import cv2
import numpy as np


def opencv_pixels(camera, points_m):
    """Pixels (..., 2) of world points (..., 3)."""
    (fx, fy), (cx, cy) = camera.lens.focal_px, camera.lens.centre_px
    pixels, _ = cv2.projectPoints(
        np.reshape(points_m, (-1, 3)),
        cv2.Rodrigues(np.array(camera.rotation))[0],
        np.array(camera.translation_m),
        np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
        np.array(camera.lens.distortion),
    )
    return pixels.reshape(*np.shape(points_m)[:-1], 2)
