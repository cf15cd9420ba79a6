"""What stands in the way of publishing a release. Finding it needs no network."""

from io import BytesIO

from PIL import ExifTags, Image

from golfswing import home
from golfswing.known_sets import KNOWN_SETS
from golfswing.maintenance.verification import verify
from golfswing.sharing.statements import may_show_faces
from golfswing.store.names import REPOSITORY_NAME, misuses_name
from golfswing.store.release import Release
from golfswing_schemas.errors import Problems, some
from golfswing_schemas.manifest import Manifest


def require_publishable(release: Release, repo_id: str, *, public: bool, unmasked_faces: bool) -> None:
    """Refuse with every reason at once, each with its remedy. The arguments are those of `publish`."""
    manifest, problems = release.manifest, Problems()
    if not manifest.redistributable:
        why = _why_not_redistributable(manifest)
        problems.add(f"It may not be redistributed, so it is not uploaded, even privately. {why}")
    if misuses_name(manifest):
        problems.add(
            f"The name {manifest.name} is kept for other data. Make a copy with a name of your own: "
            "`golfswing-build split` with --name."
        )
    if manifest.draft and manifest.partial_note and _is_known_set(manifest):
        problems.add(f"It is a draft until the whole set is imported. {manifest.partial_note}")
    elif manifest.draft:
        problems.add(
            "It is a draft, as is whatever is built with --draft, made from a draft, or imported from a "
            "changed export with no new --version. Build a version that is none of these."
        )
    if manifest.protocol:
        problems.add("A protocol is not published: readers choose one. Leave out the # part.")
    if manifest.pictures_on_demand:
        others = " Others get it by its name." if manifest.name in home.BUILT_IN else ""
        problems.add(
            f"Its pictures are drawn on each machine, and not stored.{others} To publish the pictures, "
            "make a release of them: `golfswing-build split` with --store-pictures."
        )
    if not REPOSITORY_NAME.fullmatch(repo_id):
        problems.add(f"'{repo_id}' is not a repository's name. Write it as org/name.")
    with problems.catching():
        if faults := verify(release).faults:  # This also finds terms that were edited.
            listed = some(f"{name} is {fault}" for name, fault in faults.items())
            problems.add(f"It is damaged: {listed}. {release.remedy}")
        elif public and not unmasked_faces and may_show_faces(release):
            why = "has masks that may miss a face" if manifest.faces == "blur" else "shows unmasked faces"
            problems.add(
                f'It {why}. Build a new version with masks (`faces = "blur"`), or leave out --public. If '
                "everyone in the pictures has agreed, add --unmasked-faces."
            )
        if public and not faults and (placed := _with_gps_position(release)):
            problems.add(
                f"Pictures say where they were taken, in a GPS tag: ids {some(placed)}. Remove the tags from "
                "your files, as with `exiftool -gps:all=`, and import them again; or leave out --public."
            )
    problems.raise_if_any(f"Cannot publish {manifest.identity}")


def _is_known_set(manifest: Manifest) -> bool:
    return any(known.credit == manifest.credit for known in KNOWN_SETS.values())


def _why_not_redistributable(manifest: Manifest) -> str:
    if not (credit := manifest.credit):
        return (
            "If it is yours and its subjects agree, build a new version with `redistributable = true`, in "
            "its recipe or in the file of --about."
        )
    why = f"It holds the data of {credit.title}. {credit.terms or manifest.license}".strip()
    if _is_known_set(manifest):
        return why
    return (
        f"{why.removesuffix('.')}. If its terms allow it, import it with a new --version and --about "
        'FILE.toml. That file holds a licence, such as `license = "CC BY 4.0"`, or `redistributable = true`.'
    )


def _with_gps_position(release: Release) -> list[str]:
    """The ids of such pictures. Imported ones are stored as they came, with their tags."""
    clips = [] if release.manifest.pictures_on_demand else release.clips()
    return [
        str(number)
        for clip in clips
        for number, file in release.images(clip)
        if ExifTags.GPS.GPSLatitude in Image.open(BytesIO(file)).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    ]
