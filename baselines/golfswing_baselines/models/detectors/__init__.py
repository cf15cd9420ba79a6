"""The paper's detectors: YOLOX and Faster R-CNN."""
