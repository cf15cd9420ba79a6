"""Import four sets of real footage with people's labels, from which our figures on real footage come.

python benchmarks/accuracy/real_footage.py FOOTAGE [body] [club] [photos] [events]

FOOTAGE holds those four folders and golfDB.mat. Each becomes the release `real-NAME` in the data home, by
`golfswing-build import`. Then `golfswing-baseline predict` and `golfswing-eval` give the scores.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import tomli_w

from golfswing.posefiles.layouts import LIMB_JOINTS
from golfswing_builders.video.pictures import read_picture
from golfswing_builders.video.reader import open_video

NO_TERMS = "No terms are stated. Use it for measuring only."


def write_coco(folder, category, names, poses, videos=()):
    """`poses` has an entry of `images` and its points (K, 2) for each picture."""
    coco = {
        "categories": [{"id": 1, "name": category, "keypoints": names}],
        "videos": list(videos),
        "images": [{"id": number} | image for number, (image, _) in enumerate(poses)],
        "annotations": [
            {"image_id": number, "category_id": 1, "keypoints": [v for x, y in points for v in (x, y, 2)]}
            for number, (_, points) in enumerate(poses)
        ],
    }
    (folder / "labels.json").write_text(json.dumps(coco), encoding="utf-8")


def arguments(source, work, **about):
    (work / "about.toml").write_text(tomli_w.dumps(about), encoding="utf-8")
    return [source, "--labelled-by", "people", "--about", work / "about.toml"]


def body(footage, work):
    truth, poses, videos = json.loads((footage / "body/joints.json").read_bytes()), [], []
    for clip, joints in sorted(truth["clips"].items()):
        video, number = open_video(footage / "body" / clip), Path(clip).stem
        videos.append({"id": number, "fps": (len(video.times_s) - 1) / video.times_s[-1]})
        for frame, bgr in enumerate(video.frames(range(len(joints)))):
            name = f"{number}_{frame:03d}.png"  # The very pixels of the video.
            (work / name).write_bytes(cv2.imencode(".png", bgr)[1].tobytes())
            poses.append(({"file_name": name, "video_id": number, "frame_id": frame}, joints[frame]))
    write_coco(work, "person", truth["names"], poses, videos)
    return arguments(
        work,
        work,
        authors=["Jhuang", "Gall", "Zuffi", "Schmid", "Black"],
        credit={"title": "J-HMDB (ICCV 2013)", "terms": NO_TERMS},
        measure={"name": "pck", "threshold": 0.1, "unit": "keypoints", "keypoints": LIMB_JOINTS},
    )


def club(footage, work):
    poses = []
    for name, points in json.loads((footage / "club/points.json").read_bytes()).items():
        height, width, _ = read_picture(Path(shutil.copy(footage / "club" / name, work))).shape
        poses.append(
            ({"file_name": name, "width": width, "height": height}, [points["hands"], points["hosel"]])
        )
    write_coco(work, "club", ["hands", "hosel"], poses)
    return arguments(
        work,
        work,
        credit={
            "title": "3dGolfPoseEstimation",
            "url": "https://github.com/Molten-Ice/3dGolfPoseEstimation",
            "terms": NO_TERMS,
        },
        measure={"name": "pck", "threshold": 40, "unit": "pixels", "keypoints": ["hosel"]},
    )


def photos(footage, work):
    return arguments(
        footage / "photos",
        work,
        authors=["Jonathan Tidbury"],
        license="CC BY 4.0",
        credit={"title": "Golf-club-head, on Roboflow Universe"},
        measure={
            "name": "in_box",
            "threshold": 16,
            "unit": "pixels",
            "keypoints": ["hosel", "heel", "toe_down", "toe_up"],
        },
    )


def events(footage, work):
    shutil.copy(footage / "golfDB.mat", work)
    shutil.copytree(footage / "events", work / "videos_160", copy_function=shutil.copyfile)
    return [work, "--as", "golfdb"]


SETS = {prepare.__name__: prepare for prepare in (body, club, photos, events)}


def import_footage(footage, name):
    """Returns the release's name."""
    with TemporaryDirectory() as work:
        options = [*map(str, SETS[name](Path(footage), Path(work))), "--name", f"real-{name}"]
        command = [sys.executable, "-c", "from golfswing_builders.cli.app import main; main()", "import"]
        subprocess.run([*command, *options], check=True)
    return f"real-{name}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join(SETS)}; by default all")
    given = parser.parse_args()
    for chosen in given.sets or SETS:
        import_footage(given.footage, chosen)
