"""How many points `golfswing-baseline label` labels, and how many of those are right, by people's labels.

python benchmarks/accuracy/label.py FOOTAGE [--pose CHECKPOINT]

FOOTAGE holds the folders body (J-HMDB's golf clips) and club (frames with the hosel). Each is labelled once,
with every point that was found. The rule of `label` is then applied at several values of --min-confidence.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from golfswing.files.video import write_video
from golfswing.labels import clip_slices, take
from golfswing.posefiles import point_mapping
from golfswing.posefiles.layouts import LIMB_JOINTS
from golfswing_baselines.video.labelling import ModelPoses
from golfswing_builders import LabelSettings, release_from_poses
from golfswing_builders.from_poses.labels import sure_points
from golfswing_builders.from_poses.poses import OWN_MIN_CONFIDENCE, VideoPoses
from golfswing_builders.video.pictures import read_picture

LEVELS = sorted({0, 0.5, 0.8, 0.9, 0.95, 0.97, 0.98, 0.99, OWN_MIN_CONFIDENCE})


def label(folder, source, out, names):
    """By trial: the named points (frames, K, 2) at each level (levels, frames, K, 2), NaN with no label."""
    settings = LabelSettings(min_confidence=0)
    release = release_from_poses(folder, "measured", source=source, settings=settings, out=out)
    labels, keypoints, found = release.arrays(), release.skeleton.keypoints, {}
    for clip in (take(labels, rows) for rows in clip_slices(labels)):
        poses = VideoPoses(keypoints, clip["keypoints_2d"], clip["confidence"], clip["visibility"] > 0, [])
        sure = np.array([sure_points(poses, (clip["width"][0], clip["height"][0]), one) for one in LEVELS])
        points = np.where(sure[..., None], poses.points, np.nan)
        found[clip["trial"][0]] = point_mapping(keypoints, names).points(points)
    return found


def body(footage, source, work):
    truth = json.loads((footage / "body/joints.json").read_bytes())
    found, offsets = label(footage / "body", source, work / "body", LIMB_JOINTS), []
    for clip, joints in truth["clips"].items():
        joints = np.array(joints)
        wanted = joints[:, [truth["names"].index(name) for name in LIMB_JOINTS]]
        ours = found.get(Path(clip).stem, np.full((len(LEVELS), *wanted.shape), np.nan))[:, : len(joints)]
        offsets.append((ours - wanted) / np.ptp(joints, axis=1).max(axis=1)[:, None, None])
    offsets = np.concatenate(offsets, axis=1)
    print(f"body: {offsets[0, ..., 0].size:,} limb joints, right at PCK@0.1")
    show(np.linalg.norm(offsets, axis=-1), 0.1, 0.15)
    print("Without the hips")
    show(np.linalg.norm(offsets[:, :, ["hip" not in name for name in LIMB_JOINTS]], axis=-1), 0.1, 0.15)
    below = np.nanmedian(offsets[0, ..., 1].reshape(-1, 6, 2), axis=(0, 2))
    names = [name.removeprefix("left_") for name in LIMB_JOINTS[::2]]
    print("Median offset downward:", ", ".join(f"{n} {y:+.3f}" for n, y in zip(names, below, strict=True)))


def club(footage, source, work):
    truth = json.loads((footage / "club/points.json").read_bytes())
    (work / "frames").mkdir()
    for name in truth:  # Each as a video of one frame.
        picture = read_picture(footage / "club" / name)
        write_video((work / "frames" / name).with_suffix(".mp4"), [picture], 30, x264={"crf": "1"})
    found = label(work / "frames", source, work / "club", ["hosel"])
    lost = np.full((len(LEVELS), 1, 1, 2), np.nan)
    offsets = [found.get(Path(name).stem, lost) - points["hosel"] for name, points in truth.items()]
    print(f"club: {len(truth)} hosels, right within 40 px")
    show(np.linalg.norm(np.concatenate(offsets, axis=1), axis=-1), 40, 80)


def show(errors, right, far):
    print(f"confidence  labelled  right  past {far}")
    for level, own in zip(LEVELS, errors, strict=True):
        labelled = own[np.isfinite(own)]
        shares = len(labelled) / own.size, np.mean(labelled <= right), np.mean(labelled > far)
        default = "  (the default)" * (level == OWN_MIN_CONFIDENCE)
        print("{:10}  {:8.1%} {:6.1%}  {:6.2%}".format(level, *shares) + default)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--pose", action="append", default=[])
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for measure in (body, club):
            measure(arguments.footage, ModelPoses.named(arguments.pose, "auto", None), Path(scratch))
