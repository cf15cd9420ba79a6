"""Remakes the frozen labels of `golfswing-sim`, by putting simulated mocap through the builder.

A version never changes. So where a change to the simulator moves the labels or alters the pictures, raise
the version in `golfswing/home.py`, and run this on the `labels.npz` beside it:

    python -m golfswing_builders.simulator.benchmark.remake labels.npz

Put the fingerprint that it prints in `frozen.py` and docs/reference/simulator.md. Another processor may round
a few keypoints the other way, which is why the labels are shipped and not remade by each user.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np
import tomli_w

from golfswing.files.atomic import replacing
from golfswing.files.textfiles import write_text
from golfswing.home import SIMULATED
from golfswing.labels import take
from golfswing.store.release import Release
from golfswing_builders.build import build_release
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.simulator.benchmark.frozen import FrozenLabels, Header
from golfswing_builders.simulator.benchmark.pictures import TOLERANCE_PX, misfits_px
from golfswing_builders.simulator.benchmark.subjects import (
    FPS,
    SUBJECTS,
    TRIAL,
    Take,
    benchmark_cameras,
    draw_take,
)
from golfswing_builders.simulator.body.golfer import Handedness
from golfswing_builders.simulator.motion.markers import record_markers
from golfswing_builders.simulator.studio import about_golfer, about_simulated
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import About

_MOCAP_FRAMES_PER_ROW = 4
_NOTES = [
    "The cameras and clocks are the simulator's own, not calibrated or measured.",
    "Labels are confirmed against the geometry that is drawn, not by searching the pixels: "
    f"each is within {TOLERANCE_PX:g} px.",
    "The camera rear is in the test split alone.",
    "Every 2nd row of the test split has a picture, and every 10th of the others.",
]


def remake(path: Path, subjects: Sequence[str] = SUBJECTS) -> str:
    """Write the frozen labels of the subjects to `path`, and return the fingerprint of their release."""
    takes = {subject: draw_take(subject) for subject in subjects}
    with TemporaryDirectory(prefix="golfswing-") as scratch, replacing(path) as staged:
        built = build_release(_write_recordings(Path(scratch), takes), Path(scratch) / "release")
        _freeze(built, takes).write(staged)
        content = FrozenLabels.read(staged).content()
        for clip in content.clips:
            camera = content.cameras[clip.name("session")][clip.name("camera")]
            worst = np.nanmax(misfits_px(takes[clip.name("subject")].swing, camera, clip.labels))
            if worst > TOLERANCE_PX:
                raise GolfSwingError(f"{'/'.join(clip.key)} has a label that is {worst:.1f} px off.")
    return content.fingerprint()


def _write_recordings(folder: Path, takes: dict[str, Take]) -> Path:
    """Write each take's mocap, and return the path of a recipe for them. It needs no cameras."""
    splits: dict[str, list[str]] = {"train": [], "validation": [], "test": []}
    subjects: dict[str, Any] = {}
    for subject, one in takes.items():
        markers = record_markers(one.swing, one.mocap_seed, rate_hz=_MOCAP_FRAMES_PER_ROW * FPS)
        write_c3d(folder / f"{subject}.c3d", markers)
        splits[one.split].append(subject)
        facts = {"club": one.swing.club.name, "place": one.place, "bystander": one.bystander}
        subjects[subject] = about_golfer(one.swing.golfer) | facts
    trials = [
        {"subject": subject, "name": TRIAL, "session": facts["handedness"], "mocap": f"{subject}.c3d"}
        for subject, facts in subjects.items()
    ]
    recipe = about_simulated("frozen-labels") | {
        "mocap": {"marker_set": "golfpose", "up": "z"},
        "sessions": {hand: {} for hand in get_args(Handedness)},
        "subjects": subjects,
        "splits": {split: members for split, members in splits.items() if members},
        "trials": trials,
    }
    write_text(folder / "recipe.toml", tomli_w.dumps(recipe))
    return folder / "recipe.toml"


def _freeze(built: Release, takes: dict[str, Take]) -> FrozenLabels:
    manifest, labels = built.manifest, built.arrays()
    labels = take(labels, labels["frame"] % _MOCAP_FRAMES_PER_ROW == 0)
    header = Header(
        about=About(**about_simulated(SIMULATED)),
        notes=[*manifest.notes, *_NOTES],
        splits={split: list(subjects) for split, subjects in manifest.splits.items()},
        subjects=manifest.subjects,
        cameras={
            hand: benchmark_cameras(hand)
            for hand in sorted({t.swing.golfer.handedness for t in takes.values()})
        },
        swings=built.table("swings").to_pylist(),
        frames={clip.subject: int(np.sum(labels["subject"] == clip.subject)) for clip in built.clips()},
    )
    return FrozenLabels(header, labels["keypoints_world"], labels["provenance"], labels["phase"])


if __name__ == "__main__":
    print(remake(Path(sys.argv[1])))
