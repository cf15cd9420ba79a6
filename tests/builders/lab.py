"""A lab whose labels can be worked out on paper.

Its camera stands 4 m along −y and looks along +y, with a focal length of 400 px. So a point (x, 0, z) is at
pixel (160 + 100 x, 220 − 100 z). The videos show only their frame numbers.
"""

import numpy as np
import tomli_w

from golfswing.view.drawing import decode_image
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.write import write_c3d
from tests.builders.videos import numbered, write_video

PLACES = {"HIP": (0.0, 0, 1), "HEAD": (0.2, 0, 1.6), "GRIP": (-0.3, 0, 0.8), "TOE": (-1.0, 0, 0.3)}


def write_markers(path, frames=30, start_s=0.0, lift_m=0.0, prefix="Jane Roe:", toe_speed=0.0):
    positions = np.tile(np.array(list(PLACES.values())) + np.array([0, 0, lift_m]), (frames, 1, 1))
    positions[:, 3, 0] += toe_speed * (start_s + np.arange(frames) / 100)
    write_c3d(path, Markers(tuple(prefix + name for name in PLACES), positions, 100.0, start_s))


def write_calibration(path, x_m=0.0):
    camera = {
        "name": "cam",
        "size": [320, 240],
        "matrix": [[400.0, 0, 160], [0, 400.0, 120], [0, 0, 1]],
        "distortions": [0.0] * 4,
        "rotation": [np.pi / 2, 0, 0],
        "translation": [-x_m, 1.0, 4.0],
    }
    path.write_text(tomli_w.dumps({"cam": camera}))


def make_lab(folder):
    """Write the recordings of two subjects, in files that bear a name, and return their recipe as a dict."""
    folder.mkdir(parents=True, exist_ok=True)
    write_calibration(folder / "Jane Roe rig.toml")
    for number in (1, 2):
        write_markers(folder / f"Jane Roe {number}.c3d", lift_m=0.1 * (number - 1))
        write_video(
            folder / f"Jane Roe {number}.mp4",
            [numbered(100 * (number - 1) + frame, (320, 240)) for frame in range(20)],
        )
    return {
        "name": "lab",
        "version": "1.0.0",
        "keypoints": {"root": ["HIP"], "head": ["HEAD"], "shaft": ["GRIP"], "toe_up": ["TOE"]},
        "cameras": {"front": {"calibration": "Jane Roe rig.toml", "id": "cam", "sync": "hardware"}},
        "splits": {"train": ["S1"], "test": ["S2"]},
        "trials": [
            {
                "subject": f"S{number}",
                "name": "t1",
                "mocap": f"Jane Roe {number}.c3d",
                "prefix": "Jane Roe",
                "videos": {"front": f"Jane Roe {number}.mp4"},
                "accept": {"front": "a test pattern"},
            }
            for number in (1, 2)
        ],
    }


def save_recipe(folder, recipe):
    (folder / "recipe.toml").write_text(tomli_w.dumps(recipe), encoding="utf-8")
    return folder / "recipe.toml"


def snapshot(folder):
    return {str(p.relative_to(folder)): p.read_bytes() if p.is_file() else None for p in folder.rglob("*")}


def pictures_of(release, split="train"):
    labels = release.arrays(split)
    return [decode_image(release.image(number)) for number in labels["id"][labels["has_image"]].tolist()]


def card_of(release):
    return (release.folder / "README.md").read_text("utf-8")
