"""A small stand-in for the GolfPose authors' folder, which we do not have. It holds none of their data.

The motion is simulated and the images are blank but for a number. The layout, the rig and the mismatches are
as described for the real release: S3 is G4 and S5 is G6, swing numbers differ, image numbers start at an
offset, only camera 0 has images, and some swings have none. Nothing here uses our exporter or projection.

    stand_in = write_stand_in(tmp_path / "golfswing")
    release = import_release(stand_in.folder, tmp_path / "release")
"""

import json
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from golfswing_builders.simulator import draw_golfer, draw_swing, true_keypoints

RIG = tomllib.loads(
    files("golfswing_builders.importing.golfpose").joinpath("paper_rig.toml").read_text("utf-8")
)
#: The folder of each video, with its golfer, swing and first image number.
VIDEOS = {
    "S1/S1_Swing_01.2120309": ("G1", "Swing10", 490),
    "S2/S2_Swing.2120309": ("G2", "Swing02", 318),
    "S3/S3_Swing_02.2120309": ("G4", "Swing08", 598),
    "S4/S4_Swing.2120309": ("G3", "Swing02", 688),
    "S5/S5_Swing_03.2120309": ("G6", "Swing04", 590),
    "S6/S6_Swing_01.2120309": ("G5", "Swing02", 570),
}
SWINGS_WITHOUT_IMAGES = (("G1", "Swing01"), ("G5", "Swing01"))
#: The first frames of each swing, at address, differ by less than a hundredth of a pixel.
STILL_FRAMES = 4
CLASSES = {"2cls": ("person", "club"), "person": ("person",), "club": ("club",), "kps22": ("golfer",)}
_POINTS = {"person": slice(0, 17), "club": slice(17, 22), "golfer": slice(0, 22)}


@dataclass(frozen=True)
class StandIn:
    folder: Path
    #: {golfer: {swing: (F, 22, 3)}} and {golfer: {swing: [(F, 22, 2), (F, 22, 2)]}}, as in the npz files.
    world: dict
    pixels: dict
    #: By `file_name`: (golfer, swing, frame).
    truth: dict

    def coco_path(self, word, split):
        return self.folder / "coco" / f"hscc_golf_{word}_2d_{split}.json"

    def coco(self, word, split):
        return json.loads(self.coco_path(word, split).read_text())

    def edit_coco(self, change, words=tuple(CLASSES), split="train"):
        """`change` alters a file's content in place."""
        for word in words:
            coco = self.coco(word, split)
            change(coco)
            self.coco_path(word, split).write_text(json.dumps(coco))

    def save_npz(self):
        """Write `world` and `pixels`, which a test may have changed."""
        metadata = {"num_joints": 22, "keypoints_symmetry": [[4, 5, 6, 11, 12, 13], [1, 2, 3, 14, 15, 16]]}
        np.savez_compressed(self.folder / "data_3d_golf_gt.npz", positions_3d=self.world)
        np.savez_compressed(self.folder / "data_2d_golf_gt.npz", positions_2d=self.pixels, metadata=metadata)


def write_stand_in(folder, frames=12, images=True, decimals=None):
    """Swings of `frames` frames, or at a true 100 Hz if that is None. `decimals` rounds the COCO labels.

    Image ids count from 0 in each split, and category ids from 1.
    """
    swings = [(golfer, swing) for golfer, swing, _ in VIDEOS.values()] + list(SWINGS_WITHOUT_IMAGES)
    stand_in = StandIn(Path(folder), {}, {}, {})
    for seed, (golfer, swing) in enumerate(swings):
        points = _motion(int(golfer[1]), seed, frames).copy()
        stand_in.world.setdefault(golfer, {})[swing] = points
        stand_in.pixels.setdefault(golfer, {})[swing] = [to_pixels(points, name) for name in ("cam0", "cam1")]
    stand_in.folder.mkdir(parents=True)
    stand_in.save_npz()
    if images:
        _write_images(stand_in)
        for split, golfers in (("train", ("G1", "G2", "G3", "G4")), ("test", ("G5", "G6"))):
            _write_coco(stand_in, split, golfers, decimals)
    return stand_in


def to_pixels(points_m, camera):
    """By the authors' steps: dot products with the board's axes, one square off x, then OpenCV."""
    rig = RIG["cameras"][camera]
    origin, on_x, on_y = np.array(rig["markers_mm"])
    x, y = on_x - origin, on_y - origin
    offsets = points_m.reshape(-1, 3).astype(np.float64) * 1000 - origin
    board = np.column_stack([offsets @ axis / np.linalg.norm(axis) for axis in (x, y, np.cross(x, y))])
    board[:, 0] -= RIG["square_mm"]
    (fx, fy), (cx, cy) = rig["focal_px"], rig["centre_px"]
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    arguments = np.array(rig["rvec"]), np.array(rig["t_mm"]), matrix, np.array(rig["distortion"])
    return cv2.projectPoints(board, *arguments)[0].reshape(*points_m.shape[:-1], 2).astype(np.float32)


@cache
def _motion(golfer, seed, frames):
    swing = draw_swing(draw_golfer(golfer, "right"), seed)
    if frames is None:
        times_s = np.arange(0, swing.duration_s, 0.01)
    else:
        moving = np.linspace(swing.takeaway_s, swing.finish_s, frames - STILL_FRAMES + 1)[1:]
        times_s = np.concatenate([np.zeros(STILL_FRAMES), moving])
    points = true_keypoints(swing, times_s)
    return (points + np.random.default_rng(seed).normal(0, 2e-6, points.shape)).astype(np.float32)


@cache
def _jpeg(number):
    picture = cv2.putText(np.full((720, 1280), 90, np.uint8), str(number), (40, 120), 0, 3, 255, 5)
    return cv2.imencode(".jpg", picture)[1].tobytes()


def _write_images(stand_in):
    for video, (golfer, swing, offset) in VIDEOS.items():
        (stand_in.folder / "images" / video).mkdir(parents=True)
        for frame in range(len(stand_in.world[golfer][swing])):
            name = f"{video}/{video.split('/')[1]}_{frame + offset:06d}.jpg"
            (stand_in.folder / "images" / name).write_bytes(_jpeg(len(stand_in.truth)))
            stand_in.truth[name] = golfer, swing, frame


def _write_coco(stand_in, split, golfers, decimals):
    names = [name for name, (golfer, _, _) in stand_in.truth.items() if golfer in golfers]
    (stand_in.folder / "coco").mkdir(exist_ok=True)
    for word, classes in CLASSES.items():
        annotations = []
        for image_id, name in enumerate(names):
            golfer, swing, frame = stand_in.truth[name]
            pixels = stand_in.pixels[golfer][swing][0][frame].astype(np.float64)
            pixels = pixels if decimals is None else pixels.round(decimals)
            for category, label in enumerate(classes, start=1):
                ids = {"id": len(annotations) + 1, "image_id": image_id, "category_id": category}
                annotations.append(ids | _annotation(pixels[_POINTS[label]], 15 if label == "club" else 50))
        coco = {
            "images": [
                {"id": n, "file_name": name, "width": 1280, "height": 720} for n, name in enumerate(names)
            ],
            "annotations": annotations,
            "categories": [{"id": n, "name": label} for n, label in enumerate(classes, start=1)],
        }
        stand_in.coco_path(word, split).write_text(json.dumps(coco))


def _annotation(pixels, shift):
    """The paper's box, which is not clipped; every point is called visible, wherever it lies."""
    corner = pixels.min(axis=0) - shift
    size = pixels.max(axis=0) + 1.2 * shift - corner
    return {
        "keypoints": [value for x, y in pixels.tolist() for value in (x, y, 2)],
        "num_keypoints": len(pixels),
        "bbox": [*corner.tolist(), *size.tolist()],
        "area": float(size.prod()),
        "iscrowd": 0,
    }
