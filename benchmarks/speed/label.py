"""`golfswing-baseline label` beside `run --no-render`, as whole commands on the same videos.

python benchmarks/speed/label.py VIDEO... [--copies 10]

`run` is given one video at a time, as a user would. A loop over `estimate` in one process leaves out its
start-up. With `--copies`, each video is there that often, with a few bytes added so that all are worked on.
`label` notices the copies only after it has found their poses and written their pictures.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import time_python

COMMAND = "from golfswing_baselines.cli.app import main; main()"
LOOP = "import sys, golfswing_baselines as b; [b.estimate(video) for video in sys.argv[1:]]"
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
        videos = sorted(folder.iterdir())
        runs = [
            time_python(COMMAND, "run", v, "--no-render", "--out", work / f"{v.stem}.parquet") for v in videos
        ]
        rows = {
            "run --no-render": (
                sum(run[0] for run in runs),
                sum(run[1] for run in runs),
                max(r[2] for r in runs),
            ),
            "estimate in a loop": time_python(LOOP, *videos),
            "label": time_python(COMMAND, "label", folder, "--name", "timed", "--out", work / "out/1"),
        }
    for name, (clock_s, cpu_s, memory_mb, *_) in rows.items():
        ratios = f"label takes {rows['label'][0] / clock_s:.2f} and {rows['label'][1] / cpu_s:.2f} times that"
        print(f"{name:20} {clock_s:6.1f} s, {cpu_s:6.1f} s of CPU, {memory_mb:5.0f} MB; {ratios}")
