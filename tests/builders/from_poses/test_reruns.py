"""Labelling a folder again, and correcting a release that has moved on: nothing is lost by default."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing.store.lineage import are_related
from golfswing_baselines.checkpoints.header import Origin
from golfswing_builders import LabelSettings, correct, release_from_poses, resplit
from golfswing_builders.from_poses.poses import PoseFiles
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE, Provenance
from tests.builders.from_poses.footage import add_video, build, clips_of, poses_of
from tests.commands import command

pytestmark = pytest.mark.slow

KNEE, HEAD = GOLFPOSE.index("left_knee"), GOLFPOSE.index("head")


@pytest.fixture
def videos(tmp_path):
    add_video(tmp_path / "videos", "anna/a.mp4", 0)
    add_video(tmp_path / "videos", "ben/b.mp4", 1)
    return tmp_path / "videos"


@pytest.fixture
def first(videos):
    return build(videos, splits={"validation": ["ben"]})


@pytest.fixture
def task(first, tmp_path):
    """A review of the first version, in which a person has moved a knee in one frame of each video."""
    command("golfswing", "review", "range", "--out", tmp_path / "review", "--frames", 2)
    tree = ElementTree.parse(path := tmp_path / "review/annotations.xml")
    for image in tree.iter("image"):
        image.findall("skeleton/points")[KNEE].set("points", "120.00,95.00")
    tree.write(path)
    return path


def corrected_knees(release):
    labels = release.arrays()
    rows, points = np.nonzero(labels["provenance"] == Provenance.PERSON)
    assert (points == KNEE).all() and (labels["keypoints_2d"][rows, KNEE] == (120, 95)).all()
    return sorted(labels["subject"][rows])


def test_a_rerun_keeps_the_settings_and_the_description_that_it_is_not_given(videos):
    def label(about=None, **settings):
        return release_from_poses(
            videos, "range", keypoints=videos, about=about, settings=LabelSettings(**settings)
        ).manifest

    about = {"authors": ["Example Lab"], "license": "CC BY 4.0"}
    label(about, image_every=4, faces="blur", splits={"test": ["anna"]})
    assert label().version == "1.0.0"
    add_video(videos, "anna/c.mp4", 2)
    second = label({"license": "MIT"}, faces="keep")
    assert (second.authors, second.license) == (("Example Lab",), "MIT")
    assert (second.version, second.image_every, second.faces) == ("1.1.0", 4, "keep")


def test_a_renamed_subject_and_video_keep_their_split_and_corrections(videos, first, task):
    correct(first, task, "1.1.0")
    for file in (videos / "ben").rename(videos / "benjamin").iterdir():
        file.rename(file.with_stem("drive"))
    renamed = build(videos)
    assert renamed.manifest.splits == {"train": ("anna",), "validation": ("benjamin",)}
    assert corrected_knees(renamed) == ["anna", "benjamin"]


@pytest.mark.parametrize(("name", "encoding"), [("same.mp4", {}), ("saved-again.avi", {"codec": "mjpeg"})])
def test_a_copy_with_an_earlier_name_does_not_displace_a_released_video(videos, first, name, encoding):
    add_video(videos, f"adam/{name}", 1, **encoding)
    add_video(videos, "adam/own.mp4", 2)
    assert clips_of(build(videos)) == [("adam", "own", "main"), *clips_of(first)]


@pytest.mark.parametrize(
    ("change", "source", "cause", "kept"),
    [
        (lambda videos: shutil.rmtree(videos / "ben"), None, "lacks videos of range@1.1.0: ben/b", ["anna"]),
        (lambda videos: add_video(videos, "ben/b.mp4", 2), None, "corrected have changed: ben/b", ["anna"]),
        (lambda videos: None, PoseFiles(made_by="a new tool"), "by another tool", ["anna", "ben"]),
    ],
)
def test_what_would_be_lost_needs_a_version_of_the_users_choosing(
    videos, first, task, change, source, cause, kept
):
    correct(first, task, "1.1.0")
    change(videos)
    with pytest.raises(GolfSwingError, match=f"{cause}.*--version"):
        build(videos, source)
    meant = build(videos, source, version="2.0.0")
    assert corrected_knees(meant) == kept
    assert any("of ben/b are only in range@1.1.0" in note for note in meant.manifest.notes) == (
        len(kept) == 1
    )


@pytest.mark.parametrize("corrected_first", [False, True])
def test_corrections_and_a_later_mask_are_both_kept_in_either_order(videos, first, task, corrected_first):
    if corrected_first:
        correct(first, task, "1.0.1")
    add_video(videos, "anna/c.mp4", 2)
    np.save(videos / "anna/a.npy", np.add(poses_of(0), (3, 0, 0)))
    last = build(videos, faces="blur")
    if not corrected_first:
        with pytest.raises(GolfSwingError, match=r"lack what is new in range@1\.1\.0"):
            correct(first, task, "1.2.0")
        last = correct(last, task, "1.2.0")
    labels = last.arrays()
    assert (last.manifest.faces, len(last.clips()), corrected_knees(last)) == ("blur", 3, ["anna", "ben"])
    assert (labels["visibility"][:, HEAD] == 1).all()
    own = labels["trial"] == "a"
    assert labels["keypoints_2d"][own, 1] == pytest.approx(poses_of(0)[:, 1, :2] + (3, 0), abs=1e-4)


def test_a_model_is_known_to_have_seen_a_subject_under_another_name(videos, first):
    origin = Origin(dataset=first.manifest.identity, subjects=("anna",))
    (videos / "anna").rename(videos / "anne")
    moved = build(videos, splits={"test": ["anne", "ben"]})
    assert origin.saw(moved.manifest, "test", ["anne", "ben"]) == ["anne"]


def test_an_older_version_cannot_be_split_into_the_latest_once_faces_are_masked(videos, first):
    resplit(first, {"test": ["ben"]}, "1.1.0")
    resplit(first, {"test": ["anna"]}, "1.2.0")
    build(videos, faces="blur")
    with pytest.raises(GolfSwingError, match=r"lack what is new in range@1\.3\.0"):
        resplit(first, {"test": ["ben"]}, "2.0.0")


def test_a_review_of_a_video_that_was_replaced_is_refused(videos, first, task):
    add_video(videos, "ben/b.mp4", 2, np.add(poses_of(2), (3, 0, 0)))
    with pytest.raises(GolfSwingError, match="other labels than were reviewed"):
        correct(build(videos), task, "1.2.0")


def swap(videos):
    (videos / "anna").rename(videos / "aside")
    (videos / "ben").rename(videos / "anna")
    (videos / "aside").rename(videos / "ben")


def join(videos):
    for file in (videos / "anna").iterdir():
        file.rename(videos / "ben" / file.name)


@pytest.mark.parametrize(
    ("change", "splits"), [(swap, {"train": ("ben",), "validation": ("anna",)}), (join, {"train": ("ben",)})]
)
def test_a_video_that_was_trained_on_stays_in_train_under_any_name(videos, first, change, splits):
    change(videos)
    manifest = build(videos).manifest
    assert manifest.splits == splits
    assert "Now in train, and in another split in range@1.0.0: ben." in manifest.notes


def test_a_subject_who_is_put_back_has_the_old_split_and_corrections(videos, first, task, tmp_path):
    correct(first, task, "1.1.0")
    (videos / "ben").rename(tmp_path / "aside")
    build(videos, version="2.0.0")
    (tmp_path / "aside").rename(videos / "ben")
    back = build(videos)
    assert (back.manifest.splits, corrected_knees(back)) == (first.manifest.splits, ["anna", "ben"])


def test_a_draft_passes_on_its_splits_and_hides_no_loss(videos):
    def draft(**settings):
        release_from_poses(videos, "range", keypoints=videos, settings=LabelSettings(**settings), draft=True)

    draft(splits={"validation": ["ben"]})
    assert build(videos).manifest.splits == {"train": ("anna",), "validation": ("ben",)}
    draft(image_every=4)
    shutil.rmtree(videos / "ben")
    with pytest.raises(GolfSwingError, match=r"lacks videos of range@1\.0\.0"):
        build(videos)


def test_a_lowest_version_keeps_the_mask_and_the_splits(videos):
    first = build(videos, faces="blur", splits={"validation": ["ben"]})
    assert build(videos, out=first.folder).manifest == first.manifest
    lowest = build(videos, version="0.1.0").manifest
    assert (lowest.faces, lowest.splits) == ("blur", first.manifest.splits)


def test_a_rerun_after_a_new_split_does_what_is_asked_and_stays_related(videos, first):
    def label(**settings):
        return release_from_poses(videos, "other", keypoints=videos, settings=LabelSettings(**settings))

    other = resplit(first, {"test": ["ben"]}, "1.0.0", "other")
    assert label().folder == other.folder
    back = label(splits={"validation": ["ben"]}, image_every=4).manifest
    assert are_related(first.manifest.identity, back)
    resplit(first, {"test": ["ben"]}, "1.1.0")
    assert build(videos, splits={"validation": ["ben"]}).manifest.splits == first.manifest.splits


def test_another_skeleton_drops_no_corrections_unasked(videos, first, task):
    correct(first, task, "1.1.0")
    with pytest.raises(GolfSwingError, match=r"another skeleton.*--version"):
        build(videos, skeleton=COCO_17)


def test_a_review_is_taken_back_after_its_videos_were_renamed(videos, first, task):
    swap(videos)
    assert corrected_knees(correct(build(videos), task, "1.2.0")) == ["anna", "ben"]


def test_a_review_taken_back_again_makes_no_old_models_point_a_persons(videos, first, task):
    correct(first, task, "1.1.0")
    np.save(videos / "anna/a.npy", np.add(poses_of(0), (3, 0, 0)))
    assert corrected_knees(correct(build(videos), task, "1.3.0")) == ["anna", "ben"]


@pytest.mark.parametrize("all_checked", [False, True])
def test_a_second_review_of_a_frame_undoes_nothing_of_the_first(first, task, tmp_path, all_checked):
    command("golfswing", "review", "range", "--out", tmp_path / "second", "--frames", 2)
    tree = ElementTree.parse(path := tmp_path / "second/annotations.xml")
    for image in tree.iter("image"):
        image.findall("skeleton/points")[HEAD].set("points", "100.00,20.00")
    tree.write(path)
    labels = correct(correct(first, task, "1.1.0"), path, "1.2.0", all_checked=all_checked).arrays()
    points = labels["keypoints_2d"][labels["check"] == "confirmed"]
    assert points[:, [KNEE, HEAD]].tolist() == [[[120, 95], [100, 20]]] * 2


def test_frames_that_people_found_right_are_theirs_after_new_labels_too(videos, first, tmp_path):
    command("golfswing", "review", "range", "--out", tmp_path / "review", "--frames", 2)
    np.save(videos / "anna/a.npy", np.add(poses_of(0), (3, 0, 0)))
    labels = correct(build(videos), tmp_path / "review", "1.2.0", all_checked=True).arrays()
    theirs = labels["provenance"] == Provenance.PERSON
    assert sorted(labels["subject"][theirs.any(axis=1)]) == ["anna", "ben"]
    np.testing.assert_array_equal(labels["keypoints_2d"][theirs], first.arrays()["keypoints_2d"][theirs])


def test_a_released_video_that_is_there_and_cannot_be_used_is_named_with_the_cause(videos, first):
    (videos / "ben/b.npy").unlink()
    with pytest.raises(GolfSwingError, match=r"lacks videos.*\n.*b\.mp4: it has no pose file"):
        build(videos)


def test_correcting_an_earlier_version_says_that_the_latest_lacks_it(videos, first, task, capsys):
    build(videos, image_every=4)
    correct(first, task, "1.0.1")
    assert "The latest version, range@1.1.0, lacks these corrections" in capsys.readouterr().err
