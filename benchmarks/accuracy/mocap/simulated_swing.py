"""Plot simulated driver swings beside a real one, and print the range of their speeds and tempos.

    python benchmarks/accuracy/mocap/simulated_swing.py $GOLFSWING_SAMPLES/gears/driver.c3d comparison.png

Use the driver only: the Gears iron is kept unseen, as a test for lifters that learn from the simulator.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from golfswing.geometry.track import Track
from golfswing.swing import club_head, find_swings
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import reorient
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.simulator import CLUBS, draw_golfer, draw_swing, record_markers, training_swing
from golfswing_schemas.skeleton import GOLFPOSE

UP = np.array([0.0, 0, 1])
PLOTTED, COUNTED = 24, 400


def track_of(markers, marker_set: str) -> Track:
    return build_motion(markers, load_marker_set(marker_set, Path()), fill=False).track


def curves(track: Track) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each panel's x and y. Lengths are from the middle of the feet, and times from impact."""
    (swing,) = find_swings(track, UP)
    time = track.times_s - swing.events_s["impact"]
    feet = track.positions_m[0, [GOLFPOSE.index("left_foot"), GOLFPOSE.index("right_foot")]] * (1, 1, 0)
    target = (feet[0] - feet[1]) / np.linalg.norm(feet[0] - feet[1])
    points = (track.positions_m - feet.mean(axis=0)) @ np.array([np.cross(target, UP), target, UP]).T
    at = {name: points[:, index] for index, name in enumerate(GOLFPOSE.keypoints)}
    hands, head = (at["left_wrist"] + at["right_wrist"]) / 2, club_head(points)

    def speed(path):
        return np.linalg.norm(np.gradient(path, time, axis=0), axis=-1)

    def turn(joint):
        x, y, _ = (at[f"left_{joint}"] - at[f"right_{joint}"]).T
        return np.degrees(np.arctan2(-x, y) - np.arctan2(-x[0], y[0]))

    def angle(a, b):
        return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))

    forearm, shaft = at["left_wrist"] - at["left_elbow"], at["hosel"] - at["shaft"]
    return {
        "club head speed, m/s": (time, speed(head)),
        "hand speed, m/s": (time, speed(hands)),
        "hip turn, °": (time, turn("hip")),
        "shoulder turn, °": (time, turn("shoulder")),
        "hands, face on, m": (hands[:, 1], hands[:, 2]),
        "hands, down the line, m": (hands[:, 0], hands[:, 2]),
        "club head, face on, m": (head[:, 1], head[:, 2]),
        "club head, down the line, m": (head[:, 0], head[:, 2]),
        "lead forearm to shaft, °": (time, angle(forearm, shaft)),
        "hips toward target, m": (time, (at["root"] - at["root"][0])[:, 1]),
        "head from its start, m": (time, np.linalg.norm(at["head"] - at["head"][0], axis=-1)),
        "trail elbow flex, °": (
            time,
            angle(at["right_elbow"] - at["right_shoulder"], at["right_wrist"] - at["right_elbow"]),
        ),
    }


def main(driver: Path, picture: Path) -> None:
    real = track_of(reorient(read_mocap(driver), ("x", "-z", "y")), "gears")
    figure = Figure(figsize=(16, 11), layout="constrained")
    figure.suptitle(
        f"A real driver swing (black) and {PLOTTED} simulated ones. Times are seconds from impact."
    )
    panels = figure.subplots(3, 4).ravel()
    for seed in range(PLOTTED):
        markers = record_markers(
            draw_swing(draw_golfer(seed, "right", varied=True), seed, CLUBS[0]), seed, gaps=False
        )
        for panel, line in zip(panels, curves(track_of(markers, "golfpose")).values(), strict=True):
            panel.plot(*line, color="tab:orange", linewidth=0.8, alpha=0.7)
    for panel, (title, line) in zip(panels, curves(real).items(), strict=True):
        panel.plot(*line, color="black", linewidth=2)
        panel.set_title(title)
    figure.savefig(picture, dpi=100)

    (swing,) = find_swings(real, UP)
    print(f"real driver: peak {swing.peak_speed_mps:.1f} m/s, tempo {swing.tempo:.2f}")
    found = {club.name: [] for club in CLUBS}
    for seed in range(COUNTED):
        drawn = training_swing(seed)
        (swing,) = find_swings(track_of(record_markers(drawn, seed, gaps=False), "golfpose"), UP)
        found[drawn.club.name].append((swing.peak_speed_mps, swing.tempo))
    for name, rows in found.items():
        low, high = np.min(rows, axis=0), np.max(rows, axis=0)
        print(f"{name} × {len(rows)}: peak {low[0]:.1f}–{high[0]:.1f} m/s, tempo {low[1]:.2f}–{high[1]:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
