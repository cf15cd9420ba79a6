"""A release's dataset card, whose header is what lets stock `datasets` open the folder."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml

from golfswing.cli.console import printable
from golfswing.labels import describe_checks
from golfswing.sharing.card_header import terms_header
from golfswing.sharing.citation import citation
from golfswing.sharing.croissant import CROISSANT_FILE
from golfswing.sharing.statements import (
    SIMULATED,
    about_contents,
    about_faces,
    about_license,
    about_measure,
    who_labelled,
)
from golfswing.store.layout import config_files
from golfswing.store.lineage import ancestors
from golfswing.store.release import Kind, Release
from golfswing_schemas.errors import some
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.skeleton import GOLFPOSE
from golfswing_schemas.tables import CONFIGS

# What Markdown may take for markup. An underscore between two letters or digits is safe.
_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_COLUMNS = (
    "`keypoints_2d` is in pixels of the stored image, and `keypoints_3d` (camera frame) and "
    "`keypoints_world` in metres; NaN is missing. `visibility` is 0 with no label in the image, 1 hidden or "
    "masked, and 2 otherwise. `provenance` is 0 missing, 1 measured, 2 filled from a rigid group, "
    "3 interpolated, 4 not known, 5 placed by a person, 6 found by a model."
)
_TASKS: dict[str, Kind] = {"keypoint-detection": "keypoints_2d", "object-detection": "boxes"}
_SUBJECTS_SHOWN = 100


def render_card(release: Release) -> str:
    """The text of a release's README.md."""
    manifest, configs = release.manifest, _configs(release.manifest)
    tasks = [task for task, kind in _TASKS.items() if release.has(kind)]
    golf = manifest.skeleton.keypoints == GOLFPOSE.keypoints or release.has("events")
    header = {
        "pretty_name": f"{manifest.name} {manifest.version}",
        "task_categories": tasks or ["other"],
        "tags": [*(["golf"] if golf else []), "pose-estimation", manifest.origin],
        **({"annotations_creators": ["machine-generated"]} if manifest.labelled_by == "model" else {}),
        **terms_header(manifest),
        "configs": configs,
    }
    credit = manifest.credit
    facts = {
        "Origin": manifest.origin,
        "Holds": about_contents(release),
        "Fingerprint of the labels": manifest.fingerprint,
        "Usual measure": about_measure(manifest),
        "Made from": ", ".join(ancestors(manifest)),
        "Source": f"{credit.title} {credit.url}" if credit else "",
        "Authors": "; ".join(manifest.authors),
        "Licence": about_license(manifest),
        "Terms": credit.terms if credit else "",
        "May be redistributed": "yes" if manifest.redistributable else "no",
        "Draft": "yes; it may be replaced, and cannot be published" if manifest.draft else "",
    }
    blocks = [
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---",
        f"# {_text(manifest.name)} {manifest.version}",
        _text(manifest.description),
        f"**{SIMULATED}**" if manifest.origin == "simulated" else "",
        _text(who_labelled(manifest)),
        "\n".join(f"- {name}: {_text(value)}" for name, value in facts.items() if value),
        _splits_table(release),
        "## Use",
        f'```python\nfrom datasets import load_dataset\n\ndata = load_dataset("path/to/this/folder", '
        f'"{configs[0]["config_name"]}")\n```',
        f"Configs: {', '.join(config['config_name'] for config in configs)}. {_other_files(release)}",
        *_section("Labels", list(_labels(release))),
        *_section("Checks and pictures", ["\n".join(f"- {line}" for line in _checks_and_pictures(release))]),
        *_section("Notes", ["\n".join(f"- {_text(note)}" for note in manifest.notes)]),
        "## Citation",
        "\n".join(f"    {line}".rstrip() for line in citation(manifest).splitlines()),
    ]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _section(title: str, blocks: list[str]) -> list[str]:
    return [f"## {title}", *blocks] if any(blocks) else []


def _splits_table(release: Release) -> str:
    swings = Counter(release.table("swings", columns=["subject"])["subject"].to_pylist())
    rows = []
    for split, subjects in release.manifest.splits.items():
        clips, frames, images = release.counts(split)
        names, swing_count = _text(some(subjects, _SUBJECTS_SHOWN)), sum(swings[one] for one in subjects)
        rows.append(f"| {_text(split)} | {names} | {clips} | {frames:,} | {images:,} | {swing_count} |")
    return "\n".join(["| Split | Subjects | Clips | Frames | Images | Swings |", "|---" * 6 + "|", *rows])


def _other_files(release: Release) -> str:
    folders = {name.partition("/")[0] for name in release.manifest.files}
    copies = " and ".join(f"`{folder}/`" for folder in ("npz", "coco") if folder in folders)
    sentences = [
        f"The same labels are in {copies}." if copies else "",
        "The cameras are in `cameras.json`." if any(release.cameras.values()) else "",
        f"`{CROISSANT_FILE}` has the Croissant metadata, and `report.html` shows how good the labels are.",
    ]
    return " ".join(filter(None, sentences))


def _labels(release: Release) -> Iterator[str]:
    manifest, skeleton = release.manifest, release.skeleton
    if skeleton.keypoints:
        yield _text(f"The skeleton is {skeleton.name}: {', '.join(skeleton.keypoints)}.")
        yield _COLUMNS
    if release.has("boxes"):
        yield f"`box_PART` is x, y, width and height in pixels. Parts: {_text(', '.join(skeleton.parts))}."
    if config_files(manifest, "others"):
        yield "A row holds a picture's first person or object. The config `others` holds the rest, by `id`."
    if manifest.labelled_by == "markers":
        if release.has("keypoints_world"):
            yield "Markers cannot tell what hides a point, so one with `visibility` 2 may be behind the body."
        if release.has("events"):
            yield "Swing events, speeds and `phase` are computed from the 3D motion; no person labelled them."
    elif release.has("events"):
        yield "The swing events are in the config `swings`."


def _checks_and_pictures(release: Release) -> Iterator[str]:
    manifest = release.manifest
    if manifest.labelled_by == "markers":
        yield f"{describe_checks(release.arrays(columns=['check'])['check'])} The column `check` tells which."
    if left_out := sum(clip.left_out for clip in manifest.clips):
        yield f"{left_out:,} rows have no picture: the video contradicts them, or their time is unsure."
    for session, cameras in manifest.solved_cameras.items():
        yield _text(f"Solved from the motion, not calibrated: {', '.join(cameras)} (session {session}).")
    if not any(release.cameras.values()):
        yield "No camera is calibrated."
    if manifest.image_every > 1:
        yield f"Only one frame in {manifest.image_every} has a picture."
    if manifest.pictures_on_demand:
        yield "The pictures are drawn when golfswing first needs them. Until then, only the labels open."
    if faces := about_faces(release):
        yield faces


def _configs(manifest: Manifest) -> list[dict[str, Any]]:
    configs: list[dict[str, Any]] = []
    # Stock `datasets` looks for the files of the first config, whichever is asked for.
    for config in sorted(CONFIGS, key=lambda config: manifest.pictures_on_demand and config == "frames"):
        if files := config_files(manifest, config):
            stored = [manifest.files.get(path) for paths in files.values() for path in paths]
            hashes = "".join(file.sha256 if file else manifest.fingerprint for file in stored)
            configs.append(
                {
                    "config_name": config,
                    # datasets keys its cache on this entry and the folder's last name, not on the files.
                    "description": f"sha256 {hashlib.sha256(hashes.encode()).hexdigest()}",
                    "data_files": [{"split": split, "path": paths} for split, paths in files.items()],
                }
            )
    configs[0]["default"] = True
    return configs


def _text(words: str) -> str:
    """A user's words as one line of Markdown that shows just them."""
    line = _MARKUP.sub(r"\\\g<0>", printable(" ".join(words.split())))
    return re.sub(r"^(\d+)([.)](?: |$))", r"\1\\\2", line)  # It would start a numbered list.
