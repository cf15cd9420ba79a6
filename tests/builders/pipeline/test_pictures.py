"""Which frames are decoded, which get a picture, and what it shows."""

import io
import shutil
from contextlib import nullcontext

import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing_builders.pipeline import sync, videos
from golfswing_builders.video import grays
from golfswing_builders.video.scratch import ScratchFile
from tests.builders.jobs.labs import count_decoding, count_work
from tests.builders.lab import card_of, pictures_of, snapshot
from tests.builders.sync.stand_in import stated_alignment
from tests.builders.videos import number_of

pytestmark = pytest.mark.usefixtures("quick_report")


def test_a_video_is_decoded_once_for_its_checks_and_no_raw_frame_is_kept(recipe, build, monkeypatch):
    recipe["trials"].append(recipe["trials"][0] | {"name": "again", "range_s": [0.1, 0.2]})
    decoded, scratch = count_decoding(monkeypatch), io.BytesIO()
    monkeypatch.setattr(videos, "gray_store", lambda: nullcontext(grays.GrayStore(ScratchFile(scratch))))
    assert [clip.images for clip in build(workers=1).clips()] == [6, 15, 15]
    # Then each clip is decoded as far as its last picture, and one picture gives the size of all.
    assert (decoded["Jane Roe 2.mp4"], scratch.getvalue()) == (20 + 15, b"")
    assert decoded["Jane Roe 1.mp4"] <= 20 + 15 + 11 + 6


def test_with_no_room_to_keep_frames_the_release_is_the_same(build, monkeypatch):
    kept = snapshot(build("a/out").folder)
    for name in ("MEMORY_BYTES", "SCRATCH_BYTES"):
        monkeypatch.setattr(grays, name, 300_000)
    assert snapshot(build("b/out").folder) == kept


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


def test_a_release_that_cannot_fit_is_refused_before_its_pictures_are_written(
    lab, recipe, build, monkeypatch
):
    usage = shutil.disk_usage(lab)._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    work = count_work(monkeypatch)
    with pytest.raises(GolfSwingError, match=r"needs about .* has 100.0 kB free.*image_every"):
        build()
    assert work["images"] == 1
