"""One recording in two splits, also when it was saved again in another form."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing_builders import resplit
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.recipe.duplicates import (
    PHONE_TOLERANCE,
    mocap_signature,
    refuse_copies,
    thumbnail,
    video_signature,
)
from golfswing_builders.simulator import draw_golfer, draw_swing, record_markers, true_keypoints
from golfswing_builders.video.reader import open_video
from golfswing_schemas.errors import Problems
from tests.builders.videos import numbered, write_video

pytestmark = pytest.mark.usefixtures("quick_report")


def are_one(first, second):
    problems = Problems()
    refuse_copies([first, second], "recording", problems)
    try:
        problems.raise_if_any("")
    except GolfSwingError:
        return True
    return False


@pytest.fixture
def twice(lab, recipe):
    """S2's trial is S1's: cropped, at half the rate, turned, and moved to another place."""
    markers = record_markers(draw_swing(draw_golfer(1), seed=2), 3)
    write_c3d(lab / "first.c3d", markers)
    turned = markers.positions_m[41::2][..., [1, 0, 2]] * (-1, 1, 1) + (1, 2, 0)
    write_c3d(lab / "second.c3d", replace(markers, positions_m=turned, rate_hz=markers.rate_hz / 2))
    del recipe["keypoints"], recipe["cameras"]
    recipe["mocap"] = {"marker_set": "golfpose"}
    recipe["trials"] = [
        {"subject": subject, "name": "t", "mocap": f"{name}.c3d"}
        for subject, name in (("S1", "first"), ("S2", "second"))
    ]


@pytest.mark.usefixtures("twice")
def test_mocap_that_was_saved_again_is_refused_by_build_and_by_split(recipe, build):
    with pytest.raises(GolfSwingError, match="trial S1/t and trial S2/t are the same mocap recording"):
        build()
    recipe["splits"] = {"train": ["S1", "S2"]}
    with pytest.raises(GolfSwingError, match="trial S1/t and trial S2/t are the same mocap recording"):
        resplit(build(), {"test": ["S2"]}, "2.0.0")


@pytest.mark.parametrize("seed", range(4))
def test_a_golfers_next_swing_is_another_recording(seed):
    first, second = (draw_swing(draw_golfer(seed), seed=number) for number in (1, 2))

    def signature(split, swing, rate_hz):
        return mocap_signature(
            split, split, true_keypoints(swing, np.arange(0, swing.duration_s, 1 / rate_hz))
        )

    assert not are_one(signature("train", first, 200), signature("test", second, 200))
    assert are_one(signature("train", first, 200), signature("test", first, 59.94))


def test_a_video_that_was_encoded_again_is_refused(lab, build):
    write_video(
        lab / "Jane Roe 2.mp4", [numbered(frame, (320, 240)) for frame in range(3, 23)], codec="mpeg4"
    )
    with pytest.raises(GolfSwingError, match=r"S1/t1, camera front, and trial S2/t1, .* are the same video"):
        build()


@pytest.mark.parametrize("offset_s", [-0.2, -0.3])
def test_one_file_may_be_shared_only_by_its_separate_parts_even_if_nothing_moves(
    lab, recipe, build, offset_s
):
    write_video(lab / "Jane Roe 1.mp4", [numbered(0, (320, 240))] * 30)
    recipe["trials"][1] |= {"videos": recipe["trials"][0]["videos"], "offset_s": {"front": offset_s}}
    if offset_s == -0.3:
        assert build().arrays()["frame"].tolist() == list(range(30))
    else:
        with pytest.raises(GolfSwingError, match="are the same video"):
            build()


def signature_of(split, video, frames, **options):
    return video_signature(split, split, np.array([*map(thumbnail, video.grays(frames))]), **options)


@pytest.mark.parametrize("name", ["indoors", "side"])
def test_real_video_is_known_again_at_another_size(samples, tmp_path, name):
    video, frames = open_video(samples / f"footage/unlabelled/{name}.mp4"), range(0, 120, 2)
    size_px = [int(0.3 * side) * 2 for side in video.size_px]
    smaller = [cv2.resize(frame, size_px, interpolation=cv2.INTER_AREA) for frame in video.frames(frames)]
    copy = open_video(
        write_video(tmp_path / "copy.mp4", smaller, options={"crf": "26", "preset": "veryfast"})
    )
    pair = ("train", video, frames), ("test", copy, range(60))
    assert are_one(*(signature_of(*one, tolerance=PHONE_TOLERANCE) for one in pair))


def test_real_video_is_known_again_when_cut_shrunk_and_compressed(samples, tmp_path):
    video = open_video(samples / "video/golf.mp4")
    smaller = [
        cv2.resize(frame, (240, 334), interpolation=cv2.INTER_AREA) for frame in video.frames(range(70, 190))
    ]
    copy = open_video(
        write_video(tmp_path / "copy.mkv", smaller, options={"crf": "30", "preset": "veryfast"})
    )
    assert are_one(signature_of("train", video, range(264)), signature_of("test", copy, range(120)))
    assert not are_one(signature_of("train", video, range(60)), signature_of("test", copy, range(120)))
