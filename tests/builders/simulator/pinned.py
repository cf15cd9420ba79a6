"""The pinned labels of `golfswing-sim`. After raising its version in golfswing/home.py, pin them anew:

    python -m tests.builders.simulator.pinned

While a version has not been given to anyone, `--unreleased` pins it again under the same number.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from golfswing_builders.simulator.builtin import BUILT_IN, simulate_and_build
from golfswing_builders.simulator.plan import VERSION

FILE = Path(__file__).with_name("pinned.json")

# Codecs and vector units differ between machines, so what is measured from pictures differs a little: the
# calibration and the side camera's clock. What comes from the mocap alone does not.
TOLERANCES = {
    "ids": 0,
    "front_rows": 0,
    "front_provenance": 0,
    "front_phases": 0,
    "front_world_mm": 0.02,
    "front_filled_mm": 0.05,
    "front_camera_mm": 5,
    "front_px": 0.2,
    "front_boxes_px": 0.3,
    "side_rows": 1,
    "side_offset_ms": 0.5,
    "side_address_px": 0.2,
}


def summarise(release):
    """A few hundred numbers of each kind in `TOLERANCES`, spread over every clip and keypoint."""
    labels = release.arrays()
    front, side = (
        {column: values[labels["camera"] == name] for column, values in labels.items()}
        for name in ("front", "side")
    )
    rows = np.arange(0, len(front["id"]), 41)
    spread = rows, np.arange(len(rows)) % 22
    address = np.flatnonzero(side["frame"] == 40)
    side_clips = [clip for clip in release.clips() if clip.camera == "side"]
    numbers = {
        "ids": labels["id"][labels["frame"] == 40],
        "front_rows": [clip.rows for clip in release.clips() if clip.camera == "front"],
        "front_provenance": np.bincount(front["provenance"].ravel(), minlength=5),
        "front_phases": np.unique(front["phase"].astype(str), return_counts=True)[1],
        "front_world_mm": 1000 * front["keypoints_world"][spread],
        "front_filled_mm": 1000 * front["keypoints_world"][front["provenance"] > 1][::8],
        "front_camera_mm": 1000 * front["keypoints_3d"][spread][::3],
        "front_px": front["keypoints_2d"][spread],
        "front_boxes_px": [front[f"box_{part}"][front["frame"] == 0] for part in ("golfer", "club")],
        "side_rows": [clip.rows for clip in side_clips],
        "side_offset_ms": [1000 * clip.offset_s for clip in side_clips],
        "side_address_px": side["keypoints_2d"][address, np.arange(len(address)) * 3 % 22],
    }
    return {
        "version": release.manifest.version,
        "splits": {split: list(subjects) for split, subjects in release.manifest.splits.items()},
    } | {name: np.ravel(values).tolist() for name, values in numbers.items()}


def differences(pinned, built):
    """The kinds of label that have changed by more than machines differ."""
    changed = [name for name in ("version", "splits") if pinned[name] != built[name]]
    for name, tolerance in TOLERANCES.items():
        old, new = pinned[name], built[name]
        if len(old) != len(new) or not np.allclose(old, new, rtol=0, atol=tolerance, equal_nan=True):
            changed.append(name)
    return changed


def main():
    if json.loads(FILE.read_text())["version"] == VERSION and sys.argv[1:] != ["--unreleased"]:
        sys.exit(f"{VERSION} is pinned already.\n\n{__doc__}")
    with TemporaryDirectory() as scratch:
        summary = summarise(simulate_and_build(BUILT_IN, Path(scratch) / "release"))
    for name in TOLERANCES:
        summary[name] = [round(value, 3) for value in summary[name]]
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(values)}" for name, values in summary.items())
    FILE.write_text(f"{{\n{lines}\n}}\n", newline="\n")


if __name__ == "__main__":
    main()
