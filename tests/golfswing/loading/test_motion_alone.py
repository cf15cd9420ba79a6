"""A release of mocap with no camera."""

import cv2
import numpy as np
import pytest

from golfswing.geometry.track import Track
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.manifest import NO_CAMERA
from golfswing_schemas.skeleton import GOLFPOSE
from tests.commands import command
from tests.contract import Contract
from tests.releases import make_release


class TestMotionAlone(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, tmp_path_factory):
        """With z up, a person faces −y, so their left is +x. The club lies low, in front of them."""
        world = np.full((4, 22, 3), np.nan)
        for name, place in {"left_hip": (0.5, 0, 1), "right_hip": (-0.5, 0, 1), "hosel": (0, -1, 0)}.items():
            world[:, GOLFPOSE.index(name)] = place
        track = Track(world, np.isfinite(world[..., 0]).astype(np.uint8), 100.0, 0.0, GOLFPOSE)
        key = "S1", "t1", NO_CAMERA
        labels = label_frames(key, "default", track, None, np.arange(4), track.times_s, has_image=False)
        return make_release(tmp_path_factory.mktemp("motion"), [LabelledClip(labels)])

    def test_show_draws_the_figure_from_the_front_and_from_the_right(self, release, tmp_path):
        assert command("golfswing", "show", release.folder, "--out", tmp_path / "a.png").status == 0
        sheet = cv2.imread(str(tmp_path / "a.png"))[26:, :300]

        def place(tile, colour):
            return np.argwhere((tile == colour).all(axis=-1)).mean(axis=0)[::-1]

        green, orange, magenta = (60, 220, 60), (0, 140, 255), (255, 60, 255)
        front, side = sheet[:300], sheet[300:]
        assert place(front, orange)[0] < place(front, magenta)[0] < place(front, green)[0]
        assert (place(side, magenta) > place(side, green)).all()

    def test_the_verdict_does_not_call_it_checked(self, release):
        report = (release.folder / "report.html").read_text("utf-8")
        assert 'id="verdict" class="">Motion alone' in report
        assert "13.6% of the points have a label" in report
