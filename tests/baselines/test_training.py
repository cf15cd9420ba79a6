"""The training loop: seeds, resuming, the choice of epoch, and two processes."""

import csv
import json
import os
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from golfswing.store.consistency import CLIP_COLUMNS
from golfswing.store.release import Release
from golfswing_baselines.checkpoints.checkpoint import load_checkpoint, read_tensors
from golfswing_baselines.training import loop
from golfswing_baselines.training.epochs import epoch_batches
from golfswing_baselines.training.folder import RunFolder
from tests.baselines.figures import figure_clip
from tests.baselines.tiny import baseline, refusal, tiny_config, tiny_preset
from tests.releases import make_release


def weights(run):
    return torch.cat(
        [t.flatten() for _, t in sorted(read_tensors(Path(run, "model.safetensors"))[0].items())]
    )


def history(run):
    with Path(run, "history.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def lifter(studio):
    """The arguments that train a tiny lifter."""
    return [
        "train",
        "mixste",
        "--preset",
        tiny_preset("mixste"),
        "--dataset",
        studio.folder,
        "--device",
        "cpu",
    ]


@pytest.mark.slow
def test_a_run_leaves_a_model_that_says_where_it_came_from(studio, lifter):
    done = baseline(*lifter)
    assert studio.manifest.identity in done.err and "Epoch 2/2" in done.err
    origin = load_checkpoint("mixste").origin
    assert (origin.dataset, origin.subjects) == (studio.manifest.identity, ("S1", "S2"))
    assert origin.choice.endswith("on S3, after 8 samples")
    assert Path("runs/mixste/curves.png").read_bytes().startswith(b"\x89PNG")
    baseline(*lifter, "--preset", "runs/mixste/config.toml", "--out", "again")
    baseline(*lifter, "--seed", 1, "--out", "other")
    assert torch.equal(weights("runs/mixste"), weights("again"))
    assert not torch.equal(weights("runs/mixste"), weights("other"))
    assert "2 of 2 epochs already" in baseline(*lifter).err


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        (
            "yolox",
            ["training.optimizer=nesterov", "training.average_momentum=0.01", "augmentation.mosaic_epochs=1"],
        ),
        ("mixste", ["training.optimizer=adamw", "network.transformer={depth=2,drop_path=0.5}"]),
        ("hrnet", ["training.optimizer=muon"]),
    ],
)
@pytest.mark.slow
def test_a_run_that_is_killed_while_saving_resumes_to_the_same_weights(studio, monkeypatch, model, changes):
    config, options = tiny_config(model, None, *changes), {"keep_last": True, "device": "cpu"}
    whole = loop.train(config, studio, Path("whole"), **options)
    save = RunFolder.save_progress

    def dying(folder, state, epochs, *more):
        if len(epochs) == 2:
            (folder.path / ".partial-0").mkdir()
            raise KeyboardInterrupt
        save(folder, state, epochs, *more)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunFolder, "save_progress", dying)
        loop.train(config, studio, Path("stopped"), **options)
    seconds = history("stopped")[0]["seconds"]
    resumed = loop.train(config, studio, Path("stopped"), **options)
    assert history("stopped")[0]["seconds"] == seconds
    assert [epoch.losses for epoch in resumed] == [epoch.losses for epoch in whole]
    assert torch.equal(weights("stopped"), weights("whole"))


def test_the_best_epoch_is_kept_and_not_the_last(lifter, monkeypatch):
    scores, seen = iter([50.0, 30.0, 40.0]), []

    def scripted(frames, model):
        seen.append(model.network.head[1].bias.detach().clone())
        return next(scores)

    monkeypatch.setattr("golfswing_baselines.training.data._validate", scripted)
    assert "(epoch 2)" in baseline(*lifter, "--epochs", 3).out
    assert torch.equal(load_checkpoint("mixste").model.network.head[1].bias, seen[1])


@pytest.mark.parametrize("model", ["mixste", "hrnet"])
@pytest.mark.slow
def test_held_out_subjects_judge_and_are_not_trained_on_and_test_is_not_read(studio, monkeypatch, model):
    read, row_groups = {"train": set(), "test": set()}, Release.row_groups

    def noting(release, name, columns=None, split=None):
        read["test" if "test" in name else "train"].update(columns or ["keypoints_2d"])
        return row_groups(release, name, columns, split)

    monkeypatch.setattr(Release, "row_groups", noting)
    both = loop.train(tiny_config(model), studio, Path("held"), hold_out=["S2"], device="cpu")
    # The index of pictures has the ids of every split.
    assert "keypoints_2d" in read["train"] and read["test"] <= {"id", "has_image", *CLIP_COLUMNS}
    monkeypatch.setattr(Release, "row_groups", row_groups)

    clips = [figure_clip("S1", seed=1), figure_clip("S2", seed=2)]
    apart = make_release(Path("apart").resolve(), clips, {"train": ["S1"], "validation": ["S2"]})
    alone = loop.train(tiny_config(model), apart, Path("alone"), device="cpu")
    assert [epoch.losses for epoch in both] == [epoch.losses for epoch in alone]
    assert [epoch.score for epoch in both] == pytest.approx([epoch.score for epoch in alone])


def test_without_a_validation_split_the_last_epoch_is_kept(lifter):
    release = make_release(Path("plain").resolve())
    assert "last epoch is kept" in baseline(*lifter, "--dataset", release.folder).err
    assert load_checkpoint("mixste").origin.choice == "epoch 2 of 2, not validated, after 8 samples"


def test_mistakes_are_refused_before_anything_is_written(lifter):
    assert "Did you mean 'S1'" in refusal(*lifter, "--hold-out", "s1")
    assert "nobody would be left" in refusal(*lifter, "--hold-out", "S1, S2")
    assert "Did you mean 'batch_size'" in refusal(*lifter, "--set", "training.batchsize=2")
    assert "TABLE.KEY=VALUE" in refusal(*lifter, "--set", "epochs")
    assert "golfer+4" in refusal(*lifter, "--part", "club")
    assert "configures mixste, not hrnet" in refusal("train", "HRNet", *lifter[2:])
    assert "Did you mean 'faster-rcnn'" in refusal("train", "fasterrcnn")
    assert not Path("runs").exists()


def test_a_folder_with_other_things_or_another_run_is_left_alone(lifter):
    assert "holds something else" in refusal(*lifter, "--out", ".")
    baseline(*lifter)
    before = weights("runs/mixste")
    assert "seed was 0, not 3" in refusal(*lifter, "--seed", 3)
    with FileLock("runs/mixste/.lock"):
        assert "another process" in refusal(*lifter)
    assert torch.equal(weights("runs/mixste"), before)


def test_a_runs_files_are_as_open_to_others_as_any_new_file(lifter):
    baseline(*lifter)
    Path("plain").touch()
    modes = {path.stat().st_mode for path in Path("runs/mixste").glob("[!.]*")}
    assert modes == {Path("plain").stat().st_mode}


def test_a_table_that_is_open_in_excel_does_not_end_the_run(lifter, monkeypatch):
    replace = Path.replace

    def as_on_windows(source, target):
        if Path(target).name == "history.csv" and Path(target).exists():
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        done = baseline(*lifter)
    assert "Epoch 2/2" in done.err and "history.csv cannot be replaced" in done.err
    assert len(history("runs/mixste")) == 1
    baseline(*lifter)
    assert len(history("runs/mixste")) == 2


def test_a_run_of_the_first_release_resumes(lifter):
    baseline(*lifter)
    settings = json.loads(Path("runs/mixste/run.json").read_text())
    del settings["skeleton"], settings["training"]["yolox_schedule"]
    Path("runs/mixste/run.json").write_text(json.dumps(settings))
    assert "2 of 2 epochs already" in baseline(*lifter).err


def test_a_diverged_run_saves_no_model(lifter):
    assert "diverged" in refusal(*lifter, "--set", "training.learning_rate=1e30", "--precision", "fp32")
    assert not Path("runs/mixste/model.safetensors").exists()


@pytest.mark.parametrize("model", ["yolox", "faster-rcnn", "hrnet", "vitpose", "dekr", "mixste"])
@pytest.mark.slow
def test_mixed_precision_gives_nearly_the_same_loss(studio, model):
    config = tiny_config(model, None, "training.epochs=1", "training.epoch_samples=2")
    full, half = (
        loop.train(config, studio, Path(name), keep_last=True, device="cpu", precision=name)[0].loss
        for name in ("fp32", "bf16")
    )
    assert half != full and half == pytest.approx(full, rel=0.2)


@given(st.integers(1, 30), st.integers(1, 5), st.integers(1, 40))
def test_epochs_use_all_samples_equally(count, batch_size, samples):
    training = tiny_config("mixste").training.model_copy(
        update={"batch_size": batch_size, "epoch_samples": samples}
    )
    batches = [batch for epoch in range(4) for batch in epoch_batches(count, training, 0, epoch)]
    uses = Counter(index for batch in batches for index in batch)
    assert {len(batch) for batch in batches} == {batch_size}
    assert max(uses.values()) - min(uses[index] for index in range(count)) <= 1


@pytest.mark.slow
def test_two_processes_learn_what_one_does_and_need_share_no_folder(lifter):
    steady = [
        "augmentation.flip=0",
        "augmentation.noise=0",
        "augmentation.views=real",
        "training.optimizer=sgd",
    ]
    tiny_preset("mixste", *steady)
    arguments = [*map(str, lifter), "--precision", "fp32"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        team = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "golfswing_baselines", *arguments, "--out", f"rank{rank}"],
            env=os.environ | team | {"RANK": str(rank), "LOCAL_RANK": str(rank), "OMP_NUM_THREADS": "1"},
        )
        for rank in (0, 1)
    ]
    try:
        assert [process.wait(timeout=300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    baseline(*arguments, "--out", "one")
    assert not Path("rank1").exists()
    assert torch.allclose(weights("rank0"), weights("one"), atol=1e-6)
    assert float(history("rank0")[1]["loss"]) == pytest.approx(float(history("one")[1]["loss"]), rel=1e-4)
