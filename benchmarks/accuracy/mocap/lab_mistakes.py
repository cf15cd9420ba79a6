"""Ordinary lab mistakes, each made in real files and put through a whole build.

    python -m benchmarks.accuracy.mocap.lab_mistakes FOLDER [--labs studio-front …] [--only WORD …]

A mistake must be refused, or ship no measured point more than 10 px from where the sound build has it.
The labs are both cameras of the studio sample, two simulated rigs, and both cameras of the OpenCap sample,
which has no club. The samples are found through GOLFSWING_SAMPLES.
"""

import argparse
import copy
import json
import os
import shutil
import tomllib
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path

import cv2
import numpy as np
import tomli_w

from benchmarks.cases import spoiling
from benchmarks.cases.clips import bumped, make_clip
from benchmarks.speed.build import write_rig
from golfswing import GolfSwingError
from golfswing.files.video import write_video
from golfswing.geometry.track import Track
from golfswing_builders import build_release
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.motion.keypoints import load_marker_set, markers_of
from golfswing_builders.video.grays import gray_store
from golfswing_builders.video.reader import Video, open_video
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.skeleton import GOLFPOSE, Provenance

LABS = ("studio-front", "studio-side", "simulated-2001", "simulated-2002", "opencap-cam0", "opencap-cam1")


@dataclass(frozen=True)
class Lab:
    """One trial seen by one camera, with `settings` for the recipe's `mocap` and `keypoints`."""

    markers: Markers
    settings: dict
    video: Video
    camera: Camera
    offset_s: float
    readout_ms: float = 0.0
    #: Whether the same files also stand under a second subject, in another split.
    twice: bool = False

    def columns(self, keypoint):
        """Where the markers of a keypoint stand."""
        overrides = self.settings.get("keypoints")
        rules = load_marker_set(self.settings["mocap"].get("marker_set"), Path(), GOLFPOSE, overrides)
        return [self.markers.labels.index(name) for name in markers_of(rules, keypoint)]

    def moved(self, positions_m):
        return replace(self, markers=replace(self.markers, positions_m=positions_m))


def open_lab(name, folder, store):
    kind, which = name.split("-")
    if kind == "simulated":
        clip = make_clip(int(which), folder, store)
        settings = {"mocap": {"marker_set": "golfpose"}}
        return Lab(clip.markers, settings, clip.video, clip.camera, clip.offset_s, 1000 * clip.readout_s)
    sample = Path(os.environ["GOLFSWING_SAMPLES"], kind)
    if kind == "opencap":
        settings = {"mocap": {"marker_set": "opencap", "axes": ["-z", "x", "-y"]}}
        cameras = {"c": {"calibration": str(sample / which / "cameraIntrinsicsExtrinsics.pickle")}}
        trial = {"subject": "S", "name": "T", "mocap": str(sample / "walk.trc")}
        camera = _build(folder, settings | {"cameras": cameras, "trials": [trial]}).cameras["default"]["c"]
        video = open_video(sample / which / "walk.mov", None, store)
        return Lab(read_mocap(sample / "walk.trc"), settings, video, camera, 0.0)
    recipe = tomllib.loads((sample / "recipe.toml").read_text(encoding="utf-8"))
    truth = json.loads((sample / "truth.json").read_text(encoding="utf-8"))[which]
    (fx, _, cx), (_, fy, cy), _ = truth["matrix"]
    lens = OpenCVLens(focal_px=(fx, fy), centre_px=(cx, cy), distortion=truth["distortion"])
    pose = {key: truth[key] for key in ("rotation", "translation_m")}
    video = open_video(sample / f"driver.{which}.mp4", None, store)
    settings = {key: recipe[key] for key in ("mocap", "keypoints")}
    camera = Camera(size_px=truth["size"], lens=lens, **pose)
    return Lab(read_mocap(sample / "driver.c3d"), settings, video, camera, truth["offset_s"])


def mistakes(lab, sound):
    """Functions by name, each of which gives the lab with that mistake made."""
    labels, positions, video = sound.arrays(), lab.markers.positions_m, lab.video
    steps = np.nan_to_num(np.linalg.norm(np.diff(labels["keypoints_world"], axis=0), axis=-1))
    fastest = int(np.convolve(steps.mean(axis=1), np.ones(9), "same").argmax())
    at, sample = int(labels["frame"][fastest]), round(labels["time_s"][fastest] * lab.markers.rate_hz)
    count, quarter = len(video.times_s), round(0.25 / video.times_s[1])
    has_club = np.isfinite(labels["keypoints_2d"][:, GOLFPOSE.index("hosel")]).any()

    def swapped(*pairs):
        order = np.arange(positions.shape[1])
        for first, second in pairs:
            for a, b in zip(lab.columns(first), lab.columns(second), strict=False):
                order[[a, b]] = b, a
        return lab.moved(positions[:, order])

    def shifted(keypoints, samples, by_m):
        changed = positions.copy()
        changed[samples, sorted({column for name in keypoints for column in lab.columns(name)})] += by_m
        return lab.moved(changed)

    def without_up():
        settings = copy.deepcopy(lab.settings)
        settings["mocap"].pop("up", None)
        return replace(lab, settings=settings)

    def film(edited):
        return lambda: replace(lab, video=edited)

    def turned(x_m, y_m):
        px_per_m = lab.camera.lens.focal_px[0] / np.nanmedian(labels["keypoints_3d"][..., 2])
        return lambda: replace(lab, camera=bumped(lab.camera, px_per_m * np.array([x_m, y_m])))

    def tilted(degrees):
        shift_px = np.array([0, np.radians(degrees) * lab.camera.lens.focal_px[0]])
        return lambda: replace(lab, camera=bumped(lab.camera, shift_px))

    def drifting():
        kinds = np.isfinite(positions[..., 0]).astype(np.uint8)
        paths = Track(positions, kinds, lab.markers.rate_hz, lab.markers.start_s)
        long_video, long = spoiling.there_and_back(video, paths, lab.offset_s, 18, 200e-6)
        markers = replace(lab.markers, positions_m=long.positions_m, start_s=0.0)
        return replace(lab, markers=markers, video=long_video, offset_s=0.0)

    frozen = np.arange(count)
    frozen[at - 6 : at + 1] = at - 6
    zoom = cv2.getRotationMatrix2D(np.array(video.size_px) / 2, 0, 1.04)
    impact = slice(sample - round(0.1 * lab.markers.rate_hz), sample + round(0.1 * lab.markers.rate_hz))
    either = {
        "left and right swapped": lambda: swapped(*GOLFPOSE.flip_pairs),
        "the knees swapped": lambda: swapped(("left_knee", "right_knee")),
        "a slow-motion ramp": film(spoiling.ramped(video, at - quarter, at + quarter)),
        "six repeated frames": film(spoiling.edited(video, frozen)),
        "one dropped frame": film(spoiling.edited(video, np.delete(np.arange(count), at - quarter))),
        "2× slow motion": film(spoiling.edited(video, None, 2 * video.times_s[1])),
        "converted to 0.6 times the rate": film(spoiling.converted(video, 0.6)),
        "converted to 1.2 times the rate": film(spoiling.converted(video, 1.2)),
        "mocap at a tenth": lambda: lab.moved(positions / 10),
        "mocap at a thousandth": lambda: lab.moved(positions / 1000),
        "a stabiliser's wobble": film(spoiling.wobbling(video, 12)),
        "tilted up by 2.3°": tilted(2.3),
        "a marker 150 mm off": lambda: shifted(["left_elbow"], slice(sample - 60, sample), 0.15 / 3**0.5),
        "one video in two splits": lambda: replace(lab, twice=True),
    }
    if not has_club:
        ways = {"left": (-0.08, 0), "right": (0.08, 0), "up": (0, -0.08), "down": (0, 0.08)}
        return either | {f"80 mm {way}": turned(*by_m) for way, by_m in ways.items()}
    return either | {
        "grip and club head swapped": lambda: swapped(("shaft", "hosel")),
        "`up` left out": without_up,
        "4% zoom": film(spoiling.edited(video, maps=np.tile(zoom, (count, 1, 1)))),
        "200 ppm of drift over 18 s": drifting,
        "the club head hidden across impact": lambda: shifted(GOLFPOSE.names("club")[1:], impact, np.nan),
    }


def build(lab, folder):
    """Write the lab's files, and build them."""
    path = lab.video.path
    if isinstance(lab.video, spoiling.EditedVideo):
        _encode(lab.video, path := folder / "edited.mp4")
    write_c3d(folder / "trial.c3d", lab.markers)
    cameras = write_rig(folder, {"c": lab.camera})
    cameras["c"]["readout_ms"] = lab.readout_ms
    trial = {"name": "T", "mocap": "trial.c3d", "videos": {"c": str(path)}, "offset_s": {"c": lab.offset_s}}
    trials = [trial | {"subject": subject} for subject in ("S", "Z")[: 1 + lab.twice]]
    splits = {"test": ["S"], "train": ["Z"]} if lab.twice else {"test": ["S"]}
    return _build(folder, lab.settings | {"cameras": cameras, "trials": trials, "splits": splits})


def _build(folder, recipe):
    recipe = {"name": "table", "version": "1.0.0", "jpeg_quality": 30, "splits": {"test": ["S"]}} | recipe
    (folder / "recipe.toml").write_text(tomli_w.dumps(recipe), encoding="utf-8")
    shutil.rmtree(folder / "out", ignore_errors=True)
    with redirect_stderr(StringIO()):
        return build_release(folder / "recipe.toml", folder / "out", workers=1)


def _encode(video, path):
    grays = video.grays(range(len(video.times_s)))
    pictures = (np.repeat(gray[..., None], 3, axis=2) for gray in grays)
    write_video(path, pictures, 1 / video.times_s[1], x264={"preset": "ultrafast", "threads": "1"})


def describe(release, lab, truth, swings):
    """What shipped, against the sound build's pixels `truth` (video frames, K, 2) and its `swings`."""
    labels, video = release.arrays(), lab.video
    true_px = truth[getattr(video, "shown", np.arange(len(truth)))[labels["frame"]]]
    if (maps := getattr(video, "maps", None)) is not None:
        true_px = true_px @ maps[labels["frame"], :, :2].swapaxes(1, 2) + maps[labels["frame"], None, :, 2]
    errors = np.nan_to_num(np.linalg.norm(labels["keypoints_2d"] - true_px, axis=-1))
    ships = (labels["provenance"] == Provenance.MEASURED) & (labels["visibility"] > 0)
    worst = errors[ships & labels["has_image"][:, None]].max(initial=0)
    headless = np.isnan(labels["keypoints_2d"][:, GOLFPOSE.part_indices("club")[1:]]).all(axis=(1, 2))
    found = release.table("swings")["handedness"].to_pylist()
    faults = [
        *(["A POINT IS OVER 10 PX OFF"] if worst > 10 else []),
        *(["A BOX HOLDS THE GRIP ALONE"] if np.isfinite(labels["box_club"][headless]).any() else []),
        *(
            ["THE SWINGS DIFFER"]
            if found not in (swings, []) and len(labels["frame"]) < 2 * len(truth)
            else []
        ),
    ]
    left_out = int((~labels["has_image"]).sum())
    return " ".join(
        [f"{release.clips()[0].check}, {left_out} frames left out, worst {worst:.1f} px", *faults]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a scratch folder")
    parser.add_argument("--labs", nargs="+", default=LABS)
    parser.add_argument("--only", nargs="+", default=[""], help="the mistakes whose names hold one of these")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.labs:
        with gray_store() as store:
            lab = open_lab(name, folder, store)
            sound = build(lab, folder)
            truth = np.full((len(lab.video.times_s), len(GOLFPOSE.keypoints), 2), np.nan)
            truth[sound.arrays()["frame"]] = sound.arrays()["keypoints_2d"]
            swings = sound.table("swings")["handedness"].to_pylist()
            print(f"| {name} | none | {describe(sound, lab, truth, swings)} |", flush=True)
            for mistake, make in mistakes(lab, sound).items():
                if any(word in mistake for word in arguments.only):
                    spoilt = make()
                    try:
                        outcome = describe(build(spoilt, folder), spoilt, truth, swings)
                    except GolfSwingError as error:
                        outcome = "refused: " + " ".join(str(error).replace(str(folder), "").split())[:230]
                    print(f"| {name} | {mistake} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
