"""Sync each video with its trial, and check the labels against the pixels. Start at `align`.

`measure` compares labels with pictures: the optical flow, the shaft, the body's outline and the background.
`check` judges those measurements by `limits`, and looks for the cause when they fail. `messages` words it.
"""

from golfswing_builders.sync.check.alignment import align, windows_needed
from golfswing_builders.sync.check.search import search
from golfswing_builders.sync.result import Alignment, SyncInput
from golfswing_builders.sync.scene import Scene

__all__ = ["Alignment", "Scene", "SyncInput", "align", "search", "windows_needed"]
