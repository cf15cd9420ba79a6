import json
import shutil
from fractions import Fraction

import cv2
import numpy as np
import pytest
from huggingface_hub import DatasetCard

from golfswing import open_release
from golfswing.view.drawing import decode_image
from golfswing_builders.build import build_release
from golfswing_builders.report.page import render_report
from golfswing_builders.writing import release as writer
from tests.builders.lab import save_recipe, snapshot, write_calibration, write_markers
from tests.builders.videos import number_of, numbered, write_video
from tests.commands import command

pytestmark = pytest.mark.usefixtures("quick_report")


def test_labels_worked_out_on_paper(build):
    labels = build().arrays("train")
    # The video runs at 50 Hz, and the mocap ends at 0.29 s.
    assert labels["frame"].tolist() == list(range(15))
    assert labels["keypoints_2d"][0, [0, 10, 17, 21]] == pytest.approx(
        np.array([[160, 120], [180, 60], [130, 140], [60, 190]]), abs=1e-4
    )
    assert labels["keypoints_3d"][0, 10] == pytest.approx([0.2, -0.6, 4], abs=1e-6)
    assert np.flatnonzero(labels["visibility"][0]).tolist() == [0, 10, 17, 21]
    assert np.isnan(labels["box_golfer"]).all()  # With no feet, it is not known.


@pytest.mark.parametrize("source", ["variable rate", "slow motion", "pictures"])
def test_each_image_is_labelled_at_its_own_time(lab, recipe, build, source):
    write_markers(lab / "Jane Roe 1.c3d", start_s=1.0, toe_speed=1.0)
    stamps, trial = np.array([0, 1, 2, 4, 5, 6, 7, 9]), recipe["trials"][0]
    pictures = [numbered(frame, (320, 240)) for frame in range(8)]
    trial["offset_s"] = {"front": 0.9567}
    if source == "pictures":
        (lab / "stills").mkdir()
        for stamp, picture in zip(stamps, pictures, strict=True):
            cv2.imwrite(str(lab / f"stills/{stamp + 7}.png"), picture)
        trial["videos"]["front"] = "stills"
    else:
        write_video(lab / "Jane Roe 1.mp4", pictures, 25 if source == "variable rate" else 5, stamps.tolist())
    if source != "variable rate":
        trial["capture_fps"] = {"front": 25}

    release = build()
    labels, times = release.arrays("train"), 0.9567 + stamps[2:7] / 25
    assert labels["frame"].tolist() == [2, 3, 4, 5, 6]
    assert labels["time_s"] == pytest.approx(times)
    assert labels["keypoints_2d"][:, 21, 0] == pytest.approx(60 + 100 * times, abs=1e-3)
    assert [number_of(decode_image(release.image(i))) for i in labels["id"].tolist()] == [2, 3, 4, 5, 6]


def test_sessions_ranges_and_trials_without_video(lab, recipe, build):
    write_calibration(lab / "day2.toml", x_m=0.5)
    write_markers(lab / "third.c3d", frames=40)
    recipe["sessions"] = {
        "day2": {"cameras": {"front": {"calibration": "day2.toml"}}, "keypoints": {"head": []}}
    }
    recipe["trials"].append(
        {"subject": "S1", "name": "t2", "session": "day2", "mocap": "third.c3d", "range_s": [0.1, 0.12]}
    )
    release = build()
    labels = release.arrays("train")
    assert labels["frame"][15:].tolist() == [10, 11, 12]
    assert labels["has_image"].tolist() == [True] * 15 + [False] * 3
    assert labels["keypoints_2d"][[0, 15], 0, 0] == pytest.approx([160, 110], abs=1e-4)
    assert labels["provenance"][[0, 15], 10].tolist() == [1, 0]
    assert release.cameras["day2"]["front"].translation_m == (-0.5, 1, 4)


def test_a_window_on_the_sensor_shifts_the_labels(lab, recipe, build):
    for number in (1, 2):
        write_video(lab / f"Jane Roe {number}.mp4", [numbered(number, (240, 200))] * 3)
    recipe["cameras"]["front"]["window_px"] = [30, 10]
    labels = build().arrays("train")
    assert labels["keypoints_2d"][0, 0] == pytest.approx([130, 110], abs=1e-4)
    assert (labels["width"][0], labels["height"][0]) == (240, 200)


def test_the_same_inputs_give_the_same_bytes_with_no_name_or_path_in_them(
    lab, recipe, build, tmp_path, monkeypatch
):
    monkeypatch.setattr(writer, "render_report", render_report)
    first = snapshot(build("first", workers=1).folder)
    moved = shutil.move(lab, tmp_path / "别处 [2]")
    (moved / "Jane Roe 1.c3d").rename(moved / "renamed.c3d")
    recipe["trials"][0]["mocap"] = "renamed.c3d"
    second = build_release(save_recipe(moved, recipe), tmp_path / "second", workers=3, fresh=True)
    assert snapshot(second.folder) == first
    stored = b"".join(filter(None, first.values()))
    assert not [word for word in (b"Jane Roe", b".c3d", b".mp4", bytes(tmp_path)) if word in stored]


def test_the_cards_header_has_the_licence_and_the_terms_of_access(recipe, build):
    recipe |= {"license": "CC BY-NC 4.0", "access": {"terms": "No resale.", "questions": {"Lab": "text"}}}
    header = DatasetCard.load(build().folder / "README.md").data
    assert (header["license"], header["extra_gated_prompt"]) == ("cc-by-nc-4.0", "No resale.")
    assert header["extra_gated_fields"] == {"Lab": "text"}


def test_a_camera_that_was_calibrated_on_its_wide_pixels_keeps_them(lab, build):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    write_video(lab / "Jane Roe 1.mp4", [numbered(0, (320, 240))], prepare=widen)
    release = build()
    assert decode_image(release.image(int(release.arrays("train")["id"][0]))).shape == (240, 320, 3)


def test_a_shift_moves_the_markers(recipe, build):
    recipe["trials"][0]["shift_m"] = [0.1, 0, 0.2]
    assert build().arrays("train")["keypoints_2d"][0, 0] == pytest.approx([170, 100], abs=1e-4)


def test_ids_survive_new_trials(recipe, build):
    both = build("both").arrays("test")["id"]
    del recipe["trials"][0], recipe["splits"]["train"]
    assert build("one").arrays("test")["id"].tolist() == both.tolist()


def test_a_recipe_as_windows_saves_it(lab, recipe, build, tmp_path):
    clean = build().manifest.fingerprint
    (lab / "sub").mkdir()
    shutil.copy(lab / "Jane Roe 1.c3d", lab / "sub/new.c3d")
    text = (lab / "recipe.toml").read_text().replace('"Jane Roe 1.c3d"', "'sub\\new.c3d'")
    text = text.replace('"HIP"', '"Hip"').replace('"hardware"', '"Hardware"').replace("toe_up", "Toe_Up")
    (lab / "recipe.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert build_release(lab / "recipe.toml", tmp_path / "again").manifest.fingerprint == clean


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


FAULTS = {
    "there is no marker 'HEED'. Did you mean 'HEAD'?": lambda r, lab: r["keypoints"].update(head=["HEED"]),
    "is 64 × 48, but the calibration is for 320 × 240": lambda r, lab: write_video(
        lab / "Jane Roe 2.mp4", [numbered(0)]
    ),
    "does not fit at window_px": lambda r, lab: r["cameras"]["front"].update(window_px=[8, 0]),
    "S1 is in the splits train and test": lambda r, lab: r["splits"]["test"].append("S1"),
    "S2 is in no split": lambda r, lab: r["splits"].pop("test"),
    "Jane Roe 2.c3d: ": lambda r, lab: cut(lab / "Jane Roe 2.c3d"),
    "cut or damaged": lambda r, lab: cut(lab / "Jane Roe 2.mp4"),
    "Jane Roe 1.mp4: no such file": lambda r, lab: (lab / "Jane Roe 1.mp4").unlink(),
    "unknown key 'ofset_s'. Did you mean 'offset_s'?": lambda r, lab: r["trials"][1].update(ofset_s={}),
    "unknown camera 'frnt'": lambda r, lab: r["trials"][1].update(exclude=["frnt"]),
    "no [sessions.day2]": lambda r, lab: r["trials"][1].update(session="day2"),
    "2 trials named 't1'": lambda r, lab: r["trials"].append(r["trials"][0]),
    "the same mocap recording": lambda r, lab: r["trials"][1].update(mocap="Jane Roe 1.c3d"),
    "has no frame in": lambda r, lab: r["trials"][1].update(offset_s={"front": 9}),
    "range_s lies outside": lambda r, lab: r["trials"][1].update(range_s=[5, 6]),
    "mirrors the motion": lambda r, lab: r.update(mocap={"axes": ["x", "z", "y"]}),
    "no keypoint is defined": lambda r, lab: r.pop("keypoints"),
    "'../up' is not allowed": lambda r, lab: r.update(name="../up"),
    "kept for other data": lambda r, lab: r.update(name="golfswing-paper"),
    "which only solve = true uses": lambda r, lab: r["cameras"]["front"].update(hints="clicks.csv"),
    "Did you mean 'coco-17'": lambda r, lab: r.update(skeleton="coco17"),
    "is kept for other data": lambda r, lab: r.update(name="golfswing"),
}


@pytest.mark.parametrize("message", FAULTS)
@pytest.mark.slow
def test_a_mistake_ends_in_one_message_and_writes_no_release(lab, recipe, tmp_path, message):
    FAULTS[message](recipe, lab)
    outcome = command("golfswing-build", "run", save_recipe(lab, recipe), "--out", tmp_path / "new/out")
    assert (outcome.status, outcome.err.count("error: ")) == (1, 1)
    assert message in outcome.err
    # What was made of the videos is kept for the next try, and the user is told where.
    work = tmp_path / "new/out.golfswing-work"
    left = [path for path in tmp_path.rglob("*") if lab not in (path, *path.parents)]
    if left:
        assert str(work) in outcome.err
        assert all(work in path.parents or path in (work, work.parent) for path in left)


def test_a_folder_that_holds_something_else_is_left_alone(lab, recipe):
    path = save_recipe(lab, recipe)
    before = snapshot(lab)
    assert "holds something else" in command("golfswing-build", "run", path, "--out", lab).err
    assert snapshot(lab) == before


def test_the_current_folder_is_refused_before_any_work(lab, recipe, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    assert command("golfswing-build", "run", save_recipe(lab, recipe), "--out", ".").err.startswith(
        "error: . is the current"
    )


def test_a_version_never_changes_unless_it_is_a_draft(lab, recipe, data_home):
    def run(*options):
        return command("golfswing-build", "run", save_recipe(lab, recipe), *options)

    draft = (run("--draft").status, open_release("lab").manifest)
    write_markers(lab / "Jane Roe 1.c3d", lift_m=0.05)
    (data_home / "lab/1.0.0/mine.txt").write_text("my notes")
    assert "mine.txt" in run().err
    (data_home / "lab/1.0.0/mine.txt").unlink()
    assert (draft[0], draft[1].draft, run().status) == (0, True, 0)
    assert open_release("lab").manifest.fingerprint != draft[1].fingerprint

    final = snapshot(data_home)
    assert "built already" in run().err
    (data_home / "lab/1.0.0/npz/test.npz").write_text("damaged")
    assert run().status == 0
    write_markers(lab / "Jane Roe 1.c3d", lift_m=0.06)
    assert "trial/S1/t1/mocap" in run().err
    assert "never changes" in run("--draft").err
    assert snapshot(data_home) == final


def test_split_needs_no_recordings_and_keeps_rows_and_terms(lab, recipe, build, tmp_path):
    recipe["license"] = "lab use only"
    old = build()
    shutil.rmtree(lab)
    assert command("golfswing-build", "split", old.folder, "validation=S2", "--version", "1.1.0").status == 0
    new = open_release("lab")
    assert new.manifest.splits == {"train": ("S1",), "validation": ("S2",)}
    assert (new.manifest.license, new.manifest.redistributable) == ("lab use only", False)
    assert new.manifest.fingerprint != old.manifest.fingerprint
    assert (
        new.table("frames", "validation")
        .drop_columns(["keypoints_2d", "keypoints_3d", "keypoints_world"])
        .equals(old.table("frames", "test").drop_columns(["keypoints_2d", "keypoints_3d", "keypoints_world"]))
    )
    np.testing.assert_equal(new.arrays(), old.arrays())
    for arguments, message in [
        (["test=S9", "--version", "2.0.0"], "'S9', who has no trial"),
        (["a=S1", "b=S1", "--version", "2.0.0"], "in the splits a and b"),
        (["test=S1", "--version", "1.0.0"], "never changes"),
        (["test=S1", "--version", "1.1.0"], "never changes"),
    ]:
        assert message in command("golfswing-build", "split", old.folder, *arguments).err


def test_inspect_tells_mocap_video_and_calibration_apart(lab, recipe):
    def inspect(name):
        assert command("golfswing-build", "inspect", lab / name).status == 0
        return json.loads(command("golfswing-build", "inspect", lab / name, "--json").out)

    mocap = inspect("Jane Roe 1.c3d")
    assert (mocap["rate_hz"], mocap["frames"], mocap["start_s"]) == (100, 30, 0)
    assert mocap["markers"]["Jane Roe:HEAD"] == {"missing": 0, "first_m": pytest.approx([0.2, 0, 1.6])}
    assert (
        inspect("Jane Roe 1.mp4").items()
        >= {"frames": 20, "width": 320, "height": 240, "rate_hz": 50}.items()
    )
    assert "400" in str(inspect("Jane Roe rig.toml"))
