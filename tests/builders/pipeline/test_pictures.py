"""Which frames are decoded, which get a picture, and what it shows."""

import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing import GolfSwingError
from golfswing.geometry.projection import in_image, project
from golfswing.view.drawing import decode_image
from golfswing_builders.pipeline import sync
from golfswing_builders.pipeline.faces import head_outlines, mask_head
from golfswing_builders.video.frames import ROOM_BYTES, FrameStore
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.jobs.labs import add_trial, count_decoding
from tests.builders.lab import snapshot
from tests.builders.sync.scenes import stated_alignment
from tests.builders.videos import number_of, numbered, write_video
from tests.releases import CAMERAS

pytestmark = pytest.mark.usefixtures("quick_report")


def pictures_of(release, split="train"):
    labels = release.arrays(split)
    return [decode_image(release.image(number)) for number in labels["id"][labels["has_image"]].tolist()]


def card_of(release):
    return (release.folder / "README.md").read_text("utf-8")


def test_each_frame_is_decoded_once_even_if_trials_share_its_video(recipe, build, monkeypatch):
    recipe["trials"].append(recipe["trials"][0] | {"name": "again", "range_s": [0.1, 0.2]})
    decoded = count_decoding(monkeypatch)
    assert [clip.images for clip in build().clips()] == [6, 15, 15]
    assert decoded == {"Jane Roe 1.mp4": 20, "Jane Roe 2.mp4": 20}


def test_with_no_room_to_keep_frames_the_release_is_the_same(build, monkeypatch):
    kept = snapshot(build("a/out").folder)
    for kind in ROOM_BYTES:
        monkeypatch.setitem(ROOM_BYTES, kind, 300_000)
    assert snapshot(build("b/out").folder) == kept


@pytest.mark.parametrize("stated", [True, False])
def test_of_a_long_video_only_the_trials_seconds_are_kept(lab, recipe, build, monkeypatch, stated):
    write_video(lab / "Jane Roe 1.mp4", [numbered(frame, (320, 240)) for frame in range(240)], rate=4)
    recipe["cameras"]["front"]["sync"] = "auto"
    recipe["trials"][1:], recipe["splits"], whole = [], {}, []
    if stated:
        recipe["trials"][0]["offset_s"] = {"front": -50}

    def put(store, key, frame, kind, real=FrameStore.put):
        whole.extend([key[1]] if kind == "whole" else [])
        real(store, key, frame, kind)

    def align(clip):
        return stated_alignment(clip, "unchecked", "", None, offset_s=-50.0, times_s=clip.video.times_s - 50)

    monkeypatch.setattr(FrameStore, "put", put)
    monkeypatch.setattr(sync, "align", align)
    assert [number_of(picture) for picture in pictures_of(build())] == [200, 201]
    assert whole == (list(range(186, 216)) if stated else [200, 201])


def test_image_every_thins_the_pictures_and_not_the_labels(recipe, build):
    recipe["image_every"] = 4
    release = build()
    assert release.arrays("train")["frame"].tolist() == list(range(15))
    assert [number_of(picture) for picture in pictures_of(release)] == [0, 4, 8, 12]
    assert [image["frame"] for image in release.coco("train", "golfer").imgs.values()] == [0, 4, 8, 12]
    assert "one frame in 4" in card_of(release)


def test_a_contradicted_frame_keeps_its_row_and_gets_no_picture(build, monkeypatch):
    def align(clip):
        times_s = clip.video.times_s + 0.02 * (np.arange(20) >= 5)  # A frame was dropped, and left no trace.
        return stated_alignment(clip, "passed", "", 0, times_s=times_s, keep=~np.isin(np.arange(20), [4, 5]))

    monkeypatch.setattr(sync, "align", align)
    release = build()
    labels, shown = release.arrays("train"), [0, 1, 2, 3, *range(6, 14)]
    assert labels["time_s"][3:7] == pytest.approx([0.06, 0.08, 0.12, 0.14])
    assert labels["check"].tolist() == 4 * ["confirmed"] + 2 * ["unchecked"] + 8 * ["confirmed"]
    assert [number_of(picture) for picture in pictures_of(release)] == shown
    assert [image["frame"] for image in release.coco("train", "golfer").imgs.values()] == shown
    assert [clip.left_out for clip in release.clips()] == [2, 2]
    assert "4 of 28 rows are not confirmed" in card_of(release)
    assert "4 rows have no picture" in card_of(release)


def test_a_release_that_cannot_fit_is_refused_after_its_first_video(lab, recipe, build, monkeypatch):
    for number in range(3, 9):
        add_trial(lab, recipe, number)
    usage = shutil.disk_usage(lab)._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    decoded = count_decoding(monkeypatch)
    with pytest.raises(GolfSwingError, match=r"needs about .* has 100.0 kB free.*image_every"):
        build(workers=1)
    assert len(decoded) <= 2


@pytest.fixture
def fine_pattern(lab, recipe):
    """Squares of 4 px all over the videos, which any blur wipes out."""
    board = np.indices((240, 320)) // 4
    picture = np.repeat((board.sum(axis=0) % 2 * 200 + 30).astype(np.uint8)[..., None], 3, axis=2)
    for number in (1, 2):
        write_video(lab / f"Jane Roe {number}.mp4", [picture] * (20 + number))
    recipe["faces"] = "blur"


@pytest.mark.usefixtures("fine_pattern")
def test_the_head_is_masked_and_nothing_else(build):
    release = build()
    for picture in pictures_of(release):
        # The head is at (180, 60), and a metre is 100 px.
        assert picture[60 - 20 : 60 + 20, 180 - 20 : 180 + 20].std() < 5
        assert min(picture[100:].std(), picture[:, :140].std(), picture[:20].std()) > 90
    assert release.clips("train")[0].images == 15
    assert "face is masked in every picture. Bystanders" in card_of(release)


@pytest.mark.usefixtures("fine_pattern")
@pytest.mark.parametrize("cause", ["no head", "labels that do not fit"])
def test_where_the_head_cannot_be_placed_there_is_no_picture(recipe, build, monkeypatch, cause):
    if cause == "no head":
        del recipe["keypoints"]["head"]
    else:
        monkeypatch.setattr(sync, "align", lambda clip: stated_alignment(clip, "failed", "Far off.", 0))
    release = build()
    assert not list(release.folder.rglob("frames/*"))
    assert "30 frames have no picture, because the head could not be placed" in card_of(release)


@given(
    st.tuples(st.floats(-1, 3), st.floats(-2.5, 2.5), st.floats(0.5, 2)),
    st.floats(-0.35, 0.35),
    st.sampled_from(["head", "head neck_base", "left_shoulder right_shoulder left_hip right_hip"]),
    st.integers(0, 8),
)
def test_every_point_of_a_head_lies_under_the_mask(place, nod, known, gap):
    """The head is a ball of 24 cm that nods on its neck. The keypoint `head` is its very top."""
    axis = np.array([np.sin(nod), 0, np.cos(nod)])
    points = {"head": 0.32 * axis, "neck_base": 0.07 * axis}
    for side, y in (("left", 0.2), ("right", -0.2)):
        points |= {f"{side}_shoulder": (0, y, 0), f"{side}_hip": (0, y, -0.5)}
    times_s = np.arange(gap + 1) / 100
    walk = np.add(place, np.outer(times_s, (0, 1.5, 0)))
    world = np.full((gap + 1, 22, 3), np.nan)
    for name in known.split():
        world[0, GOLFPOSE.index(name)] = walk[0] + points[name]

    camera = CAMERAS["front"]
    outlines, placed = head_outlines(world, times_s, GOLFPOSE, camera, 0)
    skin = np.random.default_rng(0).normal(size=(200, 3))
    skin = walk[-1] + 0.2 * axis + 0.12 * skin / np.linalg.norm(skin, axis=1, keepdims=True)
    pixels = project(camera, skin)[0]
    seen = np.rint(pixels[in_image(camera.size_px, pixels)]).astype(int).clip(0, (319, 239))
    if placed[-1] and len(seen):
        dots = np.zeros((240, 320, 3), np.uint8)
        dots[seen[:, 1], seen[:, 0]] = 255
        assert cv2.pointPolygonTest(outlines[-1].astype(np.float32), seen[0].tolist(), False) > 0
        assert mask_head(dots, outlines[-1]).max() < 255
    assert placed[-1] or place[0] > 1 or abs(place[1]) > 1
