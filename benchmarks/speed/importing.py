"""`golfswing-build import` beside copying and hashing the same pictures: time, and peak memory.

python -m benchmarks.speed.importing FOLDER [--pictures 10000] [--side 640] [--format coco]

The set is made in FOLDER, and kept for the next run. It has two splits, and one person with 17 keypoints in
each picture. Both programs run as new processes, with the files in the system's cache.
"""

import argparse
import json
import shutil
from pathlib import Path

import cv2
import numpy as np

from benchmarks.speed.timing import time_python
from golfswing_schemas.skeleton import COCO_17

SCENES = 200
IMPORT = "from golfswing_builders.cli.app import main; main()"
COPY = """
import hashlib, pathlib, sys
source, out = map(pathlib.Path, sys.argv[1:])
out.mkdir()
for path in source.rglob("*.jpg"):
    data = path.read_bytes()
    hashlib.sha256(data).hexdigest()
    (out / path.name).write_bytes(data)
"""


def scenes(rng, side):
    """At 640 px, about 55 kB each, as Roboflow's pictures are."""
    coarse = rng.integers(0, 256, (SCENES, side // 22 + 8, side // 22 + 8, 3), np.uint8)
    pictures = (cv2.resize(one, (side, side), interpolation=cv2.INTER_CUBIC) for one in coarse)
    return [cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes() for bgr in pictures]


def make_set(folder, count, side, layout):
    rng = np.random.default_rng(0)
    for split, numbers in (("train", range(count * 4 // 5)), ("valid", range(count * 4 // 5, count))):
        jpegs, images, annotations = scenes(rng, side), [], []
        for kind in ("images", "labels"):
            (folder / split / kind).mkdir(parents=True)
        for number in numbers:
            # A comment after its pixels makes each file differ from the others of its scene.
            jpeg, name = jpegs[number % SCENES], f"{number}_jpg.rf.{number:032x}"
            (folder / split / f"images/{name}.jpg").write_bytes(
                jpeg[:-2] + b"\xff\xfe\0\x08%06d" % number + jpeg[-2:]
            )
            points = rng.uniform(0.1, 0.9, (17, 2))
            if layout == "yolo":
                line = "0 0.5 0.5 0.8 0.8 " + " ".join(f"{x:.6f} {y:.6f} 2" for x, y in points)
                (folder / split / f"labels/{name}.txt").write_text(line)
                continue
            triples = [value for x, y in (side * points).round(2).tolist() for value in (x, y, 2)]
            images.append({"id": number, "file_name": f"images/{name}.jpg", "width": side, "height": side})
            box = [side / 10, side / 10, side * 0.8, side * 0.8]
            annotations.append(
                {"id": number, "image_id": number, "category_id": 1, "bbox": box, "keypoints": triples}
            )
        if layout == "coco":
            categories = [{"id": 1, "name": "person", "keypoints": COCO_17.keypoints}]
            labels = {"images": images, "annotations": annotations, "categories": categories}
            (folder / split / "_annotations.coco.json").write_text(json.dumps(labels))
    if layout == "yolo":
        settings = "train: train/images\nval: valid/images\nnames: [person]\nkpt_shape: [17, 3]\n"
        (folder / "data.yaml").write_text(f"{settings}flip_idx: {COCO_17.flip_order()}\n")


def time_writing(out, *arguments):
    """Seconds on the clock, seconds of CPU, and peak MB, of a program whose last argument is `out`."""
    cost = time_python(*arguments, out)
    shutil.rmtree(out)
    return cost[:3]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pictures", type=int, default=10_000)
    parser.add_argument("--side", type=int, default=640)
    parser.add_argument("--format", choices=("coco", "yolo"), default="coco")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    source, out = given.folder / f"{given.format}-{given.pictures}-{given.side}", given.folder / "out"
    if not source.exists():
        make_set(source, given.pictures, given.side, given.format)
    print(
        f"{given.pictures:,} pictures, "
        f"{sum(path.stat().st_size for path in source.rglob('*.jpg')) / 1e6:.0f} MB"
    )
    programs = {
        "copy and hash": (COPY, source),
        "import": (IMPORT, "import", source, "--name", "set", "--labelled-by", "people", "--out"),
    }
    runs = [[time_writing(out, *arguments) for arguments in programs.values()] for _ in range(given.runs)]
    copied, imported = medians = np.median(runs, axis=0)
    for name, (seconds, cpu_s, _) in zip(programs, medians, strict=True):
        print(f"{name}: {seconds:.2f} s, {cpu_s:.2f} s of CPU")
    print(f"peak memory of the import: {imported[2]:.0f} MB")
    print(f"ratio: {imported[0] / copied[0]:.2f}, in CPU time {imported[1] / copied[1]:.2f}")
