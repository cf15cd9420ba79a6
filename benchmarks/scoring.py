"""Keypoint AP on 20,000 frames of 22 points, from files to scores in one process, in CPU seconds.

Run: python benchmarks/scoring.py (needs the dev extra, for pycocotools and hotcoco).
"""

import contextlib
import io
import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import hotcoco
import numpy as np
import pycocotools.coco
import pycocotools.cocoeval

from golfswing.geometry.track import Track
from golfswing.geometry.transform import look_at, place_camera
from golfswing.store import layout
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.release import write_release
from golfswing_eval import evaluate, write_submission
from golfswing_schemas.camera import OpenCVLens
from golfswing_schemas.manifest import About, Source

CLIPS, FRAMES, ROUNDS = 40, 500, 15


def write_files(folder):
    """A release whose images are one grey pixel, and noisy predictions for it in two formats."""
    rng = np.random.default_rng(0)
    lens = OpenCVLens(focal_px=(1000, 1000), centre_px=(640, 360))
    camera = place_camera((1280, 720), lens, look_at((4, 0, 1), (0, 0, 1), (0, 0, 1)))
    jpeg = encode_jpeg(np.full((1, 1, 3), 128, np.uint8), 90)
    clips = []
    for number in range(CLIPS):
        world = rng.uniform(-0.7, 0.7, (FRAMES, 22, 3)) + np.array([0, 0, 1])
        track = Track(world, np.ones((FRAMES, 22), np.uint8), 100.0, 0.0)
        key = (f"S{number % 4}", f"t{number}", "front")
        labels = label_frames(key, "default", track, camera, np.arange(FRAMES), track.times_s, has_image=True)
        clips.append(LabelledClip(labels, lambda: iter([jpeg] * FRAMES)))
    content = Content(
        about=About(name="benchmark", version="1.0.0", origin="simulated"),
        source=Source(recipe={}, inputs={}),
        splits={"test": ["S0", "S1", "S2", "S3"]},
        cameras={"default": {"front": camera}},
        up={"default": "z"},
        clips=clips,
    )
    release = write_release(content, folder / "release")
    labels = release.arrays("test", ["id", "keypoints_2d"])
    count = len(labels["id"])
    noise = rng.normal(size=(count, 22, 2)) * rng.uniform(2, 16, (count, 1, 1))
    columns = {"id": labels["id"], "score": rng.random(count), "keypoints_2d": labels["keypoints_2d"] + noise}
    for suffix in ("json", "parquet"):
        write_submission(folder / f"predictions.{suffix}", columns)
    return release.file(layout.coco_path("golfer_with_club", "test"))


def reference(coco, evaluator, annotations, predictions):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = coco(str(annotations))
        run = evaluator(truth, truth.loadRes(str(predictions)), "keypoints")
        run.params.kpt_oks_sigmas = np.full(22, 0.02)
        run.evaluate()
        run.accumulate()
    return float(np.asarray(run.eval["precision"])[:, :, 0, 0, -1].mean())


def ours(predictions, **truth):
    return evaluate("keypoints", predictions, **truth).metrics["AP"]


def everything(predictions, release):
    return evaluate("keypoints", predictions, release).to_dict()["metrics"]["AP"]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        coco = write_files(folder)
        text, table, release = folder / "predictions.json", folder / "predictions.parquet", folder / "release"
        slow = partial(reference, pycocotools.coco.COCO, pycocotools.cocoeval.COCOeval, coco, text)
        cases = {
            "pycocotools, JSON and COCO file": (slow, 3),
            "hotcoco, JSON and COCO file": (
                partial(reference, hotcoco.COCO, hotcoco.COCOeval, coco, text),
                ROUNDS,
            ),
            "ours, JSON and COCO file": (partial(ours, text, annotations=coco), ROUNDS),
            "ours, JSON and release": (partial(ours, text, dataset=release), ROUNDS),
            "ours, Parquet and COCO file": (partial(ours, table, annotations=coco), ROUNDS),
            "ours, Parquet and release": (partial(ours, table, dataset=release), ROUNDS),
            "the last, with groups and intervals": (partial(everything, table, release), 3),
        }
        times, scores = {name: [] for name in cases}, {}
        # Taking turns spreads a busy moment of the machine over all cases.
        for turn in range(ROUNDS):
            for name, (case, rounds) in cases.items():
                if turn < rounds:
                    start = time.process_time()
                    scores[name] = case()
                    times[name].append(time.process_time() - start)
        sizes = ", ".join(f"{path.name} {path.stat().st_size / 1e6:.0f} MB" for path in (coco, text, table))

    print(f"{CLIPS * FRAMES:,} frames, {os.cpu_count()} cores; {sizes}")
    baseline = statistics.median(next(iter(times.values())))
    for name, taken in times.items():
        median = statistics.median(taken)
        speed = f"{median:7.3f} s (best {min(taken):.3f}){baseline / median:7.1f}x"
        print(f"{name:38}{speed}   AP {scores[name]:.10f}")
    if max(scores.values()) - min(scores.values()) > 1e-9:
        raise SystemExit("The scores differ.")


if __name__ == "__main__":
    main()
