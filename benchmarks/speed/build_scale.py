"""The time and memory of a build of the paper's size, and of one ten times as large.

Run: python -m benchmarks.speed.build_scale FOLDER [TIMES…] (Linux; 3 GB of disk). Each trial is one simulated
swing with its own marker noise, and its own copy of one small video, so that no job can be shared.
"""

import argparse
import os
import shutil
from pathlib import Path

import tomli_w

from benchmarks.speed.build import BUILD, copy_video, time_case, write_rig
from golfswing import open_release
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.simulator import draw_golfer, draw_swing, record_markers, studio_cameras, write_video

#: The paper has 17,738 frames in 20 trials.
TRIALS, FRAMES = 20, 887


def write_recordings(studio, trials):
    """What is there already is kept."""
    swing, camera = draw_swing(draw_golfer(seed=1), seed=2), studio_cameras(320)["front"]
    if not (film := studio / "swing.mp4").exists():
        studio.mkdir(parents=True, exist_ok=True)
        write_video(film, swing, camera, fps=round(FRAMES / (swing.duration_s - 0.02)), frames=FRAMES)
    for number in range(trials):
        if not (studio / f"{number}.mp4").exists():
            write_c3d(studio / f"{number}.c3d", record_markers(swing, number))
            copy_video(film, studio / f"{number}.mp4", number)
    recipe = {
        "name": "scale",
        "version": "1.0.0",
        "origin": "simulated",
        "mocap": {"marker_set": "golfpose"},
        "cameras": write_rig(studio, {"front": camera}),
        # All in one split, which is the worst case for memory.
        "trials": [
            {
                "subject": "S1",
                "name": f"swing{number}",
                "mocap": f"{number}.c3d",
                "videos": {"front": f"{number}.mp4"},
                "offset_s": {"front": 0.0},
            }
            for number in range(trials)
        ],
    }
    (studio / "scale.toml").write_text(tomli_w.dumps(recipe), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("times", nargs="*", type=int, default=[1, 10])
    options = parser.parse_args()
    studio, out = options.folder.resolve() / "studio-scale", options.folder.resolve() / "out-scale"
    print(f"{'frames':>8}{'s':>8}{'CPU s':>8}{'CPU ms a frame':>16}{'peak MB':>9}{'load':>6}")
    for times in options.times:
        write_recordings(studio, times * TRIALS)
        shutil.rmtree(out, ignore_errors=True)
        wall_s, cpu_s, peak_mb = time_case(BUILD.format(recipe="scale", scheduler=None), studio, out)
        frames = sum(clip.images for clip in open_release(out / "scale").clips())
        each_ms, load = 1000 * cpu_s / frames, os.getloadavg()[0]
        print(f"{frames:8,}{wall_s:8.1f}{cpu_s:8.1f}{each_ms:16.2f}{peak_mb:9.0f}{load:6.1f}", flush=True)
    shutil.rmtree(out)


if __name__ == "__main__":
    main()
