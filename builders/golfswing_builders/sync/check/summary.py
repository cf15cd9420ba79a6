"""A clip's measurements, in the form in which a release's `quality.json` keeps them."""

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.track import runs
from golfswing_builders.sync import limits
from golfswing_builders.sync.check.frames import FrameChecks
from golfswing_builders.sync.measure.body import BodyFit
from golfswing_builders.sync.measure.shaft_fit import ShaftFit
from golfswing_builders.sync.result import SyncInput
from golfswing_schemas.quality import ClipMeasurements, Curve, Estimate, LeftOut

_MOST_CURVE_POINTS = 600


def summarise(
    clip: SyncInput, fit: ShaftFit | BodyFit, checks: FrameChecks, tolerance_px: float
) -> ClipMeasurements:
    labelled, drift = checks.within(clip.span_s), None
    if isinstance(fit, ShaftFit):
        times_s = fit.offset_s + (1 + fit.drift) * fit.seen.times_s
        # A false detection says nothing of the labels.
        shown = (fit.misfits < limits.SIGMAS) | checks.contradicting
        times_s, misfit_px = times_s[shown], np.abs(fit.misses_px[shown]).max(axis=1, initial=0)
        drift = _estimate(1e6 * fit.drift, 1e6 * fit.drift_error) if fit.drift else None
    else:
        times_s, misfit_px = fit.offset_s + fit.times_s, np.linalg.norm(fit.shifts_px, axis=1)
    units = np.array([1, 1, 100, np.degrees(1)])
    x, y, zoom, roll = map(_estimate, fit.warp * units, np.sqrt(np.diag(fit.warp_covariance)) * units)
    left_out = []
    for cause, mask in checks.left_out.items():
        for start, stop in runs(mask & labelled):
            first, last = checks.frames[[start, stop - 1]].tolist()
            span_s = checks.times_s[[start, stop - 1]].round(5).tolist()
            left_out.append(LeftOut(first=first, last=last, span_s=span_s, cause=cause))
    return ClipMeasurements(
        evidence="shaft" if isinstance(fit, ShaftFit) else "body",
        offset_s=_estimate(fit.offset_s, fit.offset_error_s),
        drift_ppm=drift,
        shift_x_px=x,
        shift_y_px=y,
        zoom_percent=zoom,
        roll_deg=roll,
        tolerance_px=round(tolerance_px, 2),
        misfit_px=thinned(times_s, misfit_px, _MOST_CURVE_POINTS),
        frames=int(labelled.sum()),
        frames_with_shaft=int((checks.confirmed & labelled).sum()),
        left_out=sorted(left_out, key=lambda stretch: stretch.first),
    )


def _estimate(value: float, error: float) -> Estimate:
    return Estimate(value=float(value), error=float(error))


def thinned(times_s: Floats, values: Floats, most: int) -> Curve:
    """A curve of at most `most` points: the highest value of each stretch, which keeps its peaks."""
    if not len(values):
        return Curve()
    ranked = np.nan_to_num(values, nan=-np.inf)
    parts = np.array_split(np.arange(len(values)), min(len(values), most))
    kept = [part[ranked[part].argmax()] for part in parts]
    return Curve(
        times_s=times_s[kept].round(5).tolist(),
        values=[round(value, 4) if np.isfinite(value) else None for value in values[kept].tolist()],
    )
