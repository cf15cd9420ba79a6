import json
import shutil

import numpy as np
import pytest

from golfswing import GolfSwingError, open_release
from golfswing.files.video import write_video
from golfswing.view.drawing import decode_image
from golfswing_builders import import_known_set
from golfswing_schemas.tables import EVENTS
from tests.builders.importing.sets import golfdb, penn_action
from tests.commands import command

pytestmark = pytest.mark.usefixtures("no_report")


def event_frames(release):
    return {
        row["trial"]: [row[f"{event}_frame"] for event in EVENTS]
        for row in release.table("swings").to_pylist()
    }


def test_golfdb_keeps_events_players_views_and_folds_and_a_fuller_copy_replaces_it(tmp_path):
    outcome = command("golfswing-build", "import", golfdb(tmp_path), "--as", "GolfDB")
    assert "partial copy: it has 2 of the 1,400 clips" in outcome.out
    release = open_release("golfdb")
    clips = [(clip.subject, clip.camera, clip.fold, clip.facts["slow"]) for clip in release.clips("test")]
    assert clips == [("PLAYER A", "face-on", 1, False), ("PLAYER A", "down-the-line", 2, True)]
    assert event_frames(release)["1"] == [1, 2, 3, 4, 6, 7, 8, 10]
    assert release.table("swings")["top_s"].to_pylist() == [pytest.approx(4 / 25), None]
    labels = release.arrays()
    assert "".join(phase[0] for phase in labels["phase"][:12]) == "ibbbdddffffi"
    assert decode_image(release.image(labels["id"][4])).mean() == pytest.approx(80, abs=3)
    assert [clip.trial for clip in open_release("golfdb#fold=2").clips("test")] == ["1"]
    refused = command("golfswing", "publish", "golfdb", "a/b", "--dry-run").err
    assert "may not be redistributed" in refused and "partial copy" in refused
    assert "--draft" not in refused and "--about" not in refused
    with pytest.raises(GolfSwingError, match=r"partial copy: .* give only fold=1"):
        open_release("golfdb#fold=3")
    assert "McNally" in release.manifest.citation

    fuller = import_known_set(golfdb(tmp_path, filmed=[2]), "golfdb")
    assert event_frames(fuller)["2"] == [1, 2, 3, 4, 6, None, None, 10]


def test_golfdb_refuses_a_clip_of_another_length_and_a_damaged_table(tmp_path):
    write_video(golfdb(tmp_path, filmed=()) / "videos_160/0.mp4", [np.zeros((32, 32, 3), np.uint8)] * 11, 25)
    with pytest.raises(GolfSwingError, match=r"0\.mp4 has 11 frames, and clip 0 of golfDB\.mat has 12"):
        import_known_set(tmp_path, "golfdb")
    (table := tmp_path / "golfDB.mat").write_bytes(table.read_bytes()[:500])
    with pytest.raises(GolfSwingError, match=r"golfDB\.mat: not a MATLAB file"):
        import_known_set(tmp_path, "golfdb")


def test_a_real_clip_of_golfdb_has_the_published_events(samples, tmp_path):
    (tmp_path / "videos_160").mkdir()
    shutil.copy(samples / "footage/golfDB.mat", tmp_path)
    shutil.copy(samples / "footage/events/889.mp4", tmp_path / "videos_160")
    truth = json.loads((samples / "footage/events/events.json").read_bytes())
    assert event_frames(import_known_set(tmp_path, "golfdb")) == {"889": truth["889.mp4"]}


def test_penn_action_keeps_golf_alone_and_labels_that_have_no_picture(tmp_path):
    release = import_known_set(penn_action(tmp_path), "penn-action")
    assert release.manifest.splits == {"train": ("0001",), "test": ("0002",)}
    labels = release.arrays()
    assert labels["has_image"].tolist() == [True] * 3 + [False] * 3
    assert release.image(labels["id"][0]) == (tmp_path / "frames/0001/000001.jpg").read_bytes()
    assert (labels["visibility"][0, 2:6].tolist(), labels["box_person"][0].tolist()) == (
        [2, 1, 0, 2],
        [5, 6, 40, 50],
    )
    assert "pictures for 3 of their 6 frames" in release.manifest.notes[0]


def test_in_penn_actions_face_on_clips_the_right_hip_is_on_the_pictures_left(samples):
    release = import_known_set(samples / "footage/penn", "penn-action")
    assert [len(release.clips(split)) for split in ("train", "test")] == [89, 77]
    labels = release.arrays()
    assert len(labels["id"]) == 9169
    x = labels["keypoints_2d"][(labels["camera"] == "right") & (labels["frame"] == 0), :, 0]
    assert np.mean(x[:, release.skeleton.index("right_hip")] < x[:, release.skeleton.index("left_hip")]) > 0.9
