"""Releases, submissions and pycocotools' answers, shared by the evaluator's tests."""

import contextlib
import copy
import io
import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from golfswing import GolfSwingError
from golfswing.store import layout
from golfswing_builders.simulator import draw_golfer, draw_swing, true_keypoints
from golfswing_eval import evaluate
from tests.releases import make_clip, make_release, wandering_points

NAMES = ("AP", "AP50", "AP75", "AR", "AR50", "AR75")


def coco_figures(metrics):
    return {name: metrics[name] for name in NAMES}


def scored_release(folder, clips, **options):
    """All of its subjects are in the split "test"."""
    return make_release(folder, clips, {"test": sorted({clip.key[0] for clip in clips})}, **options)


def varied_release(folder):
    """Two subjects and cameras, phases, a lost joint, frames with no club, and a trial with no images."""
    first, second = wandering_points(12, 1), wandering_points(12, 2)
    first[3:5, 12] = np.nan
    second[:2, 17:] = np.nan
    for points in (first, second):
        points[:, 17:] = 0.3 * points[:, 17:] + (0, 1.2, 0)
    phase = np.repeat(["idle", "downswing", ""], 4)
    clips = [
        make_clip("S1", "t1", "front", wandering_points(4)),
        make_clip("S2", "t1", "front", first, phase=phase),
        make_clip("S2", "t1", "side", first, phase=phase),
        make_clip("S3", "t1", "front", second, phase=phase),
        make_clip("S3", "t2", "front", wandering_points(5, 3), images=False),
    ]
    return make_release(folder, clips)


def swinging_release(folder):
    """Two simulated golfers, each in 30 frames from takeaway to finish, seen face on and down the line."""
    clips = []
    for seed in (1, 2):
        swing = draw_swing(draw_golfer(seed), seed)
        world = true_keypoints(swing, np.linspace(swing.takeaway_s, swing.finish_s, 30))
        world = (world - world[0, 0] * (1, 1, 0)) * (-0.8, -0.8, 0.8)
        clips += [make_clip(f"S{seed}", "t1", camera, world) for camera in ("front", "side")]
    return scored_release(folder, clips)


def shown(release):
    labels = release.arrays("test")
    return {name: column[labels["has_image"]] for name, column in labels.items()}


def noisy_keypoints(release, noise_px=4.0, seed=0, points=slice(None), id_column="id"):
    labels, rng = shown(release), np.random.default_rng(seed)
    true = np.nan_to_num(labels["keypoints_2d"])
    moved = true + rng.normal(size=true.shape) * rng.uniform(0.2, 2, (len(true), 1, 1)) * noise_px
    return {
        "id": labels[id_column],
        "score": rng.random(len(true)).round(1),
        "keypoints_2d": moved[:, points],
    }


def noisy_boxes(release, categories, id_column="id"):
    """`categories` gives each part's category."""
    labels, rng = shown(release), np.random.default_rng(0)
    boxes = np.concatenate([labels[f"box_{part}"] for part in categories])
    columns = {
        "id": np.tile(labels[id_column], len(categories)),
        "category": np.repeat(list(categories.values()), len(labels["id"])),
        "score": rng.random(len(boxes)),
        "box": boxes + rng.normal(0, 0.05, boxes.shape) * np.tile(boxes[:, 2:], 2),
    }
    return {name: column[~np.isnan(boxes[:, 0])] for name, column in columns.items()}


def true_poses(release):
    labels = release.arrays("test")
    return {"id": labels["id"], "keypoints_3d": np.nan_to_num(labels["keypoints_3d"])}


def as_results(columns):
    results = []
    for row, frame in enumerate(columns["id"].tolist()):
        result = {"image_id": frame, "category_id": 1, "score": float(columns["score"][row])}
        if "box" in columns:
            result |= {"category_id": int(columns["category"][row]), "bbox": columns["box"][row].tolist()}
        else:
            result["keypoints"] = [v for x, y in columns["keypoints_2d"][row].tolist() for v in (x, y, 1)]
        results.append(result)
    return results


def coco_file(release, kind):
    return release.file(layout.coco_path(kind, "test"))


def coco_of(release, kind):
    return json.loads(coco_file(release, kind).read_text())


def write_json(path, content):
    path.write_text(json.dumps(content))
    return path


def pycocotools(annotations, results, sigmas=None, category=None):
    """The six figures from the reference implementation, with None for its −1."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = copy.deepcopy(annotations)
        truth.createIndex()
        run = COCOeval(
            truth, truth.loadRes(copy.deepcopy(results)), "bbox" if sigmas is None else "keypoints"
        )
        if sigmas is not None:
            run.params.kpt_oks_sigmas = np.array(sigmas)
        if category is not None:
            run.params.catIds = [category]
        run.evaluate()
        run.accumulate()
    curves = run.eval["precision"][..., 0, -1], run.eval["recall"][..., 0, -1]
    parts = [part[part > -1] for curve in curves for part in (curve, curve[0], curve[5])]
    expected = {name: part.mean() if part.size else None for name, part in zip(NAMES, parts, strict=True)}
    return CocoFigures(expected)


class CocoFigures:
    """Equal to metrics that hold these six, whatever else they hold."""

    def __init__(self, expected):
        self.expected = expected

    def __eq__(self, metrics):
        return coco_figures(metrics) == pytest.approx(self.expected, abs=1e-9)

    def __repr__(self):
        return repr(self.expected)


def refusal(*arguments, **options):
    with pytest.raises(GolfSwingError) as caught:
        evaluate(*arguments, **options)
    return str(caught.value)
