"""Keypoint AP on 20,000 frames of 22 points, from files to scores, in CPU seconds.

python benchmarks/speed/scoring.py [--clips 40] [--rounds 9] [--keep FOLDER]

It needs the test extra, for hotcoco. Each case is timed inside a process that has done its imports, and the
command is timed beside a script for pycocotools, as whole processes.
"""

import argparse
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

from benchmarks.speed.timing import time_python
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

FRAMES = 500
PYCOCOTOOLS = """
import sys, numpy
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
truth = COCO(sys.argv[1])
run = COCOeval(truth, truth.loadRes(sys.argv[2]), "keypoints")
run.params.kpt_oks_sigmas = numpy.full(22, 0.02)
run.evaluate(), run.accumulate(), run.summarize()
"""
COMMAND = "from golfswing_eval.cli import main; main()"


def write_files(folder, count):
    """A release whose images are one grey pixel, and noisy predictions for it in two formats."""
    rng = np.random.default_rng(0)
    lens = OpenCVLens(focal_px=(1000, 1000), centre_px=(640, 360))
    camera = place_camera((1280, 720), lens, look_at((4, 0, 1), (0, 0, 1), (0, 0, 1)))
    jpeg = encode_jpeg(np.full((1, 1, 3), 128, np.uint8), 90)
    clips = []
    for number in range(count):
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


def process(script, *arguments):
    time_python(script, *arguments)


def cpu_s():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def compare(cases, rounds):
    """Print each case's time, and how much quicker it is than the first, which runs only three times."""
    times, scores = {name: [] for name in cases}, set()
    for turn in range(rounds):  # Taking turns spreads a busy moment of the machine over all cases.
        for name in list(cases)[turn >= 3 :]:
            start = cpu_s()
            if (score := cases[name]()) is not None:
                scores.add(round(score, 9))
            times[name].append(cpu_s() - start)
    slowest = statistics.median(next(iter(times.values())))
    for name, taken in times.items():
        print(f"{name:48}{statistics.median(taken):7.3f} s{slowest / statistics.median(taken):7.1f}x")
    if len(scores) > 1:
        raise SystemExit(f"The scores differ: {scores}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clips", type=int, default=40, help="of 500 frames each; at least 4")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--keep", type=Path, help="a folder for the files, which are then written only once")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        text, table, release = folder / "predictions.json", folder / "predictions.parquet", folder / "release"
        if not table.exists():
            write_files(folder, given.clips)
        coco = release / layout.coco_path("golfer_with_club", "test")
        everything(table, release)  # The imports that are put off until they are needed.
        inside = {
            "pycocotools, JSON and COCO file": partial(
                reference, pycocotools.coco.COCO, pycocotools.cocoeval.COCOeval, coco, text
            ),
            "hotcoco, JSON and COCO file": partial(reference, hotcoco.COCO, hotcoco.COCOeval, coco, text),
            "evaluate, JSON and COCO file": partial(ours, text, annotations=coco),
            "evaluate, JSON and release": partial(ours, text, dataset=release),
            "evaluate, Parquet and release": partial(ours, table, dataset=release),
            "the last, with groups and intervals": partial(everything, table, release),
        }
        command = partial(process, COMMAND, "keypoints")
        whole = {
            "a process: pycocotools, JSON and COCO file": partial(process, PYCOCOTOOLS, coco, text),
            "golfswing-eval, JSON and COCO file": partial(command, text, "--annotations", coco),
            "golfswing-eval, Parquet and release, intervals": partial(command, table, "--dataset", release),
        }
        compare(inside, given.rounds)
        compare(whole, given.rounds)


if __name__ == "__main__":
    main()
