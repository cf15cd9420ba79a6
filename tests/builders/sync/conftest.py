from types import SimpleNamespace

import pytest

from benchmarks.cases.scenes import track_of
from golfswing_builders.simulator import draw_golfer, draw_swing, studio_cameras, write_video
from golfswing_builders.video.grays import gray_store
from golfswing_builders.video.reader import open_video


@pytest.fixture(scope="session")
def store():
    with gray_store() as store:
        yield store


@pytest.fixture(scope="session")
def clip(tmp_path_factory, store):
    """One swing at 60 Hz, with someone walking past. The video starts 0.2137 s before the mocap."""
    swing, cameras = draw_swing(draw_golfer(1, "right"), 2), studio_cameras(480)
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    write_video(path, swing, cameras["front"], fps=60, offset_s=-0.2137, bystander=True)
    return SimpleNamespace(
        swing=swing,
        video=open_video(path, None, store),
        track=track_of(swing),
        camera=cameras["front"],
        other=cameras["side"],
        offset_s=-0.2137,
    )
