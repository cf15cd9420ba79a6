"""What the authors' layout does not state: whose data it is, its cameras and its splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from golfswing import home
from golfswing.exporting.golfpose_layout import SIDE_FILE, SideFile
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.golfpose import paper
from golfswing_schemas.base import Axis, validate
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import About, check_format_version
from golfswing_schemas.recipe import DEFAULT_SESSION


@dataclass(frozen=True)
class DatasetFacts:
    about: About
    cameras: dict[str, dict[str, Camera]]
    up: dict[str, Axis]
    splits: Mapping[str, Sequence[str]]
    subjects: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: By subject and swing. Not needed where there is one session.
    sessions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: Whom a subject's name in the npz files stands for, where that differs.
    golfers: Mapping[str, str] = field(default_factory=dict)
    #: By a name in the npz files, the cameras that filmed that subject, if not all of the session did.
    filmed_by: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: The frame rates that the swings may have, where anything is known of them.
    rates_hz: tuple[float, ...] = ()

    def session(self, subject: str, swing: str) -> str:
        if len(self.cameras) == 1:
            return next(iter(self.cameras))
        session = self.sessions.get(subject, {}).get(swing, "")
        if session not in self.cameras:
            raise GolfSwingError(f"its cameras are not known. Give its session in {SIDE_FILE}.")
        return session

    def split(self, subject: str) -> str:
        found = [split for split, members in self.splits.items() if subject in members]
        if len(found) != 1:
            listed = "; ".join(f"{split}: {', '.join(members)}" for split, members in self.splits.items())
            raise GolfSwingError(f"subject {subject!r} must be in exactly one split ({listed}).")
        return found[0]


def paper_facts(with_images: bool) -> DatasetFacts:
    return DatasetFacts(
        about=paper.paper_about(with_images),
        cameras={DEFAULT_SESSION: paper.paper_cameras()},
        up={DEFAULT_SESSION: "z"},
        splits=paper.SPLITS,
        rates_hz=paper.POSSIBLE_RATES_HZ,
    )


def exported_facts(side: SideFile) -> DatasetFacts:
    manifest = side.manifest
    return DatasetFacts(
        about=manifest.revised(),
        cameras=side.cameras,
        up=manifest.up,
        splits=manifest.splits,
        subjects=manifest.subjects,
        sessions=side.sessions,
        golfers=side.subjects,
        filmed_by=side.filmed_by,
    )


def read_side_file(files: Files) -> SideFile | None:
    if SIDE_FILE not in files:
        return None
    where, data = files.where / SIDE_FILE, files.json(SIDE_FILE)
    check_format_version(data, where)
    side = validate(SideFile, data, where)
    if side.manifest.name.casefold() == home.PAPER and not _is_the_papers(side):
        raise GolfSwingError(
            f"{where}: the name {home.PAPER} is for the authors' recorded data, from their rig and not "
            "redistributable, and this file says otherwise. Give the release another name in it."
        )
    return side


def _is_the_papers(side: SideFile) -> bool:
    cameras, theirs = side.cameras.get(DEFAULT_SESSION, {}), paper.paper_cameras()
    return (
        (side.manifest.origin, side.manifest.redistributable) == ("recorded", False)
        and len(side.cameras) == 1
        and cameras.keys() == theirs.keys()
        and all(
            (camera.size_px, camera.lens) == (theirs[name].size_px, theirs[name].lens)
            # The last digits of the pose depend on the machine that computed it.
            and np.allclose(camera.rotation, theirs[name].rotation)
            and np.allclose(camera.translation_m, theirs[name].translation_m)
            for name, camera in cameras.items()
        )
    )
