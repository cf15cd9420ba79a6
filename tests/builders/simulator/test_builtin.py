"""The only module that builds `golfswing-sim`, which takes minutes."""

import json

import numpy as np
import pytest

import golfswing
from golfswing_builders.simulator import studio_cameras, true_keypoints
from golfswing_builders.simulator.builtin import BUILT_IN
from golfswing_builders.simulator.plan import draw_take
from golfswing_builders.simulator.rig import FPS
from tests.builders.simulator import pinned
from tests.builders.simulator.reference import opencv_pixels
from tests.contract import Contract


@pytest.fixture(scope="module")
def first_use(tmp_path_factory):
    home = tmp_path_factory.mktemp("empty-home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOLFSWING_HOME", str(home))
        return home, golfswing.load_dataset("golfswing"), golfswing.open_release("golfswing")


class TestBuiltIn(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, first_use):
        return first_use[2]

    def test_first_use_gives_three_splits_of_simulated_pictures(self, first_use):
        home, dataset, release = first_use
        assert set(dataset) == {"train", "validation", "test"}
        assert (release.manifest.name, release.manifest.origin) == ("golfswing-sim", "simulated")
        assert release.folder.is_relative_to(home.resolve())
        assert len(release.manifest.subjects) == 8 and len(release.clips()) == 8 * 2 * 2
        for split, rows in dataset.items():
            assert len(rows) == sum(clip.images for clip in release.clips(split)) > 0
            assert {rows[0]["image"].size, rows[-1]["image"].size} == {(640, 360), (640, 400)}

    def test_the_free_cameras_clock_was_measured_and_every_clip_passed(self, release):
        kinds = {(clip.camera, clip.sync, clip.check) for clip in release.clips()}
        assert kinds == {("front", "hardware", "passed"), ("side", "measured", "passed")}

    def test_every_clip_is_within_half_a_pixel_of_the_truth(self, release):
        errors = np.array([error.mean() for error in errors_px(release)])
        assert len(errors) == 32 and errors.max() < 0.5

    def test_the_labels_are_those_of_this_version(self, release):
        if changed := pinned.differences(json.loads(pinned.FILE.read_text()), pinned.summarise(release)):
            pytest.fail(f"golfswing-sim has changed in: {', '.join(changed)}.\n\n{pinned.__doc__}")


def errors_px(release):
    """For each clip, the distance of each label from where the simulator drew that point."""
    labels = release.arrays()
    for golfer, swing in np.ndindex(BUILT_IN.golfers, BUILT_IN.swings):
        take = draw_take(BUILT_IN, golfer, swing)
        for name, camera in studio_cameras().items():
            own = (labels["subject"] == take.subject) & (labels["trial"] == take.name)
            own &= labels["camera"] == name
            times = take.offsets_s[name] + labels["frame"][own] / FPS[name]
            error = labels["keypoints_2d"][own] - opencv_pixels(camera, true_keypoints(take.swing, times))
            known = labels["provenance"][own] > 0
            assert known.mean() > 0.98
            yield np.linalg.norm(error[known], axis=-1)
