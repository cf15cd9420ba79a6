"""Frames a second of the ray lifter and of the full MixSTE, from pixels to poses, flips included.

Usage: python benchmarks/lifters_speed.py RELEASE    MixSTE's weights are random, which costs the same.
"""

import sys
import time

import torch

from golfswing import open_release
from golfswing_baselines.config import build_model, load_preset
from golfswing_baselines.frames import Frames
from golfswing_baselines.prediction import predict
from golfswing_baselines.weights.checkpoint import load_checkpoint


def best_seconds(work, repeats):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def main(name):
    frames = Frames.of(open_release(name), "test")
    ours, theirs = load_checkpoint("ray-lifter").model, build_model(load_preset("mixste", "paper")).eval()
    # Whole windows only, which is MixSTE's best case: on real clips, some frames are lifted twice.
    length = theirs.config.network.frames
    points = frames.labels["keypoints_2d"][:length] / 640
    slow = length / best_seconds(lambda: theirs.lift_window(points), 3)
    fast = len(frames) / best_seconds(lambda: predict(ours, frames), 3)
    print(f"Frames a second on {torch.get_num_threads()} threads:")
    print(f"MixSTE {slow:,.0f}, ray-lifter {fast:,.0f}: {fast / slow:.1f} times as many")


if __name__ == "__main__":
    main(*sys.argv[1:])
