from golfswing_builders.calibration.results import size_text

__all__ = ["size_text"]
