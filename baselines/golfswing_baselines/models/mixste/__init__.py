"""MixSTE: from a sequence of 2D poses to 3D."""
