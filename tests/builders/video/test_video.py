from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing_builders.video import grays, timeline
from golfswing_builders.video.frame_times import times_from_stamps
from golfswing_builders.video.grays import Window, gray_store
from golfswing_builders.video.pictures import encode_jpeg, list_pictures, read_picture
from golfswing_builders.video.reader import open_video
from golfswing_builders.video.scratch import ScratchFile
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError
from tests.builders.jobs.labs import count_decoding
from tests.builders.videos import number_of, numbered, write_video

COUNTING = [numbered(index) for index in range(60)]
B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}


@pytest.mark.parametrize(
    ("name", "count", "size"),
    [("tree.avi", 68, (320, 240)), ("no_duration.webm", 74, (1280, 720)), ("golf.mp4", 264, (354, 492))],
)
def test_real_videos_are_counted_by_decoding(samples, name, count, size):
    video = open_video(samples / "video" / name)
    assert (len(video.times_s), video.size_px) == (count, size)
    assert next(video.frames([count - 1])).shape == (size[1], size[0], 3)


def test_uneven_frames_of_a_real_video_keep_their_times(samples):
    times = open_video(samples / "video/tree.avi").times_s
    assert times[:4] == pytest.approx(np.array([0, 11, 17, 24]) * 0.066667)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts", "mov"])
def test_b_frames_come_in_display_order_at_even_times(tmp_path, suffix):
    video = open_video(write_video(tmp_path / f"a.{suffix}", COUNTING, 150, options=B_FRAMES))
    # Matroska stores whole milliseconds, which are up to 0.33 ms off here.
    assert video.times_s == pytest.approx(np.arange(60) / 150, abs=2e-5)
    assert [number_of(frame) for frame in video.frames(range(60))] == list(range(60))
    assert [number_of(gray) for gray in video.grays([3, 41], (32, 24))] == [3, 41]


@pytest.mark.parametrize(
    ("name", "capture_fps", "count", "last_s", "within_s"),
    [
        ("cover-art-first.mp4", None, 30, 29 / 30, 1e-9),
        ("android-slow-motion-tag.mp4", None, 60, 59 / 240, 1e-9),
        ("android-slow-motion-tag.mp4", 120, 60, 59 / 120, 1e-9),
        ("mkv-over-500-fps.mkv", 720, 240, 239 / 720, 1e-9),
        ("mkv-over-500-fps.mkv", None, 240, 239 / 720, 1e-9),
        ("phone-clock-off-nominal.mov", None, 480, 479 / 240.2, 0.83e-3),
    ],
)
def test_what_phones_and_fast_cameras_write(name, capture_fps, count, last_s, within_s):
    times = open_video(Path(__file__).parent / "files" / name, capture_fps).times_s
    assert times == pytest.approx(np.linspace(0, last_s, count), abs=within_s)


@given(
    st.sampled_from([30, 59.94, 240, 550, 720, 850]), st.floats(-1e-3, 1e-3), st.integers(30, 900), st.data()
)
def test_a_frames_time_is_never_more_than_the_stamps_rounding_off(fps, clock_error, count, data):
    dropped = data.draw(st.sets(st.integers(1, count - 1), max_size=3))
    true_s = np.delete(np.arange(count), list(dropped)) / (fps * (1 + clock_error))
    times = times_from_stamps(Path(), np.rint(true_s * 1000).astype(int).tolist(), 1e-3, fps, None)
    assert np.abs(times - true_s).max() < 0.8e-3


@given(st.sampled_from([600, 910, 960, 990]), st.floats(0, 1), st.integers(60, 900), st.booleans())
def test_rounded_stamps_of_a_fast_camera_are_not_dropped_frames(fps, start_ms, count, stated):
    stamps = np.rint(start_ms + np.arange(count) * 1000 / fps).astype(int).tolist()
    times = times_from_stamps(Path(), stamps, 1e-3, fps if stated else 1000, fps)
    assert times == pytest.approx(np.arange(count) / fps)


@pytest.mark.parametrize("capture_fps", [960, None])
@pytest.mark.parametrize("dropped", [[], [70], [5, 130, 131]])
def test_matroska_at_960_frames_a_second(tmp_path, capture_fps, dropped):
    slots = np.delete(np.arange(200), dropped)
    path = write_video(tmp_path / "a.mkv", COUNTING[:1] * len(slots), 960, slots.tolist())
    assert open_video(path, capture_fps).times_s == pytest.approx(slots / 960)


def test_a_heic_picture_is_not_read_as_a_video_of_one_tile(tmp_path):
    path = write_video(tmp_path / "a.mp4", COUNTING[:1], brand="heic").rename(tmp_path / "a.heic")
    with pytest.raises(GolfSwingError, match="Save it as JPEG"):
        open_video(path)


def test_wide_pixels_are_read_as_a_player_shows_them(tmp_path):
    picture = np.zeros((48, 48, 3), np.uint8)
    picture[12:36, 15:33] = 255  # A square, to a viewer.

    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    video = open_video(write_video(tmp_path / "a.mp4", [picture] * 2, prepare=widen))
    assert (video.size_px, video.timeline.stored_px) == ((64, 48), (48, 48))
    for shown in (next(video.frames([0]))[..., 1], next(video.grays([0]))):
        rows, columns = np.nonzero(shown > 128)
        assert (rows.min(), rows.max(), columns.min(), columns.max()) == (12, 35, 20, 43)


def test_a_file_of_another_kind_is_not_called_damaged(tmp_path):
    (tmp_path / "a.docx").write_text("minutes of the meeting")
    with pytest.raises(GolfSwingError, match=r"not read as video. Give one of .mp4, .mov"):
        open_video(tmp_path / "a.docx")


@pytest.mark.parametrize(
    ("codec", "pixels"),
    [("libx264", "yuv420p"), ("prores", "yuv422p10le"), ("rawvideo", "bgr24"), ("png", "gray")],
)
@pytest.mark.slow
def test_kept_frames_are_those_of_the_file(tmp_path, monkeypatch, codec, pixels):
    def prepare(stream):
        stream.codec_context.pix_fmt = pixels
        stream.set_display_rotation(90)

    pictures = [cv2.resize(picture, (600, 544)) for picture in moving(4)]
    path = write_video(tmp_path / "a.mov", pictures, codec=codec, prepare=prepare)
    plain = open_video(path)
    assert np.abs(next(plain.frames([2])).mean(axis=2) - np.rot90(pictures[2]).mean(axis=2)).mean() < 4
    asked = [(None, None), ((30, 20), None), ((8, 8), (16, 32, 80, 96)), ((9, 9), (17, 34, 90, 91))]
    expected = [list(plain.grays(range(4), size, box)) for size, box in asked]
    for memory_bytes, detail in [(10**9, None), (10**5, None), (10**9, Window((16, 32, 96, 96), 1))]:
        monkeypatch.setattr(grays, "MEMORY_BYTES", memory_bytes)
        with gray_store() as store:
            kept = open_video(path, None, store, detail=lambda first, detail=detail: detail)
            for (size, box), pictures in zip(asked[::-1], expected[::-1], strict=True):
                np.testing.assert_array_equal(list(kept.grays(range(4), size, box)), pictures)
    cut = next(plain.grays([1], box=(1, 2, 90, 91)))
    np.testing.assert_array_equal(cut, next(plain.grays([1]))[2:91, 1:90])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's device that is always full")
def test_a_scratch_file_that_cannot_be_written_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setattr(grays, "MEMORY_BYTES", 0)
    path = write_video(tmp_path / "a.mp4", [cv2.resize(picture, (384, 288)) for picture in COUNTING[:5]])
    with Path("/dev/full").open("r+b", buffering=0) as full:
        video = open_video(path, None, grays.GrayStore(ScratchFile(full)))
        assert [number_of(gray) for gray in video.grays([1, 4], (64, 48))] == [1, 4]


@pytest.mark.parametrize(("memory_bytes", "decoded_again"), [(10**6, 0), (160_000, 5)])
def test_the_window_asked_for_is_kept_on_the_first_pass_if_all_fit(
    tmp_path, monkeypatch, memory_bytes, decoded_again
):
    monkeypatch.setattr(grays, "MEMORY_BYTES", memory_bytes)
    path = write_video(tmp_path / "a.mp4", [cv2.resize(picture, (384, 288)) for picture in COUNTING[:5]])
    decoded = count_decoding(monkeypatch)
    with gray_store() as store:
        video = open_video(path, None, store, detail=lambda first: Window((16, 16, 208, 208), 1))
        assert len(list(video.grays(range(5), box=(32, 32, 128, 128)))) == 5
    assert decoded["a.mp4"] == 5 + decoded_again


def test_a_variable_rate_is_kept(tmp_path):
    stamps = [0, 10, 17, 30, 33, 60, 71, 80]
    video = open_video(write_video(tmp_path / "a.mp4", COUNTING[:8], 1000, stamps))
    assert video.times_s == pytest.approx(np.array(stamps) / 1000)


def test_slow_motion_keeps_the_place_of_a_dropped_frame(tmp_path):
    stamps = [0, 1, 2, 4, 5, 6]
    path = write_video(tmp_path / "a.mp4", COUNTING[:6], 30, stamps)
    assert open_video(path, capture_fps=240).times_s == pytest.approx(np.array(stamps) / 240)


def test_a_bare_stream_needs_a_rate(tmp_path):
    path = write_video(tmp_path / "a.h264", COUNTING)
    with pytest.raises(GolfSwingError, match="capture_fps"):
        open_video(path)
    assert open_video(path, 100).times_s[-1] == pytest.approx(0.59)


@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
@pytest.mark.parametrize("mirrored", [False, True])
def test_display_tags_are_applied(tmp_path, quarters, mirrored):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :32] = 255

    def tag(stream):
        stream.set_display_rotation(90 * quarters, hflip=mirrored)

    video = open_video(write_video(tmp_path / "a.mp4", [picture] * 2, prepare=tag))
    expected = np.rot90(picture, quarters)[:, :: -1 if mirrored else 1]
    assert video.size_px == expected.shape[1::-1]
    assert np.abs(next(video.frames([0])).astype(int) - expected).mean() < 3


@pytest.mark.parametrize(
    ("full_range", "matrix", "yuv"),
    # R, G, B = 200, 60, 40 by the formulas of BT.601 and BT.709.
    [
        (False, 6, (102, 98, 191)),
        (True, 6, (100, 94, 200)),
        (False, 1, (92, 105, 190)),
        (True, 1, (88, 102, 199)),
        # BT.2020, and the same values tagged as constant luminance. YCgCo and ICtCp are refused.
        (False, 9, (98, 102, 190)),
        (False, 10, (98, 102, 190)),
        (False, 8, None),
        (False, 14, None),
    ],
)
def test_colour_range_and_matrix(tmp_path, full_range, matrix, yuv):
    with av.open(str(tmp_path / "a.mkv"), "w") as output:
        stream = output.add_stream("ffv1", rate=30, width=64, height=48, pix_fmt="yuv420p")
        frame = av.VideoFrame(64, 48, "yuv420p")
        for target in (frame, stream.codec_context):
            target.color_range, target.colorspace = 1 + full_range, matrix
        for plane, value in zip(frame.planes, yuv or (0, 0, 0), strict=True):
            plane.update(bytes([value]) * plane.buffer_size)
        frame.pts, frame.time_base = 0, Fraction(1, 30)
        output.mux([*stream.encode(frame), *stream.encode()])
    if yuv:
        assert next(open_video(tmp_path / "a.mkv").frames([0]))[9, 9] == pytest.approx([40, 60, 200], abs=3)
    else:
        with pytest.raises(GolfSwingError, match=r"Convert it to BT\.709"):
            open_video(tmp_path / "a.mkv")


@pytest.mark.parametrize("keep", [0.0, 0.5, 0.7, 0.85])
@pytest.mark.parametrize(
    ("name", "settings"),
    [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {"codec": "mjpeg"})],
)
def test_a_cut_video_is_refused(tmp_path, name, settings, keep):
    noise = list(np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), dtype=np.uint8))
    path = write_video(tmp_path / name, noise, **settings)
    path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size)])
    with pytest.raises(GolfSwingError, match="cut or damaged"):
        open_video(path)


def test_a_tag_in_another_encoding_does_no_harm(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", COUNTING, prepare=lambda s: s.metadata.update(handler_name="Mxller")
    )
    assert b"Mxller" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Mxller", "Müller".encode("cp1252")))
    assert len(open_video(path).times_s) == 60


def test_a_playlist_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4", COUNTING)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(GolfSwingError, match="not a video"):
        open_video(tmp_path / "a.mp4")


def save_pictures(folder, names):
    for index, name in enumerate(names):
        cv2.imwrite(str(folder / name), numbered(index))


def test_a_folder_is_read_in_counting_order_with_dropped_frames(tmp_path):
    save_pictures(tmp_path, ["f8_cam2.png", "f9_cam2.png", "f10_cam2.PNG", "f12_cam2.png"])
    (tmp_path / "._f8_cam2.png").write_text("left by macOS")
    video = open_video(tmp_path, capture_fps=100)
    assert video.times_s == pytest.approx([0, 0.01, 0.02, 0.04])
    assert [number_of(frame) for frame in video.frames(range(4))] == [0, 1, 2, 3]
    assert len(list_pictures(tmp_path, "*.png")) == 4


@pytest.mark.parametrize(
    ("names", "rate", "message"),
    [
        (["1.png", "2.png"], None, "capture_fps"),
        (["1.png", "cover.png"], 30, "numbered alike"),
        (["1.png", "1.jpg", "2.png"], 30, "none twice"),
        (["10.png", "20.png", "30.png"], 30, "steps of 1"),
        (["c1_1.png", "c1_2.png", "c2_3.png"], 30, "one number"),
    ],
)
def test_an_ambiguous_folder_is_refused(tmp_path, names, rate, message):
    save_pictures(tmp_path, names)
    with pytest.raises(GolfSwingError, match=message):
        open_video(tmp_path, rate)


def test_a_cut_picture_is_refused(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (96, 128, 3), dtype=np.uint8)
    (tmp_path / "a.jpg").write_bytes(encode_jpeg(noise, 95)[:6000])
    with pytest.raises(GolfSwingError, match="damaged"):
        read_picture(tmp_path / "a.jpg")


def moving(count):
    """Numbered pictures with a drifting texture, so that each frame leans on its neighbours."""
    texture = np.random.default_rng(0).integers(0, 40, (48, 64, 3), dtype=np.uint8)
    return [numbered(index) + np.roll(texture, index, axis=1) for index in range(count)]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"x264-params": "keyint=20:bframes=3:b-adapt=0:scenecut=0"}),
        ("a.mov", "libx264", {"x264-params": "keyint=18:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}),
        ("a.mkv", "libx264", {"x264-params": "keyint=18:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}),
        ("a.mp4", "libx265", {"x265-params": "keyint=18:b-adapt=0:scenecut=0:pools=none:log-level=none"}),
        ("a.mov", "mjpeg", {}),
    ],
)
def test_a_late_start_skips_ahead_and_gives_the_same_pixels(tmp_path, monkeypatch, name, codec, options):
    video = open_video(write_video(tmp_path / name, moving(100), 150, codec=codec, options=options))
    whole = list(video.frames(range(100)))
    decoded = count_decoding(monkeypatch)
    for start in range(40, 100):
        wanted = sorted({start, min(start + 3, 99), 99})
        decoded.clear()
        np.testing.assert_array_equal(list(video.frames(wanted)), [whole[index] for index in wanted])
        assert decoded[name] < 75
    decoded.clear()
    np.testing.assert_array_equal(list(video.frames([1, 99])), [whole[1], whole[99]])
    assert decoded[name] < 30


def test_a_seek_that_lands_on_other_stamps_is_not_trusted(tmp_path):
    video = open_video(write_video(tmp_path / "a.mp4", COUNTING, options={"g": "10", "sc_threshold": "0"}))
    stamps = video.timeline.stamps + (np.arange(60) >= 45)
    wrong = replace(video, timeline=replace(video.timeline, stamps=stamps))
    assert [number_of(frame) for frame in wrong.frames([41, 44, 47, 59])] == [41, 44, 47, 59]
    assert [number_of(frame) for frame in wrong.frames([52])] == [52]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(("limit", "most"), [("VIDEO_FRAMES", 59), ("PICTURE_PIXELS", 64 * 48 - 1)])
def test_a_video_past_a_limit_is_refused_before_it_is_decoded(tmp_path, monkeypatch, suffix, limit, most):
    path = write_video(tmp_path / f"a.{suffix}", COUNTING)
    monkeypatch.setattr(limits, limit, replace(getattr(limits, limit), most=most))
    monkeypatch.setattr(timeline, "from_decoder", lambda *_: pytest.fail("a frame was decoded"))
    with pytest.raises(GolfSwingError, match=f"past the limit of {most:,}"):
        open_video(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_picture_that_claims_a_huge_size_is_refused(tmp_path, side):
    (tmp_path / "a.pgm").write_bytes(f"P5 {side} {side} 255 ".encode() + bytes(100))
    with pytest.raises(GolfSwingError, match="past the limit of 100,000,000"):
        read_picture(tmp_path / "a.pgm")
