"""What `golfswing-build inspect` tells of a mocap file."""

from typing import Any

import numpy as np

from golfswing_builders.mocap.markers import Markers


def describe_mocap(markers: Markers) -> dict[str, Any]:
    """Plain values, ready for JSON. A repeated label gets " (2)" and so on after it."""
    described: dict[str, Any] = {}
    for label, path in zip(markers.labels, markers.positions_m.swapaxes(0, 1), strict=True):
        key, count = label, 1
        while key in described:
            count += 1
            key = f"{label} ({count})"
        seen = np.isfinite(path).all(axis=-1)
        first_m = path[seen.argmax()].tolist() if seen.any() else None
        described[key] = {"missing": int((~seen).sum()), "first_m": first_m}
    return {
        "rate_hz": markers.rate_hz,
        "frames": len(markers.positions_m),
        "start_s": markers.start_s,
        "markers": described,
    }
