"""How good the 3D from two videos is, with no markers and no calibration. See docs/reference/two-phones.md.

python benchmarks/accuracy/two_phones.py FOLDER, with any of these:

--rigs 40          rendered rigs, from the videos alone
--causes 20        the same with true lenses, cameras or 2D points, to show where the error comes from
--two-swings 20    one view of a swing and one of the golfer's next, which should be refused
--samples          the sample recordings; needs GOLFSWING_SAMPLES
--speed            CPU time, on simulated 2D poses

FOLDER keeps the videos and their 2D poses between runs. Delete its .npz files after the 2D model changes.
"""

import argparse
import json
import os
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from golfswing.geometry.projection import in_image, project
from golfswing.geometry.transform import Transform, camera_from_world, look_at, place_camera
from golfswing.swing.curves import chest_turn_deg
from golfswing_baselines.video.models import load_models
from golfswing_baselines.video.pipeline import estimate_with
from golfswing_baselines.video.source import open_source
from golfswing_builders.calibration.files import camera_id, read_calibration
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import read_motion
from golfswing_builders.multiview import View, reconstruct
from golfswing_builders.multiview.anatomy import stature_m
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.simulator import CLUBS, draw_golfer, draw_swing, true_keypoints, write_video
from golfswing_schemas.camera import OpenCVLens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import MocapSettings
from golfswing_schemas.skeleton import GOLFPOSE

CLUB = GOLFPOSE.part_indices("club")
RATES_FPS = ((30, 30), (60, 60), (30, 60), (120, 60), (60, 30), (240, 30), (120, 120), (60, 240))
# The thresholds and the scale of the uncertainty were set on the rigs below this.
HELD_OUT = 30
shipped_models = cache(load_models)


@dataclass(frozen=True)
class Rig:
    swing: object
    cameras: dict
    fps: dict
    offsets_s: dict


def draw_rig(seed):
    """A golfer, and two phones 60 to 120° apart, each with its own lens, rate and start."""
    rng = np.random.default_rng([0x2F0, seed])
    swing = draw_swing(draw_golfer([0x2F0, seed], varied=True), [0x2F1, seed])
    address = dict(zip(GOLFPOSE.keypoints, true_keypoints(swing, [0.0])[0], strict=True))
    ahead = (address["hosel"] - address["root"])[:2]
    first = np.arctan2(ahead[1], ahead[0]) + np.radians(rng.uniform(-25, 25))
    # The second phone is on the trail side, as for a view down the line.
    turn = np.radians(rng.uniform(60, 120)) * (-1 if swing.golfer.handedness == "right" else 1)
    cameras = {}
    for name, azimuth in (("front", first), ("line", first + turn)):
        size_px, distance_m = [(960, 540), (540, 960)][rng.integers(2)], rng.uniform(3, 5)
        target = np.append(address["root"][:2] + 0.3 * ahead, 1.2) + rng.normal(0, 0.08, 3)
        position = np.append(target[:2] + distance_m * np.array([np.cos(azimuth), np.sin(azimuth)]), 0)
        position[2] = rng.uniform(0.8, 1.6)
        focal = min(size_px) * distance_m / rng.uniform(2.8, 3.5)
        lens = OpenCVLens(
            focal_px=(focal, focal),
            centre_px=(np.array(size_px) / 2 + rng.normal(0, 0.008 * max(size_px), 2)).tolist(),
            distortion=(rng.uniform(-0.12, 0.1), rng.uniform(0, 0.05), 0, 0, 0),
        )
        cameras[name] = place_camera(size_px, lens, look_at(position, target, (*rng.normal(0, 0.025, 2), 1)))
    fps = dict(zip(cameras, RATES_FPS[seed % len(RATES_FPS)], strict=True))
    return Rig(swing, cameras, fps, {name: rng.uniform(-0.25, 0.1) for name in cameras})


def next_swing(rig, seed):
    """The golfer's next swing from the same spot: with the same club for an even seed, and else another."""
    swing = rig.swing
    clubs = [club for club in CLUBS if (club.name == swing.setup.club.name) == (seed % 2 == 0)]
    other = draw_swing(swing.golfer, [0x2F2, seed], clubs[seed // 2 % len(clubs)])
    return replace(rig, swing=replace(other, heading_deg=swing.heading_deg, position_m=swing.position_m))


def film(folder, seed, rig, name, take="rig"):
    if not (path := folder / f"{take}{seed}.{name}.mp4").exists():
        place = ("studio", "indoors", "outdoors")[seed % 3]
        settings = {"fps": rig.fps[name], "offset_s": rig.offsets_s[name], "place": place, "seed": seed}
        write_video(path, rig.swing, rig.cameras[name], **settings)
    return path


def view_of(video, kept):
    """The shipped model's 2D poses of a video, which are `kept` in a file for the next run."""
    if not kept.exists():
        with open_source(video) as source:
            found = estimate_with(shipped_models(), source, progress=False, multi_scale=True)
        columns = ("size_px", "times_s", "keypoints_2d", "confidence")
        np.savez(kept, **{name: getattr(found, name) for name in columns})
    with np.load(kept) as file:
        return View(
            tuple(file["size_px"].tolist()), file["times_s"], file["keypoints_2d"], file["confidence"]
        )


def solve(label, views, height_m, known=None, others=None):
    """The reconstruction of a trial, beside any `others`, and its CPU seconds. None if it is refused."""
    start = time.process_time()
    try:
        found = reconstruct({"swing": views, **(others or {})}, GOLFPOSE, height_m, known)
    except GolfSwingError as error:
        print(f"{label}: refused. {error}")
        return None, None
    for trial, cause in found.refused.items():
        print(f"{label}: refused. Trial {trial}: {cause}")
    return None if "swing" in found.refused else found, time.process_time() - start


def compare(found, poses, truth_at, offsets_s):
    """Errors in the first camera's frame. `poses` and `offsets_s` are the true ones, by camera."""
    trial, (first, second) = found.trials["swing"], poses
    ours = {name: camera_from_world(camera) for name, camera in found.cameras.items()}
    points = ours[first].apply(trial.track.positions_m)
    truth = poses[first].apply(truth_at(trial.track.times_s + offsets_s[first]))
    errors_mm = 1000 * np.linalg.norm(points - points[:, :1] - truth + truth[:, :1], axis=-1)
    place_mm = 1000 * np.linalg.norm(points[:, 0] - truth[:, 0], axis=-1)
    known = np.isfinite(errors_mm[:, 1:])
    own, true = ((x - x[:, :1])[np.isfinite(errors_mm)] for x in (points, truth))
    turned = Rotation.align_vectors(true, own)[0].apply(own)
    resized, turned = (x * (x * true).sum() / np.square(x).sum() for x in (own, turned))
    turn = (ours[second] @ ours[first].inverse() @ poses[first] @ poses[second].inverse()).rotation
    return {
        "MPJPE mm": np.nanmean(errors_mm),
        "club mm": np.nanmean(errors_mm[:, CLUB]) if np.isfinite(errors_mm[:, CLUB]).any() else np.nan,
        "resized mm": 1000 * np.linalg.norm(resized - true, axis=-1).mean(),
        "resized and turned mm": 1000 * np.linalg.norm(turned - true, axis=-1).mean(),
        "kept %": 100 * np.isfinite(points[..., 0])[np.isfinite(truth[..., 0])].mean(),
        "clock ms": 1000 * abs(trial.views[second].offset_s - offsets_s[second] + offsets_s[first]),
        "cameras deg": np.degrees(Rotation.from_matrix(turn).magnitude()),
        "stated mm": found.uncertainty_mm,
        "covered %": 100 * (errors_mm < trial.uncertainty_mm)[:, 1:][known].mean(),
        "root mm": np.nanmean(place_mm),
        "root stated mm": found.place_uncertainty_mm,
        "root covered %": 100 * (place_mm[np.isfinite(place_mm)] < found.place_uncertainty_mm).mean(),
    }


def show(label, row):
    print(f"{label}: " + ", ".join(f"{name} {value:.1f}" for name, value in row.items()), flush=True)


def show_mean(label, rows):
    if rows:
        show(f"{label}, mean of {len(rows)}", {key: np.mean([row[key] for row in rows]) for key in rows[0]})


def filmed(folder, seed, rig, take="rig"):
    videos = {name: film(folder, seed, rig, name, take) for name in rig.cameras}
    return {name: view_of(video, video.with_suffix(".npz")) for name, video in videos.items()}


def against_rig(label, rig, views, known=None, others=None):
    """The errors against the rig's own swing, or None if it is refused."""
    found, seconds = solve(label, views, rig.swing.golfer.body.height_m, known, others)
    if not found:
        return None
    poses = {name: camera_from_world(camera) for name, camera in rig.cameras.items()}
    row = compare(found, poses, lambda times: true_keypoints(rig.swing, times), rig.offsets_s)
    up = camera_from_world(found.cameras["front"]).rotation[:, 2] @ poses["front"].rotation[:, 2]
    return row | {"up deg": np.degrees(np.arccos(up)), "CPU s": seconds}


def rendered_rigs(folder, count):
    rows = {}
    for seed in range(count):
        rig = draw_rig(seed)
        if row := against_rig(f"rig {seed}", rig, filmed(folder, seed, rig)):
            rows[seed] = row
            show(f"rig {seed} at {'/'.join(map(str, rig.fps.values()))} fps", row)
    show_mean("The first 20 rigs", [row for seed, row in rows.items() if seed < 20])
    show_mean("Held-out rigs", [row for seed, row in rows.items() if seed >= HELD_OUT])


def causes(folder, count):
    rows = {"True lenses": [], "True cameras": [], "True 2D": [], "The 2D model": []}
    for seed in range(count):
        rig = draw_rig(seed)
        views, exact, errors_mm = filmed(folder, seed, rig), {}, []
        for name, view in views.items():
            pixels = project(
                rig.cameras[name], true_keypoints(rig.swing, view.times_s + rig.offsets_s[name])
            )[0]
            exact[name] = replace(view, keypoints_2d=pixels)
            errors_mm.extend(1000 * np.linalg.norm(view.pixels - pixels, axis=-1) / view.px_per_m)
        lenses = {name: camera.lens for name, camera in rig.cameras.items()}
        rows["True lenses"].append(against_rig(f"rig {seed}", rig, views, lenses))
        rows["True cameras"].append(against_rig(f"rig {seed}", rig, views, rig.cameras))
        rows["True 2D"].append(against_rig(f"rig {seed}", rig, exact))
        rows["The 2D model"].append(
            {"mm": np.nanmean(errors_mm), "club mm": np.nanmean(np.array(errors_mm)[:, CLUB])}
        )
    for label, own in rows.items():
        show_mean(label, [row for row in own if row])


def two_swings(folder, count):
    """Alone, and beside the two right pairs. A pair that passes is scored against the first view's swing."""
    for first, kind in enumerate(("The same club", "Another club")):
        passed = {"alone": [], "beside right pairs": []}
        for seed in range(first, count, 2):
            rig = draw_rig(seed)
            right = {
                "own": filmed(folder, seed, rig),
                "next": filmed(folder, seed, next_swing(rig, seed), "next"),
            }
            views = {"front": right["own"]["front"], "line": right["next"]["line"]}
            for (case, rows), others in zip(passed.items(), ({}, right), strict=True):
                if row := against_rig(f"{kind}, rig {seed}, {case}", rig, views, others=others):
                    rows.append({key: row[key] for key in ("MPJPE mm", "club mm", "covered %")})
                    show(f"{kind}, rig {seed}, {case}: passed", rows[-1])
        for case, rows in passed.items():
            show_mean(f"{kind}, passed {case}", rows)


def against_mocap(label, views, poses, track, offsets_s):
    """The recordings state no height, so it is taken from the mocap's own bones."""
    found, seconds = solve(label, views, stature_m(track))
    if found:
        show(label, compare(found, poses, lambda times: track.at(times)[0], offsets_s) | {"CPU s": seconds})


def projected(points_at, cameras, fps, seconds, noise_m=0.015):
    """Stands in for a 2D model: true points, with jitter and with errors that last a tenth of a second."""
    views, rng, times_s = {}, np.random.default_rng(0), np.arange(int(seconds * fps)) / fps
    for name, camera in cameras.items():
        lasting = gaussian_filter1d(rng.normal(size=(len(times_s), 22, 3)), fps / 20, axis=0)
        errors_m = noise_m * (0.8 * lasting / lasting.std() + rng.normal(0, 0.6, lasting.shape))
        pixels = project(camera, points_at(times_s) + errors_m)[0]
        views[name] = View(camera.size_px, times_s, pixels, in_image(camera.size_px, pixels).astype(float))
    return views


def against_theirs(label, views, stored, track):
    """From our 2D poses, and then from their own points, which shows what the geometry alone does."""
    poses = {name: camera.camera_from_world for name, camera in stored.items()}
    cameras = {n: place_camera(c.intrinsics.size_px, c.intrinsics.lens, poses[n]) for n, c in stored.items()}
    theirs = projected(lambda times: track.at(times)[0], cameras, 60, track.end_s)
    for kind, own in ((label, views), (f"{label}, its points projected", theirs)):
        against_mocap(kind, own, poses, track, dict.fromkeys(stored, 0.0))


def speed():
    """Ten seconds, with one swing in the middle."""
    rig = draw_rig(0)
    for fps, count in ((240, 1), (60, 1), (60, 4), (60, 8)):
        views = projected(lambda times: true_keypoints(rig.swing, times - 4), rig.cameras, fps, 10)
        trials = {str(n): {name: replace(view) for name, view in views.items()} for n in range(count)}
        start = time.process_time()
        found = reconstruct(trials, GOLFPOSE, 1.8)
        print(f"{len(found.trials)} pairs of 10 s at {fps} fps: {time.process_time() - start:.1f} s of CPU")


def samples(folder, root):
    def views(label, **videos):
        return {name: view_of(root / path, folder / f"{label}.{name}.npz") for name, path in videos.items()}

    def track(path, settings, keypoints=None):
        rules = load_marker_set(settings.marker_set, root, GOLFPOSE, keypoints or {})
        return read_motion(root / path, settings, rules, GOLFPOSE, (), (0, 0, 0)).track

    truth = json.loads((root / "studio/truth.json").read_text())
    against_mocap(
        "studio",
        views("studio", front="studio/driver.front.mp4", side="studio/driver.side.mp4"),
        {name: Transform(np.array(c["rotation"]), np.array(c["translation_m"])) for name, c in truth.items()},
        track("studio/driver.c3d", MocapSettings(), read_recipe(root / "studio/recipe.toml").keypoints),
        {name: camera["offset_s"] for name, camera in truth.items()},
    )
    pickles = {name: root / f"opencap/{name}/cameraIntrinsicsExtrinsics.pickle" for name in ("cam0", "cam1")}
    against_theirs(
        "opencap",
        views("opencap", cam0="opencap/cam0/walk.mov", cam1="opencap/cam1/walk.mov"),
        {name: read_calibration(path)["camera"] for name, path in pickles.items()},
        track("opencap/walk.trc", MocapSettings(marker_set="opencap", axes=("-z", "x", "-y"))),
    )
    stored = read_calibration(root / "pose2sim/Pose2Sim_cameras.toml")
    against_theirs(
        "pose2sim",
        views("pose2sim", cam01="pose2sim/cam01.mp4", cam03="pose2sim/cam03.mp4"),
        {name: stored[camera_id(name, stored)] for name in ("cam01", "cam03")},
        track("pose2sim/Pose2Sim_markers.trc", MocapSettings(marker_set="pose2sim", axes=("z", "x", "y"))),
    )
    two = views("two", front="footage/two-views/swing.front.mp4", line="footage/two-views/swing.line.mp4")
    found, seconds = solve("two-views", two, None)
    if found:
        trial = found.trials["swing"]
        turn_deg = chest_turn_deg(
            trial.track.positions_m, (0, 0, 1), address=len(trial.track.positions_m) // 50
        )
        row = {
            f"{n} per mille of the width": 1000 * np.nanmedian(trial.views[n].error_px) / two[n].size_px[0]
            for n in two
        }
        kept = 100 * np.isfinite(trial.track.positions_m[..., 0]).mean()
        backswing = turn_deg[: np.argmax(turn_deg < -45)]
        show(
            "two-views",
            row
            | {
                "chest turn deg": np.nanmax(backswing),
                "apart deg": found.angle_deg,
                "kept %": kept,
                "CPU s": seconds,
            },
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    for counted in ("--rigs", "--causes", "--two-swings"):
        parser.add_argument(counted, type=int, default=0)
    parser.add_argument("--samples", action="store_true")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rendered_rigs(arguments.folder, arguments.rigs)
    causes(arguments.folder, arguments.causes)
    two_swings(arguments.folder, arguments.two_swings)
    if arguments.speed:
        speed()
    if arguments.samples:
        samples(arguments.folder, Path(os.environ["GOLFSWING_SAMPLES"]))


if __name__ == "__main__":
    main()
