"""How well `solve = true` finds cameras whose truth is known. See docs/figures/building.md.

python -m benchmarks.accuracy.solving FOLDER [--rigs 20 40] [--cases bumped clicks poses body]
python -m benchmarks.accuracy.solving FOLDER --studio     # the studio sample; needs GOLFSWING_SAMPLES
python -m benchmarks.accuracy.solving FOLDER --real       # real video, against the published calibrations

FOLDER keeps videos and pose files between runs. The case `poses` needs the baselines. With --real, the case
`clicks` reads FOLDER/cam0.csv and so on.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.cases.rigs import Truth, bumped, draw_camera
from benchmarks.cases.scenes import track_of
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.calibration.from_motion import solve_camera
from golfswing_builders.calibration.rig import calibrate_camera
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import read_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.simulator import draw_golfer, draw_swing, write_video
from golfswing_builders.sync import search
from golfswing_builders.video.grays import gray_store
from golfswing_builders.video.reader import open_video
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import CameraSettings, MocapSettings
from golfswing_schemas.skeleton import GOLFPOSE

REAL = ("cam0", "cam1", "cam01", "cam03")
VIEWS = {"face on": (-15, 15), "down the line": (80, 100), "between": (25, 65)}


@dataclass
class Result:
    view: str
    case: str
    error_px: float = np.nan
    body_px: float = np.nan
    stated_px: float = np.nan


def simulated(folder, seed, store=None):
    """A golfer and a rig of their own: place, lens, size, frame rate, rolling shutter and exposure."""
    rng = np.random.default_rng([0x501, seed])
    view = list(VIEWS)[(0, 1, 0, 2)[seed % 4]]
    swing = draw_swing(draw_golfer([0x501, seed], varied=True), [0x502, seed])
    track = track_of(swing)
    camera = draw_camera(rng, track, rng.uniform(*VIEWS[view]), [(1280, 720), (720, 1280)][seed % 3 == 2])
    offset_s, readout_ms = rng.uniform(-0.3, 0.1), rng.choice([0, rng.uniform(3, 8)])
    fps, exposure_ms = int(rng.choice([60, 100, 120])), rng.uniform(0.5, 2)
    path = folder / f"{seed}.mp4"
    if not path.exists():
        settings = {"exposure_ms": exposure_ms, "readout_ms": readout_ms, "bystander": seed % 5 == 0}
        write_video(path, swing, camera, fps=fps, offset_s=offset_s, seed=seed, **settings)
    return view, Truth(open_video(path, None, store), track, camera, offset_s, readout_ms / 1000)


def studio(name, store):
    folder = Path(os.environ["GOLFSWING_SAMPLES"]) / "studio"
    session = read_recipe(folder / "recipe.toml").session("default")
    rules = load_marker_set(None, folder, GOLFPOSE, session.keypoints)
    track = read_motion(folder / "driver.c3d", session.mocap, rules, GOLFPOSE).track
    true = json.loads((folder / "truth.json").read_text())[name]
    (fx, _, cx), (_, fy, cy), _ = true["matrix"]
    lens = OpenCVLens(focal_px=(fx, fy), centre_px=(cx, cy), distortion=true["distortion"])
    camera = Camera(
        size_px=true["size"], lens=lens, rotation=true["rotation"], translation_m=true["translation_m"]
    )
    return Truth(open_video(folder / f"driver.{name}.mp4", None, store), track, camera, true["offset_s"], 0.0)


def real(name, store):
    """The "truth" here is the published calibration, at the offset that the body's motion gives with it."""
    opencap = name in ("cam0", "cam1")
    folder = Path(os.environ["GOLFSWING_SAMPLES"]) / ("opencap" if opencap else "pose2sim")
    if opencap:
        files = ("walk.trc", f"{name}/walk.mov", f"{name}/cameraIntrinsicsExtrinsics.pickle")
        mocap, settings = MocapSettings(axes=("-z", "x", "-y")), CameraSettings(calibration=files[2])
    else:
        files = ("Pose2Sim_markers.trc", f"{name}.mp4", "Pose2Sim_cameras.toml")
        mocap = MocapSettings(axes=("z", "x", "y"))
        settings = CameraSettings(calibration=files[2], id=name.replace("cam", "cam_"))
    track = read_motion(folder / files[0], mocap, load_marker_set(folder.name, folder), GOLFPOSE).track
    camera = calibrate_camera(settings, mocap, folder).candidates[0]
    truth = Truth(open_video(folder / files[1], None, store), track, camera, 0.0, 0.0)
    return replace(truth, offset_s=search(truth.clip(), camera).peaks[0].offset_s)


def attempt(folder, truth, view, case, seed):
    rng, hints, cameras = np.random.default_rng([0x503, seed]), None, ()
    if case == "bumped":
        cameras = (bumped(truth.camera, rng, rng.uniform(1.5, 3), rng.choice([0.9, 1.1])),)
    elif case == "poses":
        hints = folder / f"{view if view in REAL else truth.video.path.stem}.parquet"
        if not hints.exists():
            command = [sys.executable, "-m", "golfswing_baselines", "run", truth.video.path, "--no-render"]
            subprocess.run([*command, "--out", hints], check=True, capture_output=True)
    elif view in REAL:
        hints = folder / f"{view}.csv"
    else:
        if case == "body":
            positions = truth.track.positions_m.copy()
            positions[:, GOLFPOSE.part_indices("club")] = np.nan
            truth = replace(truth, track=replace(truth.track, positions_m=positions))
        hints = truth.write_clicks(folder / "clicks.csv", rng)
    try:
        solution = solve_camera({("S1", "swing"): truth.clip(cameras)}, hints)
    except GolfSwingError as error:
        print(f"{seed:3} {view:14}{case:8} refused: {str(error)[:110]}", flush=True)
        return Result(view, case)
    errors = truth.errors_px(solution)
    body = errors[:, GOLFPOSE.part_indices("golfer")]
    result = Result(view, case, np.nanmean(errors), np.nanmean(body), solution.uncertainty_px)
    mm_per_px = solution.uncertainty_mm / solution.uncertainty_px
    print(
        f"{seed:3} {view:14}{case:8} {result.error_px:5.2f} px, body {result.body_px:5.2f}, stated "
        f"{result.stated_px:5.2f}, held out {solution.held_out_px:5.2f}, from the {solution.evidence}; "
        f"{mm_per_px:.1f} mm a pixel, clock off by {1000 * (solution.offsets_s[0] - truth.offset_s):.1f} ms",
        flush=True,
    )
    world = truth.track.positions_m[::10]
    off_mm = 1000 * (
        camera_from_world(solution.camera).apply(world) - camera_from_world(truth.camera).apply(world)
    )
    place_mm, pose_mm = (np.nanmean(np.linalg.norm(own, axis=-1)) for own in (off_mm, off_mm - off_mm[:, :1]))
    print(
        f"{'':26}3D off by {place_mm:.0f} mm, stated {solution.place_uncertainty_mm:.0f}; from the root "
        f"{pose_mm:.0f} mm, stated {solution.pose_uncertainty_mm:.0f}"
    )
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rigs", type=int, nargs=2, default=(20, 40))
    parser.add_argument("--cases", nargs="+", default=["bumped", "clicks", "poses", "body"])
    parser.add_argument("--studio", action="store_true")
    parser.add_argument("--real", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    results = []
    for seed in range(len(REAL)) if options.real else range(*options.rigs):
        with gray_store() as store:
            if options.real:
                view, truth = REAL[seed], real(REAL[seed], store)
            elif options.studio:
                view = ("front", "side")[seed % 2]
                truth = studio(view, store)
            else:
                view, truth = simulated(options.folder, seed, store)
            results += [attempt(options.folder, truth, view, case, seed) for case in options.cases]
    for case, view in sorted({(result.case, result.view) for result in results}):
        tried = [result for result in results if (result.case, result.view) == (case, view)]
        solved = [result for result in tried if np.isfinite(result.error_px)]
        errors = [result.error_px for result in solved] or [np.nan]
        print(
            f"{case:8}{view:14} solved {len(solved)} of {len(tried)}, mean {np.mean(errors):.2f} px, worst "
            f"{max(errors):.2f}, within the stated error {sum(r.body_px <= r.stated_px for r in solved)}"
        )


if __name__ == "__main__":
    main()
