"""The paper's models on releases that have no mocap: other skeletons, several people, no cameras."""

import pytest

from golfswing import GolfSwingError
from golfswing_baselines import Frames, load_checkpoint, load_preset, train
from golfswing_baselines.models.config import build_model
from golfswing_builders import import_labels, resplit
from tests.baselines.tiny import TINY
from tests.builders.importing.sets import split_folders
from tests.commands import command
from tests.releases import make_footage

BRIEF = ["training.epochs=1", "training.epoch_samples=4", "training.batch_size=4"]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder, splits = tmp_path_factory.mktemp("footage"), {"train": ["S1"], "validation": ["S2"]}
    return {kind: make_footage(folder / kind, kind, splits=splits) for kind in ("points", "boxes", "events")}


def configured(model, release):
    changes = [*TINY[model], *BRIEF]
    return load_preset(model, "small", None, changes, from_scratch=True, skeleton=release.skeleton)


@pytest.mark.parametrize(
    ("model", "kind", "part", "samples"),
    [
        ("yolox", "boxes", "separate", 3),
        ("faster-rcnn", "points", "person", 3),
        ("hrnet", "points", "person", 4),
        ("dekr", "points", "person", 2),
    ],
)
@pytest.mark.slow
def test_it_trains_on_everyone_and_validates(footage, tmp_path, model, kind, part, samples):
    release = footage[kind]
    config = configured(model, release)
    assert len(build_model(config).examples(Frames.of(release, "train"), 0)) == samples
    (epoch,) = train(config, release, tmp_path / "run")
    assert epoch.score is not None and all(loss >= 0 for loss in epoch.losses.values())
    stored = load_checkpoint(str(tmp_path / "run")).config
    assert (stored.part, stored.skeleton) == (part, release.skeleton)


@pytest.mark.parametrize(
    ("model", "kind", "lacking"),
    [
        ("mixste", "points", "needs 3D keypoints"),
        ("vitpose", "boxes", "no keypoints, only boxes of ball, tee"),
        ("yolox", "events", "no keypoints and no boxes"),
    ],
)
def test_what_is_lacking_is_named(footage, tmp_path, model, kind, lacking):
    with pytest.raises(GolfSwingError, match=lacking):
        train(configured(model, footage[kind]), footage[kind], tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("suffix", [".parquet", ".json"])
def test_predictions_are_not_scored_on_an_import_that_numbers_its_pictures_anew(tmp_path, suffix):
    def imported(version, test):
        folder = split_folders(tmp_path / version, {"train": {"a.jpg": 0, "b.jpg": 1}, "test": test})
        return import_labels(folder, "balls", "people", version=version)

    def scored(version):
        return command("golfswing-eval", "boxes", out, "--dataset", f"balls@{version}")

    first, out = imported("1.0.0", {"d.jpg": 2}), tmp_path / f"out{suffix}"
    done = command(
        "golfswing-baseline", "predict", "blind", "--task", "boxes", "--dataset", "balls", "--out", out
    )
    assert done.status == 0
    resplit(first, {"validation": first.manifest.splits["train"][:1]}, "1.1.0")
    imported("2.0.0", {"c.jpg": 3, "d.jpg": 2})
    assert scored("1.0.0").status == scored("1.1.0").status == 0
    assert "predicted on another import" in scored("2.0.0").err
