"""The error of each swing measure from one camera, by view, against the same measure of the true motion.

python benchmarks/accuracy/measures.py [STUDIO] [--swings 6] [--pose X] [--lifter Y] [--keep FOLDER]

Simulated golfers of varied technique, whom no model was trained on, are filmed at 120 frames a second. STUDIO
has a real swing's driver.c3d, its recipe.toml, and the videos driver.front.mp4 and driver.side.mp4.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mode
from tempfile import TemporaryDirectory

import numpy as np

from golfswing.cli.console import print_table
from golfswing.geometry.track import Track
from golfswing.swing import Motion, find_swings, find_video_swings, measure_swing
from golfswing.swing.measures import AT_EVENTS, SEGMENTS
from golfswing_baselines.video.models import load_models
from golfswing_baselines.video.pipeline import estimate_with
from golfswing_baselines.video.source import open_source
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.simulator import (
    render_frames,
    studio_cameras,
    training_swing,
    true_keypoints,
)
from golfswing_schemas.skeleton import GOLFPOSE

GOLFERS = range(6_000_000, 7_000_000)
FPS, VIEWS = 120, {"front": "face-on", "side": "side"}
#: Each row of the table: the measures whose errors it averages, and their factor to its unit.
ROWS = {
    f"{quantity} ({'cm' if unit == 'm' else unit})": (
        [f"{quantity}_{event}_{unit}" for event in ("top", "impact")],
        100 if unit == "m" else 1,
    )
    for quantity, unit in AT_EVENTS.items()
} | {
    "tempo": (["tempo"], 1),
    "head speed (m/s)": (["head_speed_mps"], 1),
    "peak times (% of downswing)": ([f"{segment}_peak_share" for segment in SEGMENTS], 100),
}


def simulated_swing(seed):
    """A simulated swing, and the `Swing` that its true motion gives."""
    swing = training_swing(seed)
    world = true_keypoints(swing, np.arange(0, swing.duration_s, 1 / 360))
    return swing, find_swings(Track(world, np.ones(world.shape[:2], np.uint8), 360, 0), (0, 0, 1))[0]


def blind_guess(count=30):
    """The results of giving every simulated golfer the median of their measures."""
    truths = [simulated_swing(seed)[1].measures for seed in GOLFERS[:count]]
    names = [name for names, _ in ROWS.values() for name in names]
    guess = {name: np.median([true[name] for true in truths if name in true]) for name in names}
    guess["sequence"] = mode(true["sequence"] for true in truths if "sequence" in true)
    return [(true, guess, guess) for true in truths]


def simulated(count):
    """For each video: its column, its name, the true swing, and what `open_source` takes."""
    for seed in GOLFERS[:count]:
        swing, true = simulated_swing(seed)
        times_s = np.arange(swing.takeaway_s - 0.4, swing.finish_s + 0.2, 1 / FPS)
        cameras = studio_cameras(width_px=640)
        for name, view in VIEWS.items():
            frames = render_frames(swing, cameras[name], times_s, seed=seed)
            yield f"simulated, {view}", f"{seed}.{name}", true, ((bgr[..., ::-1] for bgr in frames), FPS)


def studio(folder):
    track = build_motion(
        read_mocap(folder / "driver.c3d"), read_recipe(folder / "recipe.toml").keypoints
    ).track
    (true,) = find_swings(track, (0, 1, 0))
    for name, view in VIEWS.items():
        yield f"studio, {view}", f"driver.{name}", true, (folder / f"driver.{name}.mp4", None)


def measured(models, video, kept):
    """The measures of a video's fullest swing: as given, and if its poses were trusted as mocap is."""
    if not kept.exists():
        with open_source(*video) as source:
            result = estimate_with(models, source, progress=False)
        np.savez(kept, poses=result.keypoints_3d, times_s=result.times_s, found=result.found)
    with np.load(kept) as file:
        poses, times_s, found = file["poses"], file["times_s"], file["found"]
    if not (swings := find_video_swings(poses, times_s, found)):
        return {}, {}
    swing = max(swings, key=lambda swing: len(swing.measures))
    lead_foot = GOLFPOSE.index("left_foot" if swing.handedness == "right" else "right_foot")
    trusted = Motion(poses - poses[:, [lead_foot]], times_s, np.array([0.0, -1, 0]))
    return swing.measures, measure_swing(replace(swing, impact_speed_mps=None), trusted).measures


def cell(results, names, factor):
    def mean_error(pairs):
        errors = [abs(ours[n] - true[n]) for true, ours in pairs for n in names if n in ours and n in true]
        return f"{factor * np.mean(errors):.1f}" if errors else ""

    count = sum(all(name in ours for name in names) for _, ours, _ in results)
    if error := mean_error((true, ours) for true, ours, _ in results):
        return error + f" ({count})" * (count < len(results))
    error = mean_error((true, trusted) for true, _, trusted in results)
    return f"absent [{error}]" if error else "absent"


def right_orders(results):
    right = sum(trusted.get("sequence") == true.get("sequence", "") for true, _, trusted in results)
    return f"[{right} of {len(results)}]"


def covered(results):
    errors = [
        (abs(ours["tempo"] - true["tempo"]), ours["tempo_uncertainty"])
        for true, ours, _ in results
        if "tempo_uncertainty" in ours and "tempo" in true
    ]
    return f"{sum(error <= uncertainty for error, uncertainty in errors)} of {len(errors)}" if errors else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studio", type=Path, nargs="?")
    parser.add_argument("--swings", type=int, default=6)
    parser.add_argument("--pose")
    parser.add_argument("--lifter")
    parser.add_argument("--keep", type=Path, help="a folder for the poses; those that it has are used again")
    given = parser.parse_args()
    models, columns = load_models(given.pose, None, given.lifter), defaultdict(list)
    with TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(exist_ok=True)
        for column, name, true, video in (
            *simulated(given.swings),
            *(studio(given.studio) if given.studio else ()),
        ):
            columns[column].append((true.measures, *measured(models, video, folder / f"{name}.npz")))

    columns["simulated, blind guess"] = blind_guess()
    rows = [[row, *(cell(results, *ROWS[row]) for results in columns.values())] for row in ROWS]
    rows.append(["tempo within its uncertainty", *map(covered, columns.values())])
    rows.append(["order of peak speeds, right", *map(right_orders, columns.values())])
    print_table(("mean absolute error", *columns), rows)
    print("Angles and lengths are at top and impact. (n): only n swings have the measure.")
    print("[x]: what an absent measure would score if it were given.")


if __name__ == "__main__":
    main()
