"""A whole build beside a plain OpenCV loop that only turns the same videos into JPEG files.

Run: python -m benchmarks.speed.build FOLDER [CASE…] (Linux; `processes` needs the dask extra). The first run
simulates its recordings into FOLDER; `--opencap SESSION` takes real phone video instead. Each case runs in a
process of its own, imports included.
"""

import argparse
import json
import os
import shutil
import sys
import tomllib
from itertools import product
from pathlib import Path

import av
import numpy as np
import tomli_w
from scipy.spatial.transform import Rotation

from benchmarks.speed.timing import time_python
from golfswing_builders.simulator import studio_cameras
from golfswing_builders.simulator.plan import Plan
from golfswing_builders.simulator.studio import write_studio

PEER = """
import cv2
for number, video in enumerate(videos):
    capture, frame = cv2.VideoCapture(video), 0
    while (read := capture.read())[0]:
        cv2.imwrite(f"{out}/{number}-{frame}.jpg", read[1], [cv2.IMWRITE_JPEG_QUALITY, 95])
        frame += 1
"""
FLOOR = """
import av, cv2, os
from concurrent.futures import ThreadPoolExecutor
def convert(video):
    with av.open(video) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for frame in container.decode(video=0):
            cv2.imencode(".jpg", frame.to_ndarray(format="bgr24", threads=1), [cv2.IMWRITE_JPEG_QUALITY, 95])
list(ThreadPoolExecutor(os.cpu_count()).map(convert, videos))
"""
BUILD = """
from pathlib import Path
from golfswing_builders import build_release
build_release(Path(studio, "{recipe}.toml"), Path(out, "{recipe}"), scheduler={scheduler})
"""
CLUSTER = """
import os
from distributed import LocalCluster
cluster = LocalCluster(n_workers=os.cpu_count(), threads_per_worker=1, dashboard_address="127.0.0.1:0",
                       scheduler_kwargs={"dashboard": False})
"""
#: What each case is, and its code.
CASES = {
    "peer": ("OpenCV's read and imwrite", PEER),
    "floor": ("Decode and encode alone, a thread a core", FLOOR),
    "known": ("A build with known offsets", BUILD.format(recipe="known", scheduler=None)),
    "auto": ("A build that measures every offset", BUILD.format(recipe="auto", scheduler=None)),
    "rebuild": ("A new version with one trial changed", BUILD.format(recipe="changed", scheduler=None)),
    "processes": (
        "Known offsets, a Dask process a core",
        CLUSTER + BUILD.format(recipe="known", scheduler="cluster.scheduler_address") + "cluster.close()",
    ),
}


def write_rig(folder, cameras):
    """A calibration file, as a Vicon rig has one. Returns the recipe's table of cameras."""
    rig = {}
    for name, camera in cameras.items():
        (fx, fy), (cx, cy) = camera.lens.focal_px, camera.lens.centre_px
        rig[name] = {
            "name": name,
            "size": camera.size_px,
            "matrix": [[fx, 0, cx], [0, fy, cy], [0, 0, 1]],
            "distortions": camera.lens.distortion,
            "rotation": Rotation.from_matrix(camera.rotation).as_rotvec().tolist(),
            "translation": camera.translation_m,
        }
    (folder / "rig.toml").write_text(tomli_w.dumps(rig), "utf-8")
    return {name: {"calibration": "rig.toml", "id": name} for name in rig}


def copy_video(source, target, number):
    """An empty box at the end, which players skip, makes it another file, so no work is shared."""
    target.write_bytes(source.read_bytes() + (12).to_bytes(4) + b"free" + number.to_bytes(4))


def write_recipes(studio, width_px, copies):
    """Each simulated trial is used `copies` times. Returns the count of all frames."""
    recipe = tomllib.loads((studio / "recipe.toml").read_text("utf-8")) | {"jpeg_quality": 95}
    recipe["cameras"] = write_rig(studio, studio_cameras(width_px))
    for stale in studio.glob("video/*.copy*"):
        stale.unlink()
    for trial, number in list(product(recipe["trials"], range(1, copies))):
        videos = {
            name: video.replace(".mp4", f".copy{number}.mp4") for name, video in trial["videos"].items()
        }
        for name, video in videos.items():
            copy_video(studio / trial["videos"][name], studio / video, number)
        recipe["trials"].append(trial | {"name": f"{trial['name']}-{number}", "videos": videos})
    (studio / "auto.toml").write_text(tomli_w.dumps(recipe), "utf-8")
    frames = 0
    for trial in recipe["trials"]:
        times = {
            name: np.load(studio / "truth" / f"{Path(video).stem.split('.copy')[0]}.npz")["time_s"]
            for name, video in trial["videos"].items()
        }
        trial["offset_s"] = {name: float(own[0]) for name, own in times.items()}
        frames += sum(map(len, times.values()))
    (studio / "known.toml").write_text(tomli_w.dumps(recipe), "utf-8")
    first = recipe["trials"][0]
    first["offset_s"] = {name: offset_s + 1e-4 for name, offset_s in first["offset_s"].items()}
    (studio / "changed.toml").write_text(tomli_w.dumps(recipe | {"version": "1.0.1"}), "utf-8")
    return frames


def write_phone_recipes(studio, session, takes):
    """`session` holds walk.trc, and cam0 and cam1, each with walk.mov and its calibration."""
    (studio / "video").mkdir(parents=True, exist_ok=True)
    names, trials, frames = ("cam0", "cam1"), [], 0
    for take in range(takes):
        for name in names:
            copy_video(session / name / "walk.mov", studio / f"video/{take}.{name}.mov", take)
            with av.open(session / name / "walk.mov") as container:
                frames += container.streams.video[0].frames
        videos = {name: f"video/{take}.{name}.mov" for name in names}
        trials.append(
            {"subject": "S1", "name": f"t{take}", "mocap": str(session / "walk.trc"), "videos": videos}
        )
    recipe = {
        "name": "benchmark",
        "version": "1.0.0",
        "mocap": {"marker_set": "opencap", "axes": ["-z", "x", "-y"]},
        "cameras": {
            n: {"calibration": str(session / n / "cameraIntrinsicsExtrinsics.pickle")} for n in names
        },
        "trials": trials,
    }
    (studio / "auto.toml").write_text(tomli_w.dumps(recipe), "utf-8")
    return frames


def time_case(code, studio, out):
    """Seconds on the clock, seconds of CPU, and the peak resident MB."""
    videos = sorted(map(str, studio.glob("video/*")))
    start = f"studio, out, videos = {str(studio)!r}, {str(out)!r}, {videos!r}\n"
    return time_python(start + code, env={"GOLFSWING_HOME": str(out / "home")})[:3]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=["peer", "floor", "known", "rebuild", "auto"])
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--golfers", type=int, default=1)
    parser.add_argument("--swings", type=int, default=2)
    parser.add_argument("--copies", type=int, default=1, help="of each trial, for a large input")
    parser.add_argument("--opencap", type=Path, help="for the cases peer, floor and auto")
    options = parser.parse_intermixed_args()
    kind = f"{options.width}-{options.golfers}x{options.swings}"
    studio = options.folder.resolve() / (f"phones-{options.copies}" if options.opencap else f"studio-{kind}")
    out, peer_rate = options.folder.resolve() / "out", None
    if options.opencap:
        all_frames = write_phone_recipes(studio, options.opencap.resolve(), options.copies)
    else:
        if not studio.exists():
            write_studio(studio, Plan("benchmark", options.golfers, options.swings, width_px=options.width))
        all_frames = write_recipes(studio, options.width, options.copies)

    print(f"{'':42}{'frames':>7}{'s':>7}{'CPU s':>7}{'frames/s':>10}{'× peer':>8}{'MB':>6}{'load':>6}")
    for case in options.cases:
        title, code = CASES[case]
        if case != "rebuild":
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
        elif not (out / "known").exists():
            sys.exit("`rebuild` must come straight after `known`.")
        os.sync()
        wall_s, cpu_s, peak_mb = time_case(code, studio, out)
        # A build leaves out the frames from before the mocap began, and gets no credit for them.
        built = sorted(out.glob("*/manifest.json"))
        frames = sum(c["images"] for c in json.loads(built[0].read_text())["clips"]) if built else all_frames
        rate = frames / wall_s
        peer_rate = rate if case == "peer" else peer_rate
        ratio = f"{rate / peer_rate:.2f}" if peer_rate else ""
        figures = f"{frames:7,}{wall_s:7.1f}{cpu_s:7.1f}{rate:10.0f}{ratio:>8}{peak_mb:6.0f}"
        print(f"{title:42}{figures}{os.getloadavg()[0]:6.1f}", flush=True)
    shutil.rmtree(out)


if __name__ == "__main__":
    main()
