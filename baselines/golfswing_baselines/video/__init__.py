"""From a video to 3D poses."""
