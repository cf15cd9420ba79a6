"""Faster R-CNN, a two-stage detector."""
