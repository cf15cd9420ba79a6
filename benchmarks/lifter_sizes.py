"""Which size of MixSTE learns most in a given CPU time, judged on validation golfers.

Usage: OMP_NUM_THREADS=1 python benchmarks/lifter_sizes.py RELEASE SECONDS [FRAMES,WIDTH,DEPTH,BATCH,RATE …]
"""

import sys
import time
from pathlib import Path

import torch

from golfswing import open_release
from golfswing_baselines.config import build_model, load_preset
from golfswing_baselines.devices import choose_precision
from golfswing_baselines.frames import Frames
from golfswing_baselines.prediction import predict
from golfswing_baselines.scoring import measure
from golfswing_baselines.training.learner import Learner
from golfswing_baselines.training.team import join_team

PRESET = Path(__file__).with_name("mixste.30min.toml")
SIZES = ("3,64,2,16,0.003", "9,64,2,8,0.003", "27,64,2,4,0.003", "3,96,3,16,0.002", "3,128,4,16,0.0015")
KEYS = (
    "network.frames",
    "network.transformer.width",
    "network.transformer.depth",
    "training.batch_size",
    "training.learning_rate",
)
# The schedule follows the clock, cut into this many ticks.
TICKS = 1000


def trained(size, frames, seconds, team):
    changes = [f"{key}={value}" for key, value in zip(KEYS, size.split(","), strict=True)]
    config = load_preset(
        "mixste", str(PRESET), None, [*changes, "training.epochs=1", "training.warmup_steps=30"]
    )
    torch.manual_seed(0)
    model = build_model(config)
    examples, learner = model.examples(frames, 0), Learner(model, team, choose_precision("auto", team.device))
    began, windows = time.process_time(), 0
    while (tick := int(TICKS * (time.process_time() - began) / seconds)) < TICKS:
        rows = torch.randint(len(examples), (config.training.batch_size,)).tolist()
        learner.step(model.collate([examples[row] for row in rows]), tick, TICKS)
        windows += len(rows)
    return model.eval(), windows


def main(name, seconds, *sizes):
    release = open_release(name)
    frames, validation = Frames.of(release, "train"), Frames.of(release, "validation")
    validation = validation.of_subjects(validation.subjects[:8])
    with join_team("cpu") as team:
        for size in sizes or SIZES:
            model, windows = trained(size, frames, float(seconds), team)
            found = measure(model.config, predict(model, validation), validation)
            count = sum(parameter.numel() for parameter in model.parameters())
            print(
                f"{size}: {count:,} parameters, {windows:,} windows, MPJPE {found['mpjpe_mm']:.1f} mm, "
                f"club {found['mpjpe_club_mm']:.1f} mm",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
