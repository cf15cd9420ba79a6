"""`estimate` and `run` with the shipped models: what they take, cuts, and pictures that are not upright."""

import json
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from golfswing.geometry.projection import project
from golfswing_baselines import estimate
from golfswing_baselines.models.mobile_pose.crops import Picture, golfer_height, square_about
from golfswing_baselines.models.mobile_pose.inference import detect, detect_multi_scale
from golfswing_baselines.video import frame_cache
from golfswing_baselines.video.models import load_models
from golfswing_baselines.video.pipeline import estimate_with
from golfswing_baselines.video.pose2d import inference
from golfswing_baselines.video.pose2d.inference import warm_cache
from golfswing_baselines.video.shots import find_shots, sudden_changes
from golfswing_baselines.video.source import open_source, pictures_of
from golfswing_builders.simulator import (
    draw_golfer,
    draw_swing,
    render_frames,
    studio_cameras,
    true_keypoints,
)
from golfswing_builders.video.reader import open_video
from golfswing_schemas.errors import GolfSwingError
from tests.baselines.tiny import checkpoint, refusal
from tests.builders.videos import write_video

RUN_AND_TELL = """
import atexit, sys
from golfswing_baselines.cli.app import main
atexit.register(lambda: print("slow imports:", {"torch", "pandas"} & set(sys.modules)))
main()
"""


@pytest.fixture(scope="module")
def models():
    return load_models()


@pytest.fixture(scope="module")
def golfer():
    """RGB pictures of one simulated golfer, at address and at the top."""
    swing = draw_swing(draw_golfer(11, "right"), 12)
    frames = render_frames(swing, studio_cameras(width_px=320)["front"], [0, swing.top_s], place="outdoors")
    return [frame[..., ::-1] for frame in frames]


def rgb_frames(path, frames):
    return [picture[..., ::-1] for picture in open_video(path).frames(frames)]


def estimated(models, frames, fps=30):
    with open_source(frames, fps) as source:
        return estimate_with(models, source)


@pytest.mark.slow
def test_a_real_swing_gives_its_events_with_no_training_and_no_torch(samples):
    """GolfDB's clip of 160 × 160, with its published events."""
    pytest.importorskip("onnxruntime")
    clip = samples / "footage" / "events" / "889.mp4"
    done = subprocess.run([sys.executable, "-c", RUN_AND_TELL, "run", clip], capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr and "Golfer lost in 0" in done.stdout
    assert done.stdout.endswith("slow imports: set()\n")
    (swing,) = json.loads(pq.read_schema("889-pose.parquet").metadata[b"golfswing"])["swings"]
    wanted = json.loads(clip.with_name("events.json").read_text())[clip.name]
    assert list(swing["events_frame"].values())[1:7] == pytest.approx(wanted[1:7], abs=2)
    assert Path("889-pose.mp4").exists() and "data:image/jpeg" in Path("889-pose.html").read_text("utf-8")


def test_arrays_images_and_iterators_give_what_a_file_gives(models, golfer):
    Image.fromarray(golfer[0]).save("golfer.png")
    wanted = estimate("golfer.png")
    assert wanted.found.mean() > 0.5
    for picture in (golfer[0], Image.fromarray(golfer[0]).convert("RGBA")):
        assert np.array_equal(estimated(models, picture, None).keypoints_3d, wanted.keypoints_3d)

    def one_buffer():
        buffer = np.empty_like(golfer[0])
        for buffer[:] in golfer:
            yield buffer

    stacked, streamed = estimated(models, np.array(golfer), 60), estimate(one_buffer(), fps=60)
    assert np.array_equal(stacked.keypoints_2d, streamed.keypoints_2d, equal_nan=True)
    assert streamed.times_s.tolist() == [0, 1 / 60] and not streamed.golfer_lost.any()


@pytest.mark.parametrize(
    ("frames", "fps", "reason"),
    [
        (np.zeros((8, 8, 3)), None, "float64 of shape"),
        (np.zeros((3, 8, 8), np.uint8), None, r"\(height, width, 3\)"),
        ([np.zeros((8, 8, 3), np.uint8)] * 2, None, "fps=60"),
        ([np.zeros((8, 8, 3), np.uint8)] * 2, 0, "above 0"),
        ([np.zeros((8, 8, 3), np.uint8)] * 2, "30", "a number above 0, and is '30'"),
        ([np.zeros((8, side, 3), np.uint8) for side in (8, 9)], 30, "Frame 1 differs in size"),
        (["a.png"], 30, "Frame 0 is a str"),
        ([], 30, "no frames"),
        (None, None, "is a NoneType"),
    ],
)
def test_what_is_no_picture_is_refused(models, frames, fps, reason):
    with pytest.raises(GolfSwingError, match=reason):
        estimated(models, frames, fps)


def test_a_rate_may_be_a_fraction(models, golfer):
    times_s = estimated(models, golfer, Fraction(30000, 1001)).times_s
    assert times_s.dtype == np.float64 and times_s == pytest.approx([0, 1001 / 30000])


def test_the_default_is_the_shipped_model_whatever_was_trained_in_this_folder(golfer):
    for name in ("mobile-pose", "ray-lifter"):
        Path("runs", name).mkdir(parents=True)
        checkpoint(name).rename(Path("runs", name, "model.safetensors"))
    assert not any("toy@" in origin for origin in estimate(golfer[0]).models)
    assert "toy@" in str(load_models(pose="runs/mobile-pose").weights[0].header)


@pytest.mark.slow
def test_without_onnx_runtime_torch_gives_the_same_and_with_neither_it_says_so(models, golfer, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert estimate(golfer[0]).keypoints_3d == pytest.approx(
        estimated(models, golfer[0]).keypoints_3d, abs=0.005
    )
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(GolfSwingError, match="pip install onnxruntime"):
        load_models()


@pytest.mark.parametrize("kind", ["plain", "no room", "turned", "wide pixels", "folder"])
def test_a_large_frame_is_cropped_as_its_whole_picture_would_be(golfer, monkeypatch, kind):
    """With no room, the second frame has no small copy."""
    frames = [cv2.resize(frame, (1280, 960)) for frame in golfer]
    if kind == "no room":
        monkeypatch.setattr(frame_cache, "_MOST_BYTES", 1)
    if kind == "folder":
        Path("large").mkdir()
        for number, frame in enumerate(frames):
            cv2.imwrite(f"large/{number}.jpg", frame)
    else:
        prepare = {
            "turned": lambda stream: stream.set_display_rotation(90),
            "wide pixels": lambda stream: setattr(
                stream.codec_context, "sample_aspect_ratio", Fraction(3, 2)
            ),
        }.get(kind)
        write_video("large.mp4", frames, prepare=prepare, options={"preset": "ultrafast"})
    square = np.array([630.0, 433, 900])
    with open_source(next(Path().glob("large*")), 30) as source:
        for small, whole in zip(pictures_of(source, [0, 1]), source.frames([0, 1]), strict=True):
            assert 4 * small.bgr().size == whole.size
            assert np.abs(small.crop(square).astype(int) - Picture(whole).crop(square)).mean() < 1.5


def test_crops_run_while_a_video_is_decoded_are_not_run_again_and_change_nothing(models, golfer, monkeypatch):
    """The decoder is held at its last frame until the network has had its first key frames."""
    write_video("large.mp4", [cv2.resize(golfer[0], (1280, 960))] * 24, options={"preset": "ultrafast"})
    looks, enough, add = [], threading.Event(), frame_cache._FrameCache.add

    def engine(pictures):
        looks.append(pictures)
        return models.engine(pictures)

    counted = replace(models, engine=engine)
    wanted, usual = estimated(counted, "large.mp4", None), len(looks)

    def prefetch(times_s, picture_at):
        def until_frame_17(index):
            if index == 17:
                enough.set()
            return picture_at(index)

        warm_cache(counted, times_s, until_frame_17)

    def held(copies, *frame):
        assert len(copies) < 23 or enough.wait(60)
        add(copies, *frame)

    monkeypatch.setattr(frame_cache._FrameCache, "add", held)
    monkeypatch.setattr(inference, "core_count", lambda: 2)
    with open_source("large.mp4", None, prefetch) as source:
        early, result = len(looks) - usual, estimate_with(counted, source)
    assert early >= 2 and len(looks) == 2 * usual
    assert np.array_equal(result.keypoints_3d, wanted.keypoints_3d, equal_nan=True)


def test_ctrl_c_as_the_prefetch_starts_leaves_nothing_waiting_for_a_frame(monkeypatch):
    write_video("a.mp4", [np.zeros((16, 16, 3), np.uint8)] * 2)
    submit, released = ThreadPoolExecutor.submit, threading.Event()

    def interrupted(pool, work):
        submit(pool, work)
        raise KeyboardInterrupt

    def wait(picture_at):
        with suppress(CancelledError):
            picture_at(0)
        released.set()

    def prefetch(times_s, picture_at):  # On a thread of its own, so that a failure does not hang the test.
        threading.Thread(target=wait, args=[picture_at], daemon=True).start()
        released.wait(10)

    monkeypatch.setattr(ThreadPoolExecutor, "submit", interrupted)
    with pytest.raises(KeyboardInterrupt), open_source("a.mp4", None, prefetch):
        pass
    assert released.is_set()


def test_a_large_video_that_is_cut_short_is_refused_while_the_network_waits_for_it(golfer):
    frames = [cv2.resize(frame, (1280, 960)) for frame in golfer] * 6
    path = write_video("large.mkv", frames, options={"preset": "ultrafast"})
    Path(path).write_bytes(Path(path).read_bytes()[: Path(path).stat().st_size // 2])
    with pytest.raises(GolfSwingError, match="cut or damaged"):
        estimate(path)


def test_the_multi_scale_test_brings_the_points_nearer_to_the_truth(models):
    camera, errors_px = studio_cameras(width_px=640)["front"], []
    for seed in range(3):
        swing = draw_swing(draw_golfer(seed, "right"), seed)
        times_s = np.linspace(0, swing.top_s, 3)
        for frame, truth in zip(
            render_frames(swing, camera, times_s),
            project(camera, true_keypoints(swing, times_s))[0],
            strict=True,
        ):
            square = square_about(truth[0], golfer_height(truth))
            looks = [look(models.engine, Picture(frame), square) for look in (detect, detect_multi_scale)]
            errors_px.append(
                [np.linalg.norm(look.points[:17, 0] - truth[:17], axis=-1).mean() for look in looks]
            )
    plain, multi_scale = np.mean(errors_px, axis=0)
    assert multi_scale < 0.95 * plain


def test_a_distant_golfer_in_a_large_video_is_followed_in_the_whole_frames(models, golfer):
    """The copies are a quarter as large, and would show a golfer of 30 pixels."""
    height, width, _ = golfer[0].shape
    large = cv2.copyMakeBorder(golfer[0], 800, 1120 - height, 900, 1020 - width, cv2.BORDER_REPLICATE)
    near, far = (estimated(models, [frame] * 2).keypoints_2d[0, :17] for frame in (golfer[0], large))
    assert np.linalg.norm(far - (900, 800) - near, axis=-1).mean() < 1.5


@pytest.mark.slow
def test_each_shot_gives_what_it_gives_alone_on_any_number_of_threads(models, samples, monkeypatch):
    """The second starts in the backswing, so it has no address."""
    clip = samples / "footage" / "events" / "889.mp4"
    events = json.loads(clip.with_name("events.json").read_text())[clip.name]
    first = rgb_frames(clip, range(events[0], events[-1], 2))
    second = rgb_frames(samples / "footage" / "unlabelled" / "face_on.mp4", range(54, 90, 2))
    second = [cv2.resize(picture, (160, 160), interpolation=cv2.INTER_AREA) for picture in second]
    monkeypatch.setattr(inference, "core_count", lambda: 1)
    alone = [estimated(models, shot, 15) for shot in (first, second)]
    monkeypatch.setattr(inference, "core_count", lambda: 3)
    joined = estimated(models, first + second, 15)
    assert joined.cuts == (len(first),) and len(joined.swings) == 2
    assert joined.keypoints_3d == pytest.approx(
        np.vstack([s.keypoints_3d for s in alone]), abs=1e-5, nan_ok=True
    )
    assert joined.swings[0].events_frame == alone[0].swings[0].events_frame
    later = alone[1].swings[0].shifted(len(first), len(first) / 15)
    assert joined.swings[1].events_frame == later.events_frame and later.events_frame["address"] is None
    assert joined.swings[1].events_s == pytest.approx(later.events_s)


def moving_square(count, seed, repeats=1):
    """A shot: a textured background, and a square that moves across it."""
    rng = np.random.default_rng(seed)
    frames = np.repeat(rng.integers(0, 200, (1, 64, 64), np.uint8), count, axis=0)
    for number, frame in enumerate(frames):
        frame[20:40, (left := abs(3 * (number // repeats) % 84 - 42)) : left + 20] = 255
    return [*frames]


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.integers(5, 40), min_size=1, max_size=2), st.sampled_from([1, 2, 16]), st.integers(0, 3))
def test_cuts_are_found_and_repeated_frames_and_a_flash_are_none(lengths, repeats, flash):
    frames = [f for seed, count in enumerate(lengths, 1) for f in moving_square(count, seed, repeats)]
    lead = moving_square(80, 0, repeats)
    lead[40 : 40 + flash] = [np.full((64, 64), 255, np.uint8)] * flash
    cuts = sudden_changes(lead + frames, np.arange(80 + len(frames)) / 30)
    assert cuts == np.cumsum([80, *lengths[:-1]]).tolist()


def test_a_jump_to_another_pose_is_a_cut_and_a_caption_that_appears_is_not(models, golfer):
    captioned = golfer[1].copy()
    captioned[:20] = (255, 0, 0)
    with open_source([golfer[0]] * 5 + [golfer[1]] * 5 + [captioned] * 5, 30) as source:
        assert find_shots(source, models.find_people) == [range(5), range(5, 15)]


@pytest.mark.parametrize(
    ("quarters", "remedy"),
    [(1, "on its side.* quarter turn clockwise"), (2, "upside down"), (3, "counterclockwise")],
)
@pytest.mark.slow
def test_a_video_that_is_not_upright_is_refused_with_the_way_to_turn_it(models, samples, quarters, remedy):
    frames = rgb_frames(samples / "video" / "golf.mp4", (20, 100, 200))
    with pytest.raises(GolfSwingError, match=remedy):
        estimated(models, [np.rot90(frame, quarters) for frame in frames])


def test_a_heic_photograph_is_refused_and_not_read_as_its_first_tile(samples):
    assert "Save it as JPEG" in refusal("run", samples.parent / "faults" / "heic-first-tile" / "photo.heic")
