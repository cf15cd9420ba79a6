"""A release's clips through all that `run` does to a video, as the columns that the evaluator reads."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from golfswing.arrays import Bytes, Ints
from golfswing.cli.progress import with_bar
from golfswing.labels import Labels, clip_slices, concatenate, take
from golfswing.store.release import Release
from golfswing.view.drawing import decode_image
from golfswing_baselines.video.models import Models
from golfswing_baselines.video.pipeline import Estimate, estimate_with
from golfswing_baselines.video.pose2d.inference import NotUpright
from golfswing_baselines.video.source import Pictures
from golfswing_eval.truth.events import USUAL_FPS
from golfswing_eval.truth.frames import CLIP_KEYS, KEYS
from golfswing_schemas.skeleton import GOLFPOSE
from golfswing_schemas.tables import EVENTS


def follow_keypoints(models: Models, release: Release, split: str) -> Labels:
    """The golfer in each picture. `found` marks the points that were seen, and a lost one is NaN."""
    shape = (0, len(GOLFPOSE.keypoints))
    no_points = {"keypoints_2d": np.empty((*shape, 2)), "found": np.empty(shape, bool)}
    parts: list[Labels] = [{"id": np.empty(0, np.int64), "score": np.empty(0), **no_points}]
    for labels, result in _estimates(models, release, split):
        columns: Labels = {"id": labels["id"], "score": np.nan_to_num(result.confidence).mean(axis=1)}
        columns |= {"keypoints_2d": result.keypoints_2d, "found": result.found}
        parts.append(take(columns, ~result.golfer_lost))
    return concatenate(parts)


def find_events(models: Models, release: Release, split: str) -> Labels:
    """A row for each swing that is found. Its `score` is the share of its events that were."""
    keys, events = [], []
    for labels, result in _estimates(models, release, split):
        for swing in result.swings:
            times_s = np.array([swing.events_s[event] for event in EVENTS], np.float64)
            keys.append([labels[key][0] for key in CLIP_KEYS])
            events.append(np.interp(times_s, result.times_s, labels["frame"]).round())
    frames = np.reshape(events, (-1, len(EVENTS)))
    columns: Labels = dict(zip(CLIP_KEYS, np.array(keys, np.str_).reshape(-1, len(CLIP_KEYS)).T, strict=True))
    return columns | dict(zip(EVENTS, frames.T, strict=True)) | {"score": np.isfinite(frames).mean(axis=1)}


def _estimates(models: Models, release: Release, split: str) -> Iterator[tuple[Labels, Estimate]]:
    """For each clip, or each separate picture: the rows that have a picture, and what is found in them."""
    labels, videos = release.arrays(split, ["id", *KEYS, "time_s", "width", "height", "has_image"]), []
    for clip, span in zip(release.clips(split), clip_slices(labels), strict=True):
        rows = span.start + np.flatnonzero(labels["has_image"][span])
        if np.isnan(labels["time_s"][span]).any():
            labels["time_s"][span] = labels["frame"][span] / (clip.facts.get("fps") or USUAL_FPS)
        if len(rows):
            videos += list(rows[:, None]) if clip.stills else [rows]
    release.prepare(clip.shard for clip in release.clips(split) if clip.shard)
    for rows in with_bar(videos, "Following the golfer", len(videos), transient=True):
        own = take(labels, rows)
        size_px = int(own["width"][0]), int(own["height"][0])
        source = Pictures(partial(_picture, release, own["id"]), size_px, own["time_s"] - own["time_s"][0])
        with suppress(NotUpright):  # It has no predictions, which count as misses.
            yield own, estimate_with(models, source, progress=False)


def _picture(release: Release, ids: Ints, index: int) -> Bytes:
    return decode_image(release.image(int(ids[index])))
