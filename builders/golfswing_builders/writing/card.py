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
from golfswing.store.layout import config_files
from golfswing.store.release import Release
from golfswing.swing import has_swings
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.tables import CONFIGS

# An underscore between two letters or digits marks nothing up.
_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_ORIGINS = {
    "recorded": "The labels are computed from motion capture and camera calibration, not drawn by hand.",
    "simulated": "**This data is simulated.** It shows no real golfer, it is not the GolfPose authors' data, "
    "and scores on it cannot be compared with theirs.",
}


def render_card(release: Release) -> str:
    """The text of a release's README.md."""
    manifest = release.manifest
    configs, golf = _configs(manifest), has_swings(manifest.skeleton)
    header = {
        "pretty_name": f"{manifest.name} {manifest.version}",
        "task_categories": ["keypoint-detection", "object-detection"],
        "tags": [*(["golf"] if golf else []), "pose-estimation", manifest.origin],
        **terms_header(manifest),
        "configs": configs,
    }
    swings = Counter(release.table("swings", columns=["subject"])["subject"].to_pylist())
    rows = [
        f"| {_text(split)} | {_text(', '.join(subjects))} | {len(clips)} | {sum(c.rows for c in clips):,} "
        f"| {sum(c.images for c in clips):,} | {sum(swings[subject] for subject in subjects)} |"
        for split, subjects in manifest.splits.items()
        for clips in [release.clips(split)]
    ]
    facts = {
        "Origin": manifest.origin,
        "Fingerprint of the labels": manifest.fingerprint,
        "Authors": ", ".join(manifest.authors),
        "Licence": manifest.license or "none stated",
        "May be redistributed": "yes" if manifest.redistributable else "no",
        "Draft": "yes; it may be replaced, and cannot be published" if manifest.draft else "",
    }
    blocks = [
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---",
        f"# {_text(manifest.name)} {manifest.version}",
        _text(manifest.description),
        _ORIGINS[manifest.origin],
        "\n".join(f"- {name}: {_text(value)}" for name, value in facts.items() if value),
        "\n".join(["| Split | Subjects | Clips | Frames | Images | Swings |", "|---" * 6 + "|", *rows]),
        "## Use",
        f'```python\nfrom datasets import load_dataset\n\ndata = load_dataset("path/to/this/folder", '
        f'"{configs[0]["config_name"]}")\n```',
        f"Configs: {', '.join(config['config_name'] for config in configs)}. The same labels are in `npz/` "
        "and, for frames with an image, `coco/`; the cameras are in `cameras.json`. `report.html` shows how "
        "good the labels are.",
        "## Labels",
        _text(f"The skeleton is {manifest.skeleton.name}: {', '.join(manifest.skeleton.keypoints)}."),
        "`keypoints_2d` is in pixels of the stored image, and `keypoints_3d` (camera frame) and "
        "`keypoints_world` in metres; NaN is missing. `visibility` says only whether a point is inside the "
        "image, as markers cannot tell what hides it. `provenance` is 0 missing, 1 measured, 2 filled from a "
        "rigid group, 3 interpolated, 4 not known.",
        "Swing events, speeds and `phase` are computed from the 3D motion; no person has labelled them."
        if golf
        else "",
        "## Checks and pictures",
        "\n".join(f"- {sentence}" for sentence in _checks_and_pictures(release)),
        "## Notes" if manifest.notes else "",
        "\n".join(f"- {_text(note)}" for note in manifest.notes),
        "## Citation" if manifest.citation else "",
        "\n".join(f"    {line}" for line in manifest.citation.splitlines()),
    ]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _checks_and_pictures(release: Release) -> Iterator[str]:
    manifest = release.manifest
    yield f"{describe_checks(release.arrays(columns=['check'])['check'])} The column `check` tells which."
    if left_out := sum(clip.left_out for clip in manifest.clips):
        yield f"{left_out:,} rows have no picture: the video contradicts them, or their time is unsure."
    for session, cameras in manifest.solved_cameras.items():
        yield _text(f"Solved from the motion, not calibrated: {', '.join(cameras)} (session {session}).")
    if not any(release.cameras.values()):
        yield "No camera was given, so there is only `keypoints_world`."
    if manifest.image_every > 1:
        yield f"Only one frame in {manifest.image_every} has a picture."
    if manifest.pictures_on_demand:
        yield "The pictures are drawn when golfswing first needs them. Until then, only the labels open."
    elif manifest.faces == "blur":
        yield "The subject's face is masked in every picture. Bystanders, mirrors and screens are not."
    elif manifest.origin == "recorded" and any(clip.images for clip in manifest.clips):
        yield "Faces are not masked by golfswing."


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
