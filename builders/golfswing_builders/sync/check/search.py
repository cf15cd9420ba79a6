"""The coarse search for a clip's offset: the peaks of the optical flow's match that are worth checking."""

from dataclasses import dataclass, replace

from golfswing_builders.sync import limits
from golfswing_builders.sync.measure.flow import MatchCurve, Peak, match_curve
from golfswing_builders.sync.result import SyncInput
from golfswing_builders.sync.scene import Scene
from golfswing_schemas.camera import Camera


@dataclass(frozen=True, eq=False)
class Search:
    """`curve` is None if no label on the body is in view. `peaks` are the best one and its rivals."""

    scene: Scene
    curve: MatchCurve | None
    peaks: list[Peak]

    @property
    def match(self) -> float:
        return self.peaks[0].match if self.peaks else 0.0

    @property
    def score(self) -> float:
        return self.peaks[0].score if self.peaks else 0.0


def scene_of(clip: SyncInput, camera: Camera, within_s: float = limits.NEAR_S) -> Scene:
    """The part of the trial that is compared with the video: around the labelled span, and within reach."""
    track, guess_s = clip.track, clip.guess_s
    whole = Scene(track, camera, clip.readout_s, (track.start_s, track.end_s))
    scene = _cropped(whole, clip.span_s[0] - limits.MARGIN_S, clip.span_s[1] + limits.MARGIN_S)
    if not scene.in_view:
        return scene
    if clip.offset_s is None and scene.extent_m(scene.body) < 2 * limits.STILL_M:
        scene = whole
    if guess_s is None:
        return scene
    reachable = _cropped(scene, guess_s - within_s, guess_s + within_s + clip.video.times_s[-1])
    return reachable if reachable.in_view else scene


def search(clip: SyncInput, camera: Camera, within_s: float = limits.NEAR_S) -> Search:
    """Try the offsets `within_s` of the stated one or `near_s`; with neither, all that give an overlap."""
    scene, track, guess_s = scene_of(clip, camera, within_s), clip.track, clip.guess_s
    if not scene.in_view:
        return Search(scene, None, [])
    if guess_s is None:
        # Several swings in both recordings may fix an offset that any one of them leaves open.
        whole = replace(scene, span_s=(track.start_s, track.end_s))
        curve = match_curve(clip.video, whole, (track.start_s - clip.video.times_s[-1], track.end_s))
    else:
        curve = match_curve(clip.video, scene, (guess_s - within_s, guess_s + within_s))
    # A moment's overlap at either end of the recordings can match anything.
    needed = max(limits.SOME_MOTION, min(limits.MUCH_MOTION, curve.terms[1].max() / 2))
    peaks = [p for p in curve.peaks() if p.labelled >= needed and p.match >= limits.FAINTEST_FLOW_MATCH]
    return Search(scene, curve, [p for p in peaks if p.score >= limits.RIVAL_PEAK * peaks[0].score])


def _cropped(scene: Scene, start_s: float, end_s: float) -> Scene:
    return replace(scene, span_s=(max(scene.span_s[0], start_s), min(scene.span_s[1], end_s)))
