import json

import numpy as np
import pytest

from golfswing import GolfSwingError, export_coco, load_dataset, open_release
from golfswing.maintenance.verification import verify
from tests.commands import command
from tests.releases import make_clip, make_release, wandering_points

SPLITS = {"train": ["A", "B"], "validation": ["C"], "test": ["D", "E"]}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Everyone has both cameras, but for B."""
    clips = [
        make_clip(subject, "t", camera, wandering_points(2, seed))
        for seed, subject in enumerate("ABCDE")
        for camera in (["front"] if subject == "B" else ["front", "side"])
    ]
    swings = [{"subject": subject, "trial": "t", "session": "default", "swing": 1} for subject in "ABCDE"]
    return make_release(tmp_path_factory.mktemp("protocols") / "lab #1", clips, SPLITS, swings)


def clips_in(rows):
    return " ".join(dict.fromkeys(s + c[0] for s, c in zip(rows["subject"], rows["camera"], strict=True)))


@pytest.mark.parametrize(
    ("protocol", "wanted"),
    [
        ("cross-subject", {"train": "Af As Bf", "validation": "Cf Cs", "test": "Df Ds Ef Es"}),
        ("cross-view=side", {"train": "Af Bf", "validation": "Cf", "test": "Ds Es"}),
        ("One_Camera=side", {"train": "As", "validation": "Cs", "test": "Ds Es"}),
        ("leave-one-out=A", {"train": "Bf Df Ds Ef Es", "validation": "Cf Cs", "test": "Af As"}),
        ("leave-one-out=C", {"train": "Af As Bf Df Ds Ef Es", "test": "Cf Cs"}),
    ],
)
def test_every_reader_sees_the_protocols_splits(release, protocol, wanted):
    view = open_release(f"{release.folder}#{protocol}")
    assert view.splits == tuple(wanted) == release.with_protocol(view.manifest.protocol).splits
    everything = release.arrays()
    truth = dict(zip(everything["id"].tolist(), everything["keypoints_2d"].tolist(), strict=True))
    for split, clips in wanted.items():
        labels = view.arrays(split)
        assert clips_in(labels) == clips_in(view.table("sequences", split).to_pydict()) == clips
        assert labels["keypoints_2d"].tolist() == [truth[number] for number in labels["id"]]
        assert view.table("swings", split)["subject"].to_pylist() == sorted({c[0] for c in clips.split()})
        assert list(view.coco(split).imgs) == labels["id"].tolist()
        assert view.image(labels["id"][-1]) == release.image(labels["id"][-1])
    for config, streaming in (("poses", False), ("poses", True), ("frames", False)):
        rows = load_dataset(release.folder, config, split="test", protocol=protocol, streaming=streaming)
        assert [row["id"] for row in rows] == view.arrays("test")["id"].tolist()


def test_torch_exports_and_commands_follow_it_and_name_it(release, tmp_path):
    torch_datasets = pytest.importorskip("golfswing.torch")
    name = f"{release.folder}@1.0.0#cross-view=side"
    view = open_release(name)
    ids = view.arrays("test")["id"].tolist()
    assert [int(sample["id"]) for sample in torch_datasets.CropDataset(name, "test")] == ids
    assert np.concatenate([s["id"] for s in torch_datasets.WindowDataset(view, "test", 2)]).tolist() == ids
    export_coco(view, tmp_path / "out")
    assert [
        i["id"] for i in json.loads((tmp_path / "out/annotations/club_test.json").read_text())["images"]
    ] == ids
    assert len(list((tmp_path / "out/images").iterdir())) == 10
    assert verify(view).whole
    command("golfswing", "use", name)
    assert command("golfswing", "info").out.startswith("tiny@1.0.0#cross-view=side (simulated")
    assert open_release("golfswing#cross-subject").manifest == release.manifest


def test_folds_test_each_golfer_once(release):
    assert [fold.manifest.splits["test"] for fold in release.folds("leave-one-out")] == list(
        zip("ABCDE", strict=True)
    )


def test_a_camera_that_training_lacks_is_the_default_and_unidentified_golfers_are_left_out(tmp_path):
    keys = [("A", "front"), ("unknown-train", "front"), ("B", "front"), ("B", "side")]
    clips = [make_clip(subject, "t", camera, images=False) for subject, camera in keys]
    release = make_release(tmp_path / "r", clips, {"train": ["A", "unknown-train"], "test": ["B"]})
    assert release.with_protocol("cross-view").manifest.protocol == "cross-view=side"
    assert release.with_protocol("leave-one-out=A").manifest.splits == {"train": ("B",), "test": ("A",)}
    with pytest.raises(GolfSwingError, match="no clips left for 'train'"):
        release.with_protocol("cross-view=front")


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ("crossview", "Did you mean 'cross-view'"),
        ("cross-view", "Say which"),
        ("one-camera=sied", "Did you mean 'one-camera=side'"),
        ("cross-subject=A", "no protocol"),
    ],
)
def test_an_unclear_protocol_is_refused(release, protocol, message):
    with pytest.raises(GolfSwingError, match=message):
        open_release(release.folder, protocol=protocol)
