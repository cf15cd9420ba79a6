"""GolfDB (McNally et al., 2019): eight events in each of 1,400 clips. `known_sets.py` has its terms.

A subject is a player, a trial is a clip's id, and the camera is its view. Players recur across the set's four
folds, so all clips are in `test`, and the protocol `fold=N` gives the folds.
"""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt, PositiveInt

from golfswing.labels import MAX_FRAMES
from golfswing_builders.importing.files import Files, folder_of
from golfswing_builders.importing.known import known_content, read_mat
from golfswing_builders.jobs.threads import each
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.video.reader import Video, open_video
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.rows import picture_labels
from golfswing_schemas.base import Label, validate
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import PARTIAL_COPY, Measure
from golfswing_schemas.recipe import DEFAULT_SESSION
from golfswing_schemas.skeleton import Skeleton
from golfswing_schemas.tables import EVENTS, PHASES

CLIPS = 1400
_NO_POINTS = Skeleton(name="golfdb", keypoints=(), sigmas=(), root=(), parts={})
_SIZE_PX, _JPEG_QUALITY = (160, 160), 95
_NOTES = (
    "All clips are in test. The set's four folds are the protocols fold=1 to fold=4.",
    "Clips in slow motion have no times, as the rate at which they were taken is not known.",
)
_Name = Annotated[Label, BeforeValidator(lambda text: text.strip() if isinstance(text, str) else text)]
_Frame = Annotated[int, Field(ge=0, lt=MAX_FRAMES)]


class _Clip(BaseModel):
    id: NonNegativeInt
    youtube_id: str
    player: _Name
    sex: str
    club: str
    view: _Name
    slow: bool
    #: Frames of the YouTube video: the clip's first, the eight events, and the clip's last.
    events: Annotated[
        list[_Frame], BeforeValidator(lambda row: np.ravel(row).tolist()), Field(min_length=10, max_length=10)
    ]
    split: PositiveInt

    @property
    def frames(self) -> int:
        return self.events[-1] - self.events[0] + 1

    @property
    def event_frames(self) -> dict[str, int | None]:
        """Counted from the clip's first frame. Two events that are out of order are both None."""
        at = np.subtract(self.events, self.events[0])
        ordered = (at >= np.maximum.accumulate(at)) & (at <= np.minimum.accumulate(at[::-1])[::-1])
        return {event: int(at[k]) if ordered[k] else None for k, event in enumerate(EVENTS, start=1)}


def read_golfdb(files: Files) -> tuple[Content, bool]:
    """The content, and whether the copy is partial. If some clips have a video, the others are left out."""
    if not files.where.is_dir():
        raise GolfSwingError(
            f"{files.where}: videos cannot be read in a zip. Unpack it, and give the folder."
        )
    if not (tables := files.named(r"golfdb\.mat")):
        raise GolfSwingError(f"{files.where} holds no golfDB.mat. Give the folder with that and videos_160/.")
    table = _read_table(files, tables[0])
    mp4s = files.named(r"[0-9]+\.mp4")
    found = [name for name in mp4s if folder_of(name).lower().endswith("videos_160/")]
    names = {int(name.rpartition("/")[2][:-4]): name for name in found}
    if mp4s and not names:
        raise GolfSwingError(f"{files.where / mp4s[0]}: move the clips into a folder named videos_160.")
    kept = [clip for clip in table if clip.id in names] or table
    filmed = [clip for clip in kept if clip.id in names]

    def read(clip: _Clip) -> Video:
        video = open_video(files.where / names[clip.id])
        if len(video.times_s) != clip.frames:
            raise GolfSwingError(
                f"{video.path} has {len(video.times_s)} frames, and clip {clip.id} of golfDB.mat has "
                f"{clip.frames}. Use the set's own videos_160, or remove this file."
            )
        return video

    videos = dict(zip((clip.id for clip in filmed), each("Reading videos", read, filmed, None), strict=True))
    clips = [_labelled(clip, videos.get(clip.id)) for clip in kept]
    notes = list(_NOTES)
    if len(filmed) < CLIPS:
        held = f"{len(filmed):,} of the {CLIPS:,} clips"
        if not filmed:
            held = f"the events of {len(kept):,} clips, and no videos"
        notes.insert(0, f"{PARTIAL_COPY} it has {held}.")
    if odd := [clip.id for clip in kept if None in clip.event_frames.values()]:
        notes.append(f"Events that the set has out of order are left out, in these clips: {some(odd)}.")
    content = known_content(
        "golfdb",
        [files.sha256(tables[0])],
        [f"{clip.id} {files.sha256(names[clip.id])}" for clip in filmed],
        splits={"test": sorted({clip.player for clip in kept})},
        clips=clips,
        subjects={clip.player: {"sex": clip.sex} for clip in kept},
        swings=[_swing(clip, labelled) for clip, labelled in zip(kept, clips, strict=True)],
        notes=notes,
        skeleton=_NO_POINTS,
        measure=Measure(name="pce"),
    )
    return content, len(filmed) < CLIPS


def _read_table(files: Files, name: str) -> list[_Clip]:
    rows, where = read_mat(files, name).get("golfDB"), files.where / name
    if isinstance(rows, dict):  # A table of one row.
        rows = [rows]
    if not isinstance(rows, list) or not rows:
        raise GolfSwingError(f"{where} has no table named golfDB. Copy it again from its source.")
    clips = [validate(_Clip, row, f"{where}, row {number}") for number, row in enumerate(rows, start=1)]
    seen = set()
    for clip in clips:
        if clip.id in seen or clip.frames < 1:
            fault = "is listed twice" if clip.id in seen else "ends before it starts"
            raise GolfSwingError(f"{where}: clip {clip.id} {fault}. Copy the file again from its source.")
        seen.add(clip.id)
    return clips


def _labelled(clip: _Clip, video: Video | None) -> LabelledClip:
    frames, events = np.arange(clip.frames), clip.event_frames
    labels = picture_labels(
        (clip.player, str(clip.id), clip.view),
        frames,
        video.size_px if video else _SIZE_PX,
        _NO_POINTS,
        "people",
        times_s=video.times_s if video and not clip.slow else np.nan,
        has_image=video is not None,
    )
    edges = [at for event in ("address", "top", "impact", "finish") if (at := events[event]) is not None]
    if len(edges) == len(PHASES):
        edges[-1] += 1  # The finish is the last frame of the follow-through.
        labels["phase"] = np.array(PHASES)[np.searchsorted(edges, frames, "right") % len(PHASES)]
    facts: dict[str, Any] = {"club": clip.club, "slow": clip.slow, "youtube_id": clip.youtube_id}
    if video and clip.frames > 1:
        facts["fps"] = round((clip.frames - 1) / float(video.times_s[-1]), 2)
    return LabelledClip(labels, partial(_pictures, video) if video else None, fold=clip.split, facts=facts)


def _pictures(video: Video) -> Iterator[bytes]:
    return (encode_jpeg(bgr, _JPEG_QUALITY) for bgr in video.frames(range(len(video.times_s))))


def _swing(clip: _Clip, labelled: LabelledClip) -> dict[str, Any]:
    row: dict[str, Any] = {"subject": clip.player, "trial": str(clip.id), "session": DEFAULT_SESSION}
    for event, frame in clip.event_frames.items():
        time_s = np.nan if frame is None else float(labelled.labels["time_s"][frame])
        row |= {f"{event}_frame": frame, f"{event}_s": None if np.isnan(time_s) else time_s}
    return row | {"swing": 1}
