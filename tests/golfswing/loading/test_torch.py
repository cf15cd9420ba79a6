import io

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader, default_collate

from golfswing import GolfSwingError, load_dataset, project
from golfswing.crops import placing
from golfswing.geometry.track import Track
from golfswing.geometry.transform import camera_from_world
from golfswing.torch import CropDataset, DetectionDataset, WindowDataset, collate_lists
from golfswing.viewpoints import RandomViewpoints, quarter_turns
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.writing.content import LabelledClip
from golfswing_builders.writing.rows import picture_labels
from golfswing_schemas.camera import FisheyeLens
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE
from tests.builders.videos import number_of
from tests.releases import CAMERAS, make_clip, make_footage, make_release, wandering_points

UP = np.array([0.0, 0, 1])
LEFT, RIGHT = GOLFPOSE.index("left_wrist"), GOLFPOSE.index("right_wrist")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("torch") / "release")


@pytest.fixture(scope="module")
def spotted(tmp_path_factory):
    """One frame, black but for a red spot on the left wrist."""
    labels = make_clip(world=wandering_points(1)).labels
    x, y = labels["keypoints_2d"][0, LEFT]
    rows, columns = np.mgrid[:240, :320]
    picture = np.zeros((240, 320, 3), np.uint8)
    picture[..., 2] = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 18)
    full_colour = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 100, *full_colour])[1].tobytes()
    return make_release(
        tmp_path_factory.mktemp("spot") / "release", [LabelledClip(labels, lambda: iter([jpeg]))]
    )


def red_spot(image):
    weight = np.maximum(image[0].numpy() - 10.0, 0)
    return (np.indices(weight.shape)[::-1] * weight).sum(axis=(1, 2)) / weight.sum()


@pytest.mark.parametrize("flip", [0, 1])
def test_keypoints_stay_on_their_pixels_and_a_mirror_swaps_sides(spotted, flip):
    wrist = RIGHT if flip else LEFT
    torch.manual_seed(0)
    crops = CropDataset(spotted, flip=flip, scale=0.2, shift=0.05, rotation_deg=30)
    for sample in [DetectionDataset(spotted, flip=flip)[0], *(crops[0] for _ in range(5))]:
        assert sample["keypoints"][wrist].numpy() == pytest.approx(red_spot(sample["image"]), abs=0.1)
    back = sample["image_from_crop"].numpy() @ [*sample["keypoints"][wrist], 1]
    assert back == pytest.approx(spotted.arrays()["keypoints_2d"][0, LEFT], abs=1e-3)


def test_boxes_are_corners_and_a_club_that_is_not_known_is_not_background(release):
    x, y, width, height = release.arrays("test")["box_golfer"][0]
    plain, mirrored = (DetectionDataset(release, "test", ["golfer"], flip) for flip in (0, 1))
    assert plain[0]["boxes"].numpy() == pytest.approx(np.array([[x, y, x + width, y + height]]))
    assert mirrored[0]["boxes"][0].tolist() == pytest.approx([320 - x - width, y, 320 - x, y + height])
    both = DetectionDataset(release, "test")
    assert [sample["labels"].tolist() for sample in both] == [[1, 2]] * 10
    assert (len(plain), len(CropDataset(release, "test", "club")), len(CropDataset(release, "test"))) == (
        12,
        10,
        10,
    )
    assert CropDataset(release, "test", "club", flip=1)[0]["keypoints"].shape == (5, 2)


@pytest.mark.parametrize(("start", "workers"), [("fork", 2), ("spawn", 1)])
@pytest.mark.slow
def test_workers_serve_each_image_with_its_own_labels(release, start, workers):
    dataset = DetectionDataset(release, classes=["club"])
    dataset[0]  # The parent has read from the files before it forks.
    labels = release.arrays("train")
    frames = dict(zip(labels["id"][labels["has_image"]].tolist(), labels["frame"], strict=False))
    loader = DataLoader(
        dataset, 3, True, num_workers=workers, collate_fn=collate_lists, multiprocessing_context=start
    )
    seen = {
        int(frame_id): number_of(image[0].numpy())
        for batch in loader
        for frame_id, image in zip(batch["id"], batch["image"], strict=True)
    }
    assert seen == frames


@pytest.mark.slow
def test_workers_and_epochs_draw_different_augmentations(release):
    dataset = torch.utils.data.Subset(CropDataset(release, rotation_deg=30), [0, 0])
    loader = DataLoader(dataset, num_workers=2, multiprocessing_context="fork")

    def two_epochs():
        torch.manual_seed(1)
        return [float(batch["image_from_crop"][0, 0, 1]) for _ in range(2) for batch in loader]

    assert len(set(two_epochs())) == 4
    assert two_epochs() == two_epochs()


def test_windows_cover_each_frame_once_and_mask_padding_and_gaps(release):
    labels, windows = release.arrays("train"), WindowDataset(release, length=4)
    samples = [windows[index] for index in range(len(windows))]
    assert torch.cat([s["id"][s["real"]] for s in samples]).tolist() == labels["id"].tolist()
    assert samples[2]["real"].tolist() == [True, True, False, False]
    assert not samples[2]["known_3d"][2:].any()
    assert samples[0]["known_2d"][:, 12].tolist() == [True, True, True, False]
    assert all(
        torch.isfinite(s["keypoints_2d"]).all() and torch.isfinite(s["keypoints_3d"]).all() for s in samples
    )

    x, y = labels["keypoints_2d"][1, 5]
    assert samples[0]["keypoints_2d"][1, 5].tolist() == pytest.approx([x / 160 - 1, y / 160 - 0.75], abs=1e-6)
    from_root = labels["keypoints_3d"][1, LEFT] - labels["keypoints_3d"][1, 0]
    mirrored = WindowDataset(release, length=4, points=17, flip=1)[0]["keypoints_3d"]
    assert mirrored.shape == (4, 17, 3)
    assert mirrored[1, RIGHT].numpy() == pytest.approx(from_root * (-1, 1, 1), abs=1e-6)


def test_a_virtual_view_is_the_view_of_a_real_camera_there(release):
    windows = WindowDataset(release, length=10, viewpoints=lambda *_: CAMERAS["side"])
    front_as_side, side = windows[0], WindowDataset(release, length=10)[1]
    for name in ("keypoints_2d", "keypoints_3d", "known_3d"):
        assert torch.allclose(front_as_side[name], side[name], atol=1e-6)


def test_a_virtual_camera_may_be_a_fisheye(release):
    lens = FisheyeLens(focal_px=(200, 201), centre_px=(150, 120), distortion=(0.1, 0, 0, 0))
    camera = CAMERAS["side"].model_copy(update={"lens": lens})
    window = WindowDataset(release, length=10, viewpoints=lambda *_: camera)[0]
    pixels, known = project(camera, release.arrays("train")["keypoints_world"][:10])
    assert window["keypoints_2d"].numpy() == pytest.approx(np.nan_to_num(pixels / 160 - (1, 0.75)), abs=1e-6)
    assert window["known_2d"].tolist() == known.tolist()


@pytest.mark.parametrize("viewpoints", [quarter_turns, RandomViewpoints()])
def test_random_views_differ_and_keep_distances(release, viewpoints):
    torch.manual_seed(0)
    plain = WindowDataset(release, length=3)[0]["keypoints_3d"]
    views = [WindowDataset(release, length=3, viewpoints=viewpoints)[0]["keypoints_3d"] for _ in range(8)]
    assert all(torch.allclose(view.norm(dim=-1), plain.norm(dim=-1), atol=1e-5) for view in views)
    assert len({round(float(view[0, 5, 0]), 3) for view in views}) >= 3


def virtual_camera(like, centre, *place):
    """`place` is the azimuth, elevation and distance."""
    return RandomViewpoints(*zip(place, place, strict=True))(np.random.default_rng(0), like, centre, UP)


def quarter_turned(camera, centre):
    """The four cameras that `quarter_turns` gives."""
    rng = np.random.default_rng(0)
    return list(dict.fromkeys(quarter_turns(rng, camera, centre, UP) for _ in range(12)))


def test_virtual_cameras_stand_where_they_are_told():
    centre = np.array([0.0, 0, 1])
    places = [
        camera_from_world(one).inverse().translation_m for one in quarter_turned(CAMERAS["front"], centre)
    ]
    assert sorted(np.round(places, 6).tolist()) == [[-4, 0, 1], [0, -4, 1], [0, 4, 1], [4, 0, 1]]
    anticlockwise = virtual_camera(CAMERAS["front"], centre, 90, 0, 4)
    assert camera_from_world(anticlockwise).inverse().translation_m == pytest.approx([0, 4, 1])
    camera = virtual_camera(CAMERAS["front"], centre, 180, 30, 2)
    assert camera_from_world(camera).inverse().translation_m == pytest.approx([-np.sqrt(3), 0, 2])
    (middle, above), _ = project(camera, [centre, centre + 0.1 * UP])
    assert middle == pytest.approx([159.5, 119.5])
    assert above[0] == pytest.approx(159.5)
    assert above[1] < middle[1]


def test_a_split_without_images_is_refused(tmp_path):
    with pytest.raises(GolfSwingError, match="no images"):
        CropDataset(make_release(tmp_path / "r", [make_clip(images=False)]))


@pytest.mark.parametrize("viewpoints", [quarter_turns, RandomViewpoints((40, 40), (10, 10), (3, 3))])
@pytest.mark.parametrize("flip", [0, 1])
def test_a_batch_of_virtual_views_is_what_each_camera_projects(release, viewpoints, flip):
    labels, order = release.arrays("train"), GOLFPOSE.flip_order() if flip else slice(None)
    windows = WindowDataset(release, length=5, flip=flip, viewpoints=viewpoints)
    (batch,) = DataLoader(windows, batch_size=len(windows))
    for index, (world, name) in enumerate(
        zip(labels["keypoints_world"].reshape(5, 5, 22, 3), labels["camera"][::5], strict=True)
    ):
        real, centre = CAMERAS[name], world[:, 0].mean(axis=0)
        cameras = quarter_turned(real, centre)
        misses = []
        for camera in cameras if viewpoints is quarter_turns else [virtual_camera(real, centre, 40, 10, 3)]:
            flat, solid = project(camera, world)[0] / 160 - (1, 0.75), camera_from_world(camera).apply(world)
            wanted = np.dstack([flat, solid - solid[:, :1]])[:, order] * np.where(
                [flip, 0, flip, 0, 0], -1, 1
            )
            found = np.dstack([batch["keypoints_2d"][index], batch["keypoints_3d"][index]])
            misses.append(np.abs(found - np.nan_to_num(wanted)).max())
        assert min(misses) < 1e-5
        for mask in ("known_2d", "known_3d"):
            assert (batch[mask][index].numpy() == np.isfinite(wanted[..., 0])).all()


def test_a_collate_function_may_change_reorder_or_drop_windows(release):
    windows = WindowDataset(release, length=4)
    ids = torch.stack([windows[index]["id"] for index in range(3)])

    def shifted(samples):
        samples[1]["id"] = samples[1]["id"] + 7
        return samples

    for change, expected in (
        (list, ids),
        (lambda samples: samples[::-1], ids.flip(0)),
        (lambda samples: samples[:2], ids[:2]),
        (lambda samples: [sample | {"more": 1} for sample in samples], ids),
        (shifted, ids + torch.tensor([[0], [7], [0]])),
    ):
        batch = next(iter(DataLoader(windows, 3, collate_fn=lambda s, f=change: default_collate(f(s)))))
        assert (type(batch), batch["id"].tolist()) == (dict, expected.tolist())


def test_a_loader_serves_the_samples_of_a_subclass_and_only_the_frames_asked_for(release):
    class Doubled(WindowDataset):
        def __getitem__(self, index):
            return 2 * super().__getitem__(index)["known_2d"][:, 0]

    (batch,) = DataLoader(Doubled(release, length=4, only=release.arrays("train")["id"][5:9]), batch_size=9)
    assert batch.tolist() == [[0, 2, 2, 2], [2, 0, 0, 0]]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return make_footage(tmp_path_factory.mktemp("footage") / "release")


def test_every_person_is_served_and_a_crowd_is_not_background(footage):
    ids, frames, crops = (
        footage.arrays("train")["id"].tolist(),
        DetectionDataset(footage),
        CropDataset(footage),
    )
    assert {int(one["id"]): len(one["boxes"]) for one in frames} == {ids[0]: 1, ids[1]: 2, ids[3]: 0}
    assert frames[1]["boxes"].tolist() == [[10, 10, 110, 110], [210, 10, 310, 110]]
    second = footage.others("train")["keypoints_2d"][0]
    assert frames[1]["all_keypoints"][1].numpy() == pytest.approx(np.nan_to_num(second), abs=1e-4)
    assert [ids.index(one["id"]) for one in crops] == [0, 1, 1, 2]
    back = crops[2]["image_from_crop"].numpy() @ [*crops[2]["keypoints"][5], 1]
    assert back == pytest.approx(second[5], abs=1e-3) and not crops[2]["visible"][1]

    def as_it_is(rng, box, points, mirror):
        return placing(box[:2], np.zeros(2), 1)

    (sample,) = CropDataset(footage, size_px=(100, 100), placement=as_it_is, only=ids[:1])
    assert torch.equal(sample["image"], frames[0]["image"][:, 10:110, 10:110])


def test_labels_that_a_release_lacks_are_masked_or_named(footage, tmp_path):
    (window,) = WindowDataset(footage, length=4)
    assert window["known_2d"][:, 0].tolist() == [True, True, True, False] and not window["known_3d"].any()
    boxes, events = (make_footage(tmp_path / kind, kind) for kind in ("boxes", "events"))
    assert DetectionDataset(boxes, flip=1)[1]["labels"].tolist() == [1, 1]
    assert CropDataset(boxes, part="ball", flip=1)[0]["keypoints"].shape == (0, 2)
    for make, lacking in [
        (lambda: WindowDataset(footage, viewpoints=quarter_turns), "needs 3D keypoints in the world"),
        (lambda: WindowDataset(boxes), "needs 2D keypoints"),
        (lambda: CropDataset(boxes), "only boxes of ball, tee"),
        (lambda: DetectionDataset(events), "needs boxes"),
    ]:
        with pytest.raises(GolfSwingError, match=lacking):
            make()


def test_a_picture_with_an_exif_turn_is_upright_and_unpaired_points_are_not_mirrored(tmp_path):
    upright, file, tags = np.zeros((60, 40, 3), np.uint8), io.BytesIO(), Image.Exif()
    upright[8:13, 28:33, 0], tags[0x0112] = 255, 6
    Image.fromarray(np.rot90(upright)).save(file, "JPEG", exif=tags, quality=100, subsampling=0)
    skeleton, points = COCO_17.model_copy(update={"flip_pairs": ()}), np.full((1, 17, 2), (30.0, 10))
    points[0, 1] = (45, 10)  # Past the edge.
    boxes = {skeleton.whole: np.array([[0.0, 0, 40, 60]])}
    labels = picture_labels(
        ("S1", "t", "c"), [0], (40, 60), skeleton, "people", keypoints_2d=points, boxes=boxes
    )
    clips = [LabelledClip(labels, [file.getvalue()].__iter__, stills=True)]
    release = make_footage(tmp_path / "r", clips=clips, splits={"train": ["S1"]}, skeleton=skeleton)
    (sample,) = DetectionDataset(release, flip=1)
    assert red_spot(sample["image"]) == pytest.approx(sample["keypoints"][0].numpy(), abs=0.1)
    assert sample["keypoints"][0].tolist() == [30, 10] and not sample["visible"][1]
    assert load_dataset(release.folder)["train"][0]["image"].size == (40, 60)
    with pytest.raises(GolfSwingError, match="only separate pictures"):
        WindowDataset(release)


def test_motion_alone_is_seen_through_fixed_or_random_virtual_cameras(tmp_path):
    world = wandering_points(6)
    track = Track(world, np.ones((6, 22), np.uint8), 100.0, 0.0, GOLFPOSE)
    labels = label_frames(
        ("S1", "t", "none"), "default", track, None, np.arange(6), track.times_s, has_image=False
    )
    release = make_release(tmp_path / "r", [LabelledClip(labels)])
    for viewpoints in (None, RandomViewpoints()):
        views = WindowDataset(release, length=6, viewpoints=viewpoints).batch(range(4))
        assert views["known_2d"].all() and len(views["keypoints_2d"][:, 0, 5, 0].unique()) == 4
        for poses in views["keypoints_3d"]:
            assert poses.norm(dim=-1).numpy() == pytest.approx(
                np.linalg.norm(world - world[:, :1], axis=-1), abs=1e-5
            )
