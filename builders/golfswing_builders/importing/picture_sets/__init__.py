"""Labelled pictures in COCO's or YOLO's format. `content.py` has the steps."""
