"""What every export says of itself, as it travels without the release's card."""

from pathlib import Path

from golfswing.files.textfiles import write_text
from golfswing_schemas.manifest import Manifest


def cautions(manifest: Manifest) -> list[str]:
    found = []
    if manifest.origin == "simulated":
        found.append(
            "This data is simulated. It is not the GolfPose authors' data, and scores on it cannot be "
            "compared with theirs."
        )
    if not manifest.redistributable:
        found.append("This data may not be passed on: its release is not marked as redistributable.")
    return found


def write_notice(folder: Path, manifest: Manifest, layout: str) -> None:
    blocks = [
        f"Exported from {manifest.identity}.",
        *cautions(manifest),
        manifest.description,
        f"Authors: {', '.join(manifest.authors)}" if manifest.authors else "",
        f"Licence: {manifest.license or 'none stated'}",
        layout,
        f"Citation:\n{manifest.citation}" if manifest.citation else "",
    ]
    write_text(folder / "README.txt", "\n\n".join(block.strip() for block in blocks if block) + "\n")
