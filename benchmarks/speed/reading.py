"""Reading a release of the paper's size and one ten times as large, and the commands on both.

Run: python -m benchmarks.speed.reading FOLDER [labels] [streams] [commands] [exports] (needs torch, and
Linux). The first run writes 2 GB of inputs into FOLDER. Each figure is from a process of its own.
"""

import json
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.speed.releases import kept_release, labelled_clip
from benchmarks.speed.timing import time_process, time_python
from golfswing_builders.simulator import SPOT_M, studio_cameras
from golfswing_builders.video.pictures import encode_jpeg

#: The paper's frames and trials.
SPLITS = {"train": (13_782, 15), "test": (3_956, 5)}
CAMERA = studio_cameras(64)["front"]
#: IN is the release, and OUT a new path.
COMMANDS = (
    "golfswing info IN",
    "golfswing cite IN",
    "golfswing verify IN",
    "golfswing publish IN example/benchmark --dry-run",
    "golfswing diff IN IN",
    "golfswing show IN --out OUT.jpg",
    "golfswing-build split IN validation=test --version 2.0.0 --out OUT",
)
EXPORTS = tuple(f"golfswing export IN --out OUT --format {layout}" for layout in ("coco", "yolo"))

#: Each case is what it imports, and what is timed, which must leave the count of `rows` that it read.
LABELS = {
    "pycocotools (2D labels only)": (
        "import numpy as np; from pycocotools.coco import COCO",
        "files = [COCO(f'{folder}/coco/golfer_with_club_{split}.json') for split in ('train', 'test')]\n"
        "rows = len(np.array([a['keypoints'] for file in files for a in file.anns.values()]))",
    ),
    "Release.arrays (all labels, hashed)": (
        "from golfswing import open_release",
        "rows = len(open_release(folder).arrays()['id'])",
    ),
}
_LOAD, _TORCH = (
    "from itertools import islice; from golfswing import load_dataset",
    "from golfswing.torch import *",
)
_STREAM = "rows = sum(1 for _ in islice(load_dataset(folder, '{}', split='train', streaming=True), 5000))"
_SAMPLES = "data = {}; rows = len([data[i]['id'] for i in range(0, len(data), len(data) // 50)])"
_SAVE = (
    "data = load_dataset(folder, split='test'); rows = len(data)\n"
    "data.save_to_disk(os.environ['HF_DATASETS_CACHE'] + '/saved')"
)
STREAMS = {
    "stream of poses, 5,000 rows": (_LOAD, _STREAM.format("poses")),
    "stream of frames, 5,000 rows": (_LOAD, _STREAM.format("frames")),
    "load_dataset, 50 rows": (_LOAD, _SAMPLES.format("load_dataset(folder, split='train')")),
    "save_to_disk, all of test": (_LOAD, _SAVE),
    **{
        f"{name}, 50 samples": (_TORCH, _SAMPLES.format(f"{name}(folder)"))
        for name in ("CropDataset", "DetectionDataset", "WindowDataset")
    },
}
_SCRIPT = """
import os, re, sys, time
folder, first = sys.argv[1], time.process_time()
{}
start = time.process_time()
{}
end = time.process_time()
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print([end - start, start - first, peak_kb * 1024, rows])
"""


def wandering_clips(times):
    rng = np.random.default_rng(0)
    jpeg = encode_jpeg(np.full((*CAMERA.size_px[::-1], 3), 128, np.uint8), 95)
    for split, (frames, trials) in SPLITS.items():
        for number, rows in enumerate(np.array_split(np.arange(frames * times), trials * times)):
            world = rng.uniform(-0.6, 0.6, (22, 3)) + rng.normal(0, 0.003, (len(rows), 22, 3)).cumsum(axis=0)
            world += (*SPOT_M[:2], 1)
            yield labelled_clip(
                (split, f"t{number:03d}", "front"), CAMERA, world, ([jpeg] * len(rows)).__iter__
            )


def inputs(folder):
    splits = {split: [split] for split in SPLITS}
    return {
        times: kept_release(
            folder / f"labels-{times}x", splits, {"front": CAMERA}, wandering_clips(times)
        ).folder
        for times in (1, 10)
    }


def measure(case, folder):
    script = _SCRIPT.format(*case)
    with TemporaryDirectory(dir=folder.parent) as cache:
        printed = time_python(script, folder, env={"HF_DATASETS_CACHE": cache}).printed
    return json.loads(printed.splitlines()[-1])


def compare(cases, folders, rounds):
    for name, case in cases.items():
        for times, folder in folders.items():
            runs = [measure(case, folder) for _ in range(rounds[times])]
            taken, imports, peak, rows = np.median(runs, axis=0)
            print(
                f"{name:38}{times:3}x {rows:8,.0f} rows {taken:7.3f} s after {imports:.2f} s of imports, "
                f"peak {peak / 1e6:5,.0f} MB",
                flush=True,
            )


def time_commands(commands, folders):
    for command, (times, folder) in product(commands, folders.items()):
        with TemporaryDirectory(dir=folder.parent) as scratch:
            paths = {"IN": folder, "OUT": f"{scratch}/out", "OUT.jpg": f"{scratch}/out.jpg"}
            name, *words = (paths.get(word, word) for word in command.split())
            cost = time_process(Path(sys.executable).with_name(name), *words)
        print(f"{command:70}{times:3}x {cost.cpu_s:6.1f} s of CPU, peak {cost.peak_mb:5,.0f} MB", flush=True)


def main():
    folders = inputs(Path(sys.argv[1]).resolve())
    parts = {
        "labels": lambda: compare(LABELS, folders, {1: 3, 10: 1}),
        "streams": lambda: compare(STREAMS, folders, {1: 1, 10: 1}),
        "commands": lambda: time_commands(COMMANDS, folders),
        "exports": lambda: time_commands(EXPORTS, folders),
    }
    for name in sys.argv[2:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
