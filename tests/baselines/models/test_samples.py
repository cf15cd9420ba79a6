"""Augmented samples keep their labels on what they label."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from golfswing.geometry.track import bridged
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.models.dekr.model import snapped, square_sample
from golfswing_baselines.models.mixste.model import on_screen
from golfswing_baselines.models.shared.heatmaps import decode_msra, decode_udp, gaussians
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.skeleton import GOLFPOSE
from tests.baselines.figures import figure_clip
from tests.baselines.tiny import untrained
from tests.releases import make_release

WRIST = GOLFPOSE.index("left_wrist")


def frames_painted(folder, paint):
    labels = figure_clip("S1").labels

    def pictures():
        for row in range(len(labels["id"])):
            yield encode_jpeg(paint(labels, row)[..., None].repeat(3, axis=-1).astype(np.uint8), 98)

    return Frames.of(make_release(folder, [LabelledClip(labels, pictures)], {"train": ["S1"]}), "train")


def spot_on_left_wrist(labels, row):
    offsets = np.stack(np.meshgrid(range(320), range(240)), -1) - labels["keypoints_2d"][row, WRIST]
    return 255 * np.exp(-(offsets**2).sum(axis=-1) / 32)


def white_club_box(labels, row):
    x, y, width, height = np.rint(labels["box_club"][row]).astype(int)
    picture = np.zeros((240, 320))
    picture[y : y + height, x : x + width] = 255
    return picture


def draws(model, frames, count=30, epoch=0):
    torch.manual_seed(0)
    examples = model.examples(frames, epoch)
    return [{k: v.numpy() for k, v in examples[n % len(examples)].items()} for n in range(count)]


@pytest.mark.parametrize("flip", [0, 1])
@pytest.mark.parametrize(("name", "stride"), [("hrnet", 4), ("vitpose", 63 / 15), ("dekr", 4)])
def test_points_follow_the_picture_and_a_mirror_swaps_sides(tmp_path, name, stride, flip):
    more = [] if name == "dekr" else ["augmentation.half_body=0.5"]
    model = untrained(name, None, "augmentation.colour=none", f"augmentation.flip={flip}", *more)
    point, checked = GOLFPOSE.index("right_wrist") if flip else WRIST, 0
    for sample in draws(model, frames_painted(tmp_path / "r", spot_on_left_wrist)):
        place = sample["points"].reshape(22, 2)[point] * stride
        light = sample["picture"][..., 0].clip(20) - 20.0
        if (place > 8).all() and (place < len(light) - 8).all():
            centre = [(light * cells).sum() / light.sum() for cells in np.indices(light.shape)[::-1]]
            assert centre == pytest.approx(place, abs=0.25)
            checked += 1
    assert checked > 10


@pytest.mark.parametrize("name", ["yolox", "faster-rcnn"])
def test_boxes_follow_the_picture(tmp_path, name):
    changes = ["augmentation.colour=none", "augmentation.redraw_boxes=false", "network.input_px=[256,192]"]
    for sample in draws(untrained(name, "club", *changes), frames_painted(tmp_path / "r", white_club_box)):
        ys, xs = np.nonzero(sample["picture"][..., 0] > 140)
        assert sample["boxes"][0] == pytest.approx([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], abs=2)


def test_a_redrawn_box_keeps_its_wider_margin_on_the_right(studio):
    frames = Frames.of(studio, "train")
    changes = [
        "augmentation.flip=1",
        "augmentation.zoom=1",
        "augmentation.shift=0",
        "network.input_px=[320,256]",
    ]
    (sample,) = draws(untrained("yolox", "club", *changes), frames, 1)
    mirrored = 319 - frames.labels["keypoints_2d"][0, 17:, 0]
    assert sample["boxes"][0, ::2] == pytest.approx([mirrored.min() - 15, mirrored.max() + 18], abs=0.01)


def test_a_mosaic_has_a_box_on_every_object_and_ends_with_its_epochs(tmp_path):
    changes = ["augmentation.colour=none", "augmentation.redraw_boxes=false", "augmentation.mosaic_epochs=1"]
    model = untrained("yolox", "club", *changes, "network.input_px=[320,320]")
    frames = frames_painted(tmp_path / "r", white_club_box)
    samples = draws(model, frames, 10)
    assert max(len(sample["boxes"]) for sample in samples) >= 4
    for sample in samples:
        light = sample["picture"][..., 0] > 122
        boxed = np.zeros_like(light)
        for x1, y1, x2, y2 in np.rint(sample["boxes"] + np.array([-2, -2, 2, 2])).clip(0).astype(int):
            assert light[y1:y2, x1:x2].any() or min(x2 - x1, y2 - y1) < 16
            boxed[y1:y2, x1:x2] = True
        assert (light & ~boxed).sum() < 40
    assert all(len(sample["boxes"]) == 1 for sample in draws(model, frames, 4, epoch=1))


@given(st.floats(8, 22), st.floats(8, 30))
def test_heatmaps_decode_to_their_points(x, y):
    point = torch.tensor([[x, y]])
    exact = gaussians(point, (40, 32), 2, exact=True).double().numpy()
    assert decode_udp(exact)[0] == pytest.approx([x, y], abs=0.03)
    assert decode_msra(exact)[0] == pytest.approx([x, y], abs=0.2501)
    assert gaussians(point, (40, 32), 2, exact=False).max() == 1


def test_a_lifter_trains_on_what_it_is_given_in_prediction(studio):
    frames = Frames.of(studio, "train").of_subjects(["S2"])
    model = untrained(
        "mixste", "golfer+2", "augmentation.flip=0", "augmentation.noise=0", "augmentation.views=real"
    )
    assert len(model.examples(frames, 0)) == 2
    (sample,) = draws(model, frames, 1)
    assert sample["points"] == pytest.approx(
        on_screen(frames.labels["keypoints_2d"][:3, :19], 320, 240), abs=1e-6
    )


def test_gaps_are_bridged_in_time():
    points = np.full((5, 2, 2), np.nan)
    points[1, 0], points[3, 0] = (2, 10), (4, 30)
    assert bridged(points)[:, 0].tolist() == [[2, 10], [2, 10], [3, 20], [4, 30], [4, 30]]
    assert not bridged(points)[:, 1].any()


def test_a_regressed_point_snaps_to_the_nearer_heat_of_its_own_map():
    maps = torch.zeros(2, 20, 30)
    maps[0, 5, 10:12] = 1
    maps[0, 15, 25] = 1
    start = torch.tensor([[[10.5, 8.0], [23.0, 15.0]], [[10.5, 8.0], [23.0, 15.0]]])
    found = snapped(start, maps, sigma=3)
    assert torch.allclose(found[0], torch.tensor([[10.5, 5.0], [25.0, 15.0]]), atol=0.01)
    assert torch.allclose(found[1], start[1])


def test_dekr_learns_two_people_as_it_learns_each_alone():
    model, picture = untrained("dekr"), np.zeros((96, 96, 3), np.uint8)
    small, large = np.random.default_rng(0).uniform(-1, 1, (2, 22, 2)) * [[[15]], [[20]]] + [[[24]], [[70]]]
    whole = model.config.network.model_copy(update={"offset_window": None})
    model.config = model.config.model_copy(update={"network": whole})

    def offset_loss(*pictures):
        samples = [square_sample(picture, np.array(people)) for people in pictures]
        return model(model.collate(samples))["offset"].item()

    one, other = offset_loss([small]), offset_loss([large])
    assert one != pytest.approx(other, rel=1e-3)
    assert offset_loss([small, large]) == pytest.approx((one + other) / 2, rel=1e-4)
    assert offset_loss([small, large], [small]) == pytest.approx((2 * one + other) / 3, rel=1e-4)
    small[3] = np.nan
    assert square_sample(picture, small, only_labelled=True)["trained"].tolist().index(False) == 3
