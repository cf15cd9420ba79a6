"""The report's part on mocap: cameras, motion and sync, with the worst first."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.labels import Labels, clip_slices, take
from golfswing.store.release import Release
from golfswing.swing import Motion, Swing, has_swings, measure_swing
from golfswing.view.drawing import close_up, decode_image, square_view
from golfswing.view.pages import picture_uri
from golfswing.view.swings import swing_html
from golfswing_builders.jobs.threads import core_count
from golfswing_builders.report.figures import gaps_plot, misfit_plot, never_seen, speed_plot, sync_plot
from golfswing_schemas.base import axis_vector
from golfswing_schemas.manifest import NO_CAMERA, ClipEntry
from golfswing_schemas.quality import CameraQuality, ClipMeasurements, ClipQuality, TrialQuality
from golfswing_schemas.skeleton import Provenance
from golfswing_schemas.tables import EVENTS

_Row = dict[str, Any]

_CONCERN = {"accepted": 2, "unchecked": 1}
_OVERLAY_PX = 640
# Hands, feet and the top of the head reach past the keypoints. A skeleton may have no head at all.
_MARGIN_M = 0.25
# The two worst frames shown are at least this far apart.
_APART_S = 0.1
#: This many swings show a picture of each event. More would make the page slow to write and to open.
_PICTURED_SWINGS = 12
# An event's picture is at most this far from its time.
_EVENT_WITHIN_S, _EVENT_PX = 0.02, 250


def mocap_section(release: Release) -> dict[str, Any]:
    """The values of `mocap.html`."""
    labels, quality = release.arrays(), release.quality
    views: dict[tuple[str, str], list[tuple[ClipEntry, Labels]]] = {}
    for entry, rows in zip(release.clips(), clip_slices(labels), strict=True):
        views.setdefault((entry.subject, entry.trial), []).append((entry, take(labels, rows)))
    swings: dict[tuple[str, str], list[_Row]] = {}
    for swing in release.table("swings").to_pylist():
        swings.setdefault((swing["subject"], swing["trial"]), []).append(swing)
    motions = {(trial.subject, trial.trial): trial for trial in quality.trials}
    checks = {(clip.subject, clip.trial, clip.camera): clip for clip in quality.clips}

    def clip(view: tuple[ClipEntry, Labels]) -> _Row:
        key = view[0].subject, view[0].trial
        return _clip(release, *view, checks.get((*key, view[0].camera)), swings.get(key, []))

    with ThreadPoolExecutor(core_count()) as pool:  # Most of the time goes on pictures, outside the GIL.
        clips_of = {key: pool.map(clip, own) for key, own in views.items()}
    trials: list[_Row] = []
    numbers = count()
    for key, own in views.items():
        found, clips = swings.get(key, []), list(clips_of[key])
        provenance = np.concatenate([view["provenance"] for _, view in own])
        shown = [
            swing | {"html": _swing_html(release, own, swing, pictured=next(numbers) < _PICTURED_SWINGS)}
            for swing in found
        ]
        trials.append(_trial(release, motions.get(key), clips, provenance, shown))
    cameras = [_camera(release, labels, camera) for camera in quality.cameras]
    return {
        "cameras": sorted(cameras, key=lambda row: (not row["quality"].warnings, -(row["error_mm"] or 0))),
        "pictured_swings": _PICTURED_SWINGS,
        "trials": sorted(trials, key=lambda row: row["concern"], reverse=True),
    }


def _swing_html(release: Release, views: list[tuple[ClipEntry, Labels]], row: _Row, pictured: bool) -> str:
    """A swing's angles and speeds, from the clip with the most frames. Empty if it cannot be measured."""
    entry, labels = max(views, key=lambda view: view[0].rows)
    measurable = has_swings(release.skeleton) and None not in (row["impact_s"], row["handedness"])
    if not (measurable and np.isfinite(labels["time_s"]).all()):
        return ""
    up = axis_vector(release.manifest.up[entry.session])
    motion = Motion(labels["keypoints_world"], labels["time_s"], up)
    events_s = {event: row[f"{event}_s"] for event in EVENTS}
    frames, pictures = _event_pictures(release, views, events_s) if pictured else ({}, {})
    swing = Swing(
        row["handedness"],
        events_s,
        impact_speed_mps=row["impact_speed_mps"],
        tempo=row["tempo"],
        takeaway_s=row["address_s"],
        events_frame={event: frames.get(event) for event in EVENTS},
    )
    return swing_html(measure_swing(swing, motion), motion, pictures)


def _event_pictures(
    release: Release, views: list[tuple[ClipEntry, Labels]], events_s: dict[str, float | None]
) -> tuple[dict[str, int], dict[str, Bytes]]:
    """By event, the number and picture of the nearest frame of the clip with the most pictures."""
    entry, labels = max(views, key=lambda view: view[0].images)
    frames: dict[str, int] = {}
    pictures: dict[str, Bytes] = {}
    if not entry.images or release.manifest.pictures_on_demand:
        return frames, pictures
    labels = take(labels, labels["has_image"])
    for event, time_s in events_s.items():
        if time_s is not None and (apart_s := np.abs(labels["time_s"] - time_s)).min() <= _EVENT_WITHIN_S:
            row = int(apart_s.argmin())
            picture = decode_image(release.image(int(labels["id"][row])))
            frames[event] = int(labels["frame"][row])
            pictures[event] = square_view(picture, labels["keypoints_2d"], _EVENT_PX)[0]
    return frames, pictures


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
    }


def _trial(
    release: Release, quality: TrialQuality | None, clips: list[_Row], provenance: Bytes, swings: list[_Row]
) -> _Row:
    unseen = never_seen(quality) if quality else []
    provenance = np.delete(provenance, unseen, axis=1)
    shares = np.bincount(provenance.ravel(), minlength=len(Provenance)) / max(provenance.size, 1)
    missing, filled = shares[Provenance.MISSING], shares[Provenance.RIGID] + shares[Provenance.INTERPOLATED]
    entries = [clip["entry"] for clip in clips]
    worst_check = max(_CONCERN.get(entry.check or "", 0) for entry in entries)
    left_out = max(entry.left_out / entry.rows for entry in entries)
    return {
        "name": f"{entries[0].subject}/{entries[0].trial}",
        "split": entries[0].split,
        "quality": quality,
        "clips": [clip for clip in clips if clip["entry"].camera != NO_CAMERA],
        "swings": swings,
        "unseen": [release.skeleton.keypoints[index] for index in unseen],
        "missing": missing,
        "filled": filled,
        "speed_plot": speed_plot(quality, swings) if quality else None,
        "gaps_plot": gaps_plot(quality, release.skeleton) if quality else None,
        "concern": (worst_check, left_out, len(unseen), missing, bool(quality and quality.repairs), filled),
    }


def _clip(
    release: Release, entry: ClipEntry, labels: Labels, quality: ClipQuality | None, swings: list[_Row]
) -> _Row:
    measured, times_s = quality.measured if quality else None, labels["time_s"]
    pictured = entry.images and not release.manifest.pictures_on_demand and entry.session in release.cameras
    return {
        "entry": entry,
        "quality": quality,
        "measured": measured,
        "sync_plot": sync_plot(quality.sync_curve, entry.offset_s) if quality else None,
        "misfit_plot": misfit_plot(measured, (times_s[0], times_s[-1])) if measured else None,
        "overlays": _overlays(release, entry, labels, measured, swings) if pictured else [],
    }


def _overlays(
    release: Release, entry: ClipEntry, labels: Labels, measured: ClipMeasurements | None, swings: list[_Row]
) -> list[_Row]:
    """Close-ups of the labels on four frames at most."""
    labels, overlays = take(labels, labels["has_image"]), []
    focal_px = release.cameras[entry.session][entry.camera].lens.focal_px[0]
    points = np.where(labels["visibility"][..., None] > 0, labels["keypoints_2d"], np.nan)
    for row, name in list(_rows_to_show(labels, points, measured, swings).items())[:4]:
        picture = decode_image(release.image(int(labels["id"][row])))
        margin_px = _MARGIN_M * focal_px / labels["keypoints_3d"][row, :, 2:]
        last_px = np.array(picture.shape[1::-1]) - 1
        around = np.clip([points[row] - margin_px, points[row] + margin_px], 0, last_px)
        view = close_up(picture, labels["keypoints_2d"][row], around, _OVERLAY_PX, release.skeleton)
        overlays.append({"name": name, "frame": labels["frame"][row], "picture": picture_uri(view)})
    return overlays


def _rows_to_show(
    labels: Labels, points: Floats, measured: ClipMeasurements | None, swings: list[_Row]
) -> dict[int, str]:
    """Captions by row: the worst fits, the fastest frame, the first swing's address and top, and the ends."""
    times = labels["time_s"]
    rows: dict[int, str] = {}
    if measured:
        misfits = zip(measured.misfit_px.values, measured.misfit_px.times_s, strict=True)
        for misfit_px, time_s in sorted(((px or 0, at) for px, at in misfits), reverse=True):
            row = int(np.abs(times - time_s).argmin())
            # A detection is of one frame, which may have no picture. The body's misfit is of a stretch.
            near = abs(times[row] - time_s) < 0.002 or measured.evidence == "body"
            if near and all(abs(times[row] - times[other]) > _APART_S for other in rows):
                rows[row] = f"{'second worst' if rows else 'worst'} fit ({misfit_px:.1f} px)"
            if len(rows) == 2:
                break
    if len(times) > 1:
        steps = np.nan_to_num(np.linalg.norm(np.diff(points, axis=0), axis=-1)).max(axis=1)
        rows.setdefault(int((steps / np.diff(labels["frame"])).argmax()), "fastest")
    for event in ("address", "top") if swings else ():
        if (time_s := swings[0][f"{event}_s"]) is not None and times[0] <= time_s <= times[-1]:
            rows.setdefault(int(np.abs(times - time_s).argmin()), event)
    rows.setdefault(0, "first")
    rows.setdefault(len(times) - 1, "last")
    return rows
