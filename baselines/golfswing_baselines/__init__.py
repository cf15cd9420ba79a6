"""GolfPose's detectors, 2D pose models and lifter on plain PyTorch. Needs the `baselines` extra."""
