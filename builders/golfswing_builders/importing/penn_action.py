"""The golf swings of Penn Action (Zhang, Zhu and Derpanis, 2013). `known_sets.py` has its terms.

The set does not say who is in a clip, so each clip is a subject, named by its number.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing_builders.importing.files import Files, folder_of
from golfswing_builders.importing.known import known_content, read_mat
from golfswing_builders.importing.picture_sets.pictures import read_headers
from golfswing_builders.importing.picture_sets.skeleton import ASSUMED_SIGMA
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.rows import picture_labels
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import PARTIAL_COPY, Measure
from golfswing_schemas.skeleton import COCO_17, Skeleton

CLIPS = 166
_JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
# The set's README calls the first of each pair "left". In the pictures, it is the person's right.
_POINTS = ("head", *(f"{side}_{joint}" for joint in _JOINTS for side in ("right", "left")))
SKELETON = Skeleton(
    name="penn-action",
    keypoints=_POINTS,
    links=(
        *(link for link in COCO_17.links if set(link) <= set(_POINTS)),
        ("head", "left_shoulder"),
        ("head", "right_shoulder"),
    ),
    flip_pairs=tuple((f"left_{joint}", f"right_{joint}") for joint in _JOINTS),
    sigmas=(ASSUMED_SIGMA, *(COCO_17.sigmas[COCO_17.index(point)] for point in _POINTS[1:])),
    root=COCO_17.root,
    parts={"person": {"keypoints": _POINTS}},
)
_NOTES = (
    "Left and right are the person's own. The set's README has them the other way round.",
    "The set does not say who is in a clip. Each subject here is one clip, so one person may be in several.",
)


@dataclass(frozen=True, eq=False)
class _Swing:
    number: str
    #: The side from which the person is seen, in the set's words.
    view: str
    train: bool
    size_px: tuple[int, int]
    points: Floats
    hidden: Mask
    #: Left, top, right and bottom.
    corners: Floats
    #: Of each frame, whether it is there or not.
    pictures: list[str]


def read_penn_action(files: Files) -> tuple[Content, bool]:
    """The content, and whether the copy is partial. A frame whose picture is missing keeps its labels."""
    found = {name: swing for name in files.named(r"[0-9]+\.mat") if (swing := _read_swing(files, name))}
    swings = list(found.values())
    if not swings:
        raise GolfSwingError(f"{files.where} holds no golf swing. Give the folder with labels/ and frames/.")
    if len({swing.number for swing in swings}) < len(swings):
        raise GolfSwingError(f"{files.where} holds several copies of the labels. Give the folder of one.")
    headers = read_headers(files, [name for swing in swings for name in swing.pictures])
    ends = np.cumsum([len(swing.pictures) for swing in swings])[:-1]
    clips = []
    for swing, present, sizes in zip(
        swings, np.split(headers.present, ends), np.split(headers.shown_px, ends), strict=True
    ):
        if (wrong := present & (sizes != swing.size_px).any(axis=1)).any():
            raise GolfSwingError(
                f"{files.where / swing.pictures[wrong.argmax()]} is not {swing.size_px[0]} × "
                f"{swing.size_px[1]}, as {swing.number}.mat says. Use the set's own frames."
            )
        clips.append(_labelled(files, swing, present))
    incomplete, notes = len(swings) < CLIPS or not headers.present.all(), list(_NOTES)
    if incomplete:
        notes.insert(
            0,
            f"{PARTIAL_COPY} it has the labels of {len(swings)} of the {CLIPS} golf swings, and "
            f"pictures for {headers.present.sum():,} of their {len(headers.present):,} frames.",
        )
    content = known_content(
        "penn-action",
        [f"{swing.number} {files.sha256(name)}" for name, swing in found.items()],
        map(hex, headers.hashes.tolist()),
        splits={
            "train": [s.number for s in swings if s.train],
            "test": [s.number for s in swings if not s.train],
        },
        clips=clips,
        notes=notes,
        skeleton=SKELETON,
        # As in the benchmark of LSTM Pose Machines (Luo et al., 2018), run_benchmark_GPU_PENN.m.
        measure=Measure(name="pck", threshold=0.2, unit="box", visible_only=True),
        assumed_sigmas=True,
    )
    return content, incomplete


def _read_swing(files: Files, name: str) -> _Swing | None:
    """None for a clip of another action."""
    mat, number = read_mat(files, name), name.rpartition("/")[2][:-4]
    try:
        if str(mat["action"]) != "golf_swing":
            return None
        x, y, visible = (
            np.asarray(mat[key], float).reshape(-1, len(_POINTS)) for key in ("x", "y", "visibility")
        )
        points, hidden = np.stack([x, y], axis=-1), visible.reshape(x.shape) == 0
        # A hidden joint that was given no place lies in the corner.
        points[hidden & (points <= 1).all(axis=-1)] = np.nan
        height, width = map(int, mat["dimensions"][:2])
        corners = np.asarray(mat["bbox"], float).reshape(len(points), 4)
        view, train = str(mat["pose"]), bool(mat["train"] == 1)
    except (KeyError, ValueError, TypeError, IndexError) as error:
        missing = isinstance(error, KeyError)
        fault = f"it has no {error}" if missing else "its x, y, visibility and bbox do not fit together"
        raise GolfSwingError(
            f"{files.where / name}: not Penn Action's labels: {fault}. Copy it again from its source."
        ) from None
    frames = f"{folder_of(folder_of(name)[:-1])}frames/{number}"
    pictures = [f"{frames}/{frame + 1:06d}.jpg" for frame in range(len(points))]
    return _Swing(number, view, train, (width, height), points, hidden, corners, pictures)


def _labelled(files: Files, swing: _Swing, present: Mask) -> LabelledClip:
    frames = np.arange(len(swing.points))
    labels = picture_labels(
        (swing.number, swing.number, swing.view),
        frames,
        swing.size_px,
        SKELETON,
        "people",
        keypoints_2d=swing.points,
        hidden=swing.hidden,
        boxes={"person": np.hstack([swing.corners[:, :2], swing.corners[:, 2:] - swing.corners[:, :2]])},
        has_image=present,
    )
    return LabelledClip(
        labels, partial(map, files.read, [swing.pictures[frame] for frame in frames[present]])
    )
