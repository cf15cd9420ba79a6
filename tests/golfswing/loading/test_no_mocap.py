"""Releases whose labels were made in the pictures."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image
from rerun.chunk import RrdReader

from golfswing import GolfSwingError
from golfswing.maintenance.comparison import differences
from golfswing.maintenance.verification import verify
from golfswing_builders.video.reader import open_video
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.release import write_release
from golfswing_builders.writing.rows import picture_labels
from golfswing_schemas.manifest import About
from golfswing_schemas.skeleton import COCO_17, Provenance
from tests.commands import command
from tests.releases import make_footage


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    made = {kind: make_footage(tmp_path_factory.mktemp(kind), kind) for kind in ("points", "boxes", "events")}
    return made | {"model": make_footage(tmp_path_factory.mktemp("model"), "points", "model")}


@pytest.mark.parametrize(("kind", "part"), [("points", "person"), ("boxes", "ball")])
def test_every_person_is_an_object_and_an_empty_picture_has_none(footage, kind, part):
    objects = footage[kind].objects("test", ["frame"])
    assert objects["frame"].tolist() == [0, 1, 1, 2, 2, 3]
    assert objects[f"ignored_{part}"].tolist() == [False, False, False, False, True, False]
    np.testing.assert_array_equal(objects[f"box_{part}"][:, 0], [10, 10, 210, 10, 210, np.nan])
    found = footage[kind].coco("test").anns.values()
    assert [(one["bbox"][0], one["iscrowd"]) for one in found] == [
        (10, 0),
        (10, 0),
        (210, 0),
        (10, 0),
        (210, 1),
    ]


def test_a_frame_that_a_model_left_unlabelled_is_ignored(footage):
    objects = footage["model"].objects("test")
    assert (objects["ignored_person"][-1], objects["box_person"][-1].tolist()) == (True, [0, 0, 320, 240])
    assert "model-labelled" in footage["model"].manifest.identity


def test_each_point_says_who_made_it_and_whether_it_is_hidden(footage):
    for kind, maker in (("points", Provenance.PERSON), ("model", Provenance.MODEL)):
        labels = footage[kind].arrays("test")
        assert labels["visibility"][0, :4].tolist() == [2, 0, 1, 2]
        assert labels["provenance"][0, :4].tolist() == [maker, 0, maker, maker]
        assert ("confidence" in labels) == (kind == "model")


def test_a_release_says_what_it_lacks(footage, tmp_path):
    with pytest.raises(GolfSwingError, match=r"Lifting needs 2D keypoints.* It has pictures, swing events\."):
        footage["events"].require("keypoints_2d", "Lifting")
    with pytest.raises(GolfSwingError, match="no calibration of the camera 'phone'"):
        footage["points"].camera("default", "phone")
    for layout in ("coco", "yolo"):
        assert (
            "needs boxes"
            in command(
                "golfswing", "export", footage["events"].folder, "--format", layout, "--out", tmp_path
            ).err
        )
    assert footage["boxes"].arrays(columns=["keypoints_2d"])["keypoints_2d"].shape == (8, 0, 2)


@pytest.mark.parametrize("kind", ["points", "boxes", "events", "model"])
def test_a_child_holds_the_same_labels_and_knows_its_parent(footage, kind, tmp_path):
    parent = footage[kind]
    content = Content.child_of(parent, About(name="child", version="2.0.0"), parent.manifest.source)
    child = write_release(content, tmp_path, parent=parent)
    assert verify(child).whole
    assert child.manifest.fingerprint == parent.manifest.fingerprint
    assert [one.name for one in child.manifest.lineage] == ["child", parent.manifest.name]
    if kind == "events":
        changed = replace(content, swings=[swing | {"top_frame": 0} for swing in content.swings])
    else:
        changed = replace(content, clips=[replace(clip, others=None) for clip in content.clips])
    assert changed.fingerprint() != parent.manifest.fingerprint


def test_diff_sees_further_people_and_events(footage, tmp_path):
    for kind, line in (
        ("points", "clip S2/t1/phone: further people or objects changed"),
        ("events", "swing S2/t1/1: changed"),
    ):
        parent = footage[kind]
        content = Content.child_of(parent, About(name="child", version="2.0.0"), parent.manifest.source)
        swings = [*content.swings[:1], *(swing | {"top_frame": 0} for swing in content.swings[1:])]
        changed = replace(
            content, clips=[content.clips[0], replace(content.clips[1], others=None)], swings=swings
        )
        assert list(differences(parent, write_release(changed, tmp_path / kind, parent=parent))) == [line]


def test_show_draws_every_box_in_a_video_and_in_rerun(footage, tmp_path):
    for suffix in ("mp4", "rrd"):
        assert (
            command("golfswing", "show", footage["boxes"].folder, "--out", tmp_path / f"a.{suffix}").status
            == 0
        )
    picture = next(open_video(tmp_path / "a.mp4").frames([1])).astype(int)
    for left in (10, 210):  # The picture is three times its size, and a box is yellow.
        blue, green, red = picture[180, 3 * left + 1]
        assert min(green, red) > blue + 60
    assert any(chunk.entity_path.endswith("/boxes") for chunk in RrdReader(tmp_path / "a.rrd").stream())


@pytest.mark.parametrize("comment_bytes", [2, 5000])
def test_rerun_gets_a_picture_upright_wherever_its_exif_tag_lies(tmp_path, comment_bytes):
    upright, file, tags = np.zeros((60, 40), np.uint8), io.BytesIO(), Image.Exif()
    upright[:16, 24:], tags[ExifTags.Base.Orientation] = 255, 6
    Image.fromarray(np.rot90(upright)).save(file, "JPEG", exif=tags)
    comment = b"\xff\xfe" + comment_bytes.to_bytes(2, "big").ljust(comment_bytes)
    jpeg = file.getvalue()[:2] + comment + file.getvalue()[2:]
    labels = picture_labels(("S1", "t", "c"), [0], (40, 60), COCO_17, "people")
    clips = [LabelledClip(labels, [jpeg].__iter__, stills=True)]
    release = make_footage(tmp_path / "r", clips=clips, splits={"train": ["S1"]}, skeleton=COCO_17)
    assert command("golfswing", "show", release.folder, "--out", tmp_path / "a.rrd").status == 0
    (chunk,) = (one for one in RrdReader(tmp_path / "a.rrd").stream() if one.entity_path.endswith("/image"))
    (row,) = chunk.to_record_batch().to_pylist()
    shown = Image.open(io.BytesIO(bytes(row["EncodedImage:blob"][0])))  # Pillow, like Rerun, does not turn.
    np.testing.assert_array_equal(np.array(shown.convert("L")) > 127, upright > 127)
