"""Other bodies, styles and marker sets, made from a recorded swing's 22 points.

A release's golfers share one marker set, and simulated ones a pattern of movement. A network that saw only
those would recall their depths instead of reading them from the rays. Poses here are (batch, frames, 22, 3)
metres, with z up.
"""

import torch
from torch import Tensor
from torch.linalg import cross
from torch.nn.functional import normalize

from golfswing_schemas.skeleton import GOLFPOSE

_CLUB = GOLFPOSE.names("club")
_HANDS = ("wrist", *_CLUB)
_UPPER_BODY = ("spine", "thorax", "neck_base", "head", "shoulder", "elbow", *_HANDS)

#: Where labs and 2D models put a keypoint, from the simulator's: its segment, then ranges in cm forward,
#: outward and up. They reach from joint centres to single markers on the skin, and for the head from the nose
#: to the crown. A club's axes are toe, face and shaft.
_PLACES = {
    "hip": ("pelvis", (-6, 5), (-4, 7), (-11, 12)),
    "knee": ("pelvis", (-3, 5), (-1, 7), (-3, 3)),
    "foot": ("floor", (-8, 7), (-1, 6), (-3, 4)),
    "spine": ("chest", (-12, 4), (-2, 2), (-8, 10)),
    "thorax": ("chest", (-13, 4), (-2, 2), (-10, 6)),
    "neck_base": ("chest", (-13, 6), (-2, 2), (-6, 8)),
    "head": ("head", (-5, 10), (-4, 4), (-9, 10)),
    "shoulder": ("chest", (-12, 3), (-8, 4), (-9, 8)),
    "elbow": ("arm", (-4, 3), (-2, 6), (-3, 4)),
    "wrist": ("club", (-4, 4), (-4, 4), (-3, 6)),
    "shaft": ("club", (-3, 3), (-3, 3), (-14, 8)),
    **dict.fromkeys(_CLUB[1:], ("club", (-5, 5), (-5, 5), (-6, 6))),
}
#: Points that a marker set may define as the middle of two others, and the share of marker sets that do.
_MIDDLES = (
    ("root", "left_hip", "right_hip", 1.0),
    ("thorax", "left_shoulder", "right_shoulder", 0.35),
    ("spine", "root", "thorax", 0.35),
)


def shares(*whole: str, half: tuple[str, ...] = ()) -> Tensor:
    """(22, 1): 1 for points of the kinds `whole`, such as "knee" for both knees, 0.5 for `half`, else 0."""
    return torch.tensor([[(_kind(name) in whole) + (_kind(name) in half) / 2] for name in GOLFPOSE.keypoints])


def _kind(name: str) -> str:
    return name.removeprefix("left_").removeprefix("right_")


#: What turns, about the middle of which points, and the standard deviation in radians about each axis.
_TURNS = (
    (shares("hip", half=("knee",)), ("root",), 0.09),
    (shares(*_UPPER_BODY), ("root",), 0.08),
    (shares("thorax", "neck_base", "head", "shoulder", "elbow", *_HANDS), ("spine",), 0.06),
    (shares("shoulder", half=("elbow",)), ("thorax",), 0.11),
    (shares("head", half=("neck_base",)), ("thorax",), 0.16),
    (shares("elbow", *_HANDS), ("left_shoulder", "right_shoulder"), 0.1),
    (shares(*_CLUB), ("left_wrist", "right_wrist"), 0.14),
)
_ABOVE_THE_FEET = shares("root", "hip", *_UPPER_BODY, half=("knee",))
_LOOSE_M = 0.006 * (1 - shares(*_CLUB)) + 0.016 * shares("elbow", half=("knee", "shoulder"))


def varied(poses: Tensor, times_s: Tensor, strength: Tensor, markers: Tensor) -> Tensor:
    """The poses of other golfers, with other marker sets. NaN stays where it is.

    `times_s` is (batch, frames), and `strength` (batch,) is 0 for no change and about 1 for a large one.
    `markers` (batch,) is the same for the marker set.
    """
    amount = strength[:, None, None, None]

    def drift(points: int = 1) -> Tensor:
        """(batch, frames, points, 3), about as large as `strength`: a lasting part and a slow wave."""
        size = (len(poses), 1, points, 3)
        lasting, wave, frequency, phase = torch.randn(4, *size, device=poses.device)
        swell = torch.sin(4 * frequency * times_s[..., None, None] + 7 * phase)
        return torch.mul(amount, 0.7 * lasting + wave * swell)

    def moved(change: Tensor) -> Tensor:
        # A change that rests on a missing point is left out.
        return poses + change.nan_to_num()

    for members, pivot, spread in _TURNS:
        arms = poses - torch.stack([_point(poses, name) for name in pivot]).mean(dim=0)
        poses = moved(members.to(poses) * _turning(arms, spread * drift()))
    hosel = _point(poses, "hosel")
    roll = normalize(_point(poses, "shaft") - hosel, dim=-1) * 0.35 * drift()[..., :1]
    poses = moved(shares(*_CLUB).to(poses) * _turning(poses - hosel, roll))
    # Else the network would take the golfer's size from that of the club's head, which it cannot trust.
    growth = ((amount > 0) * 0.3 * torch.randn_like(amount)).expm1()
    poses = moved(growth * shares(*_CLUB[2:]).to(poses) * (poses - _point(poses, "hosel")))
    poses = moved(0.025 * _ABOVE_THE_FEET.to(poses) * drift() + _LOOSE_M.to(poses) * drift(poses.shape[2]))

    # How far a marker set is from the release's has nothing to do with how far the style is.
    markers = markers[:, None, None, None]
    marked = markers * (3 * torch.rand_like(amount)).clamp(max=1)
    poses = moved(marked * _marker_offsets(poses))
    for name, one, other, share in _MIDDLES:
        chosen = (amount > 0) & (torch.rand_like(amount) < (1 if name == "root" else share * markers))
        middle = (_point(poses, one) + _point(poses, other)) / 2
        poses = moved(chosen * shares(name).to(poses) * (middle - _point(poses, name)))
    return poses


def _point(poses: Tensor, name: str) -> Tensor:
    """(batch, frames, 1, 3)."""
    return poses[:, :, GOLFPOSE.index(name), None]


def _turning(arms: Tensor, vectors: Tensor) -> Tensor:
    """How `arms` (..., 3) change when rotation vectors (..., 3) turn them: Rodrigues' formula."""
    angle, axis = vectors.norm(dim=-1, keepdim=True), normalize(vectors, dim=-1)
    across = cross(axis, arms)
    change: Tensor = angle.sin() * across + (1 - angle.cos()) * cross(axis, across)
    return change


def _segment_axes(poses: Tensor) -> dict[str, Tensor]:
    """Each segment's forward, left and up, as the rows of (batch, frames, 3, 3)."""

    def toward(start: str, end: str) -> Tensor:
        return normalize(_point(poses, end) - _point(poses, start), dim=-1)

    def axes(left: Tensor, up: Tensor) -> Tensor:
        up = normalize(up, dim=-1)
        forward = normalize(cross(left, up), dim=-1)
        return torch.cat([forward, cross(up, forward), up], dim=-2)

    feet, hips = toward("right_foot", "left_foot"), toward("right_hip", "left_hip")
    shoulders, shaft = toward("right_shoulder", "left_shoulder"), toward("hosel", "shaft")
    vertical = poses.new_tensor([0, 0, 1]).expand_as(shaft)
    segments = {
        "floor": axes(feet, vertical),
        "pelvis": axes(hips, toward("root", "spine") + vertical),
        "chest": axes(shoulders, toward("root", "thorax")),
        # The eyes stay on the ball while the shoulders turn.
        "head": axes(feet + hips, toward("thorax", "head")),
        "club": axes(cross(shaft, toward("heel", "toe_down")), shaft),
    }
    for side in ("left", "right"):
        upper, lower = toward(f"{side}_elbow", f"{side}_shoulder"), toward(f"{side}_elbow", f"{side}_wrist")
        # The elbow's hinge, which a straight arm does not show.
        segments[f"{side}_arm"] = axes(cross(upper, lower) + 0.3 * shoulders, upper)
    return segments


def _marker_offsets(poses: Tensor) -> Tensor:
    """One marker set for each of the batch, nearly the same on the left and the right."""
    axes, offsets = _segment_axes(poses), torch.zeros_like(poses)
    for kind, (segment, *ranges_cm) in _PLACES.items():
        low, high = poses.new_tensor(ranges_cm).T / 100
        place = low + (high - low) * torch.rand(len(poses), 1, 3, device=poses.device)
        for index, name in enumerate(GOLFPOSE.keypoints):
            if _kind(name) == kind:
                side = name.removesuffix(kind)
                own = place * poses.new_tensor([1, -1 if side == "right_" else 1, 1])
                own = own + 0.008 * torch.randn_like(own)
                rows = axes[side + segment if segment == "arm" else segment]
                offsets[:, :, index] = (own[..., None] * rows).sum(dim=-2)
    return offsets
