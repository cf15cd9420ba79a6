"""`golfswing review`, a stand-in for the work in CVAT, and `golfswing-build correct`."""

import json
import shutil
import weakref
import zipfile
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

from golfswing import GolfSwingError, open_release
from golfswing_builders import correct
from golfswing_builders.writing.release import ReleaseWriter
from golfswing_schemas.skeleton import GOLFPOSE, Provenance
from tests.builders.from_poses.footage import SIZE, add_video, build, poses_of
from tests.commands import command
from tests.releases import make_footage

WRIST, KNEE, HOSEL, HEAD = (GOLFPOSE.index(name) for name in ("left_wrist", "left_knee", "hosel", "head"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three videos, their release, and its review. In frame 8 of `a`, the arms and the club are unsure."""
    folder = tmp_path_factory.mktemp("review")
    poses = poses_of(0)
    poses[8, 12:, 2] = 0.3
    add_video(folder / "videos", "anna/a.mp4", 0, poses)
    add_video(folder / "videos", "anna/b.mp4", 1)
    add_video(folder / "videos", "ben/c.mp4", 2)
    build(folder / "videos", out=folder / "first/1.0.0")
    assert (
        command("golfswing", "review", folder / "first/1.0.0", "--out", folder / "r", "--frames", 6).status
        == 0
    )
    return folder


@pytest.fixture
def release(folder):
    return open_release(folder / "first/1.0.0")


@pytest.fixture
def task(folder):
    return ElementTree.parse(folder / "r/annotations.xml")


def row_of(labels, image):
    return int(np.flatnonzero(labels["id"] == int(image.get("name").split("_")[0]))[0])


def unsure_image(task):
    return next(image for image in task.iter("image") if image.find(".//points[@outside='1']") is not None)


def edit(task):
    """Add a wrist, move a knee, hide the head and remove the root."""
    points = unsure_image(task).findall("skeleton/points")
    points[WRIST].attrib |= {"outside": "0", "points": "101.25,30.50"}
    points[KNEE].set("points", "120.00,95.00")
    points[HEAD].set("occluded", "1")
    points[0].set("outside", "1")
    return task


def as_coco(task):
    """As CVAT's "COCO Keypoints 1.0" has it: new ids, and a place for points that are outside too."""
    images, annotations = [], []
    for number, image in enumerate(task.iter("image"), 1):
        images.append({"id": number, "file_name": image.get("name"), "width": SIZE[0], "height": SIZE[1]})
        triples = [
            [
                *map(float, p.get("points").split(",")),
                0 if p.get("outside") == "1" else 2 - int(p.get("occluded")),
            ]
            for p in image.iter("points")
        ]
        annotations.append({"image_id": number, "category_id": 1, "keypoints": np.ravel(triples).tolist()})
    categories = [{"id": 1, "name": "golfer_with_club", "keypoints": GOLFPOSE.keypoints}]
    return {"images": images, "annotations": annotations, "categories": categories}


def test_the_review_has_the_most_doubtful_frame_and_takes_from_every_video(folder, release, task):
    labels = release.arrays()
    rows = [row_of(labels, image) for image in task.iter("image")]
    assert Counter(labels["trial"][rows]) == {"a": 2, "b": 2, "c": 2}
    assert labels["frame"][row_of(labels, unsure_image(task))] == 8
    names = [image.get("name") for image in task.iter("image")]
    assert names == sorted(path.name for path in (folder / "r/images").iterdir())
    for row, image in zip(rows, task.iter("image"), strict=True):
        assert (folder / "r/images" / image.get("name")).read_bytes() == release.image(labels["id"][row])
        places = np.array([point.get("points").split(",") for point in image.iter("points")], float)
        known = labels["visibility"][row] > 0
        assert [point.get("outside") == "0" for point in image.iter("points")] == known.tolist()
        np.testing.assert_allclose(places[known], labels["keypoints_2d"][row][known], atol=0.051)
        assert ((places >= 0) & (places < SIZE)).all()


def test_the_skeleton_is_one_that_cvat_takes(folder, task):
    """CVAT finds each point by its name in the SVG, and each edge by whole node numbers."""
    (label,) = json.loads((folder / "r/labels.json").read_text())
    assert (label["type"], label["name"]) == ("skeleton", task.find(".//skeleton").get("label"))
    assert [(point["name"], point["type"]) for point in label["sublabels"]] == [
        (name, "points") for name in GOLFPOSE.keypoints
    ]
    svg = ElementTree.fromstring(f"<svg>{label['svg']}</svg>")
    names = {int(node.get("data-node-id")): node.get("data-label-name") for node in svg.iter("circle")}
    edges = [
        tuple(names[int(edge.get(f"data-node-{end}"))] for end in ("from", "to")) for edge in svg.iter("line")
    ]
    assert tuple(names.values()) == GOLFPOSE.keypoints and tuple(edges) == GOLFPOSE.links
    assert all(0 <= float(node.get(axis)) <= 100 for node in svg.iter("circle") for axis in ("cx", "cy"))


@pytest.mark.parametrize("form", ["xml", "zip", "coco"])
def test_only_what_people_changed_becomes_theirs(release, task, tmp_path, form):
    edit(task).write(path := tmp_path / "annotations.xml")
    if form != "xml":
        with zipfile.ZipFile(path := tmp_path / "task.zip", "w") as archive:
            archive.writestr("__MACOSX/._annotations.xml", "litter")
            if form == "zip":
                archive.write(tmp_path / "annotations.xml", "annotations.xml")
            else:
                archive.writestr("annotations/person_keypoints_default.json", json.dumps(as_coco(task)))
    assert command("golfswing-build", "correct", release.folder, path, "--version", "1.1.0").status == 0

    new = open_release("range@1.1.0")
    old, labels = release.arrays(), new.arrays()
    row = row_of(old, unsure_image(task))
    expected = old["keypoints_2d"].copy()
    expected[row, [WRIST, KNEE, 0]] = (101.25, 30.5), (120, 95), (np.nan, np.nan)
    np.testing.assert_array_equal(labels["keypoints_2d"], expected)
    assert np.argwhere(labels["provenance"] == Provenance.PERSON).tolist() == [[row, KNEE], [row, WRIST]]
    assert labels["visibility"][row, [WRIST, HEAD, 0, HOSEL]].tolist() == [2, 1, 0, 0]
    assert np.flatnonzero(labels["check"] == "confirmed").tolist() == [row]
    assert new.manifest.corrected_points == 2 and new.manifest.parents[0].version == "1.0.0"
    assert new.image(labels["id"][row]) == release.image(labels["id"][row])
    stored = new.table("frames", columns=["id", "keypoints_2d"]).to_pylist()
    assert next(one for one in stored if one["id"] == labels["id"][row])["keypoints_2d"][KNEE] == [120, 95]


def test_unmoved_points_are_peoples_only_if_they_say_so(folder, release):
    with pytest.raises(GolfSwingError, match="no point differs"):
        correct(release, folder / "r", "1.1.0")
    new = correct(release, folder / "r", "1.1.0", all_checked=True)
    assert new.manifest.corrected_points == 6 * 22 - 10
    np.testing.assert_array_equal(new.arrays()["keypoints_2d"], release.arrays()["keypoints_2d"])


def test_the_labels_are_freed_before_the_report_reads_them_again(folder, release, monkeypatch):
    write, finish, clips = ReleaseWriter.write, ReleaseWriter.finish, weakref.WeakSet()

    def watched_write(writer, content, draft):
        clips.update(content.clips)
        return write(writer, content, draft)

    def checked_finish(writer, manifest):
        assert not clips
        return finish(writer, manifest)

    monkeypatch.setattr(ReleaseWriter, "write", watched_write)
    monkeypatch.setattr(ReleaseWriter, "finish", checked_finish)
    correct(release, folder / "r", "1.1.0", all_checked=True)


def test_corrections_outlive_new_labels_and_are_not_reviewed_again(folder, release, task, tmp_path):
    edit(task).write(tmp_path / "a.xml")
    corrected = correct(release, tmp_path / "a.xml", "1.1.0")
    with pytest.raises(GolfSwingError, match="no point differs"):  # The untouched review undoes nothing.
        correct(corrected, folder / "r", "1.2.0")

    videos = shutil.copytree(folder / "videos", tmp_path / "videos")
    np.save(videos / "anna/a.npy", np.add(poses_of(0), (3, 0, 0)))
    again = build(videos)
    labels = again.arrays()
    row = row_of(labels, unsure_image(task))
    assert (again.manifest.version, again.manifest.corrected_points) == ("1.2.0", 2)
    assert labels["keypoints_2d"][row, KNEE].tolist() == [120, 95] and not labels["visibility"][row, 0]
    assert labels["keypoints_2d"][row, 1] == pytest.approx(poses_of(0)[8, 1, :2] + (3, 0))

    command("golfswing", "review", "range", "--out", tmp_path / "r", "--frames", 99)
    ids = {int(path.name.split("_")[0]) for path in (tmp_path / "r/images").iterdir()}
    assert ids == set(labels["id"]) - {labels["id"][row]}
    # The old model's points in the file would pass for people's.
    with pytest.raises(GolfSwingError, match="other labels than were reviewed"):
        correct(build(videos, version="0.1.0"), tmp_path / "a.xml", "0.2.0")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda image: image.set("name", "frame_000001.jpg"), "frame_000001.jpg: no picture of range@1.0.0"),
        (lambda image: image.set("width", "480"), "the size differs"),
        (lambda image: image.append(image[0]), "several skeletons"),
        (lambda image: image[0].remove(image[0][3]), "lacks the points right_foot"),
        (lambda image: image[0][3].set("label", "right_fot"), "Did you mean 'right_foot'"),
        (lambda image: image[0][3].set("points", "nan,4"), "no number of pixels"),
        (lambda image: image[0][3].set("points", "4"), "not an export from CVAT"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(release, task, tmp_path, data_home, spoil, cause):
    spoil(unsure_image(task))
    task.write(tmp_path / "a.xml")
    with pytest.raises(GolfSwingError, match=f"a.xml: .*{cause}"):
        correct(release, tmp_path / "a.xml", "1.1.0")
    assert not list(data_home.iterdir())


def test_points_in_another_order_than_their_names_are_refused(release, task, tmp_path):
    coco = as_coco(task)
    coco["categories"][0]["keypoints"] = sorted(GOLFPOSE.keypoints)
    (tmp_path / "a.json").write_text(json.dumps(coco))
    with pytest.raises(GolfSwingError, match="another order"):
        correct(release, tmp_path / "a.json", "1.1.0")


@pytest.mark.parametrize(
    ("kind", "made_by", "cause"), [("boxes", "people", "needs 2D keypoints"), ("points", "people", None)]
)
def test_imported_points_can_be_reviewed_and_boxes_cannot(tmp_path, kind, made_by, cause):
    make_footage(tmp_path / "release", kind, made_by)
    outcome = command("golfswing", "review", tmp_path / "release", "--out", tmp_path / "r")
    assert cause in outcome.err if cause else len(list((tmp_path / "r/images").iterdir())) == 8
