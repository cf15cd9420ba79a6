import av
import numpy as np
import pytest

from golfswing.files.video import write_video


@pytest.mark.parametrize("size", [(48, 64), (47, 63)])
def test_the_stored_colours_are_those_of_the_tags(tmp_path, size):
    write_video(tmp_path / "green.mp4", [np.full((*size, 3), (0, 255, 0), np.uint8)] * 3, 30)
    with av.open(tmp_path / "green.mp4") as container:
        frames = list(container.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx([0, 1 / 30, 2 / 30])
    assert (frames[0].height, frames[0].width, frames[0].colorspace, frames[0].color_range) == (*size, 1, 1)
    # Pure green in BT.709 is 16 + 219 × 0.7152. In BT.601 it would be 145.
    assert bytes(frames[0].planes[0])[0] == pytest.approx(173, abs=1)


def test_each_frame_keeps_its_time(tmp_path):
    times_s = np.array([0, 0.004, 0.05, 0.051])
    write_video(tmp_path / "uneven.mp4", np.zeros((4, 16, 16, 3), np.uint8), 60, times_s)
    with av.open(tmp_path / "uneven.mp4") as container:
        assert [frame.time for frame in container.decode(video=0)] == pytest.approx(times_s, abs=2e-5)
