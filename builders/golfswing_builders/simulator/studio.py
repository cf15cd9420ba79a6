"""Writes what a lab would have after a day of recording, with a recipe, and the truth in a folder aside."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from golfswing.files.atomic import new_folder
from golfswing.files.textfiles import write_text
from golfswing.geometry.projection import project
from golfswing_builders.jobs.threads import each
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.simulator.boards import write_boards
from golfswing_builders.simulator.body.golfer import Golfer
from golfswing_builders.simulator.motion.markers import record_markers, true_keypoints
from golfswing_builders.simulator.plan import THREADS, VERSION, Plan, Take, draw_take
from golfswing_builders.simulator.render.filming import frame_times, write_video
from golfswing_builders.simulator.rig import FPS, studio_cameras
from golfswing_schemas.camera import Camera, Cameras
from golfswing_schemas.recipe import DEFAULT_SESSION

DESCRIPTION = (
    "Simulated golfers, drawn and labelled by golfswing. No person was recorded. "
    "This is not the GolfPose paper's data, and a score on it says nothing of a score on theirs."
)


@dataclass(frozen=True)
class _Recorded:
    """What the recipe says of one take."""

    split: str
    subject: dict[str, Any]
    trial: dict[str, Any]


def write_studio(folder: Path, plan: Plan) -> Path:
    """Fill a new or empty folder, and return the path of its recipe."""
    cameras = studio_cameras(plan.width_px)
    with new_folder(folder) as staged:
        for subfolder in ("mocap", "truth", "video") if plan.video else ("mocap", "truth"):
            (staged / subfolder).mkdir()
        truth = Cameras({DEFAULT_SESSION: cameras})
        write_text(staged / "truth" / "cameras.json", truth.model_dump_json(indent=2))
        settings = {
            name: {"sync": "hardware" if name == "front" else "auto"}
            | write_boards(staged, f"boards/{name}", camera, plan.seed_for(f"boards/{name}"))
            for name, camera in cameras.items()
        }
        recorded = each(
            "Simulating swings",
            lambda turn: _record(staged, draw_take(plan, *turn), cameras, plan.video),
            [(golfer, swing) for golfer in range(plan.golfers) for swing in range(plan.swings)],
            THREADS,
        )
        write_text(staged / "recipe.toml", tomli_w.dumps(_recipe(plan, settings, recorded)))
    return folder / "recipe.toml"


def about_simulated(name: str) -> dict[str, Any]:
    """Return the keys of a recipe that name a simulated release and say what it is."""
    return {
        "name": name,
        "version": VERSION,
        "origin": "simulated",
        "description": DESCRIPTION,
        "license": "mit",
        "redistributable": True,
    }


def about_golfer(golfer: Golfer) -> dict[str, Any]:
    """Return what a recipe says of a subject."""
    return {"handedness": golfer.handedness, "height_m": round(golfer.body.height_m, 2)}


def _record(folder: Path, take: Take, cameras: dict[str, Camera], video: bool) -> _Recorded:
    swing, mocap = take.swing, f"mocap/{take.stem}.c3d"
    markers = record_markers(swing, take.mocap_seed)
    write_c3d(folder / mocap, markers)
    videos = {name: f"video/{take.stem}.{name}.mp4" for name in cameras if video}
    for name, camera in cameras.items():
        if video:
            times = write_video(
                folder / videos[name],
                swing,
                camera,
                fps=FPS[name],
                offset_s=take.offsets_s[name],
                exposure_ms=take.exposure_ms,
                bystander=take.bystander,
                seed=take.room_seed,
            )
        else:
            times = frame_times(swing, markers.rate_hz)
        world = true_keypoints(swing, times)
        np.savez(
            folder / "truth" / f"{take.stem}.{name}.npz",
            time_s=times,
            keypoints_world=world,
            keypoints_2d=project(camera, world)[0],
            events_s=list(swing.phase_times_s),
            club=swing.club.name,
        )
    trial = {"subject": take.subject, "name": take.name, "mocap": mocap}
    return _Recorded(take.split, about_golfer(swing.golfer), {**trial, "videos": videos} if video else trial)


def _recipe(plan: Plan, cameras: dict[str, Any], recorded: list[_Recorded]) -> dict[str, Any]:
    by_subject = {take.trial["subject"]: take for take in recorded}
    splits = {
        split: [subject for subject, take in by_subject.items() if take.split == split]
        for split in ("train", "validation", "test")
    }
    return about_simulated(plan.name) | {
        "jpeg_quality": 85,
        "mocap": {"marker_set": "golfpose"},
        "cameras": cameras,
        "subjects": {subject: take.subject for subject, take in by_subject.items()},
        "splits": {split: subjects for split, subjects in splits.items() if subjects},
        "trials": [take.trial for take in recorded],
    }
