"""Every way to read a release. Each takes its name and a path for output, and may raise GolfSwingError."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import pytest

from golfswing import GolfSwingError, load_dataset, open_release
from tests.commands import command


@dataclass
class Reader:
    read: Callable
    #: What it must notice damage to: "labels", "images" or both, of the split "test".
    needs: tuple[str, ...]


def run(*words):
    done = command(*words)
    if done.status:
        assert done.status == 1, done.err
        raise GolfSwingError(done.err)
    return done.out


def each_image(name, _):
    release = open_release(name)
    labels = release.arrays("test")
    return [release.image(frame_id) for frame_id in labels["id"][labels["has_image"]]]


def loading(config, streaming):
    return lambda name, _: list(load_dataset(name, config, split="test", streaming=streaming))


def torch_datasets():
    pytest.importorskip("torch")
    return import_module("golfswing.torch")


def samples(kind):
    def read(name, _):
        dataset = getattr(torch_datasets(), kind)(name, "test")
        return [dataset[index] for index in range(len(dataset))]

    return read


def showing(suffix):
    return lambda name, out: run("golfswing", "show", name, "--trial", "S2/t1", "--out", f"{out}{suffix}")


def exporting(layout):
    return lambda name, out: run("golfswing", "export", name, "--format", layout, "--out", out)


def scoring(task, column, shape):
    def read(name, out):
        predictions = out.with_name(f"{task}.npz")
        if not predictions.exists():  # It is made from the release while that is still whole.
            ids = open_release(name).arrays("test")["id"]
            scores = {} if task == "pose3d" else {"score": np.ones(len(ids))}
            points = np.random.default_rng(0).uniform(0, 1, (len(ids), *shape)) * (100 if scores else 1)
            np.savez(predictions, id=ids, **{column: points}, **scores)
        return run("golfswing-eval", task, predictions, "--dataset", name)

    return read


def predicting(name, out):
    pytest.importorskip("torchvision")
    from tests.baselines.tiny import checkpoint

    return run(
        "golfswing-baseline", "predict", checkpoint("vitpose"), "--dataset", name, "--out", f"{out}.npz"
    )


def publishing(name, out):
    return run("golfswing", "publish", name, f"lab/{out.name}")


BOTH = ("labels", "images")
READERS = {
    "arrays": Reader(lambda name, _: open_release(name).arrays(), ("labels",)),
    "image": Reader(each_image, BOTH),
    "poses": Reader(loading("poses", False), ("labels",)),
    "frames": Reader(loading("frames", False), ("images",)),
    "stream of poses": Reader(loading("poses", True), ("labels",)),
    "stream of frames": Reader(loading("frames", True), ("images",)),
    "crops": Reader(samples("CropDataset"), BOTH),
    "detection": Reader(samples("DetectionDataset"), BOTH),
    "windows": Reader(samples("WindowDataset"), ("labels",)),
    "sheet": Reader(showing(".jpg"), BOTH),
    "rerun": Reader(showing(".rrd"), BOTH),
    "export coco": Reader(exporting("coco"), BOTH),
    "export yolo": Reader(exporting("yolo"), BOTH),
    "export golfpose": Reader(exporting("golfpose"), BOTH),
    "publish": Reader(publishing, BOTH),
    "verify": Reader(lambda name, _: run("golfswing", "verify", name), BOTH),
    "score keypoints": Reader(scoring("keypoints", "keypoints_2d", (22, 2)), ("labels",)),
    "score pose3d": Reader(scoring("pose3d", "keypoints_3d", (22, 3)), ("labels",)),
    "predict": Reader(predicting, BOTH),
}
