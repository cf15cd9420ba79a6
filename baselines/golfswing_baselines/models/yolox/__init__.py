"""YOLOX, a one-stage detector."""
