"""The Arrow schemas of a release's four tables. docs/release-format.md explains each column."""

from typing import Literal, get_args

import pyarrow as pa

from golfswing_schemas.skeleton import Skeleton

Config = Literal["frames", "poses", "sequences", "swings"]
CONFIGS: tuple[Config, ...] = get_args(Config)

PHASES = ("idle", "backswing", "downswing", "follow_through")
#: GolfDB's eight events, in order.
EVENTS = (
    "address", "toe_up", "mid_backswing", "top", "mid_downswing", "impact", "mid_follow_through", "finish",
)  # fmt: skip
#: The pictures bear a row's labels out; nothing tells either way; or the recipe keeps it though it failed.
CHECKS = ("confirmed", "unchecked", "accepted")

#: In `sequences`, these hold one value for the clip, and the next a list with a value for each frame.
CLIP_COLUMNS = ("subject", "trial", "camera", "session", "width", "height")
FRAME_COLUMNS = (
    "id", "frame", "time_s", "keypoints_2d", "keypoints_3d", "keypoints_world",
    "visibility", "provenance", "phase", "has_image", "check",
)  # fmt: skip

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


def table_schema(config: Config, skeleton: Skeleton) -> pa.Schema:
    """The columns of one of the four tables, in a release with that skeleton."""
    if config == "swings":
        return SWINGS
    poses = _poses(skeleton)
    if config == "frames":
        image = pa.field("image", pa.struct([("bytes", pa.binary()), ("path", pa.string())]))
        # This is how `datasets` learns that the column holds pictures.
        features = '{"info": {"features": {"image": {"_type": "Image"}}}}'
        return poses.append(image).with_metadata({"huggingface": features})
    if config == "sequences":
        lists = [pa.field(name, pa.list_(poses.field(name).type)) for name in FRAME_COLUMNS]
        return pa.schema([*map(poses.field, CLIP_COLUMNS), *lists])
    return poses


def _poses(skeleton: Skeleton) -> pa.Schema:
    count = len(skeleton.keypoints)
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
            ("keypoints_2d", pa.list_(pa.list_(pa.float64(), 2), count)),
            ("keypoints_3d", pa.list_(pa.list_(pa.float64(), 3), count)),
            ("keypoints_world", pa.list_(pa.list_(pa.float64(), 3), count)),
            ("visibility", pa.list_(pa.uint8(), count)),
            ("provenance", pa.list_(pa.uint8(), count)),
            # Not of fixed size, because many Parquet readers fail on a null list of fixed size.
            *[(f"box_{part}", pa.list_(pa.float64())) for part in skeleton.parts],
            *[(f"area_{part}", pa.float64()) for part in skeleton.parts],
            ("phase", pa.string()),
            ("has_image", pa.bool_()),
            ("source_id", pa.int64()),
            ("check", pa.string()),
        ]
    )
