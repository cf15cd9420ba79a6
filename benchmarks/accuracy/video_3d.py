"""How right and how steady the 3D from one video is: beside the truth, another view, or another encoding.

python benchmarks/accuracy/video_3d.py SAMPLES [tour] [views] [copies] [simulated] [studio] [--pose X]
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from lifters_real import apart, sized_like

from golfswing.files.video import write_video
from golfswing.geometry.lengths import link_vectors
from golfswing.geometry.transform import camera_from_world, fit_rigid
from golfswing.swing.curves import chest_turn_deg
from golfswing_baselines.video.models import Models, load_models
from golfswing_baselines.video.pipeline import lift_track
from golfswing_baselines.video.pose2d.inference import estimate_2d
from golfswing_baselines.video.pose2d.temporal_smoothing import Track2D
from golfswing_baselines.video.source import Pictures, open_source
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.simulator import render_frames, studio_cameras, training_swing, true_keypoints
from golfswing_schemas.skeleton import GOLFPOSE

UP = (0, -1, 0)
#: Simulated golfers whom no model was trained on.
GOLFERS, FPS = range(6_000_000, 6_000_012), 30


@dataclass
class Runner:
    samples: Path
    models: Models
    #: The 2D points are kept here, so that another lifter need not wait for them.
    folder: Path

    def __call__(self, name, video, fps=None):
        """`video` is what `estimate` takes, or a function that makes it."""
        if not (kept := self.folder / f"{name}.npz").exists():
            with open_source(video() if callable(video) else video, fps) as source:
                observed = estimate_2d(self.models, source, [range(len(source.times_s))], progress=False)
                np.savez(kept, **vars(observed), times_s=source.times_s, size_px=source.size_px)
        with np.load(kept) as file:
            source = Pictures(None, tuple(file["size_px"].tolist()), file["times_s"])
            observed = Track2D(file["points"], file["confidence"], file["seen"], file["skipped"])
        return lift_track(self.models, source, [range(len(source.times_s))], observed)


def in_words(errors):
    return "{:.0f} mm; body {:.0f}, club {:.0f}".format(*errors)


def turn_at_top(result):
    return max((swing.measures.get("chest_turn_top_deg", 0) for swing in result.swings), default=0) or np.nan


def tour(run):
    folder = run.samples / "footage" / "events"
    turns = np.array([turn_at_top(run(path.stem, path)) for path in sorted(folder.glob("*.mp4"))])
    print(
        f"Chest turn of {len(turns)} tour players from the front: median {np.nanmedian(turns):.0f}°, "
        f"least {np.nanmin(turns):.0f}°; {((turns >= 70) & (turns <= 125)).sum()} within 70° to 125°"
    )


def views(run):
    paths = sorted((run.samples / "footage" / "two-views").glob("*.mp4"))
    results = [run(path.stem, path) for path in paths]
    front, line = (result.keypoints_3d for result in results)
    both = np.isfinite(front + line).all(axis=-1)
    turned = line @ fit_rigid(line[both], front[both])[0].T
    print(
        "Two views: chest turns of {:.0f}° and {:.0f}°;".format(*map(turn_at_top, results)),
        f"apart by {in_words(apart(front, sized_like(turned, front)))}",
    )


def copies(run):
    path = run.samples / "footage" / "unlabelled" / "face_on.mp4"
    first = run("face_on", path)

    def copy(step):
        with open_source(path) as source:
            frames = (
                np.ascontiguousarray(bgr[:, ::step]) for bgr in source.frames(range(len(first.times_s)))
            )
            write_video(run.folder / "copy.mp4", frames, 30, source.times_s)
        return run.folder / "copy.mp4"

    again, mirrored = run("again", lambda: copy(1)), run("mirrored", lambda: copy(-1))
    back = mirrored.keypoints_3d[:, GOLFPOSE.flip_order()] * (-1, 1, 1)
    print(f"Encoded again, it moves by {in_words(apart(first.keypoints_3d, again.keypoints_3d))}")
    print(f"Mirrored, it moves by {in_words(apart(first.keypoints_3d, back))}")
    lengths = np.linalg.norm(link_vectors(first.keypoints_3d, GOLFPOSE.link_indices()), axis=-1)
    ranges = (np.nanmax(lengths, axis=0) - np.nanmin(lengths, axis=0)) / np.nanmedian(lengths, axis=0)
    print(f"The shaft's length varies by {ranges[16]:.1%}, and the worst bone's by {ranges[:16].max():.1%}")


def simulated(run):
    cameras, errors, shapes, turns = studio_cameras(width_px=640), [], [], []
    for number in GOLFERS:
        swing = training_swing(number)
        times_s = np.arange(0, swing.duration_s, 1 / FPS)
        for name in ("front", "side"):
            frames = (bgr[..., ::-1] for bgr in render_frames(swing, cameras[name], times_s, seed=number))
            poses = run(f"{number}.{name}", frames, FPS).keypoints_3d
            truth = camera_from_world(cameras[name]).apply(true_keypoints(swing, times_s))
            errors.append(apart(poses, truth))
            shapes.append(apart(sized_like(poses, truth), truth))
            top, hand = round(swing.top_s * FPS), swing.golfer.handedness
            turns.append([chest_turn_deg(one, UP, 0, hand)[top] for one in (truth, poses)])
    true, found = np.array(turns)[np.isfinite(turns).all(axis=1)].T
    print(f"{len(errors)} simulated videos: MPJPE {in_words(np.mean(errors, axis=0))}")
    print(f"At the true size: {in_words(np.mean(shapes, axis=0))}")
    print(f"Chest turns of {true.min():.0f}° to {true.max():.0f}°: slope {np.polyfit(true, found, 1)[0]:.2f}")


def studio(run):
    folder = run.samples / "studio"
    track = build_motion(
        read_mocap(folder / "driver.c3d"), read_recipe(folder / "recipe.toml").keypoints
    ).track
    for name, camera in json.loads((folder / "truth.json").read_bytes()).items():
        result = run(f"studio.{name}", folder / f"driver.{name}.mp4")
        truth = track.at(result.times_s + camera["offset_s"])[0] @ np.transpose(camera["rotation"])
        print(f"Studio, {name}: MPJPE {in_words(apart(result.keypoints_3d, truth))}")
        print(f"At the true size: {in_words(apart(sized_like(result.keypoints_3d, truth), truth))}")


def main():
    parts = {part.__name__: part for part in (tour, views, copies, simulated, studio)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("samples", type=Path)
    parser.add_argument("parts", nargs="*", help="by default all")
    parser.add_argument("--pose")
    parser.add_argument("--lifter")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the 2D points; those that it has are used again"
    )
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(exist_ok=True)
        run = Runner(given.samples, load_models(given.pose, None, given.lifter), folder)
        for name in given.parts or parts:
            parts[name](run)


if __name__ == "__main__":
    main()
