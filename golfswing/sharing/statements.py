"""What a release may truthfully say of its labels and faces. The card, `info` and `publish` all say this."""

from golfswing.store.release import KIND_WORDS, Release
from golfswing_schemas.manifest import Manifest

#: The note by which a new release passes on the doubt about its parent's masks.
UNSURE_MASKS = "The masks were placed by golfswing 0.2 or older, which did not confirm where the head was."
SIMULATED = (
    "This data is simulated. It shows no real golfer, it is not the GolfPose authors' data, and scores on it "
    "cannot be compared with theirs."
)
_BYSTANDERS = "Bystanders, mirrors and screens are not masked."


def who_labelled(manifest: Manifest) -> str:
    """Who or what made the labels."""
    if manifest.labelled_by == "model":
        models = ", ".join(model.name for model in manifest.label_models)
        count = manifest.corrected_points
        review = f"People corrected {count:,} points." if count else "No correction by people is recorded."
        return f"The labels are model-labelled{f' (by {models})' if models else ''}. {review}"
    if manifest.labelled_by == "people":
        return f"The labels were made by people{f', for {manifest.credit.title}' if manifest.credit else ''}."
    if manifest.origin == "simulated":
        return "The labels are computed from simulated motion."
    return "The labels are computed from motion capture, not drawn by hand."


def about_contents(release: Release) -> str:
    """The kinds of data that it has, as a list in words."""
    return ", ".join(words for kind, words in KIND_WORDS.items() if release.has(kind)) or "no labels"


def about_measure(manifest: Manifest) -> str:
    """The name of the measure by which the set is usually scored, or nothing."""
    if not (measure := manifest.measure):
        return ""
    name = {"in_box": "share of points in their box"}.get(measure.name, measure.name.upper())
    return f"{name}@{measure.threshold:g}" if measure.name == "pck" and measure.threshold else name


def about_license(manifest: Manifest) -> str:
    """A set may name a licence in its title or terms, which is not taken for the release's."""
    return manifest.license or ("not recorded (see its source)" if manifest.credit else "none stated")


def about_terms(manifest: Manifest) -> list[str]:
    """Lines for the licence, and for the credit and terms of the public set that it comes from."""
    sharing = "may" if manifest.redistributable else "may not"
    lines = [f"Licence: {about_license(manifest)}; {sharing} be redistributed"]
    if credit := manifest.credit:
        authors = f", by {'; '.join(manifest.authors)}" if manifest.authors else ""
        url = f" ({credit.url})" if credit.url else ""
        lines.append(f"From {credit.title}{authors}{url}. {credit.terms}".strip())
    return lines


def may_show_faces(release: Release) -> bool:
    """Whether a picture may show the face of a real subject."""
    manifest = release.stored_manifest
    if manifest.origin == "simulated" or not any(clip.images for clip in manifest.clips):
        return False
    return manifest.faces != "blur" or has_unsure_masks(release)


def has_unsure_masks(release: Release) -> bool:
    """Before format 3, a mask went where the labels put the head, even if the camera or a point was wrong."""
    manifest = release.stored_manifest
    if manifest.faces != "blur":
        return False
    if manifest.format_version < 3 or UNSURE_MASKS in manifest.notes:
        return True
    rows = release.with_protocol(None).arrays(columns=["has_image", "check"])
    return manifest.labelled_by == "markers" and bool((rows["check"][rows["has_image"]] != "confirmed").any())


def about_faces(release: Release) -> str | None:
    """Whose faces the pictures hide. None where there is nothing to say."""
    manifest = release.manifest
    if manifest.faces != "blur":
        return "Faces are not masked by golfswing." if may_show_faces(release) else None
    if not release.has("pictures"):
        return None
    if has_unsure_masks(release):
        return (
            "Each picture has a mask where the labels put the subject's head. That place was not confirmed, "
            f"so a face may show. {_BYSTANDERS}"
        )
    if manifest.labelled_by == "markers":
        return (
            "The subject's face is masked in every picture. A frame in which its place was not confirmed has "
            f"no picture. {_BYSTANDERS}"
        )
    return (
        "The subject's face is masked where the 2D keypoints put it. Look through the pictures before you "
        f"share them. {_BYSTANDERS}"
    )
