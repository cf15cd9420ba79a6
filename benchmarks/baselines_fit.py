"""Whether each of the paper's models can learn: it must fit 32 simulated frames that it is then scored on.

python -m benchmarks.baselines_fit FOLDER --make     # a release of those frames
python -m benchmarks.baselines_fit FOLDER MODEL…     # the small presets, with no augmentation
python -m benchmarks.baselines_fit FOLDER MODEL… --paper --steps 20    # only some steps, at full size
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from golfswing import open_release
from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.inference.devices import choose_device
from golfswing_baselines.inference.prediction import predict
from golfswing_baselines.inference.scoring import measure
from golfswing_baselines.models.config import load_preset
from golfswing_baselines.training.loop import train
from golfswing_eval import main_metric

SCENE = ["zoom=1", "shift=0", "colour=none", "redraw_boxes=false"]
CROP = ["scale=0", "shift=0", "rotation_deg=0", "colour=none"]
PLAIN = {
    "yolox": SCENE,
    "faster-rcnn": SCENE,
    "hrnet": CROP,
    "vitpose": CROP,
    "dekr": [*CROP[1:], "scale=[1,1]"],
    "mixste": ["views=real", "noise=0"],
}


def make(folder):
    """Eight moments of a swing by each of four golfers."""
    from golfswing.geometry.transform import look_at, place_camera
    from golfswing_builders.simulator import render_frames, training_swing, true_keypoints
    from golfswing_builders.video.pictures import encode_jpeg
    from golfswing_builders.writing.content import LabelledClip
    from tests.releases import LENS, make_clip, make_release

    clips = []
    for number in range(4):
        swing, name = training_swing(number), ("front", "side")[number % 2]
        times_s = np.linspace(swing.takeaway_s, swing.finish_s, 8)
        place = np.array([(4, 0, 1), (0, -4, 1.3)][number % 2]) + swing.position_m
        camera = place_camera(
            (320, 240), LENS, look_at(place, swing.position_m + np.array([0, 0, 1]), (0, 0, 1))
        )
        jpegs = [encode_jpeg(picture, 90) for picture in render_frames(swing, camera, times_s)]
        labels = make_clip(
            f"S{number}", camera=name, world=true_keypoints(swing, times_s) - swing.position_m
        ).labels
        clips.append(LabelledClip(labels, jpegs.__iter__))
    make_release(folder.resolve(), clips, {"train": [f"S{number}" for number in range(4)]})


def fit(release, model, steps, paper):
    changes = ["training.epochs=2", "training.warmup_steps=5"]
    if not paper:
        changes = ["training.epochs=2", "training.batch_size=8", "training.warmup_steps=20"]
        changes += ["augmentation.flip=0"]
        changes += [f"augmentation.{change}" for change in PLAIN[model]]
        changes += [] if model in ("yolox", "faster-rcnn") else ["network.flip_test=false"]
    preset = "paper" if paper else "small"
    samples = load_preset(model, preset, None, changes).training.batch_size * steps // 2
    config = load_preset(
        model, preset, None, [*changes, f"training.epoch_samples={samples}"], from_scratch=paper
    )
    began, frames = time.monotonic(), Frames.of(release, "train")
    with tempfile.TemporaryDirectory() as run:
        first, last = train(config, release, Path(run), workers=0)
        trained = load_checkpoint(run, choose_device("auto"))
    metric = main_metric(config.task)
    value = measure(config, predict(trained.model, frames), frames)[metric]
    print(
        f"{model}, {preset}, {steps} steps in {time.monotonic() - began:.0f} s: mean loss {first.loss:.4g} "
        f"in the first half and {last.loss:.4g} in the second; {metric} {value:.3f}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--make", action="store_true")
    parser.add_argument("--paper", action="store_true")
    parser.add_argument("--steps", type=int, default=300)
    given = parser.parse_args()
    if given.make:
        make(given.folder)
    for name in given.models:
        fit(open_release(given.folder), name, given.steps, given.paper)
