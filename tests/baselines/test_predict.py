"""`predict`: the blind guess, clips as videos, and the guards against scores that are not independent."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from golfswing.store.files import file_sha256
from golfswing_baselines import Frames, predict
from golfswing_baselines.checkpoints.header import Origin, find_checkpoint, read_header
from golfswing_baselines.training.data import release_data
from golfswing_builders.simulator import draw_golfer, draw_swing, render_frames, studio_cameras
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.release import write_release
from golfswing_builders.writing.rows import picture_labels
from golfswing_schemas.manifest import About, LabelModel, Source
from golfswing_schemas.tables import EVENTS
from tests.baselines.tiny import baseline, checkpoint, refusal, tiny_config, tiny_preset, untrained
from tests.commands import command
from tests.releases import NOTHING, make_clip, make_footage, make_release, wandering_points


def result(model, release, *options):
    """Of `predict`, and then of the command that it prints."""
    out = Path(f"{len(list(Path().iterdir()))}.parquet")
    said = baseline("predict", model, "--dataset", release.folder, "--out", out, *options).out
    done = command(*shlex.split(said.splitlines()[-1]), "--json", out.with_suffix(".json"))
    assert done.status == 0, done.err
    return json.loads(out.with_suffix(".json").read_text())


def test_the_blind_guess_is_the_mean_training_pose_at_that_share_of_the_clip():
    world = wandering_points(6)
    apart = np.where(np.arange(22)[:, None] >= 17, (0, 0, 0.1), 0)
    clips = [make_clip(name, world=world + n * apart) for name, n in (("A", -1), ("B", 1), ("C", 0.5))]
    clips.append(make_clip("C", camera="side", world=world))
    release = make_release(Path("r").resolve(), clips, {"train": ["A", "B"], "test": ["C"]})
    found = result("blind", release, "--task", "pose3d")
    seen, unseen = (found["groups"]["view"][view] for view in ("seen", "unseen"))
    assert (seen["mpjpe_golfer_mm"], seen["mpjpe_club_mm"]) == pytest.approx((0, 50), abs=1e-6)
    assert unseen["mpjpe_mm"] == pytest.approx(0, abs=1e-6) and found["given"] == ["calibration"]
    for task in ("boxes", "keypoints"):
        assert result("blind", release, "--task", task)["metrics"]["AP50"] == pytest.approx(1)
    assert "--task" in refusal("predict", "blind", "--dataset", release.folder, "--out", "a.npz")


def test_with_no_training_split_the_blind_guess_never_sees_the_subject_that_it_guesses():
    swings = [
        {"subject": subject, "trial": "t1", "swing": 1} | {f"{event}_frame": frame for event in EVENTS}
        for subject, frame in (("S1", 0), ("S2", 3))
    ]
    release = make_footage(Path("r").resolve(), "events", swings=swings, splits={"test": ["S1", "S2"]})
    found = result("blind", release, "--task", "events")
    assert found["metrics"]["error_frames"] == 3 and found["given"] == ["nothing"]


def test_a_bad_out_is_refused_before_the_data_or_the_model_is_opened():
    Path("file.npz").touch()
    for options, reason in [
        (["--out", "file.npz"], "a new file"),
        (["--out", "a.json", "--keypoints", "b.npz"], "ends in .parquet or .npz"),
        (["--out", "file.npz/a.npz"], "Cannot write in file.npz"),
    ]:
        assert reason in refusal("predict", "absent", "--dataset", "absent", *options)


def test_a_lifter_is_told_when_its_points_are_a_models(studio, monkeypatch):
    model, frames, told = untrained("mixste"), Frames.of(studio, "test"), []
    monkeypatch.setattr(
        model,
        "lift",
        lambda pixels, view: told.append(view.from_model) or np.zeros((len(pixels), 22, 3)).tolist(),
    )
    for keypoints in (None, frames.labels["keypoints_2d"]):
        predict(model, frames, keypoints=keypoints)
    assert told == [False, True]


def test_a_chain_says_what_its_first_model_was_given(studio):
    baseline("predict", checkpoint("hrnet"), "--dataset", studio.folder, "--out", "2d.npz")
    found = result("ray-lifter", studio, "--keypoints", "2d.npz")
    assert found["given"] == ["pictures", "calibration", "true boxes"] and "toy@1.0.0" in found["trained_on"]
    assert result("ray-lifter", studio, "--calibration", "none")["given"] == ["true 2D"]


@pytest.mark.slow
def test_events_are_found_in_a_clips_pictures_which_need_not_be_every_frame():
    swing, camera, frames = (
        draw_swing(draw_golfer(3), 4),
        studio_cameras(width_px=320)["front"],
        np.arange(120),
    )
    frames = frames[frames / 40 > swing.takeaway_s - 0.4]
    frames = frames[frames / 40 < swing.finish_s]
    shown = frames % 2 == 0
    pictures = [encode_jpeg(bgr, 90) for bgr in render_frames(swing, camera, frames[shown] / 40)]
    labels = picture_labels(("S", "t", "c"), frames, camera.size_px, NOTHING, "people", has_image=shown)
    true = {"top_frame": round(40 * swing.top_s), "impact_frame": round(40 * swing.impact_s)}
    release = make_footage(
        Path("r").resolve(),
        "events",
        clips=[LabelledClip(labels, pictures.__iter__, facts={"fps": 40})],
        swings=[{"subject": "S", "trial": "t", "swing": 1} | true],
        splits={"test": ["S"]},
    )
    found = result("mobile-pose", release, "--task", "events")
    assert found["metrics"]["error_frames"] <= 2.5 and found["given"] == ["pictures"]


def test_a_model_does_not_predict_for_its_own_labels():
    maker = LabelModel(name="mobile-pose", sha256=file_sha256(find_checkpoint("mobile-pose")))
    release = make_footage(Path("r").resolve(), labelled_by="model", label_models=[maker])
    for options in ([], ["--as-video"]):
        said = refusal("predict", "mobile-pose", "--dataset", release.folder, "--out", "a.npz", *options)
        assert "scored against themselves" in said


def test_a_model_that_was_fine_tuned_twice_does_not_predict_for_its_first_weights_labels(studio):
    first = checkpoint("hrnet")
    words = "train", "hrnet", "--preset", tiny_preset("hrnet"), "--epochs", 1, "--keep-last"
    for init, out in ((first, "second"), ("second", "third")):
        baseline(*words, "--dataset", studio.folder, "--init", init, "--out", out)
    maker = LabelModel(name="hrnet", sha256=file_sha256(first))
    release = make_footage(Path("r").resolve(), labelled_by="model", label_models=[maker])
    said = refusal("predict", "third", "--dataset", release.folder, "--out", "a.npz", "--allow-seen")
    assert "scored against themselves" in said
    # Earlier checkpoints name their source in words alone.
    path = find_checkpoint("second")
    earlier = read_header(path).origin.model_copy(update={"started_from": ()})
    assert earlier.lineage(path) == (file_sha256(path), maker.sha256[:12])


def test_no_scoring_command_is_printed_that_would_fail():
    release = make_footage(Path("r").resolve(), "boxes")
    said = baseline("predict", checkpoint("dekr"), "--dataset", release.folder, "--out", "a.npz").out
    assert Path("a.npz").exists() and "golfswing-eval" not in said
    assert "cannot be scored" in said and 'measure = { name = "in_box"' in said


def renamed(release, name, **changes):
    about = About(name=name, version="1.0.0", origin="simulated")
    content = Content.child_of(release, about, Source(recipe={}, inputs={}), **changes)
    return write_release(content, Path(name).resolve())


def trained_on(release):
    data = release_data(tiny_config("mixste"), release, (), keep_last=True)
    inherited = dict.fromkeys(data.ancestors, data.subjects)
    return Origin(dataset=data.name, subjects=data.subjects, inherited=inherited)


def test_the_guard_follows_a_releases_parents(studio):
    child = renamed(studio, "child", splits={"train": ["S3", "S4"], "test": ["S1", "S2"]})
    sibling = renamed(studio, "sibling", splits={"train": ["S2"], "test": ["S1", "S3", "S4"]})
    assert trained_on(studio).saw(child.manifest, "test", ["S1", "S2"]) == ["S1", "S2"]
    assert trained_on(child).saw(studio.manifest, "test", ["S4"]) == ["S4"]
    assert trained_on(child).saw(sibling.manifest, "test", ["S1", "S3"]) == ["S3"]
    stranger = make_release(Path("other").resolve(), name="other")
    assert trained_on(studio).saw(stranger.manifest, "train", ["S1"]) == []


def test_a_model_of_one_fold_is_allowed_on_that_folds_test_alone():
    clips = [replace(make_clip("S1", f"t{fold}", images=False), fold=fold) for fold in (1, 2)]
    parent = make_release(Path("r").resolve(), clips, {"test": ["S1"]})
    for release in (parent, renamed(parent, "child")):
        origin = trained_on(release.with_protocol("fold=1"))
        seen = {
            (protocol, split): bool(origin.saw(release.with_protocol(protocol).manifest, split, ["S1"]))
            for protocol, split in (
                ("fold=1", "test"),
                ("fold=1", "train"),
                ("fold=2", "test"),
                (None, "test"),
            )
        }
        assert [key for key, refused in seen.items() if not refused] == [("fold=1", "test")]
