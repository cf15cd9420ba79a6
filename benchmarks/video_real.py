"""`golfswing_baselines.estimate` on real footage with people's labels: whole pictures, with no crop given.

python benchmarks/video_real.py FOOTAGE [body] [club] [photos] [events] [--pose CHECKPOINT]

FOOTAGE holds the folders body, club, photos and events that docs/figures/video.md describes.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from golfswing_baselines.video.models import load_models
from golfswing_baselines.video.pipeline import estimate_with
from golfswing_baselines.video.source import open_source
from golfswing_schemas.skeleton import GOLFPOSE
from golfswing_schemas.tables import EVENTS

LIMBS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
HOSEL = GOLFPOSE.index("hosel")


def body(folder, run):
    truth = json.loads((folder / "joints.json").read_bytes())
    names = [f"{side}_{joint}" for joint in LIMBS for side in ("left", "right")]
    ours = [GOLFPOSE.index(name.replace("ankle", "foot")) for name in names]
    hits, found = [], []
    for clip, joints in truth["clips"].items():
        joints, result = np.array(joints), run(folder / clip)
        wanted = joints[:, [truth["names"].index(name) for name in names]]
        errors = np.linalg.norm(result.keypoints_2d[: len(joints), ours] - wanted, axis=-1)
        hits.append(errors <= 0.1 * np.ptp(joints, axis=1).max(axis=1, keepdims=True))
        found.append(result.found[: len(joints), ours])
    hits, found = np.concatenate(hits), np.concatenate(found)
    by_joint = ", ".join(
        f"{j} {v:.2f}" for j, v in zip(LIMBS, hits.reshape(-1, 6, 2).mean((0, 2)), strict=True)
    )
    return (
        f"PCK@0.1 {hits.mean():.3f} ({by_joint}). {found.mean():.1%} of the points are marked found, and "
        f"{hits[found].mean():.3f} of those are right; of the others, {hits[~found].mean():.3f}."
    )


def club(folder, run):
    errors, found = [], []
    for name, truth in json.loads((folder / "points.json").read_bytes()).items():
        result = run(folder / name)
        errors.append(np.linalg.norm(result.keypoints_2d[0, HOSEL] - truth["hosel"]))
        found.append(result.found[0, HOSEL])
    errors, found = np.array(errors), np.array(found)
    return (
        f"Of {len(errors)} hosels, {(errors <= 40).sum()} within 40 px, {(found & (errors <= 40)).sum()} "
        f"of them marked found. {(found & (errors > 80)).sum()} over 80 px off and marked found."
    )


def photos(folder, run):
    coco = json.loads((folder / "validation.json").read_bytes())
    names, hits, found = {image["id"]: image["file_name"] for image in coco["images"]}, [], []
    for note in coco["annotations"]:
        result, (x, y, width, height) = run(folder / names[note["image_id"]]), note["bbox"]
        off = np.abs(result.keypoints_2d[0, HOSEL:].mean(axis=0) - (x + width / 2, y + height / 2))
        hits.append((off <= (width / 2 + 16, height / 2 + 16)).all())
        found.append(result.found[0, HOSEL])
    hits, found = np.array(hits), np.array(found)
    return (
        f"Of {len(hits)} heads, {hits.sum()} in the box, {(hits & found).sum()} of them marked found. "
        f"{(found & ~hits).sum()} outside it and marked found."
    )


def event_hits(swings, truth):
    """Whether each event of the clip's fullest swing is within SwingNet's tolerance."""
    frames = [[np.nan if at is None else at for at in swing.events_frame.values()] for swing in swings]
    best = max(frames, key=lambda events: np.isfinite(events).sum(), default=[np.nan] * len(EVENTS))
    return np.abs(np.subtract(best, truth)) <= max(1, round((truth[5] - truth[0]) / 30))


def events(folder, run):
    truth = json.loads((folder / "events.json").read_bytes())
    swings = {clip: run(folder / clip).swings for clip in sorted(truth)}
    hits = np.array([event_hits(found, truth[clip]) for clip, found in swings.items()])
    by_event = ", ".join(
        f"{name} {value:.2f}" for name, value in zip(EVENTS, hits[1::2].mean(axis=0), strict=True)
    )
    return (
        f"PCE {hits[1::2].mean():.3f} on the {len(hits[1::2])} clips held out ({by_event}), "
        f"{hits[::2].mean():.3f} on those that set the constants, and {hits.mean():.3f} on all. "
        f"{sum(len(found) == 1 for found in swings.values())} of {len(swings)} clips give exactly one swing."
    )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (body, club, photos, events)}
    parser = argparse.ArgumentParser()
    parser.add_argument("footage", type=Path)
    parser.add_argument("sets", nargs="*", default=list(measures))
    parser.add_argument("--pose")
    parser.add_argument("--lifter")
    arguments = parser.parse_args()
    models = load_models(arguments.pose, lifter=arguments.lifter)

    def run(path):
        with open_source(path) as source:
            return estimate_with(models, source)

    for name in arguments.sets:
        print(f"{name}: {measures[name](arguments.footage / name, run)}", flush=True)
