"""Which releases share their subjects, because one was made from the other or both from a third."""

import re
from collections.abc import Collection
from contextlib import suppress

from golfswing import home
from golfswing.store.release import read_manifest
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Manifest

# Formats 1 and 2 name a release's parents only in its notes, which each new split takes over and adds to.
_MADE_FROM = re.compile(r"Made from (\S+@\S+ \(.*?\)) with other splits")
_IDENTITY = re.compile(r"(?P<name>[^@\s]+)@(?P<version>[\d.]+)\S* \(.*labels (?P<labels>[0-9a-f]{12})\)")


def ancestors(manifest: Manifest) -> list[str]:
    """The identities of the releases that this one was made from: its parent, that one's parent and so on."""
    labels = {f"{one.name}@{one.version}": one.fingerprint[:12] for one in manifest.parents}
    for note in reversed(manifest.notes):
        if (made := _MADE_FROM.match(note)) and (found := _IDENTITY.fullmatch(made[1])):
            labels.setdefault(f"{found['name']}@{found['version']}", found["labels"])
    return [f"{key} (labels {fingerprint})" for key, fingerprint in labels.items()]


def are_related(identity: str, manifest: Manifest) -> bool:
    """Whether the release with this identity has the same subjects as `manifest`, under the same names.

    That is so if the two, or any of their ancestors, have the same name or the same labels. The ancestors
    of `identity` are known only while its release is in the data home.
    """
    stored = _stored(identity)
    theirs = [identity, *(ancestors(stored) if stored else ())]
    return bool(_names_and_labels(theirs) & _names_and_labels([manifest.identity, *ancestors(manifest)]))


def sharing_videos(identity: str, subjects: Collection[str], manifest: Manifest) -> set[str]:
    """The subjects of a model-labelled release who have a video of these `subjects` of another release.

    Names do not matter, as folders may be renamed. The other release must be in the data home.
    """
    if manifest.labelled_by != "model" or not (stored := _stored(identity)):
        return set()
    theirs = {sha256 for subject, sha256 in _videos(stored) if subject in subjects}
    return {subject for subject, sha256 in _videos(manifest) if sha256 in theirs}


def _videos(manifest: Manifest) -> list[tuple[str, str]]:
    """The subject and the SHA-256 of each clip's video, where the release has one."""
    inputs = manifest.source.inputs
    return [
        (clip.subject, inputs[role]) for clip in manifest.clips if (role := video_role(clip.key)) in inputs
    ]


def video_role(key: tuple[str, str, str]) -> str:
    """What a release's inputs call the video of a subject, trial and camera."""
    return "trial/{}/{}/video/{}".format(*key)


def _stored(identity: str) -> Manifest | None:
    if found := _IDENTITY.fullmatch(identity):
        with suppress(GolfSwingError, OSError):
            stored = read_manifest(home.release_folder(found["name"], found["version"]))
            return stored if stored.fingerprint.startswith(found["labels"]) else None
    return None


def _names_and_labels(identities: list[str]) -> set[tuple[str, str]]:
    matches = filter(None, map(_IDENTITY.fullmatch, identities))
    return {(kind, found[kind]) for found in matches for kind in ("name", "labels")}
