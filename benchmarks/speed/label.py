"""`golfswing-baseline label` beside `run --no-render`, as whole commands on the same videos.

python benchmarks/speed/label.py VIDEO... [--copies 10]

Both are given one folder. With `--copies`, each video is there that often, with a few bytes added so that
all are worked on. `label` notices the copies only after it has found their poses and written their pictures.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import time_python

COMMAND = "from golfswing_baselines.cli.app import main; main()"
# An empty MP4 box, which every reader passes over.
PADDING = b"\0\0\0\x08free"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        work = Path(scratch)
        (folder := work / "videos").mkdir()
        for number, video in enumerate(given.videos * given.copies):
            (folder / f"{number}{video.suffix}").write_bytes(video.read_bytes() + PADDING * number)
        run = time_python(COMMAND, "run", folder, "--no-render", "--out", work / "poses")
        label = time_python(COMMAND, "label", folder, "--name", "timed", "--out", work / "out/1")
    for name, cost in {"run --no-render": run, "label": label}.items():
        print(f"{name:16} {cost.wall_s:6.1f} s, {cost.cpu_s:6.1f} s of CPU, {cost.peak_mb:5.0f} MB")
    print(f"label / run: {label.wall_s / run.wall_s:.2f} on the clock, {label.cpu_s / run.cpu_s:.2f} in CPU")
