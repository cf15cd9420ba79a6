"""Frame by frame: videos whose clock or camera is unsteady lose their wrong frames, or are refused."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.cases.scenes import ask, without
from benchmarks.cases.spoiling import converted, edited, ramped, there_and_back, wobbling
from golfswing.geometry.projection import project
from golfswing_builders.sync import Scene, align
from golfswing_builders.sync.check.verdict import check_at_offset
from golfswing_builders.sync.measure.frame_clock import DELAYS_S, delay_probabilities

pytestmark = pytest.mark.slow


def test_a_label_that_enters_the_picture_counts_as_moving(clip):
    """The hosel comes from outside in one step, and then stands still with the rest."""
    positions = clip.track.positions_m[[0, 0, 0]]
    positions[0, clip.track.skeleton.index("hosel")] -= 5 * np.array(clip.camera.rotation[0])
    track = replace(clip.track, positions_m=positions, provenance=clip.track.provenance[:3])
    scene = Scene(track, clip.camera, (0, 0), (track.start_s, track.end_s))
    first, second = np.diff(scene.path_px(track.times_s))
    assert first > clip.camera.size_px[0] / 2 and second == 0


def frame_at(clip, time_s):
    return round((time_s - clip.offset_s) * 60)


def check(clip, video, track=None):
    return align(ask(video, track or clip.track, clip.camera, clip.offset_s))


def errors_px(clip, video, answer):
    """Each frame's worst label, against the time at which its picture was really taken."""
    true_s = clip.video.times_s[video.shown] + clip.offset_s
    labels, truth = (project(clip.camera, clip.track.at(times)[0])[0] for times in (answer.times_s, true_s))
    return np.nan_to_num(np.linalg.norm(labels - truth, axis=-1)).max(axis=1)


def test_frozen_frames_are_left_out_and_the_others_kept(clip):
    shown, at = np.arange(len(clip.video.times_s)), frame_at(clip, clip.swing.top_s - 0.45)
    shown[at : at + 7] = at
    answer = check(clip, edited(clip.video, shown))
    assert answer.verdict == "passed"
    assert not answer.keep[at + 1 : at + 7].any()
    assert (~answer.keep).sum() <= 8
    assert answer.measured.left_out[-1].cause == "repeated"


@pytest.mark.parametrize("before_finish_s, repeats", [(0.28, 6), (0.2, 6), (0.25, -4)])
def test_frames_after_repeats_or_drops_near_the_finish_are_left_out_until_the_labels_hardly_move(
    clip, before_finish_s, repeats
):
    """The shaft is behind the body there, and the body nearly still."""
    count, at = len(clip.video.times_s), frame_at(clip, clip.swing.finish_s - before_finish_s)
    video = edited(clip.video, np.r_[:at, [at] * max(repeats, 0), at - min(repeats, 0) : count].astype(int))
    answer = check(clip, video)
    errors = errors_px(clip, video, answer)
    assert answer.verdict == "passed"
    assert (
        errors[answer.keep].max() <= answer.measured.tolerance_px < errors[at + max(repeats, 0) + 1 :].max()
    )


@pytest.mark.parametrize("after_impact_s", [-0.6, -0.1, 0.15])
def test_no_wrong_frame_ships_after_a_dropped_one(clip, after_impact_s):
    at = frame_at(clip, clip.swing.impact_s + after_impact_s)
    video = edited(clip.video, np.delete(np.arange(len(clip.video.times_s)), at))
    answer = check(clip, video)
    if answer.verdict == "failed":
        assert "dropped" in answer.reason
    else:
        errors = errors_px(clip, video, answer)
        assert errors[answer.keep].max() < 5 < errors.max()


def test_a_dropped_frame_that_the_timestamps_show_costs_nothing(clip):
    shown = np.delete(np.arange(len(clip.video.times_s)), frame_at(clip, clip.swing.top_s - 0.4))
    video = edited(clip.video, shown)
    answer = check(clip, replace(video, timeline=replace(video.timeline, times_s=shown / 60)))
    assert answer.verdict == "passed"
    assert answer.keep.all()


@pytest.mark.parametrize("club", [True, False])
@pytest.mark.parametrize("ratio", [0.6, 1.2])
def test_a_converted_frame_rate(clip, ratio, club):
    answer = check(clip, converted(clip.video, ratio), clip.track if club else without(clip.track))
    assert answer.verdict == "failed"
    assert "original file" in answer.reason


def test_a_slow_motion_ramp(clip):
    answer = check(clip, ramped(clip.video, *(frame_at(clip, clip.swing.impact_s + s) for s in (-0.2, 0.2))))
    assert answer.verdict == "failed"
    assert "original file" in answer.reason


def test_the_slow_part_of_a_ramp_does_not_confirm_the_rest(clip):
    start, stop = (frame_at(clip, clip.swing.impact_s + s) for s in (-0.2, 0.2))
    shown = ramped(clip.video, start, stop).shown
    offset_s = clip.offset_s + start // 2 / 60
    scene = Scene(clip.track, clip.camera, (0, 0), (0, clip.track.end_s))
    assert (
        check_at_offset(ask(edited(clip.video, shown), clip.track, clip.camera), scene, offset_s).verdict
        == "failed"
    )


def test_slow_motion_is_told_its_rate(clip):
    assert "`capture_fps = 60`" in check(clip, edited(clip.video, period_s=1 / 30)).reason


def test_a_stabiliser_that_sways(clip):
    answer = check(clip, wobbling(clip.video, 8))
    assert answer.verdict == "failed"
    assert "background moves" in answer.reason


def test_a_camera_that_is_knocked_near_the_end_loses_those_frames(clip):
    at = frame_at(clip, clip.track.end_s) - 12
    maps = np.tile(np.eye(2, 3), (len(clip.video.times_s), 1, 1))
    maps[at:, 0, 2] = 7
    answer = check(clip, edited(clip.video, maps=maps))
    assert answer.verdict == "passed"
    assert answer.keep[: at - 3].all()
    assert not answer.keep[at : at + 12].any()


def test_drift_is_measured_and_corrected(clip):
    video, track = there_and_back(clip.video, clip.track, clip.offset_s, 12, 400e-6)
    answer = align(ask(video, track, clip.camera, 0.0))
    assert answer.verdict == "passed"
    assert answer.measured.drift_ppm.value == pytest.approx(400, abs=50)
    np.testing.assert_allclose(answer.times_s, video.times_s * (1 + 400e-6), atol=0.0003)


@settings(max_examples=20, deadline=None)
@given(st.integers(10, 40), st.integers(0, 19), st.integers(1, len(DELAYS_S) - 1))
def test_doubt_begins_at_the_break_that_lies_between_good_and_bad_detections(last_good, later, delay):
    evidence, breaks = np.zeros((80, len(DELAYS_S))), np.zeros(80, bool)
    evidence[: last_good + 1, 1:] = -7
    evidence[last_good + 20 :] = np.where(np.arange(len(DELAYS_S)) == delay, 0, -7)
    assert (1 - delay_probabilities(evidence, breaks)[last_good + 12 :, 0] > 0.1).all()
    breaks[jump := last_good + 1 + later] = True
    off = 1 - delay_probabilities(evidence, breaks)[:, 0]
    assert off[:jump].max() < 0.1 < off[jump:].min()
