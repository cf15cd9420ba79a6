"""Offsets that are measured, or refused."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.cases.scenes import ask, track_of, without
from benchmarks.cases.spoiling import edited
from golfswing_builders.simulator import draw_swing, render_frames, write_video
from golfswing_builders.sync import align
from golfswing_builders.video.reader import open_video
from tests.builders.videos import write_video as write_pictures

pytestmark = pytest.mark.slow

SECOND_S = 7.0


@pytest.fixture(scope="module")
def two_swings(clip, tmp_path_factory, store):
    """A 30 Hz video of a swing and, from `SECOND_S`, the golfer's next one; and the tracks of both."""
    second = draw_swing(clip.swing.golfer, 3, clip.swing.club)
    pictures = []
    for swing, length_s in ((clip.swing, SECOND_S), (second, second.duration_s)):
        moving = list(render_frames(swing, clip.camera, np.arange(0, swing.duration_s, 1 / 30)))
        pictures += moving + moving[-1:] * (round(length_s * 30) - len(moving))
    path = write_pictures(
        tmp_path_factory.mktemp("two") / "two.mp4", pictures, 30, options={"preset": "superfast"}
    )
    return open_video(path, None, store), clip.track, track_of(second)


def test_the_offset_is_measured_alike_in_any_thread(clip):
    with ThreadPoolExecutor(2) as pool:
        # A store of frames serves one thread.
        videos = clip.video, replace(clip.video, store=None)
        first, second = pool.map(align, [ask(video, clip.track, clip.camera) for video in videos])
    assert (first.verdict, first.reason, first.camera) == ("passed", "", 0)
    assert first.offset_s == pytest.approx(clip.offset_s, abs=0.00025)
    assert first.confidence > 0.5
    assert first.sync_curve.times_s[np.argmax(first.sync_curve.values)] == pytest.approx(
        clip.offset_s, abs=0.03
    )
    assert (first.offset_s, first.confidence) == (second.offset_s, second.confidence)
    assert (first.sync_curve, first.measured) == (second.sync_curve, second.measured)


def test_a_mocap_clock_that_starts_late_and_a_still_range_to_label(clip):
    track = replace(clip.track, start_s=100)
    answer = align(ask(clip.video, track, clip.camera, span_s=(100, 100.1)))
    assert answer.verdict == "passed"
    assert answer.offset_s == pytest.approx(100 + clip.offset_s, abs=0.0005)


def test_without_a_club_the_body_gives_half_a_frame_but_cannot_confirm_a_swing(clip):
    answer = align(ask(clip.video, without(clip.track), clip.camera))
    assert (answer.verdict, answer.measured.evidence) == ("unchecked", "body")
    assert answer.doubtful.all()
    assert "one swing from the next" in answer.reason
    assert answer.offset_s == pytest.approx(clip.offset_s, abs=0.5 / 60)


def test_a_rolling_shutter_is_used_when_stated_and_found_when_not(clip, tmp_path, store):
    write_video(tmp_path / "phone.mp4", clip.swing, clip.camera, fps=60, offset_s=0.1, readout_ms=14)
    question = ask(open_video(tmp_path / "phone.mp4", None, store), clip.track, clip.camera)
    stated, unstated = align(replace(question, readout_s=(0, 0.014))), align(question)
    assert stated.verdict == "passed"
    assert stated.offset_s == pytest.approx(0.1, abs=0.0005)
    assert unstated.verdict == "failed"
    assert any(f"+{ms} ms from top to bottom" in unstated.reason for ms in (13, 14, 15))


def test_two_like_swings_are_refused_with_both_offsets(clip, two_swings):
    video, first, _ = two_swings
    answer = align(ask(video, first, clip.camera))
    assert (answer.verdict, answer.offset_s) == ("failed", None)
    assert "near_s" in answer.reason
    listed = answer.reason.split(" at ")[1].split(" s")[0].split(", ")
    assert [float(offset) for offset in listed] == pytest.approx([-SECOND_S, 0], abs=0.3)


@pytest.mark.parametrize("which, offset_s", [(1, 0), (2, -SECOND_S)])
def test_near_s_picks_each_swing_of_a_shared_video(clip, two_swings, which, offset_s):
    answer = align(ask(two_swings[0], two_swings[which], clip.camera, near_s=offset_s + 1.2))
    assert answer.verdict == "passed"
    assert answer.offset_s == pytest.approx(offset_s, abs=0.001)


def test_the_offset_of_the_neighbouring_swing_is_refused_with_the_right_one(clip, two_swings):
    answer = align(ask(two_swings[0], two_swings[2], clip.camera, 0.0))
    assert answer.verdict == "failed"
    assert "`offset_s` is 0.0000" in answer.reason
    assert float(answer.reason.split(" at ")[1].split()[0]) == pytest.approx(-SECOND_S, abs=0.001)


def test_a_still_subject_is_unchecked_or_refused(clip, tmp_path):
    write_video(
        tmp_path / "still.mp4", clip.swing, clip.camera, fps=30, offset_s=-2, frames=45, bystander=True
    )
    video, track = open_video(tmp_path / "still.mp4"), track_of(clip.swing, np.full(150, -1.0))
    stated, measured = align(ask(video, track, clip.camera, 0.0)), align(ask(video, track, clip.camera))
    assert (stated.verdict, stated.offset_s, stated.camera, stated.confidence) == ("unchecked", 0, None, 0)
    assert (measured.verdict, measured.offset_s) == ("failed", None)
    assert "moves too little" in measured.reason
    assert "`offset_s`" in measured.reason


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_video_of_a_few_frames_gets_a_verdict(clip, frames):
    video = edited(clip.video, range(frames))
    assert align(ask(video, clip.track, clip.camera, 0.0)).verdict == "unchecked"
    assert align(ask(video, clip.track, clip.camera)).verdict == "failed"
