"""What `run` makes of a video's 2D points: wrong club heads, skipped frames, and people with no club.

python benchmarks/accuracy/video_2d.py SAMPLES [poor] [studio] [no_club] [--every-frame] [--keep FOLDER]

Errors are in heights of the golfer. A hosel is off beyond 0.1, about 17 cm, and far off beyond 0.2.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from golfswing.files.video import write_video
from golfswing.geometry.projection import in_image, project
from golfswing_baselines.data.parts import CLUB, GOLFER, HOSEL
from golfswing_baselines.models.mobile_pose.crops import golfer_height
from golfswing_baselines.video.models import load_models
from golfswing_baselines.video.pipeline import estimate_with, lift_track
from golfswing_baselines.video.pose2d import following
from golfswing_baselines.video.pose2d.inference import estimate_2d
from golfswing_baselines.video.source import open_source
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.simulator import render_frames, training_swing, true_keypoints
from golfswing_builders.simulator.training import training_camera
from golfswing_schemas.camera import Camera, OpenCVLens

#: Simulated golfers whom no model was trained on.
GOLFERS, FPS, SIZE_PX = range(7_000_000, 7_000_024), 30, (320, 320)
NO_CLUB = ("opencap/cam0/walk.mov", "opencap/cam1/walk.mov", "pose2sim/cam01.mp4", "pose2sim/cam03.mp4")


def poor_videos(samples, folder):
    """Small, blurred and much compressed, from any side, and so near that the club leaves some pictures."""
    for number in GOLFERS:
        swing, rng, path = training_swing(number), np.random.default_rng(number), folder / f"{number}.mp4"
        camera = training_camera(rng, swing, SIZE_PX, rng.uniform(0.35, 0.65))
        times_s = np.arange(0, swing.duration_s, 1 / FPS)
        if not path.exists():
            frames = render_frames(swing, camera, times_s, exposure_ms=4, place="outdoors", seed=number)
            write_video(path, (cv2.GaussianBlur(bgr, (0, 0), 0.7) for bgr in frames), FPS, x264={"crf": "28"})
        yield path, project(camera, true_keypoints(swing, times_s))[0]


def studio_videos(samples, folder):
    studio = samples / "studio"
    motion = build_motion(read_mocap(studio / "driver.c3d"), read_recipe(studio / "recipe.toml").keypoints)
    for name, true in json.loads((studio / "truth.json").read_bytes()).items():
        (fx, _, cx), (_, fy, cy), _ = true["matrix"]
        lens = OpenCVLens(focal_px=(fx, fy), centre_px=(cx, cy), distortion=true["distortion"])
        place = {key: true[key] for key in ("rotation", "translation_m")}
        times_s = np.arange(0, motion.track.end_s - true["offset_s"], 1 / true["fps"]) + true["offset_s"]
        camera = Camera(size_px=true["size"], lens=lens, **place)
        yield studio / f"driver.{name}.mp4", project(camera, motion.track.at(times_s)[0])[0]


def score(title, models, videos):
    rows = []
    for path, truth in videos:
        with open_source(path) as source:
            shots = [range(len(source.times_s))]
            observed = estimate_2d(models, source, shots, progress=False)
            result = lift_track(models, source, shots, observed)
        truth = truth[: len(result.times_s)]
        errors = np.linalg.norm(result.keypoints_2d[: len(truth)] - truth, axis=-1)
        errors /= np.nanmedian(golfer_height(truth))
        inside, known = in_image(source.size_px, truth[:, HOSEL]), np.isfinite(truth[:, HOSEL, 0])
        flags = np.array([result.found[:, HOSEL], observed.skipped])[:, : len(truth)]
        rows.append(np.array([errors[:, GOLFER].mean(axis=1), errors[:, HOSEL], inside, *flags])[:, known])
    body, hosel, inside, found, skipped = np.hstack(rows)
    print(f"{title}: {len(body)} frames, of which {skipped.mean():.0%} are skipped.")
    print(f"  The body's mean error is {np.nanmean(body):.2%} of its height.")
    print(f"  The hosel is found in {found[inside > 0].mean():.0%} of the frames that it lies in.")
    off, far_off = ((hosel[found > 0] > limit).mean() for limit in (0.1, 0.2))
    print(f"  Of those found, {off:.1%} are off, and {far_off:.1%} far off.")


def no_club(samples, models):
    """Real people who walk or balance, as videos and as single pictures."""
    videos, pictures = [], []
    for name in NO_CLUB:
        with open_source(samples / name) as source:
            videos.append(estimate_with(models, source, progress=False))
            for bgr in source.frames(np.linspace(0, len(source.times_s) - 1, 10).astype(int).tolist()):
                with open_source(bgr[..., ::-1]) as picture:
                    pictures.append(estimate_with(models, picture, progress=False))
    for kind, results in (("videos", videos), ("pictures", pictures)):
        given = [np.isfinite(one.keypoints_2d[:, CLUB]).any() for one in results if not one.golfer_lost.all()]
        print(f"With no club: {sum(given)} of {len(given)} {kind} of a person were given one.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("samples", type=Path)
    parser.add_argument("parts", nargs="*", help="by default all")
    parser.add_argument("--pose")
    parser.add_argument("--every-frame", action="store_true", help="skip no frame")
    parser.add_argument("--keep", type=Path, help="a folder for the simulated videos, to use them again")
    given = parser.parse_args()
    if given.every_frame:
        following._KEY_STEP_FRAMES = 1
    models, sets = load_models(given.pose), {"poor": poor_videos, "studio": studio_videos}
    with TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(exist_ok=True)
        for name in given.parts or [*sets, "no_club"]:
            if name in sets:
                score(name, models, sets[name](given.samples, folder))
            else:
                no_club(given.samples, models)


if __name__ == "__main__":
    main()
