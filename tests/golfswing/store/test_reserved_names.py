"""A built-in name means the same data for everyone, and a release knows what it was made from."""

import errno
from pathlib import Path

import pytest

from golfswing import GolfSwingError, home, load_dataset, open_release
from golfswing.store.lineage import ancestors, are_related
from golfswing.store.release import write_manifest
from golfswing_builders import resplit
from golfswing_schemas.manifest import About, Source
from tests.commands import command
from tests.golfswing.built_in import stored_as
from tests.releases import make_clip, make_footage, make_release, wandering_points


def test_no_new_split_gets_a_built_in_name():
    stored_as("golfswing-sim", "2.0.0", built_in=True)
    for name in ([], ["--name", "GolfSwing-Sim"], ["--name", "golfdb"], ["--name", "golfswing"]):
        done = command("golfswing-build", "split", "golfswing", "validation=S2", "--version", "2.1.0", *name)
        assert done.status == 1 and "--name" in done.err
    assert home.installed() == {"golfswing-sim": ["2.0.0"]}


def test_a_stored_split_with_a_built_in_name_opens_only_by_its_version_and_is_not_published(hub, capsys):
    real = stored_as("golfswing-sim", "2.0.0", built_in=True)
    inputs = real.manifest.source.inputs | {"release": "0" * 64}
    stored_as("golfswing-sim", "2.1.0", source=Source(recipe={}, inputs=inputs))
    stored_as("golfswing-sim", "3.0.0")
    assert load_dataset("golfswing", split="test").info.description == real.manifest.identity
    assert open_release("golfswing-sim").folder == real.folder
    assert "own release" not in capsys.readouterr().err
    assert open_release("golfswing-sim@2.1.0").manifest.version == "2.1.0"
    assert "own release" in capsys.readouterr().err
    assert "kept for other data" in command("golfswing", "publish", "golfswing-sim@2.1.0", "lab/sim").err
    assert not hub.repos


def test_neither_a_folder_here_nor_one_in_its_place_passes_for_a_reserved_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_release(tmp_path / "golfswing-paper")
    stored_as("golfswing-paper", "1.1.0")
    with pytest.raises(GolfSwingError, match="Ask them"):
        open_release("golfswing-paper")
    assert open_release("./golfswing-paper").manifest.name == "tiny"
    stored_as("golfswing-sim", "2.0.0")
    with pytest.raises(GolfSwingError, match="Move that folder"):
        open_release()


@pytest.fixture
def held_out():
    """Only the test golfers are seen from the side."""
    seen = {"A": ["front"], "B": ["front", "side"], "C": ["front", "side"]}
    clips = [
        make_clip(subject, "t", camera, wandering_points(8, seed), images=False)
        for seed, (subject, cameras) in enumerate(seen.items())
        for camera in cameras
    ]
    release = make_release(None, clips, name="lab")
    notes = ("The camera side is in the test split alone.", "The test split is dense.", "It rained.")
    write_manifest(release.folder, release.manifest.model_copy(update={"notes": notes}))
    return open_release("lab")


def test_notes_stay_true_under_other_splits(held_out, capsys):
    true_still = resplit(held_out, {"validation": ["A"]}, "1.1.0").manifest.notes
    assert true_still[:3] == (
        "The camera side is in the test split alone.",
        "Of the splits of lab@1.0.0: The test split is dense.",
        "It rained.",
    )
    done = command("golfswing-build", "split", "lab@1.0.0", "train=B", "--version", "1.2.0")
    assert "side is now in the split train" in done.err
    capsys.readouterr()
    for release in (open_release("lab@1.2.0"), held_out.with_protocol("leave-one-out=C")):
        notes = " ".join(release.manifest.notes)
        assert "alone" not in notes and "side is no longer an unseen view: train has 1 of" in notes
    assert "leave-one-out trains on clips of the camera side" in capsys.readouterr().err


def test_renamed_splits_are_related_to_their_parents_and_to_each_other(held_out, tmp_path):
    child = resplit(held_out, {"train": ["B"]}, "1.0.0", "child")
    grandchild = resplit(child, {"test": ["A"]}, "1.0.0", "grandchild")
    sibling = resplit(held_out, {"validation": ["B"]}, "1.0.0", "sibling")
    stranger = make_release(None, name="lab2").manifest
    assert [one.split("@")[0] for one in ancestors(grandchild.manifest)] == ["child", "lab"]
    stored_as_format_2 = grandchild.manifest.model_copy(update={"parents": ()})  # It has only the notes.
    assert ancestors(stored_as_format_2) == ancestors(grandchild.manifest)
    family = [release.manifest for release in (held_out, child, grandchild, sibling)]
    for one in family:
        assert all(are_related(one.identity, other) for other in family)
        assert not are_related(one.identity, stranger) and not are_related(stranger.identity, one)
    assert are_related(held_out.with_protocol("cross-view").manifest.identity, grandchild.manifest)


def test_a_home_that_cannot_be_written_names_the_remedy(data_home, monkeypatch, tmp_path):
    folder, real = make_release(tmp_path / "r").folder, Path.mkdir

    def read_only(path, *arguments, **options):
        if not path.is_relative_to(tmp_path):
            raise OSError(errno.EROFS, "Read-only file system", str(path))
        real(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", read_only)
    with pytest.raises(GolfSwingError, match=r"Read-only file system.*Set GOLFSWING_HOME"):
        load_dataset("golfswing")
    with pytest.raises(GolfSwingError, match="Set HF_DATASETS_CACHE"):
        load_dataset(folder)
    assert "Set GOLFSWING_HOME" in command("golfswing", "use", folder).err
    assert (
        "Set GOLFSWING_HOME" in command("golfswing-build", "split", folder, "a=S1", "--version", "2.0.0").err
    )


@pytest.mark.parametrize(("name", "site"), [("golfdb", "wmcnally"), ("penn-action", "dreamdragon")])
def test_a_known_set_says_how_to_get_it_until_it_is_imported(name, site):
    with pytest.raises(GolfSwingError, match=f"(?s){site}.*Terms: .*import FOLDER --as {name}"):
        load_dataset(name)
    assert site in command("golfswing", "list").out
    source = Source(recipe={"import": name}, inputs={})
    make_footage(None, about=About(name=name, version="1.0.0"), source=source)
    assert len(load_dataset(name, split="test")) == 4 and site not in command("golfswing", "list").out
