"""ViTPose: heatmaps within a box, from a vision transformer."""
