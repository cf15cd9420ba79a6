"""The Arrow schemas of a release's tables. docs/release-format.md explains each column."""

from collections.abc import Collection
from typing import Literal, get_args

import pyarrow as pa

from golfswing_schemas.skeleton import Skeleton

Config = Literal["frames", "poses", "sequences", "swings", "others"]
CONFIGS: tuple[Config, ...] = get_args(Config)
#: Columns that only some releases have: a model's `confidence` in each point, and `EVENT_frame` in `swings`.
Extra = Literal["confidence", "event_frames"]

PHASES = ("idle", "backswing", "downswing", "follow_through")
#: GolfDB's eight events, in order.
EVENTS = (
    "address", "toe_up", "mid_backswing", "top", "mid_downswing", "impact", "mid_follow_through", "finish",
)  # fmt: skip
#: A row's labels agree with the pictures; could not be checked; or failed, and the recipe keeps them.
CHECKS = ("confirmed", "unchecked", "accepted")

#: In `sequences`, these hold one value for the clip, and the next a list with a value for each frame.
CLIP_COLUMNS = ("subject", "trial", "camera", "session", "width", "height")
FRAME_COLUMNS = (
    "id", "frame", "time_s", "keypoints_2d", "keypoints_3d", "keypoints_world",
    "visibility", "provenance", "phase", "has_image", "check",
)  # fmt: skip
#: These have an entry for each keypoint, of this shape and type. With no keypoints, they are not stored.
POINT_COLUMNS = {
    "keypoints_2d": ((2,), "float64"),
    "keypoints_3d": ((3,), "float64"),
    "keypoints_world": ((3,), "float64"),
    "visibility": ((), "uint8"),
    "provenance": ((), "uint8"),
}

SWINGS = pa.schema(
    [
        ("subject", pa.string()),
        ("trial", pa.string()),
        ("session", pa.string()),
        ("swing", pa.int32()),
        ("handedness", pa.string()),
        *[(f"{event}_s", pa.float64()) for event in EVENTS],
        ("peak_speed_mps", pa.float64()),
        ("impact_speed_mps", pa.float64()),
        ("tempo", pa.float64()),
    ]
)


def table_schema(config: Config, skeleton: Skeleton, extras: Collection[str] = ()) -> pa.Schema:
    """The columns of one of the tables. For an open release, call `release.schema(config)`."""
    if config == "swings":
        frames = [(f"{event}_frame", pa.int64()) for event in EVENTS if "event_frames" in extras]
        return pa.schema([*SWINGS, *frames])
    poses = _poses(skeleton)
    if "confidence" in extras:
        poses = poses.append(pa.field("confidence", pa.list_(pa.float32(), len(skeleton.keypoints))))
    if config == "others":
        return poses.append(pa.field("crowd", pa.bool_()))
    if config == "frames":
        image = pa.field("image", pa.struct([("bytes", pa.binary()), ("path", pa.string())]))
        # This is how `datasets` learns that the column holds pictures.
        features = '{"info": {"features": {"image": {"_type": "Image"}}}}'
        return poses.append(image).with_metadata({"huggingface": features})
    if config == "sequences":
        names = [name for name in (*FRAME_COLUMNS, "confidence") if name in poses.names]
        lists = [pa.field(name, pa.list_(poses.field(name).type)) for name in names]
        return pa.schema([*map(poses.field, CLIP_COLUMNS), *lists])
    return poses


def _poses(skeleton: Skeleton) -> pa.Schema:
    points = []
    for name, (shape, dtype) in POINT_COLUMNS.items() if skeleton.keypoints else ():
        entry = pa.list_(pa.type_for_alias(dtype), *shape) if shape else pa.type_for_alias(dtype)
        points.append((name, pa.list_(entry, len(skeleton.keypoints))))
    return pa.schema(
        [
            ("id", pa.int64()),
            ("subject", pa.string()),
            ("trial", pa.string()),
            ("camera", pa.string()),
            ("frame", pa.int64()),
            ("session", pa.string()),
            ("time_s", pa.float64()),
            ("width", pa.int32()),
            ("height", pa.int32()),
            *points,
            # Not of fixed size, because many Parquet readers fail on a null list of fixed size.
            *[(f"box_{part}", pa.list_(pa.float64())) for part in skeleton.parts],
            *[(f"area_{part}", pa.float64()) for part in skeleton.parts],
            ("phase", pa.string()),
            ("has_image", pa.bool_()),
            ("source_id", pa.int64()),
            ("check", pa.string()),
        ]
    )
