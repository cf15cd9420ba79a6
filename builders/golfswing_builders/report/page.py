"""The report's content, drawn from the release alone, with the worst first."""

from typing import Any

import numpy as np

from golfswing.labels import Labels, clip_slices, take
from golfswing.store.release import Release
from golfswing.view.drawing import close_up, decode_image
from golfswing.view.pages import picture_uri, render_page
from golfswing_builders.report.figures import coverage_plot, motion_plot, sync_plot
from golfswing_schemas.quality import CameraQuality, Quality
from golfswing_schemas.skeleton import Provenance

_Row = dict[str, Any]

_CONCERN = {"accepted": 2, "unchecked": 1}


def render_report(release: Release) -> str:
    labels, quality = release.arrays(), release.quality
    clips: dict[tuple[str, str], list[Labels]] = {}
    for entry, rows in zip(release.clips(), clip_slices(labels), strict=True):
        clips.setdefault((entry.subject, entry.trial), []).append(take(labels, rows))
    swings = release.table("swings").to_pylist()
    trials = [
        _trial(release, quality, key, views, [s for s in swings if (s["subject"], s["trial"]) == key])
        for key, views in clips.items()
    ]
    cameras = [_camera(release, labels, camera) for camera in quality.cameras]
    return render_page(
        "golfswing_builders",
        "report.html",
        manifest=release.manifest,
        cameras=sorted(cameras, key=lambda row: (not row["quality"].warnings, -(row["error_mm"] or 0))),
        trials=sorted(trials, key=lambda row: row["concern"], reverse=True),
    )


def _camera(release: Release, labels: Labels, quality: CameraQuality) -> _Row:
    camera = release.cameras[quality.session][quality.camera]
    own = (labels["session"] == quality.session) & (labels["camera"] == quality.camera)
    depths = labels["keypoints_3d"][own, :, 2]
    depths = depths[depths > 0]
    mm_per_px = 1000 * np.median(depths) / np.mean(camera.lens.focal_px) if len(depths) else np.nan
    errors = [error for error in (quality.rms_px, quality.anchor_rms_px) if error is not None]
    return {
        "quality": quality,
        "size_px": camera.size_px,
        "mm_per_px": mm_per_px,
        "error_mm": max(errors) * mm_per_px if errors else None,
        "plot": coverage_plot(quality, camera.size_px) if quality.corners_px else None,
    }


def _trial(
    release: Release, quality: Quality, key: tuple[str, str], views: list[Labels], swings: list[_Row]
) -> _Row:
    own = next((trial for trial in quality.trials if (trial.subject, trial.trial) == key), None)
    entries = [entry for entry in release.clips() if (entry.subject, entry.trial) == key]
    checks = {clip.camera: clip for clip in quality.clips if (clip.subject, clip.trial) == key}
    clips = [
        {
            "entry": entry,
            "quality": (check := checks.get(entry.camera)),
            "plot": sync_plot(check.sync_curve, entry.offset_s)
            if check and check.sync_curve.values
            else None,
            "overlays": _overlays(release, take(view, view["has_image"]), swings) if entry.images else [],
        }
        for entry, view in zip(entries, views, strict=True)
    ]
    provenance = np.concatenate([view["provenance"] for view in views])
    missing = float(np.mean(provenance == Provenance.MISSING))
    filled = float(np.isin(provenance, (Provenance.RIGID, Provenance.INTERPOLATED)).mean())
    worst_check = max(_CONCERN.get(entry.check or "", 0) for entry in entries)
    return {
        "name": "/".join(key),
        "split": entries[0].split,
        "quality": own,
        "clips": clips,
        "swings": swings,
        "missing": missing,
        "filled": filled,
        "plot": motion_plot(own, swings) if own else None,
        "concern": (worst_check, missing, bool(own and own.repairs), filled),
    }


def _overlays(release: Release, labels: Labels, swings: list[_Row]) -> list[_Row]:
    """Address and top of the first swing, or else the ends of the clip, and the frame of fastest motion."""
    times = labels["time_s"]
    rows = {
        event: int(np.abs(times - swings[0][f"{event}_s"]).argmin())
        for event in ("address", "top")
        if swings and swings[0][f"{event}_s"] is not None and times[0] <= swings[0][f"{event}_s"] <= times[-1]
    } or {"first": 0, "last": len(times) - 1}
    points = np.where(labels["visibility"][..., None] > 0, labels["keypoints_2d"], np.nan)
    if len(times) > 1:
        steps = np.nan_to_num(np.linalg.norm(np.diff(points, axis=0), axis=-1)).max(axis=1)
        rows["fastest"] = int((steps / np.diff(labels["frame"])).argmax())
    around = points[list(rows.values())]
    return [
        {
            "name": name,
            "frame": labels["frame"][row],
            "picture": picture_uri(
                close_up(decode_image(release.image(int(labels["id"][row]))), points[row], around, 500)
            ),
        }
        for name, row in rows.items()
    ]
