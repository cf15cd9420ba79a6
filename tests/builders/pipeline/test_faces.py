"""Where the face is masked, what the labels say of it, and which frames get no picture."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing.geometry.projection import in_image, project
from golfswing_builders.pipeline import sync
from golfswing_builders.pipeline.faces import face_outlines, face_outlines_2d, mask_face
from golfswing_schemas.skeleton import GOLFPOSE, HALPE_26
from tests.builders.lab import card_of, pictures_of
from tests.builders.sync.stand_in import stated_alignment
from tests.builders.videos import write_video
from tests.releases import CAMERAS

pytestmark = pytest.mark.usefixtures("quick_report")

# An adult's head, in metres ahead of, left of and above the middle of the shoulders.
FACE = {
    "nose": (0.11, 0, 0.19), "left_eye": (0.085, 0.03, 0.225), "right_eye": (0.085, -0.03, 0.225),
    "left_ear": (0, 0.08, 0.21), "right_ear": (0, -0.08, 0.21), "chin": (0.08, 0, 0.115),
    "forehead": (0.085, 0, 0.28),
}  # fmt: skip
TRUNK = "left_shoulder right_shoulder left_hip right_hip"
#: The points that marker sets and pose models give, where they are not those of `FACE`.
CONVENTIONS = [
    (GOLFPOSE, "head neck_base", {"head": (0, 0, 0.33), "neck_base": FACE["nose"]}),
    (GOLFPOSE, "head neck_base", {"head": (0, 0, 0.27), "neck_base": (0.085, 0, 0.13)}),
    (GOLFPOSE, "head", {"head": (0, 0, 0.33)}),
    (GOLFPOSE, f"head {TRUNK}", {"head": (0, 0, 0.33)}),
    (GOLFPOSE, f"head {TRUNK}", {"head": (0, 0, 0.25)}),
    (GOLFPOSE, TRUNK, {}),
    (HALPE_26, "nose", {}),
    (HALPE_26, "head nose", {"head": (0, 0, 0.33)}),
    (HALPE_26, "nose left_eye right_eye left_ear right_ear", {}),
    (HALPE_26, f"left_ear {TRUNK}", {}),
]


def person(convention, nod=0.0, turn=0.0):
    """The keypoints (K, 3) that the convention knows, and the points of the face (7, 3)."""
    skeleton, known, own = convention
    tilt, spin = (cv2.Rodrigues(np.array(vector))[0] for vector in ((0, nod, 0), (0, 0, turn)))
    points = {name: tilt @ place for name, place in (FACE | own).items()}
    for side, y in (("left", 0.19), ("right", -0.19)):
        points |= {f"{side}_shoulder": (0, y, 0), f"{side}_hip": (0, y / 2, -0.48)}
    pose = np.full((len(skeleton.keypoints), 3), np.nan)
    for name in known.split():
        pose[skeleton.index(name)] = spin @ points[name]
    return pose, np.array([spin @ points[name] for name in FACE])


def covered(outline, pixels):
    return [cv2.pointPolygonTest(outline.astype(np.float32), point, False) > 0 for point in pixels.tolist()]


@pytest.fixture
def fine_pattern(lab, recipe):
    """Squares of 4 px all over the videos, which any blur wipes out."""
    board = np.indices((240, 320)) // 4
    picture = np.repeat((board.sum(axis=0) % 2 * 200 + 30).astype(np.uint8)[..., None], 3, axis=2)
    for number in (1, 2):
        write_video(lab / f"Jane Roe {number}.mp4", [picture] * (20 + number))
    recipe["faces"] = "blur"


@pytest.mark.usefixtures("fine_pattern")
def test_the_face_is_masked_and_what_lies_under_the_mask_is_hidden(recipe, build, monkeypatch):
    monkeypatch.setattr(sync, "align", stated_alignment)
    recipe["keypoints"]["neck_base"], recipe["image_every"] = ["HEAD"], 2
    release = build()
    for picture in pictures_of(release):
        # The head is at (180, 60), and a metre is 100 px.
        assert picture[60 - 10 : 60 + 10, 180 - 10 : 180 + 10].std() < 10
        assert min(picture[76:].std(), picture[:, :164].std(), picture[:44].std()) > 90
    visibility = release.arrays("train")["visibility"]
    assert visibility[:, GOLFPOSE.index("head")].tolist() == [1, 2] * 7 + [1]
    assert (visibility[:, GOLFPOSE.index("root")] == 2).all()
    assert "face is masked in every picture" in card_of(release)


@pytest.mark.usefixtures("fine_pattern")
@pytest.mark.parametrize("verdict", ["passed", "unchecked", "failed"])
def test_where_the_face_cannot_be_placed_for_sure_there_is_no_picture(recipe, build, monkeypatch, verdict):
    if verdict == "passed":
        del recipe["keypoints"]["head"]
    monkeypatch.setattr(sync, "align", lambda clip: stated_alignment(clip, verdict, "A reason."))
    release = build()
    assert not list(release.folder.rglob("frames/*"))
    assert "30 frames have no picture, because the face's place was not confirmed" in card_of(release)


@given(
    st.tuples(st.floats(-1, 3), st.floats(-2.5, 2.5), st.floats(0.5, 2)),
    st.floats(-0.3, 0.7),
    st.floats(-np.pi, np.pi),
    st.sampled_from(CONVENTIONS),
    st.integers(0, 8),
)
def test_every_point_of_a_face_lies_under_the_mask(place, nod, turn, convention, gap):
    pose, face = person(convention, nod, turn)
    times_s, camera = np.arange(gap + 1) / 100, CAMERAS["front"]
    world = np.full((gap + 1, *pose.shape), np.nan)
    world[0] = pose + place
    outlines, placed = face_outlines(world, np.ones(world.shape[:2]), times_s, convention[0], camera, 0)
    pixels = project(camera, face + place + (0, 1.5 * times_s[-1], 0))[0]
    seen = pixels[in_image(camera.size_px, pixels)]
    if placed[-1] and len(seen):
        dots = np.zeros((240, 320, 3), np.uint8)
        dots[*np.rint(seen).astype(int).clip(0, (319, 239)).T[::-1]] = 255
        assert all(covered(outlines[-1], seen))
        assert mask_face(dots, outlines[-1]).max() < 255
    assert placed[-1] or place[0] > 1 or abs(place[1]) > 1


@pytest.mark.parametrize("convention", CONVENTIONS[:2])
def test_the_shoulders_of_someone_who_looks_down_stay_in_view(convention):
    pose, _ = person((GOLFPOSE, f"head neck_base {TRUNK}", convention[2]), nod=0.6)
    world, camera = (pose + np.array([0, 0, 1.4]))[None], CAMERAS["front"]
    outlines, _ = face_outlines(world, np.ones((1, 22)), np.zeros(1), GOLFPOSE, camera, 0)
    shoulders = world[0, [GOLFPOSE.index("left_shoulder"), GOLFPOSE.index("right_shoulder")]]
    assert not any(covered(outlines[0], project(camera, shoulders)[0]))


@given(st.floats(-0.3, 0.7), st.floats(-np.pi, np.pi), st.sampled_from(CONVENTIONS), st.floats(20, 900))
def test_a_face_is_masked_from_2d_points_at_any_scale(nod, turn, convention, px_per_m):
    skeleton, known, own = convention
    pose, face = (
        x[:, 1:] * (1, -1) * px_per_m for x in person((skeleton, f"{known} {TRUNK}", own), nod, turn)
    )
    clip = np.array([pose, np.nan * pose, np.nan * pose])
    outlines, placed = face_outlines_2d(clip, np.array([0, 0.01, 1]), skeleton)
    assert placed.tolist() == [True, True, False]
    assert all(covered(outlines[0], face))
    assert np.ptp(outlines[0, :, 0]) < 0.75 * px_per_m


def test_a_2d_pose_with_no_bone_has_no_scale_and_so_no_mask():
    pose = person(CONVENTIONS[0])[0][None, :, 1:]
    assert not face_outlines_2d(pose, np.zeros(1), GOLFPOSE)[1].any()
