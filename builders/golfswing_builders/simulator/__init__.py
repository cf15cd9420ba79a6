"""Simulated golfers, their swings, and what mocap and cameras would record of them.

`body`, `motion` and `render` make a golfer, move it and draw it. On them stand a lab's recordings (`studio`),
pictures to train on (`training`), and the release `golfswing-sim` (`benchmark`).

One clip::

    swing = draw_swing(draw_golfer(seed=1), seed=2)
    camera = studio_cameras(width_px=640)["side"]     # or any Camera
    times_s = write_video(path, swing, camera, fps=150, offset_s=-0.21, bystander=True)
    truth_m = true_keypoints(swing, times_s)          # (frames, 22, 3); true_markers gives the 33 MARKERS
    markers = record_markers(swing, seed=3)           # 100 Hz from time 0, with noise and gaps

The world is in metres with z up, and the golfer stands near `SPOT_M`, facing roughly −x. Times are on the
mocap clock: a swing is recorded from 0 to `duration_s`, and has `takeaway_s`, `top_s`, `impact_s` and
`finish_s`. Any time may be asked for; outside the swing the golfer holds still. `offset_s` is the mocap time
of a video's first frame, negative if the video starts first. `render_frames` gives pictures with no file.
Equal seeds give equal results. See docs/reference/simulator.md.
"""

from golfswing_builders.simulator.body.club import CLUBS, Club
from golfswing_builders.simulator.body.golfer import Golfer, draw_golfer
from golfswing_builders.simulator.motion.markers import MARKERS, record_markers, true_keypoints, true_markers
from golfswing_builders.simulator.motion.swing import SPOT_M, Swing, draw_swing
from golfswing_builders.simulator.render.filming import render_frames, write_video
from golfswing_builders.simulator.rig import studio_cameras
from golfswing_builders.simulator.training import training_swing

__all__ = [
    "CLUBS",
    "MARKERS",
    "SPOT_M",
    "Club",
    "Golfer",
    "Swing",
    "draw_golfer",
    "draw_swing",
    "record_markers",
    "render_frames",
    "studio_cameras",
    "training_swing",
    "true_keypoints",
    "true_markers",
    "write_video",
]
