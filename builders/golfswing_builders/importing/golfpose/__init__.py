"""The GolfPose authors' layout: their own files, or our export in that layout."""
