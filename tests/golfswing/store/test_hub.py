import select
import socket
from urllib.request import urlopen

import numpy as np
import pytest
from huggingface_hub import DatasetCard, constants
from huggingface_hub.utils import httpx

import golfswing.sharing.hub
from golfswing import GolfSwingError, load_dataset, open_release
from golfswing.maintenance.verification import verify
from golfswing.sharing.hub import publish
from tests.builders.videos import number_of
from tests.releases import make_clip, make_release


@pytest.fixture(scope="module")
def shareable(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("hub") / "r", version="1.9.0", redistributable=True)


def test_a_published_release_is_private_tagged_and_holds_only_its_own_files(hub, tmp_path):
    release = make_release(tmp_path / "r", redistributable=True)
    (release.folder / "consent forms.pdf").write_text("private")
    assert publish(release, "lab/swings")
    repo = hub.repos["lab/swings"]
    assert (repo.private, repo.tags) == (True, {"1.0.0": repo.head})
    assert set(repo.files) == {".gitattributes", "manifest.json", *release.manifest.files}
    assert not publish(release, "lab/swings")
    assert verify(open_release("lab/swings")).whole


def test_labels_alone_download_no_image_and_a_stream_only_what_it_reads(hub, shareable):
    publish(shareable, "lab/swings", public=True)
    assert not hub.repos["lab/swings"].private
    assert (
        load_dataset("lab/swings", "poses", split="test")["id"][:] == shareable.arrays("test")["id"].tolist()
    )
    assert hub.downloads == ["manifest.json", "poses/test.parquet"]
    row = next(iter(load_dataset("lab/swings", split="train", streaming=True).skip(3)))
    assert number_of(np.asarray(row["image"])) == 3
    assert hub.downloads[2:] == ["frames/train/00000.parquet"]


def test_versions_stay_apart_and_the_highest_is_the_default(hub, shareable, tmp_path):
    publish(shareable, "lab/swings")
    newer = make_release(tmp_path / "r", [make_clip()], version="1.10.0", redistributable=True)
    publish(newer, "lab/swings")
    assert set(hub.repos["lab/swings"].files) == {".gitattributes", "manifest.json", *newer.manifest.files}
    assert len(load_dataset("lab/swings", split="train")) == 10
    assert len(load_dataset("lab/swings", split="train", version="1.9.0")) == 20
    with pytest.raises(GolfSwingError, match=r"It has 1\.9\.0, 1\.10\.0"):
        open_release("lab/swings@2.0.0")
    other = make_release(tmp_path / "other", [make_clip()], version="1.9.0", redistributable=True)
    with pytest.raises(GolfSwingError, match="never changes"):
        publish(other, "lab/swings")


def test_what_was_downloaded_opens_offline(hub, shareable, monkeypatch):
    publish(shareable, "lab/swings")
    open_release("lab/swings").arrays("test")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert len(open_release("lab/swings@1.9.0").arrays("test")["id"]) == 12
    with pytest.raises(GolfSwingError, match="cannot be reached"):
        open_release("lab/swings@1.9.0").arrays("train")


def test_an_upload_that_was_cut_short_is_no_version_and_can_be_finished(hub, shareable, monkeypatch):
    monkeypatch.setattr(golfswing.sharing.hub, "_FILES_PER_COMMIT", 5)
    publish(shareable, "lab/swings")
    repo = hub.repos["lab/swings"]
    repo.commits, repo.tags = dict(list(repo.commits.items())[:3]), {}
    repo.head = list(repo.commits)[-1]
    with pytest.raises(GolfSwingError, match="no version tag"):
        open_release("lab/swings")
    assert publish(shareable, "lab/swings")
    assert verify(open_release("lab/swings")).whole


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "may not be redistributed"), ({"redistributable": True, "draft": True}, "draft")],
)
def test_what_may_not_be_shared_never_reaches_the_hub(hub, tmp_path, settings, message):
    with pytest.raises(GolfSwingError, match=message):
        publish(make_release(tmp_path / "r", **settings), "lab/swings")
    assert not hub.repos


@pytest.mark.parametrize(
    ("private", "files", "message"),
    [(False, {}, "is public"), (True, {"README.md": b"mine"}, "something else")],
)
def test_a_public_or_occupied_repository_is_left_alone(hub, shareable, private, files, message):
    hub.create("lab/swings", private, files)
    with pytest.raises(GolfSwingError, match=message):
        publish(shareable, "lab/swings")
    assert len(hub.repos["lab/swings"].commits) == 1


def test_an_unknown_repository_and_a_mistyped_folder(hub, tmp_path):
    with pytest.raises(GolfSwingError, match="hf auth login"):
        open_release("lab/absent")
    (tmp_path / "out").mkdir()
    with pytest.raises(GolfSwingError, match="no such folder"):
        open_release("out/absent")


def header_of(repo):
    return DatasetCard(repo.files["README.md"].decode()).data.to_dict()


def test_terms_that_the_owner_added_outlive_a_new_version(hub, shareable, tmp_path):
    publish(shareable, "lab/swings")
    repo = hub.repos["lab/swings"]
    added = b"---\nextra_gated_prompt: No betting.\nextra_gated_fields: {Lab: text}\nviewer: false\n"
    repo.commit("Update README.md", repo.files | {"README.md": added + repo.files["README.md"][4:]})
    before = len(repo.commits)
    newer = make_release(tmp_path / "r", version="2.0.0", redistributable=True, license="CC BY-NC 4.0")
    publish(newer, "lab/swings")

    wanted = {"extra_gated_prompt": "No betting.", "extra_gated_fields": {"Lab": "text"}, "viewer": False}
    assert (wanted | {"license": "cc-by-nc-4.0"}).items() <= header_of(repo).items()
    assert b"# tiny 2.0.0" in repo.files["README.md"] and not repo.branches
    on_main = [files for oid, (_, files) in list(repo.commits.items())[before:] if oid != repo.tags["2.0.0"]]
    assert all(b"No betting." in files["README.md"] for files in on_main)
    assert verify(open_release("lab/swings@2.0.0")).whole


def test_a_recipes_terms_gate_the_repository_and_are_never_dropped(hub, tmp_path):
    hub.create("lab/swings", False, {"README.md": b"---\nlicense: mit\n---\n"})
    repo = hub.repos["lab/swings"]
    for number, (terms, shown) in enumerate([("Ask: first", "Ask: first"), ("New", "New"), (None, "New")]):
        about = {"version": f"1.{number}.0", "license": "Our lab's own", "redistributable": True}
        release = make_release(
            tmp_path / str(number), [make_clip()], access=terms and {"terms": terms}, **about
        )
        publish(release, "lab/swings", public=True)
        header = header_of(repo)
        assert (repo.gated, header["extra_gated_prompt"]) == ("manual", shown)
        assert (header["license"], header["license_name"]) == ("other", "our-lab-s-own")


def test_a_gated_repository_says_to_request_access(hub, shareable):
    publish(shareable, "lab/swings")
    hub.repos["lab/swings"].closed = True
    with pytest.raises(GolfSwingError, match=r"gated\. Request access at .*/datasets/lab/swings") as refusal:
        open_release("lab/swings")
    assert "login" not in str(refusal.value)


def test_the_fixture_lets_no_client_reach_another_server(hub):
    with socket.create_server(("127.0.0.1", 0)) as other, socket.socket() as plain:
        address = other.getsockname()
        url = "http://{}:{}".format(*address)
        for reach in (lambda: httpx.get(url), lambda: urlopen(url), lambda: plain.connect(address)):
            with pytest.raises(pytest.fail.Exception, match="not the stand-in"):
                reach()
        assert not select.select([other], [], [], 0)[0]
