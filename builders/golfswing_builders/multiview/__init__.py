"""3D poses, cameras and clocks from the 2D poses of two or more videos. Start at `reconstruct`.

See docs/reference/two-phones.md.
"""

from golfswing_builders.multiview.reconstruct import Reconstruction, Trial3D, ViewFit, reconstruct
from golfswing_builders.multiview.views import View

__all__ = ["Reconstruction", "Trial3D", "View", "ViewFit", "reconstruct"]
