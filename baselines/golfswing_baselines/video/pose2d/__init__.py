"""The golfer's 2D points through a video: finding, following and smoothing them."""
