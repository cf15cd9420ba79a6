"""Speed and memory from a video to 3D, beside MediaPipe Pose (full), which gives only the body.

python benchmarks/speed/video.py time CLIP --mediapipe PYTHON [--runs 3]
python benchmarks/speed/video.py make CLIP OUT.mp4 --height 1080 --fps 240 [--frames 240]

PYTHON has mediapipe 0.10.21. `make` enlarges a clip, and adds a sensor's noise so that it is as costly to
decode as a phone's. Each figure is the best of the runs, which take turns. It needs Linux.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.timing import time_process

# Each prints its frames a second, from opening the video on, with the models loaded.
OURS = """
import sys, time
from functools import partial
from golfswing_baselines.video.models import load_models
from golfswing_baselines.video.pipeline import estimate_with
from golfswing_baselines.video.pose2d.inference import warm_cache
from golfswing_baselines.video.source import open_source
models, began = load_models(), time.perf_counter()
with open_source(sys.argv[1], None, partial(warm_cache, models)) as source:
    result = estimate_with(models, source)
assert result.golfer_lost.mean() < 0.1
print(len(result.times_s), len(result.times_s) / (time.perf_counter() - began))
"""
MEDIAPIPE = """
import sys, time, cv2, mediapipe
pose, began = mediapipe.solutions.pose.Pose(model_complexity=1), time.perf_counter()
video, poses = cv2.VideoCapture(sys.argv[1]), []
while (frame := video.read()[1]) is not None:
    poses.append(pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).pose_world_landmarks)
print(len(poses), len(poses) / (time.perf_counter() - began))
"""


def timed(*command):
    """Seconds, peak megabytes and the words printed, of a command in an empty folder."""
    with tempfile.TemporaryDirectory() as scratch:
        cost = time_process(*command, cwd=scratch)
    return cost.wall_s, cost.peak_mb, cost.printed.split()


def compare(clip, mediapipe, runs):
    run = (sys.executable, "-m", "golfswing_baselines", "run", clip)
    commands = [
        (sys.executable, "-c", OURS, clip),
        (mediapipe, "-c", MEDIAPIPE, clip),
        (*run, "--no-render"),
        run,
    ]
    inner, theirs, plain, drawn = zip(*([timed(*one) for one in commands] for _ in range(runs)), strict=True)
    frames = int(inner[0][2][0])
    fps, their_fps = (max(float(words[-1]) for *_, words in one) for one in (inner, theirs))
    (their_s, their_mb, _), (plain_s, plain_mb, _), (drawn_s, drawn_mb, _) = map(min, (theirs, plain, drawn))
    print(
        f"{clip.name}: {frames} frames, on {len(os.sched_getaffinity(0))} cores. MediaPipe's are in brackets."
    )
    print(f"Frames a second: {fps:.0f} ({their_fps:.0f}), {fps / their_fps:.2f} times as many")
    print(f"Whole command: {plain_s:.1f} s ({their_s:.1f}), {their_s / plain_s:.2f} times as fast")
    print(f"Peak memory: {plain_mb:.0f} MB ({their_mb:.0f}), and {drawn_mb:.0f} with the overlay")
    print(f"The overlay and the page add {1000 * (drawn_s - plain_s) / frames:.1f} ms a frame")


def make(clip, out, height, fps, frames):
    import cv2
    import numpy as np

    from golfswing.files.video import write_video
    from golfswing_builders.video.reader import open_video

    video, rng = open_video(clip), np.random.default_rng(0)
    width, tall = (2 * round(side * height / min(video.size_px) / 2) for side in video.size_px)
    noise = rng.integers(0, 10, (tall + 64, width, 1), np.uint8).repeat(3, axis=2)
    pictures = (
        cv2.add(cv2.resize(picture, (width, tall)), noise[rng.integers(64) :][:tall])
        for picture in video.frames(range(min(frames, len(video.times_s))))
    )
    # About what a phone spends on 1080p at 240 frames a second, and on 4K at 30.
    rate = {"preset": "superfast", "maxrate": "50M", "bufsize": "10M", "crf": "16"}
    write_video(out, pictures, fps, x264=rate)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    timing, making = commands.add_parser("time"), commands.add_parser("make")
    for one, work in ((timing, compare), (making, make)):
        one.add_argument("clip", type=lambda name: Path(name).resolve())
        one.set_defaults(work=work)
    timing.add_argument("--mediapipe", required=True, type=os.path.abspath)
    timing.add_argument("--runs", type=int, default=3)
    making.add_argument("out", type=Path)
    making.add_argument("--height", type=int, required=True, help="Of the shorter side.")
    making.add_argument("--fps", type=float, required=True)
    making.add_argument("--frames", type=int, default=240)
    arguments = vars(parser.parse_args())
    arguments.pop("work")(**arguments)
