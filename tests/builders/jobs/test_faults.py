"""Builds that are killed, interrupted or out of room, and builds that meet each other."""

import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from golfswing import GolfSwingError, open_release
from golfswing.home import BUILT_IN, SIMULATED
from golfswing.maintenance.verification import verify
from golfswing_builders.build import build_release
from golfswing_builders.writing import release as writer
from golfswing_builders.writing.tables import write_shard
from golfswing_builders.writing.work_folder import working_beside
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.jobs.faults import (
    build_with_fault,
    build_with_small_files,
    finish,
    first_use,
    run_build,
    start,
)
from tests.builders.jobs.labs import IMAGES_PER_CLIP, count_work, lab_of, no_report
from tests.builders.lab import save_recipe, snapshot
from tests.releases import make_clip

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals"),
]

#: When the fault comes, and the most clips that the next run may then check and write.
MOMENTS = {
    "checking": (("open", "journal.txt", 3), 1, 2),
    "in the second shard": (("image", "", IMAGES_PER_CLIP + 12), 0, 1),
    "labels": (("open", "golfer_test.json", 1), 0, 0),
    "manifest": (("open", "release/manifest.json", 1), 0, 0),
    "draft moved aside": (("os.rename", "work/release", 1), 0, 0),
    "clearing up": (("os.remove", "journal.txt", 1), 0, 0),
}


@pytest.fixture(scope="module", autouse=True)
def quick_report():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "render_report", no_report)
        yield


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A recipe, a draft from before its videos and mocap changed, and the bytes of its own release."""
    folder = tmp_path_factory.mktemp("story")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOLFSWING_HOME", str(folder / "home"))
        before = lab_of(folder / "lab", 4)
        draft = build_release(
            save_recipe(folder / "lab", before | {"trials": before["trials"][2:]}),
            folder / "a/out",
            draft=True,
        )
        recipe = save_recipe(folder / "lab", before | {"trials": before["trials"][:2]})
        return recipe, draft.folder, snapshot(build_release(recipe, folder / "b/out").folder)


@pytest.mark.parametrize(
    ("fault", "moment"),
    [("kill", moment) for moment in MOMENTS]
    + [
        (fault, moment)
        for fault in ("ctrl-c", "full disk")
        for moment in ("in the second shard", "draft moved aside", "clearing up")
    ],
)
def test_a_fault_harms_nothing_and_the_next_run_resumes(story, tmp_path, monkeypatch, fault, moment):
    recipe, draft, expected = story
    out, log = shutil.copytree(draft, tmp_path / "releases/out"), tmp_path / "log"
    when, checks, shards = MOMENTS[moment]
    status = finish(start(build_with_fault, fault, when, log, recipe, out))

    assert status == {"kill": -signal.SIGKILL, "ctrl-c": 130, "full disk": 1}[fault]
    if fault == "full disk":
        assert log.read_text("utf-8").endswith(
            f"error: The disk of {out} is full. Make room, and run the command again.\n"
        )
    if (fault, moment) == ("kill", "draft moved aside"):
        assert snapshot(out.with_name("out.golfswing-work") / "replaced") == snapshot(draft)
        # Even a build that fails puts it back.
        with pytest.raises(ZeroDivisionError), working_beside(out):
            raise ZeroDivisionError
    assert snapshot(out) == (expected if moment == "clearing up" else snapshot(draft))
    assert list(tmp_path.rglob("manifest.json")) == [out / "manifest.json"]

    work = count_work(monkeypatch)
    assert snapshot(build_release(recipe, out).folder) == expected
    assert work["read"] == work["checked"] <= checks
    assert work["images"] <= shards * IMAGES_PER_CLIP + 1  # One more is encoded to judge the room needed.
    assert list(out.parent.iterdir()) == [out]


def test_damaged_work_is_done_again(story, tmp_path, monkeypatch):
    recipe, _, expected = story
    out, folder = tmp_path / "releases/out", tmp_path / "releases/out.golfswing-work"
    finish(start(build_with_fault, "kill", MOMENTS["labels"][0], tmp_path / "log", recipe, out))
    assert not out.exists()
    shards = [*folder.glob("shards/*"), *folder.glob("release/frames/*/*")]
    assert len(shards) == 2
    for shard in shards:
        shard.write_bytes(shard.read_bytes().replace(b"JFIF", b"JFIX"))
    journal = (folder / "journal.txt").read_bytes()
    (folder / "journal.txt").write_bytes(journal.replace(b'"offset_s":0.0', b'"offset_s":0.1', 1)[:-9])

    work = count_work(monkeypatch)
    assert snapshot(build_release(recipe, out).folder) == expected
    assert (work["checked"], work["images"]) == (1, 2 * IMAGES_PER_CLIP + 1)


def test_a_write_that_the_system_really_refuses(story, tmp_path):
    recipe, draft, _ = story
    out = shutil.copytree(draft, tmp_path / "out")
    assert finish(start(build_with_small_files, tmp_path / "log", recipe, "--out", out)) == 1
    assert (tmp_path / "log").read_text("utf-8").count("error: ") == 1
    assert snapshot(out) == snapshot(draft)
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's device that is always full")
def test_parquet_tells_a_full_disk_as_the_system_does(tmp_path):
    with pytest.raises(GolfSwingError, match="is full"), working_beside(tmp_path / "out"):
        write_shard(make_clip(), Path("/dev/full"), GOLFPOSE)


def test_two_builds_to_one_place_do_not_mix(story, tmp_path):
    recipe, _, expected = story
    other, out = recipe.with_name("other.toml"), tmp_path / "releases/out"
    other.write_text("jpeg_quality = 50\n" + recipe.read_text("utf-8"), "utf-8")
    logs = [tmp_path / f"{number}.log" for number in range(3)]
    with working_beside(out):
        builds = [start(run_build, log, recipe, "--out", out) for log in logs[:2]]
        builds.append(start(run_build, logs[2], other, "--out", out))
        time.sleep(1)
        assert not out.exists()
    statuses = [finish(build) for build in builds]

    assert statuses in ([0, 0, 1], [1, 1, 0])
    assert (snapshot(out) == expected) == (statuses[0] == 0)
    assert verify(open_release(out)).whole
    assert sum("Checking videos" in log.read_text("utf-8") for log in logs) == 1
    assert "never changes" in logs[statuses.index(1)].read_text("utf-8")
    assert list(out.parent.iterdir()) == [out]


def test_first_use_from_several_processes_builds_once(tmp_path, data_home):
    users = [start(first_use, tmp_path / "log") for _ in range(3)]
    assert [finish(user) for user in users] == [0, 0, 0]
    assert sorted((tmp_path / "log").read_text().split()) == ["37", "37", "37", "built"]
    assert [path.name for path in (data_home / SIMULATED).iterdir()] == [BUILT_IN[SIMULATED]]
