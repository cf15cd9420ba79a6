"""Each fault is planted in a sound clip, and must be refused with its cause."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.cases.scenes import ask, half_turned, shifted, track_of, without
from benchmarks.cases.spoiling import edited
from golfswing.geometry.track import Track
from golfswing_builders.simulator import draw_golfer, draw_swing
from golfswing_builders.sync import Scene, align
from golfswing_builders.sync.check import verdict as verdicts
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton

pytestmark = pytest.mark.slow


def refusal(question):
    answer = align(question)
    assert (answer.verdict, answer.confidence) == ("failed", 0)
    assert question.video.path.name not in answer.reason
    return answer.reason


def test_a_sound_clip_keeps_its_stated_offset(clip):
    answer = align(
        ask(clip.video, clip.track, clip.camera, clip.offset_s + 0.0001, others={"side": clip.other})
    )
    assert (answer.verdict, answer.offset_s) == ("passed", clip.offset_s + 0.0001)
    assert answer.keep.all()
    np.testing.assert_array_equal(answer.times_s, clip.video.times_s + answer.offset_s)


def test_a_stated_offset_that_would_misplace_the_club_is_refined(clip):
    answer = align(ask(clip.video, clip.track, clip.camera, clip.offset_s + 0.0015))
    assert answer.verdict == "passed"
    assert answer.offset_s == pytest.approx(clip.offset_s, abs=0.00025)


@pytest.mark.parametrize("club", [True, False])
def test_a_hardware_camera_two_frames_late(clip, club):
    track = clip.track if club else without(clip.track)
    reason = refusal(ask(clip.video, track, clip.camera, clip.offset_s - 2 / 60, sync="hardware"))
    assert "frames) late" in reason
    assert 'sync = "auto"' in reason


@pytest.mark.parametrize("error_s", [0.004, 1.0, 9.0])
def test_a_wrong_offset_is_told_the_right_one(clip, error_s):
    reason = refusal(ask(clip.video, clip.track, clip.camera, clip.offset_s + error_s))
    assert "early" in reason
    assert float(reason.split(" at ")[1].split()[0]) == pytest.approx(clip.offset_s, abs=0.0005)


@pytest.mark.parametrize("shift_px, measured", [((15, 0), False), ((0, -15), True), ((-4, 3), True)])
def test_a_bumped_camera(clip, shift_px, measured):
    offset_s = None if measured else clip.offset_s
    reason = refusal(ask(clip.video, clip.track, shifted(clip.camera, shift_px), offset_s))
    assert f"is {np.hypot(*shift_px):.0f} px from the labels" in reason
    assert "bumped" in reason
    assert "`solve = true`" in reason


def test_a_bumped_camera_with_no_club(clip):
    assert "bumped" in refusal(
        ask(clip.video, without(clip.track), shifted(clip.camera, (0, 15)), clip.offset_s)
    )


def test_swapped_cameras(clip):
    reason = refusal(ask(clip.video, clip.track, clip.other, clip.offset_s, others={"front": clip.camera}))
    assert "camera 'front'" in reason
    assert "swapped" in reason


def test_the_video_of_the_golfers_next_swing(clip):
    track = track_of(draw_swing(clip.swing.golfer, 3, clip.swing.club))
    assert "another swing" in refusal(ask(clip.video, track, clip.camera))


def test_the_video_of_another_golfer(clip):
    track = track_of(draw_swing(draw_golfer(5, "left"), 3))
    assert "of another" in refusal(ask(clip.video, track, clip.camera, clip.offset_s))


def test_a_swings_video_paired_with_a_static_trial(clip):
    track = track_of(clip.swing, np.full(300, -1.0))
    assert "another trial" in refusal(ask(clip.video, track, clip.camera, 0.0))


def test_a_camera_that_looks_elsewhere(clip):
    assert "lands in the picture" in refusal(
        ask(clip.video, clip.track, shifted(clip.camera, (2000, 0)), 0.0)
    )


def test_a_video_that_misses_the_mocap(clip):
    assert "misses the" in refusal(ask(clip.video, clip.track, clip.camera, 500.0))


@pytest.mark.parametrize("sixth, verdict", [(3, "passed"), (5, "failed")])
def test_a_faint_outline_counts_only_where_the_shaft_is_unseen(clip, monkeypatch, sixth, verdict):
    def faint(*arguments, real=verdicts.fit_body):
        return replace(real(*arguments), part_matches=np.where(np.arange(6) == sixth, 0.5, 1))

    positions = clip.track.positions_m.copy()
    positions[clip.track.times_s > clip.swing.impact_s + 0.2, GOLFPOSE.index("shaft")] = np.nan
    track = replace(clip.track, positions_m=positions)
    monkeypatch.setattr(verdicts, "fit_body", faint)
    scene = Scene(track, clip.camera, (0, 0), (0, track.end_s))
    finding = verdicts.check_at_offset(ask(clip.video, track, clip.camera), scene, clip.offset_s)
    assert finding.verdict == verdict


def test_a_club_whose_shaft_has_no_labels_is_unchecked_and_its_fast_frames_are_doubtful(clip):
    answer = align(ask(clip.video, without(clip.track, "shaft"), clip.camera, clip.offset_s))
    assert (answer.verdict, answer.camera) == ("unchecked", 0)
    moments_s = np.array([0, clip.swing.top_s, clip.swing.impact_s])
    assert answer.doubtful[np.searchsorted(answer.times_s, moments_s)].tolist() == [False, False, True]


@pytest.mark.parametrize("lacking", ["limbs", "body"])
def test_the_fast_frames_of_a_swing_that_nothing_can_check_are_doubtful(clip, lacking):
    kept = ("left_wrist", "right_wrist") if lacking == "limbs" else ()
    body = [name for name in GOLFPOSE.keypoints if name not in (*GOLFPOSE.names("club"), *kept)]
    answer = align(ask(clip.video, without(clip.track, "shaft", *body), clip.camera, clip.offset_s))
    assert (answer.verdict, answer.measured) == ("unchecked", None)
    moments_s = np.array([0, clip.swing.top_s, clip.swing.impact_s])
    assert answer.doubtful[np.searchsorted(answer.times_s, moments_s)].tolist() == [False, False, True]


def test_with_no_shaft_an_offset_that_the_body_speaks_against_is_doubtful(clip):
    """8 ms, as after a frame dropped at 120 Hz, is too little for the body to refuse."""
    answer = align(ask(clip.video, without(clip.track, "shaft"), clip.camera, clip.offset_s - 0.008))
    assert (answer.verdict, answer.doubtful.all()) == ("unchecked", True)
    assert "dropped frame" in answer.reason


def test_the_video_settles_the_turn_of_a_board_on_the_floor(clip):
    wrong = half_turned(clip.camera, clip.track.positions_m[0, 0] * (1, 1, 0), np.array([0, 0, 1]))
    answer = align(ask(clip.video, clip.track, wrong, cameras=(wrong, clip.camera)))
    assert (answer.verdict, answer.camera) == ("passed", 1)


def test_the_video_overrules_up_is_up_for_a_rolled_camera(clip):
    wrong = half_turned(clip.camera, clip.track.positions_m[0, 0], np.array([1, 0, 0]))
    answer = align(ask(clip.video, clip.track, wrong, clip.offset_s, rejected=(clip.camera,)))
    assert (answer.verdict, answer.camera) == ("passed", 1)


@pytest.mark.parametrize("zoom, degrees", [(1.06, 0), (0.94, 0), (1, 2.5)])
def test_a_zoomed_or_rolled_camera(clip, zoom, degrees):
    centre_px = Scene(clip.track, clip.camera, (0, 0), (0, clip.track.end_s)).centre_px
    maps = np.tile(cv2.getRotationMatrix2D(centre_px, -degrees, zoom), (len(clip.video.times_s), 1, 1))
    answer = align(ask(edited(clip.video, maps=maps), clip.track, clip.camera, clip.offset_s))
    assert answer.verdict == "failed"
    assert "zoomed by" in answer.reason
    assert answer.measured.zoom_percent.value == pytest.approx(100 * (zoom - 1), abs=2)
    assert answer.measured.roll_deg.value == pytest.approx(degrees, abs=0.3)


def test_a_zoom_that_is_likely_but_not_certain_is_doubtful(clip, monkeypatch):
    def loose(*arguments, real=verdicts.fit_shaft):
        """As in a view in which the shaft always points at the body's middle."""
        fit = real(*arguments)
        fit.warp_covariance[2, 2] = (fit.warp[2] / 2.6) ** 2
        return fit

    monkeypatch.setattr(verdicts, "fit_shaft", loose)
    lens = clip.camera.lens.model_copy(
        update={"focal_px": tuple(0.96 * f for f in clip.camera.lens.focal_px)}
    )
    answer = align(ask(clip.video, clip.track, clip.camera.model_copy(update={"lens": lens}), clip.offset_s))
    assert (answer.verdict, answer.doubtful.all()) == ("unchecked", True)
    assert "seems zoomed by +4" in answer.reason


def test_a_skeleton_with_names_of_its_own_and_a_bare_shaft(clip):
    names = [f"p{index}" for index in range(19)]
    skeleton = Skeleton(
        name="own",
        keypoints=names,
        links=[(names[a], names[b]) for a, b in GOLFPOSE.link_indices() if b < 19],
        sigmas=[0.05] * 19,
        root=names[:1],
        parts={"all": {"keypoints": names}},
        implement=names[17:],
    )
    track = Track(clip.track.positions_m[:, :19], clip.track.provenance[:, :19], 100, 0, skeleton)
    answer = align(ask(clip.video, track, clip.camera))
    assert (answer.verdict, answer.measured.evidence) == ("passed", "shaft")
    assert answer.offset_s == pytest.approx(clip.offset_s, abs=0.001)
    bare = replace(track, skeleton=skeleton.model_copy(update={"implement": None}))
    assert "bumped" in refusal(ask(clip.video, bare, shifted(clip.camera, (0, 15)), clip.offset_s))
