"""HRNet: heatmaps within a box."""
