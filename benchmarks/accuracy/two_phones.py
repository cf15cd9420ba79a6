"""How good the 3D from two videos is, with no markers and no calibration. See docs/figures/two-phones.md.

python benchmarks/accuracy/two_phones.py FOLDER [--rigs 20]    # rendered rigs, from the videos alone
python benchmarks/accuracy/two_phones.py FOLDER --samples      # real recordings; needs GOLFSWING_SAMPLES

FOLDER keeps the videos and their 2D poses between runs. Delete its .npz files after the 2D model changes.
"""

from dataclasses import dataclass

import numpy as np

from golfswing.geometry.transform import look_at, place_camera
from golfswing_builders.simulator import draw_golfer, draw_swing, true_keypoints, write_video
from golfswing_schemas.camera import OpenCVLens
from golfswing_schemas.skeleton import GOLFPOSE

RATES_FPS = ((30, 30), (60, 60), (30, 60), (120, 60), (60, 30), (240, 30), (120, 120), (60, 240))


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


def film(folder, seed, rig, name):
    if not (path := folder / f"rig{seed}.{name}.mp4").exists():
        place = ("studio", "indoors", "outdoors")[seed % 3]
        settings = {"fps": rig.fps[name], "offset_s": rig.offsets_s[name], "place": place, "seed": seed}
        write_video(path, rig.swing, rig.cameras[name], **settings)
    return path


def poses_of(video, kept):
    """The shipped model's 2D poses of a video, which are `kept` in a file for the next run."""
    if not kept.exists():
        from golfswing_baselines import estimate

        found = estimate(video)
        columns = ("size_px", "times_s", "keypoints_2d", "confidence")
        np.savez(kept, **{name: getattr(found, name) for name in columns})
    return np.load(kept)
