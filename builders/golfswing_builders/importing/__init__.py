"""The GolfPose authors' folder, or an export in its layout, as a release. See docs/golfpose-data.md."""
