"""Top-down crops in shuffled order, from `CropDataset` and from pycocotools + cv2.imread + warpAffine.

Run: python -m benchmarks.speed.crops FOLDER (needs torch). The first run draws its inputs into FOLDER.
"""

import contextlib
import io
import os
import statistics
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from pycocotools.coco import COCO

from benchmarks.speed.releases import kept_release, labelled_clip
from golfswing.exporting import export_coco
from golfswing.maintenance import cache
from golfswing.torch import CropDataset
from golfswing_builders.simulator import (
    draw_golfer,
    draw_swing,
    render_frames,
    studio_cameras,
    true_keypoints,
)
from golfswing_builders.video.pictures import encode_jpeg

#: A small frame, and the paper's largest. Each is a split here.
CAMERAS = {"front": studio_cameras(480)["front"], "side": studio_cameras(1920)["side"]}
GOLFERS, FRAMES, ROUNDS, SIZE = 3, 24, 2, (192, 256)
CHANGES = {
    "none": {},
    "usual": {"flip": 0.5, "scale": 0.25, "rotation_deg": 30},
}


def filmed_clips():
    for number, name in enumerate(list(CAMERAS) * GOLFERS):
        swing = draw_swing(draw_golfer(number), number)
        times = np.linspace(0, swing.duration_s, FRAMES)
        jpegs = [encode_jpeg(frame, 95) for frame in render_frames(swing, CAMERAS[name], times, seed=number)]
        key = (f"{name}{number // 2}", "swing", name)
        yield labelled_clip(key, CAMERAS[name], true_keypoints(swing, times), jpegs.__iter__)


def inputs(folder):
    splits = {name: [f"{name}{number}" for number in range(GOLFERS)] for name in CAMERAS}
    release = kept_release(folder / "crops", splits, CAMERAS, filmed_clips())
    if not (folder / "crops-coco").exists():
        export_coco(release, folder / "crops-coco")
    return release, folder / "crops-coco"


class PlainCrops:
    """The usual way. It is handed each crop's placement, which ours must also draw."""

    def __init__(self, folder, split):
        with contextlib.redirect_stdout(io.StringIO()):
            self.coco = COCO(folder / "annotations" / f"golfer_with_club_{split}.json")
        self.images = folder / "images"

    def sample(self, frame_id, placement):
        (annotation,) = self.coco.loadAnns(self.coco.getAnnIds(frame_id))
        path = self.images / self.coco.loadImgs(frame_id)[0]["file_name"]
        forward = cv2.invertAffineTransform(placement)
        crop = cv2.warpAffine(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), forward, SIZE)
        points = np.reshape(annotation["keypoints"], (-1, 3))[:, :2] @ forward[:, :2].T + forward[:, 2]
        return {"image": torch.from_numpy(crop).permute(2, 0, 1), "keypoints": torch.from_numpy(points)}


def epoch(dataset, plain, order):
    """Mean CPU milliseconds for a crop, theirs and ours, and each crop's PSNR. The two take turns."""
    theirs, ours, psnr = 0, 0, []
    for batch in np.array_split(order, len(order) // 16):
        start = time.process_time()
        found = [dataset[index] for index in batch]
        ours += time.process_time() - start
        asked = [(int(sample["id"]), sample["image_from_crop"].double().numpy()) for sample in found]
        start = time.process_time()
        wanted = [plain.sample(*arguments) for arguments in asked]
        theirs += time.process_time() - start
        for pair in zip(found, wanted, strict=True):
            psnr.append(cv2.PSNR(*(sample["image"].permute(1, 2, 0).numpy() for sample in pair)))
    return 1000 * theirs / len(order), 1000 * ours / len(order), psnr


def main():
    folder = Path(sys.argv[1]).resolve()
    release, exported = inputs(folder)
    os.environ["GOLFSWING_CACHE"] = str(folder)
    cv2.setNumThreads(1)  # As in a DataLoader's worker.
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    print(f"ms for each {SIZE[0]} x {SIZE[1]} crop, on one core")
    print("frames       changes   plain   ours  cached: first, later  PSNR: median, least  cache size")
    for split, camera in CAMERAS.items():
        plain = PlainCrops(exported, split)
        shards = sum(release.manifest.files[clip.shard].bytes for clip in release.clips(split))
        for name, changes in CHANGES.items():
            cache.clear(release.manifest.key)
            exact = CropDataset(release, split, size_px=SIZE, **changes)
            uncached = epoch(exact, plain, rng.permutation(len(exact)))[1]
            dataset = CropDataset(release, split, size_px=SIZE, cache=True, **changes)
            epochs = [epoch(dataset, plain, rng.permutation(len(dataset))) for _ in range(1 + ROUNDS)]
            theirs, ours, psnr = zip(*epochs, strict=True)
            usual, later = statistics.median(theirs[1:]), statistics.median(ours[1:])
            print(
                f"{'{} x {}'.format(*camera.size_px):13}{name:8}{usual:7.2f}{uncached:7.2f}"
                f"{ours[0]:15.2f}{later:7.2f}"
                f"{np.median(psnr):10.1f}{np.min(psnr):6.1f} dB"
                f"{cache.size_bytes(cache.crops_root()) / shards:14.0%}",
                flush=True,
            )
    cache.clear(release.manifest.key)


if __name__ == "__main__":
    main()
