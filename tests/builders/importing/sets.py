"""Tiny sets, laid out as other tools save them."""

import io
import json

import cv2
import numpy as np
from PIL import ExifTags, Image
from scipy.io import savemat

from golfswing.files.video import write_video

SIZE = (80, 60)


def scene(seed, size=SIZE):
    """BGR. Two seeds give pictures that look nothing alike."""
    coarse = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def save_picture(path, seed=0, size=SIZE, orientation=None, bgr=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation or 1
    picture = Image.fromarray((scene(seed, size) if bgr is None else bgr)[..., ::-1])
    picture.save(
        file, Image.registered_extensions()[path.suffix.lower()], **({"exif": exif} if orientation else {})
    )
    path.write_bytes(file.getvalue())


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def coco(names, annotations=None, categories=({"id": 1, "name": "ball"},), **fields):
    """By default, each picture has one box. `fields` has a list of values for the images."""
    images = [
        {"id": number, "file_name": name, "width": SIZE[0], "height": SIZE[1]}
        | {key: values[number] for key, values in fields.items()}
        for number, name in enumerate(names)
    ]
    boxes = [{"id": n, "image_id": n, "category_id": 1, "bbox": [10, 20, 30, 15]} for n in range(len(names))]
    return {"images": images, "annotations": annotations or boxes, "categories": list(categories)}


def split_folders(folder, splits, **fields):
    """`splits` has the seed of each picture, by its split's folder and its name."""
    for split, seeds in splits.items():
        own = {key: values[split] for key, values in fields.items()}
        write(folder / split / "_annotations.coco.json", coco(list(seeds), **own))
        for name, seed in seeds.items():
            save_picture(folder / split / name, seed)
    return folder


def roboflow(folder):
    """Keypoints, with an unused category 0, several people, an empty picture, and one that a tag turns."""
    categories = [
        {"id": 0, "name": "golfer", "supercategory": "none"},
        {
            "id": 1,
            "name": "golfer",
            "keypoints": ["Head", "Left Wrist", "rightWrist"],
            "skeleton": [[1, 2], [1, 3]],
        },
        {"id": 2, "name": "Golf Ball"},
    ]
    objects = [
        (0, 1, [2, 2, 10, 10], {"keypoints": [5, 5, 2, None, None, 0, 7, 9, 2]}),
        (0, 1, [30, 5, "40.5", "50"], {"keypoints": [50, 10, 2, 60.5, 30, 1, 40, 30, 0]}),
        (0, 2, [20, 50, 4, 4], {"area": 12}),
        (0, 1, [0, 30, 20, 20], {"iscrowd": 1.0}),
        (2, 1, [5, 5, 40, 70], {"keypoints": [20, 10, 2, 30, 70, 2, 10, 70, 2]}),
    ]
    annotations = [
        {"id": number, "image_id": image, "category_id": kind, "bbox": box} | rest
        for number, (image, kind, box, rest) in enumerate(objects)
    ]
    for number, split in enumerate(("train", "valid")):
        names = [f"{split}{n}_jpg.rf.{n}f3a.jpg" for n in range(3)]
        labels = coco(names, annotations, categories, width=[80, 80, 60], height=[60, 60, 80])
        labels["info"] = {
            "description": "Exported from roboflow.com",
            "url": "https://public.roboflow.com/object-detection/undefined",
        }
        labels["licenses"] = [{"id": 1, "name": "CC BY 4.0"}]
        write(folder / split / "_annotations.coco.json", labels)
        for n, name in enumerate(names):
            save_picture(folder / split / name, 3 * number + n, orientation=6 if n == 2 else None)
    readme = "# Swings > v2\nhttps://example.org/swings\n\nProvided by Example Lab\nLicense: CC BY 4.0\n"
    write(folder / "README.dataset.txt", readme)
    return folder


def ultralytics(folder, settings="", line="0 0.5 0.5 0.25 0.5"):
    write(
        folder / "data.yaml",
        f"path: /content/golf\ntrain: images/train\nval: images/val\nnames: [club]\n{settings}",
    )
    for number, name in enumerate(("train/a.jpg", "train/b.png", "val/c.JPG")):
        save_picture(folder / "images" / name, number)
        write((folder / "labels" / name).with_suffix(".txt"), line)
    return folder


def golfdb(folder, filmed=(0, 1)):
    """Three clips of 12 frames. Clip 1 is in slow motion, and clip 2 has two events out of order."""
    events = np.array([100, 101, 102, 103, 104, 106, 107, 108, 110, 111])
    rows = [
        (0, "abc", "PLAYER A ", "f", "driver", "face-on", 0, events, 1),
        (1, "abc", "PLAYER A", "f", "driver", "down-the-line", 1, events + 50, 2),
        (2, "xyz", "PLAYER B", "m", "iron", "other", 0, events[[0, 1, 2, 3, 4, 5, 7, 6, 8, 9]], 2),
    ]
    names = ("id", "youtube_id", "player", "sex", "club", "view", "slow", "events", "split")
    (folder / "videos_160").mkdir(parents=True, exist_ok=True)
    savemat(folder / "golfDB.mat", {"golfDB": np.array([rows], [(name, object) for name in names])})
    for clip in filmed:
        write_video(
            folder / f"videos_160/{clip}.mp4", (np.full((32, 32, 3), 20 * n, np.uint8) for n in range(12)), 25
        )
    return folder


def penn_action(folder):
    """Two golf swings of 3 frames, of which the first has its pictures, and a clip of another action."""
    (folder / "labels").mkdir(parents=True)
    x, y, visible = np.tile(10.0 + np.arange(13), (3, 1)), np.full((3, 13), 30.0), np.ones((3, 13), np.uint8)
    visible[:, 3:5], x[:, 4], y[:, 4] = 0, 0.7, 0.7
    for number, action, train in (("0001", "golf_swing", 1), ("0002", "golf_swing", -1), ("0003", "bowl", 1)):
        fields = {"action": action, "pose": "right", "x": x, "y": y, "visibility": visible, "train": train}
        savemat(
            folder / f"labels/{number}.mat",
            fields | {"bbox": np.tile([5, 6, 45, 56], (3, 1)), "dimensions": [60, 80, 3]},
        )
    for frame in (1, 2, 3):
        save_picture(folder / f"frames/0001/{frame:06d}.jpg", frame)
    return folder
