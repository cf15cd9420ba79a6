"""Other bodies, styles and marker sets, made from a recorded swing's 22 points.

The simulator's golfers share one pattern of movement and one marker set. A network that saw only those would
recall their depths instead of reading them from the rays. Poses here are (batch, frames, 22, 3) metres, z up.
"""

import torch
from torch import Tensor
from torch.linalg import cross
from torch.nn.functional import normalize

from golfswing_baselines.parts import CLUB, GOLFER
from golfswing_schemas.skeleton import INDEX, KEYPOINTS

_CLUB = KEYPOINTS[CLUB]
_HANDS = ("wrist", *_CLUB)
_UPPER_BODY = ("spine", "thorax", "neck_base", "head", "shoulder", "elbow", *_HANDS)

#: Where labs put a keypoint, from the simulator's: its segment, then ranges in cm forward, outward and up.
#: They reach from joint centres to single markers on the skin. A club's axes are toe, face and shaft.
_PLACES = {
    "hip": ("pelvis", (-5, 4), (-2, 7), (-7, 8)),
    "knee": ("pelvis", (-3, 5), (0, 7), (-3, 3)),
    "foot": ("floor", (-8, 5), (-1, 6), (-2, 2)),
    "spine": ("chest", (-12, 4), (-2, 2), (-8, 10)),
    "thorax": ("chest", (-13, 4), (-2, 2), (-10, 6)),
    "neck_base": ("chest", (-14, 3), (-2, 2), (-6, 6)),
    "head": ("head", (-4, 6), (-4, 4), (-4, 10)),
    "shoulder": ("chest", (-12, 3), (-8, 4), (-9, 8)),
    "elbow": ("chest", (-4, 4), (-2, 6), (-4, 4)),
    "wrist": ("club", (-4, 4), (-4, 4), (-3, 6)),
    "shaft": ("club", (-3, 3), (-3, 3), (-14, 8)),
    **dict.fromkeys(_CLUB[1:], ("club", (-5, 5), (-5, 5), (-6, 6))),
}


def _kind(name: str) -> str:
    return name.removeprefix("left_").removeprefix("right_")


def _shares(*whole: str, half: tuple[str, ...] = ()) -> Tensor:
    """(22, 1): how far each point follows a change."""
    return torch.tensor([[(_kind(name) in whole) + (_kind(name) in half) / 2] for name in KEYPOINTS])


#: What turns, about the middle of which points, and the standard deviation in radians about each axis.
_TURNS = (
    (_shares("hip", half=("knee",)), ("root",), 0.09),
    (_shares(*_UPPER_BODY), ("root",), 0.07),
    (_shares("shoulder", half=("elbow",)), ("thorax",), 0.12),
    (_shares("head", half=("neck_base",)), ("thorax",), 0.14),
    (_shares("elbow", *_HANDS), ("left_shoulder", "right_shoulder"), 0.11),
    (_shares(*_CLUB), ("left_wrist", "right_wrist"), 0.14),
)
_ABOVE_THE_FEET = _shares("root", "hip", *_UPPER_BODY, half=("knee",))
_BODY = _shares(*map(_kind, KEYPOINTS[GOLFER]))
_LOOSE_M = 0.006 * _BODY + 0.016 * _shares("elbow", half=("knee", "shoulder"))


def varied(poses: Tensor, times_s: Tensor, strength: Tensor) -> Tensor:
    """`times_s` is (batch, frames), and `strength` (batch,) is 0 for no change. NaN stays where it is."""
    amount = strength[:, None, None, None]

    def drift(points: int = 1) -> Tensor:
        """(batch, frames, points, 3), about as large as `strength`: a lasting part and a slow wave."""
        size = (len(poses), 1, points, 3)
        lasting, wave, pace, phase = torch.randn(4, *size, device=poses.device)
        swell = torch.sin(4 * pace * times_s[..., None, None] + 7 * phase)
        return torch.mul(amount, 0.7 * lasting + wave * swell)

    def moved(change: Tensor) -> Tensor:
        # A change that rests on a missing point is left out.
        return poses + change.nan_to_num()

    for shares, pivot, spread in _TURNS:
        arms = poses - poses[:, :, [INDEX[name] for name in pivot]].mean(dim=2, keepdim=True)
        poses = moved(shares.to(poses) * (arms @ _rotations(spread * drift()[:, :, 0]) - arms))
    hosel = _point(poses, "hosel")
    roll = normalize(_point(poses, "shaft") - hosel, dim=-1) * 0.35 * drift()[:, :, 0, :1]
    arms = poses - hosel[:, :, None]
    poses = moved(_shares(*_CLUB).to(poses) * (arms @ _rotations(roll) - arms))
    poses = moved(0.025 * _ABOVE_THE_FEET.to(poses) * drift() + _LOOSE_M.to(poses) * drift(len(KEYPOINTS)))

    poses = moved(amount.clamp(max=1) * _marker_offsets(poses))
    between_hips = (_point(poses, "left_hip") + _point(poses, "right_hip")) / 2
    return moved((amount > 0) * _shares("root").to(poses) * (between_hips[:, :, None] - poses))


def _point(poses: Tensor, name: str) -> Tensor:
    return poses[:, :, INDEX[name]]


def _rotations(vectors: Tensor) -> Tensor:
    """(..., 3, 3) from rotation vectors (..., 3)."""
    angle = vectors.norm(dim=-1)[..., None, None]
    eye = torch.eye(3, device=vectors.device).expand(*vectors.shape, 3)
    skew = cross(normalize(vectors, dim=-1)[..., None, :], eye)
    rotations: Tensor = eye + angle.sin() * skew + (1 - angle.cos()) * skew @ skew
    return rotations


def _segment_axes(poses: Tensor) -> dict[str, Tensor]:
    """Each segment's forward, left and up, as the rows of (batch, frames, 3, 3)."""

    def between(start: str, end: str) -> Tensor:
        return _point(poses, end) - _point(poses, start)

    def axes(left: Tensor, up: Tensor) -> Tensor:
        up = normalize(up, dim=-1)
        forward = normalize(cross(left, up), dim=-1)
        return torch.stack([forward, cross(up, forward), up], dim=-2)

    shoulders, shaft = between("right_shoulder", "left_shoulder"), between("hosel", "shaft")
    vertical = poses.new_tensor([0, 0, 1]).expand_as(shaft)
    return {
        "floor": axes(between("right_foot", "left_foot"), vertical),
        "pelvis": axes(
            between("right_hip", "left_hip"), normalize(between("root", "spine"), dim=-1) + vertical
        ),
        "chest": axes(shoulders, between("root", "thorax")),
        "head": axes(shoulders, between("thorax", "head")),
        "club": axes(cross(shaft, between("heel", "toe_down")), shaft),
    }


def _marker_offsets(poses: Tensor) -> Tensor:
    """One marker set for each of the batch, nearly the same on the left and the right."""
    axes, offsets = _segment_axes(poses), torch.zeros_like(poses)
    for kind, (segment, *ranges_cm) in _PLACES.items():
        low, high = poses.new_tensor(ranges_cm).T / 100
        place = low + (high - low) * torch.rand(len(poses), 1, 1, 3, device=poses.device)
        for index, name in enumerate(KEYPOINTS):
            if _kind(name) == kind:
                side = poses.new_tensor([1, -1 if name.startswith("right_") else 1, 1])
                own = side * place + 0.008 * torch.randn_like(place)
                offsets[:, :, index] = (own @ axes[segment])[:, :, 0]
    return offsets
