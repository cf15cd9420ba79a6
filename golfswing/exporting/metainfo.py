"""The file by which MMPose learns a skeleton."""

from golfswing.view.drawing import keypoint_colour
from golfswing_schemas.skeleton import (
    FLIP_ORDER,
    INDEX,
    KEYPOINTS,
    LOSS_WEIGHTS,
    PARTS,
    SIGMAS,
    Part,
    part_links,
)

# For half-body augmentation, divided as in the paper: the legs and the club head are the lower half.
_LOWER = {*range(INDEX["spine"]), *range(INDEX["hosel"], len(KEYPOINTS))}


def metainfo_source(name: str, part: Part) -> str:
    """Python source. `name` is the only text of a user's in it, and stays a string whatever it holds."""
    members = range(len(KEYPOINTS))[PARTS[part]]
    keypoints = [
        {
            "name": KEYPOINTS[index],
            "id": number,
            "color": _rgb(index),
            "type": "lower" if index in _LOWER else "upper",
            "swap": "" if FLIP_ORDER[index] == index else KEYPOINTS[FLIP_ORDER[index]],
        }
        for number, index in enumerate(members)
    ]
    links = [
        {"link": (KEYPOINTS[members[a]], KEYPOINTS[members[b]]), "id": number, "color": _rgb(members[b])}
        for number, (a, b) in enumerate(part_links(part))
    ]
    # MMEngine replaces "{{ … }}" in a file's text before Python reads it, even inside a string.
    quoted = ascii(f"{name}_{part}").replace("{", r"\x7b")
    lines = [
        "dataset_info = {",
        f"    'dataset_name': {quoted},",
        "    'paper_info': {},",
        "    'keypoint_info': {",
        *[f"        {entry['id']}: {entry!r}," for entry in keypoints],
        "    },",
        "    'skeleton_info': {",
        *[f"        {entry['id']}: {entry!r}," for entry in links],
        "    },",
        f"    'joint_weights': {[LOSS_WEIGHTS[index] for index in members]},",
        f"    'sigmas': {[SIGMAS[index] for index in members]},",
        "}",
    ]
    return "\n".join(lines) + "\n"


def _rgb(index: int) -> list[int]:
    return list(keypoint_colour(index)[::-1])
