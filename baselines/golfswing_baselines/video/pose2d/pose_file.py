"""The golfer in another tool's pose file, tested against what mobile-pose sees in a few of the frames.

A file does not say in what order its points are, how large its picture was, whether its frames count from 0,
or who the golfer is. One comparison tests all of these.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.geometry.projection import in_image
from golfswing.posefiles import Poses, point_mapping
from golfswing.posefiles.layouts import LIMB_JOINTS
from golfswing.posefiles.reading import only_reading, possible_readings
from golfswing_baselines.data.parts import HOSEL, SHAFT
from golfswing_baselines.models.mobile_pose.crops import golfer_height
from golfswing_baselines.video.pose2d.people import Person
from golfswing_baselines.video.pose2d.temporal_smoothing import SURE, USABLE, Track2D
from golfswing_baselines.video.source import Source
from golfswing_schemas.errors import GolfSwingError, naming
from golfswing_schemas.skeleton import GOLFPOSE

#: Everyone whom mobile-pose finds in a BGR picture.
FindPeople = Callable[[Bytes], Sequence[Person]]

#: The frames compared: this many spread over the video, and as many where the person moves fastest.
_FRAMES = 4
_MOST_TRACKS, _FEWEST_JOINTS = 5, 4
#: An error is the limb joints' mean distance, in heights of the person. No joint adds more than this.
_FAR = 0.25
#: Two good models differ by less than this.
_AGREED = 0.1
#: A correction shows a fault in the file if it brings the error below this share of it, minus this margin.
_BETTER, _MARGIN = 0.6, 0.01
#: A tool that smooths its points lags behind a fast movement, by up to this long.
_LAG_S = 0.05
#: Poses that are early or late are noticed up to this many frames.
_LONGEST_SHIFT = 600
#: The confidence in a club that is plainly there.
_CLEAR_CLUB = 0.75
_OUR_LIMBS = point_mapping(GOLFPOSE.keypoints, LIMB_JOINTS)
_SAME_VIDEO = "Give the video that the poses were made from"


@dataclass(frozen=True, eq=False)
class _Reference:
    """The people whom mobile-pose found, with a row for each, in the order of their frames."""

    frame: Ints
    #: (N, 12, 2), NaN where unsure.
    limbs: Floats
    height_px: Floats
    club_confidence: Floats

    def errors(self, limbs: Floats) -> Floats:
        """(N,): how far each is from its own pose of `limbs` (N, 12, 2). NaN with too few shared joints."""
        apart = np.linalg.norm(limbs - self.limbs, axis=-1) / self.height_px[:, None]
        count = np.isfinite(apart).sum(axis=1)
        return np.where(count >= _FEWEST_JOINTS, np.nansum(apart.clip(max=_FAR), 1) / count.clip(1), np.nan)

    def frame_errors(self, limbs: Floats) -> Floats:
        """For each frame compared, the error to the nearest person. `limbs` is (N, 12, 2)."""
        errors = self.errors(limbs)
        return errors[self.lowest_rows(errors)]

    def lowest_rows(self, values: Floats) -> Ints:
        """For each frame compared, the row of the person with the lowest of `values` (N,). NaN is highest."""
        return np.lexsort((values, self.frame))[np.unique(self.frame, return_index=True)[1]]


def track_in_file(path: Path, source: Source, find_people: FindPeople, layout: str | None = None) -> Track2D:
    """The golfer's 22 points. One that the layout lacks is a mean of others, or is left to the lifter."""
    poses, rows, tested = golfer_in_file(path, source, find_people, layout)
    with naming(path):
        poses.require_points_of(LIMB_JOINTS)
    if not tested:
        warnings.warn(
            f"{path} could not be compared with the video, as mobile-pose finds nobody there. "
            "Check the overlay.",
            stacklevel=2,
        )
    return track_of(poses, rows, source)


def track_of(poses: Poses, rows: Ints, source: Source) -> Track2D:
    """One person's `rows` of a pose file, in the 22 points."""
    direct = np.array(point_mapping(poses.names, GOLFPOSE.keypoints).kinds) == "direct"
    points, confidence = poses.by_frame(rows, GOLFPOSE.keypoints, len(source.times_s))
    points[confidence < USABLE] = np.nan
    return Track2D.of(points, confidence, direct & in_image(source.size_px, points) & (confidence >= SURE))


def golfer_in_file(
    path: Path, source: Source, find_people: FindPeople, layout: str | None = None
) -> tuple[Poses, Ints, bool]:
    """The reading of a file that fits the video, the golfer's rows of it, and whether that could be tested.

    Raises `GolfSwingError`, with the likely cause, if no reading fits.
    """
    count = len(source.times_s)
    with naming(path):
        written = possible_readings(path, source.size_px, layout, count)
        readings = [one.counted_from(first) for one in written for first in one.first_numbers(count)]
        has_limbs = point_mapping(written[0].names, LIMB_JOINTS).named("direct")
        reference = (
            _reference(source, _frames_to_compare(readings[0], count), find_people) if has_limbs else None
        )
        errors = [_error(poses, reference, count) for poses in readings] if reference else [np.nan]
        if reference is None or np.isnan(errors[0]):
            poses = only_reading(written, source.size_px)
            poses = poses.counted_from(poses.first_numbers(count)[0])
            return poses, poses.joined(poses.tracks), False
        # The likelier reading stands, unless another fits clearly better.
        fitting = np.array(errors) <= min(np.nanmin(errors) + _MARGIN / 2, 1.5 * _AGREED)
        poses = readings[int(fitting.argmax())]
        tracks = poses.tracks[:_MOST_TRACKS]
        limbs = [_limbs(poses, track, count) for track in tracks]
        agreed = [_median(reference.frame_errors(own[reference.frame])) for own in limbs]
        nearest = int(np.argmin(np.nan_to_num(agreed, nan=np.inf)))
        _refuse_faults(limbs[nearest], reference, source, poses.layout)
        golfers = [t for t, own in zip(tracks, limbs, strict=True) if not _is_bystander(own, reference)]
        if not golfers:
            raise GolfSwingError("its poses are of another person than the one who holds the club.")
        return poses, poses.joined(golfers + poses.tracks[_MOST_TRACKS:]), True


def _limbs(poses: Poses, rows: Ints, count: int) -> Floats:
    points, confidence = poses.by_frame(rows, LIMB_JOINTS, count)
    return np.where(confidence[..., None] >= USABLE, points, np.nan)


def _frames_to_compare(poses: Poses, count: int) -> list[int]:
    """Frames of each person. Only those with fast movement can show that the poses are early or late."""
    chosen: set[int] = set()
    for place, track in enumerate(poses.tracks[:_MOST_TRACKS]):
        frames = np.sort(poses.frame[track])
        wanted = 2 if place else _FRAMES
        chosen |= set(frames[((np.arange(wanted) + 0.5) / wanted * len(frames)).astype(int)].tolist())
    steps = np.linalg.norm(np.diff(_limbs(poses, poses.tracks[0], count), axis=0), axis=-1)
    speed = np.nan_to_num(np.minimum(steps[:-1], steps[1:])).sum(axis=1)
    for _ in range(_FRAMES):
        if speed.any():
            fastest = int(speed.argmax())
            chosen.add(fastest + 1)
            speed[max(fastest - 1, 0) : fastest + 2] = 0
    return sorted(chosen)


def _reference(source: Source, frames: list[int], find_people: FindPeople) -> _Reference | None:
    pictures = zip(frames, source.frames(frames), strict=True)
    found = [(frame, person) for frame, picture in pictures for person in find_people(picture)]
    if not found:
        return None
    points = np.array([person.points for _, person in found])
    confidence = np.array([person.confidence for _, person in found])
    return _Reference(
        np.array([frame for frame, _ in found]),
        _OUR_LIMBS.points(np.where(confidence[..., None] >= SURE, points, np.nan)),
        golfer_height(points).clip(1),
        confidence[:, [SHAFT, HOSEL]].min(axis=1),
    )


def _error(poses: Poses, reference: _Reference, count: int) -> float:
    """The mean error of the person in a reading who fits best."""
    tracks = (_limbs(poses, track, count)[reference.frame] for track in poses.tracks[:_MOST_TRACKS])
    return float(np.fmin.reduce([_mean(reference.frame_errors(limbs)) for limbs in tracks]))


def _refuse_faults(limbs: Floats, reference: _Reference, source: Source, layout: str) -> None:
    """Refuse poses (frames, 12, 2) that fit far better once changed, or that fit in no way."""
    own = limbs[reference.frame]
    errors = reference.frame_errors(own)
    faults = [
        (better, fault)
        for changed, fault in _corrections(own, reference, source.size_px)
        if _explains(better := _median(reference.frame_errors(changed)), _median(errors))
    ]
    if shift := _shift(limbs, reference, source.times_s):
        when = f"{abs(shift)} frames {'late' if shift > 0 else 'early'}"
        moved = reference.frame_errors(limbs[(reference.frame + shift).clip(0, len(limbs) - 1)])
        faults.append((_median(moved), f"its poses are about {when}. {_SAME_VIDEO}, with the same start."))
    if faults:
        # A change with more freedom, which comes later, fits a little better even where it is not the cause.
        least = np.fmin.reduce([error for error, _ in faults])
        raise GolfSwingError(next(fault for error, fault in faults if not error > least + _MARGIN))
    if _median(errors) > _AGREED:
        order = "its points' names" if layout == "named" else f"the order of its points, read as {layout}"
        raise GolfSwingError(
            f"its poses do not lie on the golfer in the video. {_SAME_VIDEO}, and check {order}."
        )


def _shift(limbs: Floats, reference: _Reference, times_s: Floats) -> int:
    """By how many frames the poses (frames, 12, 2) are clearly late, or 0. Only moving joints can show it."""
    apart = np.linalg.norm(limbs[reference.frame] - reference.limbs, axis=-1) / reference.height_px[:, None]
    travel = np.fmax.reduce(limbs) - np.fmin.reduce(limbs)
    moving = np.argsort(-np.nan_to_num(np.linalg.norm(travel, axis=-1)))[:_FEWEST_JOINTS]
    rows = reference.lowest_rows(reference.errors(limbs[reference.frame]))
    if len(limbs) < 2 or np.isnan(apart[rows][:, moving]).all():
        return 0
    longest = min(len(limbs) // 2, _LONGEST_SHIFT)
    shifts = np.arange(-longest, longest + 1)
    shifted = limbs[(reference.frame[rows] + shifts[:, None]).clip(0, len(limbs) - 1)]
    moved = np.linalg.norm(shifted - reference.limbs[rows], axis=-1) / reference.height_px[rows, None]
    moved = np.where(np.isnan(moved + apart[rows]), apart[rows], moved)[..., moving]
    means = np.nanmean(moved.clip(max=_FAR), axis=(1, 2))
    lagging = np.abs(shifts) <= max(1, _LAG_S / np.median(np.diff(times_s)))
    return int(shifts[means.argmin()]) if _explains(means.min(), means[lagging].min()) else 0


def _corrections(
    limbs: Floats, reference: _Reference, size_px: tuple[int, int]
) -> Iterator[tuple[Floats, str]]:
    """Poses (N, 12, 2) with each common mistake undone, and that mistake in words."""
    size = np.array(size_px)
    for exchanged in (limbs[..., ::-1], (limbs / size)[..., ::-1] * size):
        yield exchanged, "its x and y are exchanged, as MoveNet gives them. Save x first."
    other_side = limbs[:, np.arange(len(LIMB_JOINTS)) ^ 1]
    yield other_side, "its left and right are exchanged. Left is the person's own left."
    for mirrored in (other_side, limbs):
        yield mirrored * (-1, 1) + (size[0] - 1, 0), f"its poses are of a mirrored picture. {_SAME_VIDEO}."
    yield limbs * (1, -1) + (0, size[1] - 1), "its y points up. Count pixels down from the picture's top."
    # In each frame, the person who most plainly holds a club.
    rows = reference.lowest_rows(-reference.club_confidence)
    shared = (limbs[rows] > 0).all(axis=-1) & np.isfinite(reference.limbs[rows, :, 0])
    if shared.any():
        scale = np.median(reference.limbs[rows][shared] / limbs[rows][shared], axis=0).clip(1e-3)
        width, height = size / scale
        fault = f"its poses are of a picture of another size or crop, about {width:.0f} × {height:.0f}"
        yield limbs * scale, f"{fault}, and the video is {size[0]} × {size[1]}. {_SAME_VIDEO}, or scale them."


def _explains(changed: float, error: float) -> bool:
    return changed < min(_BETTER * error - _MARGIN, _AGREED)


def _is_bystander(limbs: Floats, reference: _Reference) -> bool:
    """Whether, in most frames of these poses, someone else plainly holds a club and this person does not."""
    errors, votes = reference.errors(limbs[reference.frame]), []
    for frame in np.unique(reference.frame[np.isfinite(errors)]):
        here = reference.frame == frame
        clubs, same = reference.club_confidence[here], errors[here] < 2 * _AGREED
        votes.append(clubs[~same].max(initial=0) >= _CLEAR_CLUB and clubs[same].max(initial=0) < SURE)
    return 2 * sum(votes) > len(votes)


def _mean(errors: Floats) -> float:
    return float(np.nanmean(errors)) if np.isfinite(errors).any() else np.nan


def _median(errors: Floats) -> float:
    return float(np.nanmedian(errors)) if np.isfinite(errors).any() else np.nan
