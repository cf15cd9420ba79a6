"""`golfswing-baseline run` on a simulated studio's test videos, against the simulator's own truth.

golfswing-build simulate studio
python benchmarks/baselines_video.py studio [options of `run`, such as --pose vitpose]
"""

import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from golfswing.cli.console import print_table
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import concatenate, from_table
from golfswing_baselines.cli.app import app
from golfswing_builders.simulator.rig import studio_cameras


def errors(video, truth, camera, options):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "poses.parquet"
        app(["run", str(video), "--out", str(out), "--no-render", *options], standalone_mode=False)
        found = from_table(pq.read_table(out))
    solid = camera_from_world(camera).apply(truth["keypoints_world"])
    solid = solid - solid[:, :1]
    return found | {
        "mm": 1000 * np.linalg.norm(found["keypoints_3d"] - solid, axis=-1),
        "px": np.linalg.norm(found["keypoints_2d"] - truth["keypoints_2d"], axis=-1),
    }


def row(name, found):
    means = (found["mm"], found["mm"][:, :17], found["mm"][:, 17:], found["px"])
    lost = (int(found[key].sum()) for key in ("golfer_lost", "club_lost"))
    return [name, len(found["mm"]), *lost, *(f"{np.nanmean(values):.1f}" for values in means)]


def main(studio, options):
    held_out = tomllib.loads((studio / "recipe.toml").read_text(encoding="utf-8"))["splits"]["test"]
    began, results = time.monotonic(), {}
    for subject in held_out:
        for video in sorted(studio.glob(f"video/{subject}_*")):
            with np.load(studio / "truth" / f"{video.stem}.npz") as truth:
                results[video.stem] = errors(video, truth, studio_cameras()[video.suffixes[0][1:]], options)
    whole = concatenate(list(results.values()))
    header = ("video", "frames", "golfer lost", "club lost", "MPJPE mm", "golfer", "club", "2D px")
    print_table(header, [*(row(name, found) for name, found in results.items()), row("all", whole)])
    print(
        f"Means leave out what was lost. {len(whole['mm']) / (time.monotonic() - began):.0f} frames a second."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
