"""Videos as editors, converters and stabilisers leave them, made from a sound one with no encoding."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from golfswing.geometry.track import Track
from golfswing_builders.video.frames import shrink
from golfswing_builders.video.reader import Video


@dataclass(frozen=True, eq=False)
class EditedVideo(Video):
    """Frame n shows frame `shown[n]` of `source`, moved by any affine map `maps[n]` (2, 3)."""

    source: Video = None
    shown: np.ndarray = None
    maps: np.ndarray = None

    def grays(self, indices, size_px=None, box=None):
        left, top, right, bottom = box = box or (0, 0, *self.size_px)
        size_px = size_px or (right - left, bottom - top)
        indices = list(indices)
        needed = np.unique(self.shown[indices]).tolist()
        if self.maps is None:
            grays = dict(zip(needed, self.source.grays(needed, size_px, box), strict=True))
            yield from (grays[self.shown[index]] for index in indices)
            return
        # Frames that are moved are all shown, in order.
        for index, whole in zip(indices, self.source.grays(needed), strict=True):
            matrix = self.maps[index] - [(0, 0, left), (0, 0, top)]
            cut = cv2.warpAffine(whole, matrix, (right - left, bottom - top), borderMode=cv2.BORDER_REFLECT)
            yield shrink(cut, size_px)


def edited(video, shown=None, period_s=None, maps=None):
    """The frames `shown` (by default all), evenly stamped `period_s` apart (by default as before)."""
    shown = np.arange(len(video.times_s)) if shown is None else np.asarray(shown)
    times_s = np.arange(len(shown)) * (period_s or video.times_s[1])
    return EditedVideo(
        video.path, replace(video.timeline, times_s=times_s), source=video, shown=shown, maps=maps
    )


def converted(video, ratio):
    """At `ratio` times its frame rate, by dropping or repeating frames as FFmpeg's `fps` filter does."""
    shown = np.rint(np.arange(int((len(video.times_s) - 1) * ratio)) / ratio).astype(int)
    return edited(video, shown, video.times_s[1] / ratio)


def ramped(video, start, stop):
    """At half the rate, but with the frames from `start` to `stop` in slow motion, as a phone exports it."""
    start -= start % 2
    shown = np.r_[0:start:2, start:stop, stop : len(video.times_s) : 2]
    return edited(video, shown, 2 * video.times_s[1])


def wobbling(video, amplitude_px):
    """With a stabiliser's slow sway."""
    maps = np.tile(np.eye(2, 3), (len(video.times_s), 1, 1))
    maps[:, :, 2] = amplitude_px * np.sin(2 * np.pi * video.times_s[:, None] * (0.9, 1.4) + (0, 1))
    return edited(video, maps=maps)


def there_and_back(video, track, offset_s, seconds, drift):
    """A long video and its track, of one swing played forwards and backwards again and again.

    The mocap time of a frame is `(1 + drift)` times its own.
    """
    inside = np.flatnonzero(
        (video.times_s + offset_s >= track.start_s) & (video.times_s + offset_s <= track.end_s)
    )
    period_s, steps = video.times_s[1], len(inside) - 1

    def folded(place):
        return steps - np.abs(place % (2 * steps) - steps)

    long_video = edited(video, inside[folded(np.arange(round(seconds / period_s)))])
    places = folded(np.arange(0, seconds, 1 / track.rate_hz) / (1 + drift) / period_s)
    positions, provenance = track.at(offset_s + (inside[0] + places) * period_s)
    return long_video, Track(positions, provenance, track.rate_hz, 0.0, track.skeleton)
