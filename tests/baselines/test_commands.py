"""predict, reproduce and list, as a user runs them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from golfswing_baselines.checkpoints import reproduction
from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.inference import extras
from golfswing_baselines.inference.chaining import best_boxes, read_predictions
from golfswing_baselines.models.registry import MODELS
from golfswing_builders import import_release
from golfswing_schemas.skeleton import COCO_17
from tests.baselines.figures import figure_clip
from tests.baselines.test_checkpoints import authors_file
from tests.baselines.tiny import TINY, baseline, checkpoint, refusal, tiny_config, tiny_preset
from tests.commands import command
from tests.releases import make_clip, make_release


def predicted(studio, model, name, *options):
    baseline("predict", model, "--dataset", studio.folder, "--out", name, *options)
    return dict(np.load(name))


def save_points(name, labels, points, scores=1.0):
    np.savez(name, id=labels["id"], keypoints_2d=points, score=np.broadcast_to(scores, len(points)))
    return name


def test_help_and_list_import_nothing_heavy():
    script = (
        "import sys; from golfswing_baselines.cli.app import app\n"
        "for words in (['--help'], ['train', '--help'], ['list']): app(words, standalone_mode=False)\n"
        "print({'torch', 'numpy', 'pyarrow', 'cv2'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert out.endswith("set()\n") and all(name in out for name in MODELS)


@pytest.mark.parametrize("words", ["train hrnet", "predict x --out y", "convert x", "reproduce x"])
def test_without_the_extra_a_command_says_how_to_get_it(monkeypatch, words):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert 'pip install ".[baselines]"' in refusal(*words.split())


@pytest.mark.parametrize(
    ("model", "part", "name"),
    [
        *(("faster-rcnn", "separate", "a.json"), ("faster-rcnn", "golfer_with_club", "a.parquet")),
        *(("yolox", "coco", "a.npz"), ("hrnet", "golfer", "a.json"), ("hrnet", "coco", "a.parquet")),
        *(
            ("vitpose", "club", "a.npz"),
            ("dekr", "golfer_with_club", "a.parquet"),
            ("mixste", "golfer+1", "a.parquet"),
        ),
    ],
)
@pytest.mark.slow
def test_the_evaluator_reads_what_predict_writes(studio, model, part, name):
    done = baseline("predict", checkpoint(model, part), "--dataset", studio.folder, "--out", name)
    assert "toy@1.0.0 (simulated" in done.err and studio.manifest.identity in done.err
    scored = command(*shlex.split(done.out.splitlines()[-1]), "--json", "scores.json")
    assert scored.status == 0, scored.err
    assert json.loads(Path("scores.json").read_text())["counts"]["frames"] == 4


def test_a_detectors_boxes_stand_in_for_the_true_ones(studio):
    labels, model = studio.arrays("test"), checkpoint("hrnet", "club")
    boxes = {"id": np.tile(labels["id"], 2), "box": np.vstack([labels["box_golfer"], labels["box_club"]])}
    np.savez("named.npz", **boxes, score=np.full(8, 0.5), category=np.repeat(["person", "Club"], 4))
    np.savez("numbered.npz", **boxes, score=np.full(8, 0.5), category=np.repeat([1, 2], 4))
    true = predicted(studio, model, "true.npz")
    for name in ("named", "numbered"):
        given = predicted(studio, model, f"from-{name}.npz", "--boxes", f"{name}.npz")
        assert given["keypoints_2d"] == pytest.approx(true["keypoints_2d"])
    frames = Frames.of(studio, "test")
    named = read_predictions(Path("named.npz"), "boxes", frames)
    assert best_boxes(named, frames, "golfer")["box"] == pytest.approx(labels["box_golfer"])
    arguments = ["--dataset", studio.folder, "--out", "b.npz", "--boxes", "named.npz"]
    assert "none of golfer_with_club" in refusal("predict", checkpoint("hrnet"), *arguments)
    assert "takes no boxes" in refusal("predict", checkpoint("dekr"), *arguments)


def test_a_lifter_takes_each_frames_best_pose_whole_or_in_parts(studio):
    labels, model = studio.arrays("test"), checkpoint("mixste")
    points = labels["keypoints_2d"]
    twice = {"id": np.tile(labels["id"], 2)}
    whole = save_points("whole.npz", twice, np.vstack([points + 30, points]), np.repeat([0.2, 0.9], 4))
    golfer, club = save_points("g.npz", labels, points[:, :17]), save_points("c.npz", labels, points[:, 17:])
    true = predicted(studio, model, "true.npz")["keypoints_3d"]
    assert predicted(studio, model, "a.npz", "--keypoints", whole)["keypoints_3d"] == pytest.approx(true)
    apart = predicted(studio, model, "b.npz", "--keypoints", club, "--keypoints", golfer)
    assert apart["keypoints_3d"] == pytest.approx(true)
    moved = predicted(studio, model, "d.npz", "--keypoints", save_points("moved.npz", labels, points + 30))
    assert moved["keypoints_3d"] != pytest.approx(true)

    arguments = ["predict", model, "--dataset", studio.folder, "--out", "e.npz", "--keypoints"]
    assert "has no shaft" in refusal(*arguments, golfer)
    assert "not in the split 'train'" in refusal(*arguments, whole, "--split", "train")
    some = save_points("some.npz", {"id": labels["id"][1:]}, points[1:])
    assert "bridged in time: 1 of 4" in baseline(*arguments, some).err
    assert "a new file" in refusal(*arguments, some)


def test_the_ray_lifter_takes_a_golfer_with_no_club_but_not_in_cocos_order():
    release = make_release(Path("release").resolve(), [figure_clip("S1", frames=12)], {"test": ["S1"]})
    labels = release.arrays("test")
    golfer = save_points("golfer.npz", labels, labels["keypoints_2d"][:, :17])
    assert predicted(release, "ray-lifter", "a.npz", "--keypoints", golfer)["keypoints_3d"].shape == (
        12,
        22,
        3,
    )
    coco = labels["keypoints_2d"][:, [10, 10, 10, 10, 10, 11, 14, 12, 15, 13, 16, 4, 1, 5, 2, 6, 3]]
    arguments = ["predict", "ray-lifter", "--dataset", release.folder, "--out", "b.npz", "--keypoints"]
    assert "coco" in refusal(*arguments, save_points("other.npz", labels, coco)).lower()


def test_subjects_that_a_model_or_its_source_trained_on_are_refused_unless_asked_for(studio):
    words = ["train", "mixste", "--preset", tiny_preset("mixste"), "--keep-last", "--dataset"]
    baseline(*words, f"{studio.folder}#leave-one-out=S1", "--out", "first")
    assert load_checkpoint("first").origin.subjects == ("S2", "S4")
    told = baseline("predict", "first", "--dataset", f"{studio.folder}#leave-one-out=S1", "--out", "a.npz")
    assert "#leave-one-out=S1" in told.out
    baseline(*words, studio.folder, "--init", "first", "--out", "second")
    for run in ("first", "second"):
        arguments = ["predict", run, "--dataset", studio.folder, "--out", f"{run}.npz"]
        assert "trained on S4" in refusal(*arguments) and not Path(f"{run}.npz").exists()
    assert "no held-out score" in baseline(*arguments, "--allow-seen").err


@pytest.mark.parametrize("model", ["yolox", "faster-rcnn", "hrnet", "vitpose", "dekr", "mixste"])
@pytest.mark.slow
def test_the_papers_models_take_another_skeleton(studio, model):
    clips = [make_clip(subject, skeleton=COCO_17) for subject in ("S1", "S2", "S3")]
    splits = {"train": ["S1"], "validation": ["S2"], "test": ["S3"]}
    folder = make_release(Path("release").resolve(), clips, splits, skeleton=COCO_17).folder
    changes = [
        f"--set={change}" for change in (*TINY[model], "training.epoch_samples=2", "training.batch_size=2")
    ]
    baseline("train", model, "--dataset", folder, "--epochs", 1, "--init", "none", *changes)
    config = load_checkpoint(model).config
    assert (config.skeleton, config.part) == (COCO_17, "person")
    done = baseline("predict", model, "--dataset", folder, "--out", "a.npz")
    with np.load("a.npz") as file:
        assert all(file[key].shape[1] == 17 for key in file if key.startswith("keypoints"))
    assert config.task in done.out
    arguments = ["predict", model, "--dataset", studio.folder, "--out", "b.npz"]
    if config.task == "keypoints":
        assert "limbs" in command(*shlex.split(baseline(*arguments).out.splitlines()[-1])).out
    else:
        assert "skeleton coco-17" in refusal(*arguments)


@pytest.mark.slow
def test_reproduce_gives_what_the_authors_script_gave(samples):
    folder = samples.parent / "reference" / "paper_protocol"
    frames = Frames.of(import_release(folder / "golfswing", Path("release").resolve()), "test")
    baseline("convert", folder / "lifter.bin", "--preset", folder / "lifter.toml")
    (found,) = reproduction.compare(load_checkpoint("lifter.safetensors"), frames)
    assert found.ours == pytest.approx(178.09, abs=0.05)


def test_reproduce_sets_our_score_beside_the_published_one(studio, monkeypatch):
    def tiny(model, preset, part=None):
        return tiny_config(model, part)

    for module in ("checkpoints.reproduction", "checkpoints.convert"):
        monkeypatch.setattr(f"golfswing_baselines.{module}.load_preset", tiny)
    authors_file("mixste", "golfer+1")
    checkpoint("hrnet", "coco")
    Path("broken.bin").write_bytes(b"no")
    done = command("golfswing-baseline", "reproduce", ".", "--dataset", studio.folder)
    assert done.status == 1 and "broken.bin: not a whole" in done.err
    assert "Do not compare" in done.out and studio.manifest.identity in done.out
    rows = {tuple(line.split()[1:4]): line.split()[4:] for line in done.out.splitlines()}
    assert rows["hrnet", "coco", "AP"][1] == "0.701"

    predicted(studio, checkpoint("mixste", "golfer+1"), "p.npz")
    command(
        "golfswing-eval",
        "pose3d",
        "p.npz",
        "--dataset",
        studio.folder,
        "--counting",
        "paper",
        "--json",
        "s.json",
    )
    expected = json.loads(Path("s.json").read_text())["metrics"]["mpjpe_club_mm"]
    assert rows["mixste", "golfer+1", "mpjpe_club_mm"] == [f"{expected:.1f}", "50.9"]


def test_a_model_of_another_size_has_no_published_figure(studio):
    trained = reproduction.open_any(checkpoint("mixste"), "cpu")
    (found,) = reproduction.compare(trained, Frames.of(studio, "test"))
    assert found.published is None
