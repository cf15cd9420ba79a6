"""The Arrow schemas of a release's four tables. docs/release-format.md explains each column."""

from typing import Literal

import pyarrow as pa

from golfswing_schemas.skeleton import KEYPOINTS, PARTS

Config = Literal["frames", "poses", "sequences", "swings"]

PHASES = ("idle", "backswing", "downswing", "follow_through")
#: GolfDB's eight events, in order.
EVENTS = (
    "address", "toe_up", "mid_backswing", "top", "mid_downswing", "impact", "mid_follow_through", "finish",
)  # fmt: skip


def _per_keypoint(item: pa.DataType) -> pa.DataType:
    return pa.list_(item, len(KEYPOINTS))


POSES = pa.schema(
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
        ("keypoints_2d", _per_keypoint(pa.list_(pa.float64(), 2))),
        ("keypoints_3d", _per_keypoint(pa.list_(pa.float64(), 3))),
        ("keypoints_world", _per_keypoint(pa.list_(pa.float64(), 3))),
        ("visibility", _per_keypoint(pa.uint8())),
        ("provenance", _per_keypoint(pa.uint8())),
        # Not of fixed size, because many Parquet readers fail on a null list of fixed size.
        *[(f"box_{part}", pa.list_(pa.float64())) for part in PARTS],
        *[(f"area_{part}", pa.float64()) for part in PARTS],
        ("phase", pa.string()),
        ("has_image", pa.bool_()),
        ("source_id", pa.int64()),
    ]
)

FRAMES = POSES.append(
    pa.field("image", pa.struct([("bytes", pa.binary()), ("path", pa.string())]))
    # This is how `datasets` learns that the column holds pictures.
).with_metadata({"huggingface": '{"info": {"features": {"image": {"_type": "Image"}}}}'})

CLIP_COLUMNS = ("subject", "trial", "camera", "session", "width", "height")
SEQUENCE_COLUMNS = (
    "id", "frame", "time_s", "keypoints_2d", "keypoints_3d", "keypoints_world",
    "visibility", "provenance", "phase", "has_image",
)  # fmt: skip
SEQUENCES = pa.schema(
    [
        *[POSES.field(name) for name in CLIP_COLUMNS],
        *[pa.field(name, pa.list_(POSES.field(name).type)) for name in SEQUENCE_COLUMNS],
    ]
)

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

SCHEMAS: dict[Config, pa.Schema] = {
    "frames": FRAMES,
    "poses": POSES,
    "sequences": SEQUENCES,
    "swings": SWINGS,
}
