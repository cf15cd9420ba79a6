"""Moved."""

from golfswing.posefiles import LAYOUTS, point_mapping


def columns_of(part: str, layout: str, holder: str) -> list[int]:
    limbs = point_mapping(LAYOUTS["coco-17"], LAYOUTS["h36m-17"]).named("direct")
    return [s[0] for s in point_mapping(LAYOUTS["coco-17" if layout == "coco" else "h36m-17"], limbs).sources]
