"""What a build does with the verdicts on its clips. The verdicts themselves are tested in sync/."""

import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing_builders.build import build_release
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.pipeline import read as recordings
from golfswing_builders.pipeline import sync
from golfswing_builders.simulator import draw_golfer, draw_swing, record_markers
from tests.builders.lab import make_lab, save_recipe
from tests.builders.sync.stand_in import stated_alignment

pytestmark = pytest.mark.usefixtures("quick_report")


@pytest.fixture
def recipe(tmp_path):
    recipe = make_lab(tmp_path)
    for trial in recipe["trials"]:
        del trial["accept"]
    return recipe


@pytest.fixture
def build(recipe, tmp_path, monkeypatch):
    """Builds with a (verdict, camera) for each subject. The other turn puts the camera 1 m aside."""

    def run(first, second, *, upright=True, doubtful_from=np.inf):
        def calibrate(*arguments, real=recordings.calibrate_camera):
            found = real(*arguments)
            turned = found.candidates[0].model_copy(update={"translation_m": (1.0, 1.0, 4.0)})
            return (
                replace(found, rejected=(turned,))
                if upright
                else replace(found, candidates=(*found.candidates, turned))
            )

        def align(question):
            verdict, camera = first if "1" in question.video.path.stem else second
            found = stated_alignment(question, verdict, f"why it is {verdict}.", camera)
            return replace(found, doubtful=np.arange(len(found.keep)) >= doubtful_from)

        monkeypatch.setattr(recordings, "calibrate_camera", calibrate)
        monkeypatch.setattr(sync, "align", align)
        return build_release(save_recipe(tmp_path, recipe), tmp_path / "out")

    return run


@pytest.mark.parametrize(
    ("first", "second", "root_x"),
    [
        (("unchecked", None), ("unchecked", None), 160),
        (("passed", 1), ("unchecked", None), 260),
        (("unchecked", 1), ("unchecked", None), 260),
        (("passed", 0), ("unchecked", 1), 160),
    ],
)
def test_the_videos_settle_the_boards_turn_for_every_trial(build, first, second, root_x):
    assert build(first, second).arrays()["keypoints_2d"][:, 0, 0] == pytest.approx(root_x, abs=1e-3)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (("unchecked", None), ("unchecked", None), "origin_px"),
        (("passed", 0), ("passed", 1), "disagree"),
        (("failed", 0), ("failed", 0), "(?s)2 problems.*S1/t1, camera front: why it is failed.*S2/t1"),
    ],
)
def test_what_is_not_settled_stops_the_build(build, tmp_path, first, second, message):
    with pytest.raises(GolfSwingError, match=message):
        build(first, second, upright=False)
    assert not (tmp_path / "out").exists()


def test_the_card_tells_of_an_accepted_clip_and_of_a_weak_pass(build, recipe):
    recipe["trials"][0]["accept"] = {"front": "the light flickered"}
    release = build(("failed", None), ("passed", 0))
    assert [clip.check for clip in release.clips()] == ["accepted", "passed"]
    card = (release.folder / "README.md").read_text(encoding="utf-8")
    assert "the light flickered" in card
    assert "1 of 2 clips passed the check on the body's motion alone" in card


@pytest.mark.parametrize(("first", "words"), [(0, "it has no pictures"), (9, "fastest frames have no")])
def test_doubtful_frames_have_pictures_only_if_the_clip_is_accepted(build, recipe, first, words):
    recipe["trials"][0]["accept"] = {"front": "the overlays fit"}
    release = build(("unchecked", 0), ("unchecked", 0), doubtful_from=first)
    assert [(clip.check, clip.rows, clip.images) for clip in release.clips()] == [
        ("unchecked", 15, 15),
        ("unchecked", 15, first),
    ]
    accepted, withheld = (note for note in release.manifest.notes if "unchecked" in note)
    assert "the overlays fit" in accepted and words in withheld


def test_a_stated_handedness_that_the_motion_contradicts_is_noted(recipe, tmp_path):
    swing = draw_swing(draw_golfer(1, "right"), seed=2)
    write_c3d(tmp_path / "swing.c3d", record_markers(swing, 3))
    del recipe["keypoints"], recipe["splits"]
    recipe["mocap"] = {"marker_set": "golfpose"}
    recipe["subjects"] = {hand: {"handedness": hand} for hand in ("left", "right")}
    recipe["trials"] = [{"subject": hand, "name": "t", "mocap": "swing.c3d"} for hand in ("left", "right")]
    notes = build_release(save_recipe(tmp_path, recipe), tmp_path / "out").manifest.notes
    assert notes == ("trial left/t is labelled left-handed, but its motion is not.",)


def test_a_body_that_lies_on_its_side_is_refused_even_with_no_video(tmp_path):
    path = shutil.copytree(Path(__file__).with_name("y-up"), tmp_path / "lab") / "recipe.toml"
    with pytest.raises(GolfSwingError, match=r"camera .*Up is y for the body.*`axes`"):
        build_release(path)
    recipe = tomllib.loads(path.read_text("utf-8"))
    recipe.setdefault("mocap", {})["axes"] = ["z", "x", "y"]
    release = build_release(save_recipe(path.parent, recipe))
    assert release.arrays()["keypoints_world"][0, 10, 2] == pytest.approx(1.68, abs=1e-3)
    assert release.manifest.up == {"default": "z"}
