"""The error of each swing measure from one camera, by view, against the same measure of the true motion.

python benchmarks/accuracy/measures.py [STUDIO] [--swings 6] [--pose X] [--lifter Y] [--keep FOLDER]

Simulated golfers whom no model was trained on are filmed at 120 frames a second. STUDIO is a folder with a
real swing's driver.c3d, its recipe.toml, and the videos driver.front.mp4 and driver.side.mp4.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from golfswing.cli.console import print_table
from golfswing.geometry.track import Track
from golfswing.swing import find_swings, find_video_swings
from golfswing.swing.measures import AT_EVENTS
from golfswing_baselines.video.models import load_models
from golfswing_baselines.video.pipeline import estimate_with
from golfswing_baselines.video.source import open_source
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.simulator import (
    draw_golfer,
    draw_swing,
    render_frames,
    studio_cameras,
    true_keypoints,
)

FPS, VIEWS = 120, {"front": "face-on", "side": "down the line"}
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
}


def simulated(count):
    """For each video: its column, its name, the true swing, and what `open_source` takes."""
    for seed in range(1000, 1000 + count):
        swing = draw_swing(draw_golfer(seed, "right"), seed)
        world = true_keypoints(swing, np.arange(0, swing.duration_s, 1 / 360))
        (true,) = find_swings(Track(world, np.ones(world.shape[:2], np.uint8), 360, 0), (0, 0, 1))
        times_s = np.arange(swing.takeaway_s - 0.4, swing.finish_s + 0.2, 1 / FPS)
        for name, view in VIEWS.items():
            frames = render_frames(swing, studio_cameras(width_px=640)[name], times_s, seed=seed)
            yield f"simulated, {view}", f"{seed}.{name}", true, ((bgr[..., ::-1] for bgr in frames), FPS)


def studio(folder):
    track = build_motion(
        read_mocap(folder / "driver.c3d"), read_recipe(folder / "recipe.toml").keypoints
    ).track
    (true,) = find_swings(track, (0, 1, 0))
    for name, view in VIEWS.items():
        yield f"studio, {view}", f"driver.{name}", true, (folder / f"driver.{name}.mp4", None)


def measured(models, video, kept):
    """The measures of a video's fullest swing. Its poses are kept, to be measured again."""
    if not kept.exists():
        with open_source(*video) as source:
            result = estimate_with(models, source, progress=False)
        np.savez(kept, poses=result.keypoints_3d, times_s=result.times_s, found=result.found)
    with np.load(kept) as file:
        swings = find_video_swings(file["poses"], file["times_s"], file["found"])
    return max((swing.measures for swing in swings), key=len, default={})


def cell(pairs, names, factor):
    errors = [abs(ours[n] - true[n]) for true, ours in pairs for n in names if n in ours and n in true]
    given = sum(all(name in ours for name in names) for _, ours in pairs)
    return f"{factor * np.mean(errors):.1f}" + f" ({given})" * (given < len(pairs)) if errors else "absent"


def covered(pairs):
    errors = [
        (abs(ours["tempo"] - true["tempo"]), ours["tempo_uncertainty"])
        for true, ours in pairs
        if "tempo" in ours
    ]
    return f"{sum(error <= uncertainty for error, uncertainty in errors)} of {len(errors)}"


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
            columns[column].append((true.measures, measured(models, video, folder / f"{name}.npz")))

    rows = [[row, *(cell(pairs, *ROWS[row]) for pairs in columns.values())] for row in ROWS]
    rows.append(["tempo within its uncertainty", *map(covered, columns.values())])
    print_table(("mean absolute error", *columns), rows)
    print("Angles and lengths are at top and impact. In brackets: the swings that have the measure.")


if __name__ == "__main__":
    main()
