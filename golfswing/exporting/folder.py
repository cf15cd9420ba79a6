"""What every export holds: the images, and a notice, as it travels without the release's card."""

from collections.abc import Mapping
from pathlib import Path

from golfswing.cli.progress import with_bar
from golfswing.files.textfiles import write_text
from golfswing.labels import describe_checks, take
from golfswing.sharing.statements import SIMULATED, about_faces, about_terms, who_labelled
from golfswing.store.layout import MANIFEST_COPY, image_names
from golfswing.store.release import Release
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Source


def splits_to_export(release: Release, layout: str) -> list[str]:
    """Those that have images. Refuses a release with no images or no boxes, naming the `layout`."""
    if not release.has("pictures"):
        raise GolfSwingError(
            f"{release.manifest.identity} has no images, and {layout} holds only images. Its labels are in "
            "npz/."
        )
    if not release.skeleton.parts:
        release.require("boxes", f"A {layout} export")
    return [split for split in release.splits if release.has("pictures", split)]


def picture_names(release: Release) -> dict[int, str]:
    """The file name of each picture, by its frame's id."""
    rows = release.arrays(columns=["id", "subject", "trial", "camera", "has_image"])
    return image_names(take(rows, rows["has_image"]), release.manifest)


def write_images(release: Release, paths: Mapping[int, Path]) -> None:
    """Copy the pictures of the frames with these ids, byte for byte."""
    clips = release.clips()
    release.prepare(clip.shard for clip in clips if clip.shard)
    images = (image for clip in clips for image in release.images(clip) if image[0] in paths)
    for folder in {path.parent for path in paths.values()}:
        folder.mkdir(parents=True, exist_ok=True)
    for frame_id, jpeg in with_bar(images, "Writing images", len(paths)):
        paths[frame_id].write_bytes(jpeg)


def cautions(release: Release) -> list[str]:
    """What anyone who is given the export must know."""
    found = [SIMULATED] if release.manifest.origin == "simulated" else []
    if not release.manifest.redistributable:
        found.append("This data may not be passed on: its release is not marked as redistributable.")
    if release.manifest.labelled_by == "markers":
        found.append(describe_checks(release.arrays(columns=["check"])["check"]))
    else:
        found.append(who_labelled(release.manifest))
    return [*found, *filter(None, [about_faces(release)])]


def write_manifest_copy(folder: Path, release: Release) -> None:
    """Without the list of files, the recipe, and what is known of the subjects."""
    left_out = {"files": {}, "source": Source(recipe={}, inputs={}), "subjects": {}, "seal": None}
    write_text(folder / MANIFEST_COPY, release.manifest.model_copy(update=left_out).model_dump_json() + "\n")


def write_notice(folder: Path, release: Release, layout: str) -> None:
    """Write `README.txt`, with `layout` as its account of the files."""
    manifest = release.manifest
    blocks = [
        f"Exported from {manifest.identity}.",
        *cautions(release),
        manifest.description,
        f"Authors: {', '.join(manifest.authors)}" if manifest.authors else "",
        *about_terms(manifest),
        f"Terms of access:\n{manifest.access.terms}" if manifest.access else "",
        layout,
        f"Citation:\n{manifest.citation}" if manifest.citation else "",
    ]
    write_text(folder / "README.txt", "\n\n".join(block.strip() for block in blocks if block) + "\n")
