"""The share of a training loop's time that `WindowDataset` takes, when it feeds a small MLP on one core.

Run: python -m benchmarks.speed.windows [RELEASE] (needs torch). The default is golfswing-sim.
"""

import sys
import time
from itertools import islice

import torch
from torch import nn
from torch.utils.data import DataLoader

from golfswing import home, open_release
from golfswing.torch import WindowDataset
from golfswing.viewpoints import RandomViewpoints, quarter_turns

BATCH, HIDDEN, STEPS = 64, 512, 50
LENGTHS = (1, 27, 243)
VIEWS = {"real": None, "RandomViewpoints": RandomViewpoints(), "quarter_turns": quarter_turns}


def timed(windows):
    """CPU milliseconds for each batch: to load it, and to train on it."""
    count = windows.length * windows.points
    hidden = [nn.Linear(2 * count, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()]
    model = nn.Sequential(nn.Flatten(), *hidden, nn.Linear(HIDDEN, 3 * count))
    optimizer = torch.optim.Adam(model.parameters())
    loading, training, last = [], [], time.process_time()
    for batch in islice(DataLoader(windows, BATCH, shuffle=True), STEPS):
        loading.append((loaded := time.process_time()) - last)
        truth = batch["keypoints_3d"]
        errors = (model(batch["keypoints_2d"]).view_as(truth) - truth).norm(dim=-1)
        optimizer.zero_grad()
        (errors * batch["known_3d"]).mean().backward()
        optimizer.step()
        training.append((last := time.process_time()) - loaded)
    return (1000 * torch.tensor(times).median().item() for times in (loading, training))


if __name__ == "__main__":
    torch.set_num_threads(1)
    release = open_release(sys.argv[1] if len(sys.argv) > 1 else home.SIMULATED)
    for length in LENGTHS:
        for name, viewpoints in VIEWS.items():
            windows = WindowDataset(release, "train", length, 1, flip=0.5, viewpoints=viewpoints)
            loading, training = timed(windows)
            share = loading / (loading + training)
            print(
                f"{length:3} frames, {name:17}{loading:6.1f} ms + {training:6.1f} ms of training: {share:.0%}"
            )
