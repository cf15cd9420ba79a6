import errno
import shutil
import warnings
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from golfswing import GolfSwingError, Release
from golfswing.maintenance import cache
from golfswing.torch import CropDataset
from golfswing.torch.framing import Framing
from golfswing.torch.regions import cut_from_region, make_region
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import LabelledClip
from tests.releases import make_clip, make_release, wandering_points

SIZE, FRAMES = (48, 64), 4
STRONG = {"flip": 0.5, "scale": 0.5, "shift": 0.16, "rotation_deg": 80}


def scenery(seed, grain=2):
    """(240, 320, 3): patches of colour, with a sensor's noise."""
    rng = np.random.default_rng(seed)
    patches = cv2.resize(rng.uniform(20, 140, (9, 12, 3)), (320, 240), interpolation=cv2.INTER_CUBIC)
    return (patches + rng.normal(0, grain, patches.shape)).clip(0, 255).astype(np.uint8)


def filmed(folder, seed=0, grain=2):
    labels = make_clip(world=wandering_points(FRAMES)).labels
    jpegs = [encode_jpeg(scenery((seed, frame), grain), 95) for frame in range(FRAMES)]
    return make_release(folder, [LabelledClip(labels, lambda: iter(jpegs))])


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return filmed(tmp_path_factory.mktemp("crops") / "r")


def epoch(release, **options):
    torch.manual_seed(0)
    dataset = CropDataset(release, size_px=SIZE, **STRONG | {"cache": True} | options)
    return torch.stack([dataset[index]["image"] for index in range(FRAMES)])


def entries():
    return sorted(cache.crops_root().glob("*/*/*"))


def plain_crop(release, sample):
    frame = cv2.imdecode(np.frombuffer(release.image(int(sample["id"])), np.uint8), cv2.IMREAD_COLOR)
    forward = cv2.invertAffineTransform(sample["image_from_crop"].double().numpy())
    return cv2.warpAffine(frame, forward, SIZE)[..., ::-1]


@pytest.mark.parametrize("changes", [{}, {"flip": 1}, {"scale": 0.25, "rotation_deg": 30}, STRONG])
def test_crops_are_close_to_the_plain_ones_and_the_cache_is_small(release, changes):
    torch.manual_seed(0)
    dataset = CropDataset(release, size_px=SIZE, cache=True, **changes)
    for index in list(range(FRAMES)) * 10:
        sample = dataset[index]
        assert cv2.PSNR(sample["image"].permute(1, 2, 0).numpy(), plain_crop(release, sample)) > 35
    sizes = [path.stat().st_size for path in entries()]
    assert len(sizes) == FRAMES and min(sizes) > 500
    assert sum(sizes) < sum(len(jpeg) for _, jpeg in release.images(release.clips()[0])) / 3


def test_frames_that_no_small_copy_does_justice_are_cut_as_they_are(tmp_path):
    noisy = filmed(tmp_path / "r", grain=40)
    assert torch.equal(epoch(noisy), epoch(noisy, cache=False))


@given(
    box=st.tuples(st.floats(0, 250), st.floats(0, 170), st.floats(5, 70), st.floats(5, 70)),
    jitter=st.tuples(st.floats(0, 0.9), st.floats(0, 0.5), st.floats(0, 0.5), st.floats(0, 3.2)),
    change=st.tuples(*[st.sampled_from([-1, 1]) | st.floats(-1, 1)] * 4),
    flipped=st.booleans(),
)
def test_no_crop_reaches_beyond_its_region(box, jitter, change, flipped):
    grey, box, framing = np.full((240, 320, 3), 200, np.uint8), np.array(box), Framing(SIZE, 1.25, jitter)
    placement = framing.placement(box, np.array(change), flipped)
    crop = cut_from_region(make_region(grey, 10**9, box, framing), placement, SIZE)
    x, y = np.tensordot(np.linalg.inv(placement)[:2], [*np.indices(SIZE[::-1])[::-1], np.ones(SIZE[::-1])], 1)
    assert (crop[(x > 1) & (x < 318) & (y > 1) & (y < 238)] >= 198).all()
    assert (crop[(x < -2) | (x > 321) | (y < -2) | (y > 241)] < 20).all()  # Black, but for JPEG's ringing.


def test_later_epochs_give_the_same_pixels_and_read_no_frame(release, tmp_path, monkeypatch):
    first = epoch(release)
    moved = shutil.copytree(release.folder, tmp_path / "moved")
    monkeypatch.setattr(Release, "image", None)
    assert torch.equal(epoch(moved), first)


def test_other_pictures_under_the_same_ids_and_other_settings_get_their_own_entries(release, tmp_path):
    cases = [(filmed(tmp_path / "r", seed=1), {}), (release, {"padding": 2}), (release, {"part": "club"})]
    epoch(release)
    warm = [epoch(other, **options) for other, options in cases]
    for (other, options), found in zip(cases, warm, strict=True):
        cache.clear()
        assert torch.equal(epoch(other, **options), found)


def test_entries_that_a_kill_or_the_disk_has_spoilt_are_made_again(release):
    first = epoch(release)
    whole = [path.read_bytes() for path in entries()]
    changed = whole[2][:900] + bytes([whole[2][900] ^ 1]) + whole[2][901:]
    for path, data in zip(entries(), [b"", whole[1][:-200], changed, whole[0]], strict=True):
        path.write_bytes(data)
    assert torch.equal(epoch(release), first)
    assert [path.read_bytes() for path in entries()] == whole


def test_workers_that_race_for_the_same_entries(release):
    def load():
        torch.manual_seed(0)
        dataset, order = (
            CropDataset(release, size_px=SIZE, cache=True, **STRONG),
            np.arange(4 * FRAMES) // 2 % FRAMES,
        )
        loader = DataLoader(dataset, sampler=order, num_workers=2, multiprocessing_context="fork")
        return torch.cat([batch["image"] for batch in loader])

    assert torch.equal(load(), load())
    assert len(entries()) == FRAMES


@pytest.mark.parametrize("trouble", [errno.EROFS, errno.ENOSPC, "nearly full"])
def test_a_disk_that_takes_nothing_changes_no_pixel(release, monkeypatch, trouble):
    wanted = epoch(release)
    cache.clear()
    if trouble == "nearly full":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    else:
        monkeypatch.setattr(Path, "write_bytes" if trouble == errno.ENOSPC else "mkdir", fail_with(trouble))
    with warnings.catch_warnings(record=True, action="default") as told:
        assert torch.equal(epoch(release), wanted)
    assert len(told) == 1 and "GOLFSWING_CACHE" in str(told[0].message)
    assert not entries()


def fail_with(number):
    def fail(path, *data, **_):
        if data:
            path.touch()
        raise OSError(number, "refused")

    return fail


def test_by_default_crops_have_the_frames_own_pixels_and_nothing_is_written(release, data_home):
    torch.manual_seed(0)
    sample = CropDataset(release, size_px=SIZE, **STRONG)[1]
    # The reference goes through float32 and an inverse, which moves a few pixels by one step.
    assert cv2.PSNR(sample["image"].permute(1, 2, 0).numpy(), plain_crop(release, sample)) > 60
    assert not list(data_home.iterdir())


@pytest.mark.parametrize("wrong", [{"size_px": (0, 64)}, {"padding": 0}, {"scale": 1.25}])
def test_a_crop_of_no_size_is_refused(release, wrong):
    with pytest.raises(GolfSwingError, match="A crop needs"):
        CropDataset(release, **wrong)
