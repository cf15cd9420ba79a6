"""Real 2D errors to train on: mobile-pose's, on videos of the simulator's training golfers."""

import numpy as np

from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world
from golfswing_baselines.data.view import View
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.mobile_pose.crops import (
    SIDE_PX,
    Picture,
    cut_crop,
    golfer_height,
    square_about,
    to_picture,
)
from golfswing_baselines.models.mobile_pose.inference import detect
from golfswing_baselines.models.mobile_pose.training.augmentation import degraded
from golfswing_baselines.models.mobile_pose.training.simulated import HEIGHT_SHARE, PICTURE_PX
from golfswing_baselines.models.ray_lifter.training.windows import Clip
from golfswing_baselines.video.pose2d.temporal_smoothing import smooth_in_time
from golfswing_builders.simulator import render_frames, training_swing, true_keypoints
from golfswing_builders.simulator.render.filming import Place
from golfswing_builders.simulator.training import training_camera

#: About the rate of a window's frames, so that no frame is drawn in vain.
_FPS = (11, 22)
_EXPOSURE_MS = (0.5, 20)
_WHOLE_INPUT = np.array([(SIDE_PX - 1) / 2, (SIDE_PX - 1) / 2, SIDE_PX])


def clip_with_model_errors(number: int, engine: Engine) -> Clip:
    """Training golfer `number`, in poor video, with the errors of the mobile-pose that `engine` runs."""
    swing, rng = training_swing(number), np.random.default_rng(number)
    camera = training_camera(rng, swing, (PICTURE_PX, PICTURE_PX), rng.uniform(*HEIGHT_SHARE))
    fps, (before_s, after_s) = rng.uniform(*_FPS), rng.uniform(0, 0.25, 2)
    times_s = np.arange(-before_s, swing.duration_s + after_s, 1 / fps)
    world = true_keypoints(swing, times_s)
    pixels, exposure_ms = project(camera, world)[0], float(np.exp(rng.uniform(*np.log(_EXPOSURE_MS))))
    place: Place = "outdoors" if rng.random() < 0.75 else "indoors"
    pictures = render_frames(swing, camera, times_s, exposure_ms=exposure_ms, place=place, seed=number)

    square = square_about(pixels[:, 0].mean(axis=0), float(np.median(golfer_height(pixels))))
    at_first = (pixels[0] - square[:2]) * SIDE_PX / square[2] + _WHOLE_INPUT[:2]
    # The same random numbers for each frame, as a video keeps its colours and its edges.
    crops = (
        degraded(cut_crop(one, square), at_first, SIDE_PX / 2, np.random.default_rng(number))
        for one in pictures
    )
    detections = (detect(engine, Picture(crop), _WHOLE_INPUT) for crop, _ in crops)
    found = to_picture(smooth_in_time(detections, times_s, (SIDE_PX, SIDE_PX)).points, square)

    pose = camera_from_world(camera)
    truth = pose.apply(world)
    errors = (View(camera.size_px, lens=camera.lens).rays(found) * truth[..., 2:] - truth) @ pose.rotation
    return Clip(world, fps, pose.inverse().translation_m, errors)
