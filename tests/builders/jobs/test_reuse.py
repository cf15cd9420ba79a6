"""What a new version takes from an earlier one, and what it must not."""

import os
import shutil

import cv2
import pytest

from golfswing import GolfSwingError
from golfswing.maintenance.verification import verify
from golfswing_builders.build import build_release
from golfswing_builders.jobs import cache
from golfswing_builders.pipeline import sync
from golfswing_builders.writing import release as writer
from golfswing_builders.writing.resplit import resplit
from tests.builders.jobs.labs import IMAGES_PER_CLIP, add_trial, count_work, lab_of, no_report
from tests.builders.lab import save_recipe, snapshot, write_calibration, write_markers
from tests.builders.videos import numbered, write_video

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def quick_report(monkeypatch):
    monkeypatch.setattr(writer, "render_report", no_report)


@pytest.fixture
def recipe(tmp_path):
    return lab_of(tmp_path, 2)


@pytest.fixture
def build(recipe, tmp_path):
    def run(version, out=None, **options):
        return build_release(save_recipe(tmp_path, recipe | {"version": version}), out, **options)

    return run


def shards(release):
    return {clip.trial: release.folder / clip.shard for clip in release.clips()}


def shared(old, new):
    return [trial for trial, path in shards(old).items() if path.samefile(shards(new)[trial])]


def damage(path):
    """In place, with the same size and time, as a failing disk would."""
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(status.st_size // 2)
        file.write(b"damage")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_an_added_trial_is_all_that_is_done(recipe, build, tmp_path, monkeypatch, data_home):
    old = build("1.0.0")
    add_trial(tmp_path, recipe, 3)
    recipe["trials"][2]["name"] = "first"  # So the others' shards get new numbers.
    (tmp_path / "1.mp4").rename(tmp_path / "renamed.mp4")
    recipe["trials"][0]["videos"]["front"] = "renamed.mp4"
    work = count_work(monkeypatch)
    new = build("1.1.0")
    assert work == {"read": 1, "checked": 1, "images": IMAGES_PER_CLIP + 1}
    assert shared(old, new) == ["t1", "t2"]
    assert sorted(path.name for path in (data_home / "lab").iterdir()) == ["1.0.0", "1.1.0"]

    fresh = build("1.1.0", tmp_path / "fresh", fresh=True)
    assert (work["checked"], shared(old, fresh)) == (4, [])
    shutil.rmtree(old.folder)
    assert snapshot(new.folder) == snapshot(fresh.folder)


def other_video(recipe, lab):
    status = (lab / "1.mp4").stat()
    write_video(lab / "1.mp4", [numbered(200 - frame, (320, 240)) for frame in range(20)])
    os.utime(lab / "1.mp4", ns=(status.st_atime_ns, status.st_mtime_ns))


#: Each change, and how many of the two clips must then be checked again.
CHANGES = {
    "video": (other_video, 1),
    "mocap": (lambda r, lab: write_markers(lab / "1.c3d", lift_m=0.0101), 1),
    "offset": (lambda r, lab: r["trials"][0].update(offset_s={"front": 0.001}), 1),
    "range": (lambda r, lab: r["trials"][0].update(range_s=[0.1, 0.2]), 1),
    "rate": (lambda r, lab: r["trials"][0].update(capture_fps={"front": 60}), 1),
    "name": (lambda r, lab: r["trials"][0].update(name="other"), 0),
    "calibration": (lambda r, lab: write_calibration(lab / "Jane Roe rig.toml", x_m=1e-6), 2),
    "shutter": (lambda r, lab: r["cameras"]["front"].update(readout_ms=5), 2),
    "keypoints": (lambda r, lab: r["keypoints"].update(head=["HEAD", "HIP"]), 2),
    "up": (lambda r, lab: r.update(mocap={"up": "y"}), 0),
    "faces": (lambda r, lab: r.update(faces="blur"), 0),
    "fewer pictures": (lambda r, lab: r.update(image_every=4), 0),
    "quality": (lambda r, lab: r.update(jpeg_quality=60), 0),
}


@pytest.mark.parametrize("change", CHANGES)
def test_after_any_change_the_bytes_are_those_of_a_fresh_build(recipe, build, tmp_path, monkeypatch, change):
    build("1.0.0", draft=True)
    make, checks = CHANGES[change]
    make(recipe, tmp_path)
    work = count_work(monkeypatch)
    rebuilt = snapshot(build("1.0.0").folder)
    assert work["checked"] == checks
    assert rebuilt == snapshot(build("1.0.0", tmp_path / "fresh", fresh=True).folder)


def test_a_changed_picture_of_a_folder_is_seen(recipe, build, tmp_path):
    (tmp_path / "stills").mkdir()
    for frame in range(3):
        cv2.imwrite(str(tmp_path / f"stills/{frame}.png"), numbered(frame, (320, 240)))
    recipe["trials"][0] |= {"videos": {"front": "stills"}, "capture_fps": {"front": 50}}
    first = build("1.0.0")
    assert shared(first, build("1.0.1")) == ["t1", "t2"]
    cv2.imwrite(str(tmp_path / "stills/1.png"), numbered(9, (320, 240)))
    assert shared(first, build("1.0.2")) == ["t2"]


def test_other_software_redoes_all_and_still_shares_equal_shards(build, monkeypatch):
    old = build("1.0.0")
    monkeypatch.setitem(cache.SOFTWARE, "golfswing's source", "edited")
    work = count_work(monkeypatch)
    new = build("1.1.0")
    assert work == {"read": 2, "checked": 2, "images": 2 * IMAGES_PER_CLIP + 1}
    assert shared(old, new) == ["t1", "t2"]


def test_damage_is_not_passed_on(build, monkeypatch):
    old = build("1.0.0")
    sound = shards(old)["t1"].read_bytes()
    damage(shards(old)["t1"])
    new = build("1.1.0")
    assert (shards(new)["t1"].read_bytes(), shared(old, new)) == (sound, ["t2"])

    for release in (old, new):
        text = (release.folder / "units.json").read_text()
        (release.folder / "units.json").write_text(text.replace('"offset_s":0.0', '"offset_s":0.1'))
    work = count_work(monkeypatch)
    assert [clip.offset_s for clip in build("1.2.0").clips()] == [0, 0]
    assert work["checked"] == 2


def test_without_hard_links_shards_are_copied(build, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    old = build("1.0.0")
    monkeypatch.setattr(os, "link", refuse)
    work = count_work(monkeypatch)
    new = build("1.1.0")
    assert (work, shared(old, new), verify(new).whole) == ({}, [], True)


def test_new_splits_share_shards_and_refuse_damaged_ones(build, tmp_path):
    old = build("1.0.0", tmp_path / "somewhere/old")
    new = resplit(old, {"validation": ["S2"]}, "1.0.0", name="renamed")
    assert (shared(old, new), verify(new).whole) == (["t1", "t2"], True)
    damage(shards(old)["t2"])
    with pytest.raises(GolfSwingError, match="damaged"):
        resplit(old, {"validation": ["S1"]}, "1.2.0", out=tmp_path / "else/new")
    assert not (tmp_path / "else").exists()


def test_after_a_mistake_the_other_trials_are_not_checked_again(recipe, build, monkeypatch):
    recipe["trials"][1]["offset_s"] = {"front": 9}
    with pytest.raises(GolfSwingError, match="has no frame in"):
        build("1.0.0")
    del recipe["trials"][1]["offset_s"]
    work = count_work(monkeypatch)
    build("1.0.0")
    assert (work["read"], work["checked"]) == (1, 1)


@pytest.mark.parametrize("file", ["1.mp4", "1.c3d"])
def test_an_input_that_changes_during_a_build_stops_it(build, tmp_path, monkeypatch, file):
    before = (tmp_path / file).read_bytes()

    def align(question, real=sync.align):
        shutil.copy(tmp_path / file.replace("1", "2"), tmp_path / file)
        return real(question)

    with monkeypatch.context() as patch, pytest.raises(GolfSwingError, match="when the build began"):
        patch.setattr(sync, "align", align)
        build("1.0.0", workers=1)
    (tmp_path / file).write_bytes(before)
    assert snapshot(build("1.0.0").folder) == snapshot(build("1.0.0", tmp_path / "fresh", fresh=True).folder)
