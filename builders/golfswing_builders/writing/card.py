"""A release's dataset card, whose header is what lets stock `datasets` open the folder."""

import hashlib
import re
from collections import Counter
from typing import Any

import yaml

from golfswing.cli.console import printable
from golfswing.store.layout import config_files
from golfswing.store.release import Release
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.skeleton import KEYPOINTS
from golfswing_schemas.tables import SCHEMAS

# An underscore between two letters or digits marks nothing up.
_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_ORIGINS = {
    "recorded": "The labels are computed from motion capture and camera calibration, not drawn by hand.",
    "simulated": "**This data is simulated.** It shows no real golfer, it is not the GolfPose authors' data, "
    "and scores on it cannot be compared with theirs.",
}


def render_card(release: Release) -> str:
    manifest = release.manifest
    configs = _configs(manifest)
    header = {
        "pretty_name": f"{manifest.name} {manifest.version}",
        "task_categories": ["keypoint-detection", "object-detection"],
        "tags": ["golf", "pose-estimation", manifest.origin],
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
        f"The keypoints, in order: {', '.join(f'`{name}`' for name in KEYPOINTS)}.",
        "`keypoints_2d` is in pixels of the stored image, and `keypoints_3d` (camera frame) and "
        "`keypoints_world` in metres; NaN is missing. `visibility` says only whether a point is inside the "
        "image, as markers cannot tell what hides it. `provenance` is 0 missing, 1 measured, 2 filled from a "
        "rigid group, 3 interpolated, 4 not known. Swing events, speeds and `phase` are computed from the 3D "
        "motion; no person has labelled them.",
        "## Notes" if manifest.notes else "",
        "\n".join(f"- {_text(note)}" for note in manifest.notes),
        "## Citation" if manifest.citation else "",
        "\n".join(f"    {line}" for line in manifest.citation.splitlines()),
    ]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _configs(manifest: Manifest) -> list[dict[str, Any]]:
    configs: list[dict[str, Any]] = []
    for config in SCHEMAS:
        if files := config_files(manifest, config):
            hashes = "".join(manifest.files[path].sha256 for paths in files.values() for path in paths)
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
