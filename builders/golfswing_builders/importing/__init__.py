"""The GolfPose authors' folder, or an export in its layout, as a release. See docs/golfpose-data.md."""

from golfswing_builders.importing.golfpose import import_release

__all__ = ["import_release"]
