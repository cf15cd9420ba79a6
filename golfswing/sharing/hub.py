"""Releases on the Hugging Face Hub: one dataset repository, with a tag for each version."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from huggingface_hub import (
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    constants,
    hf_hub_download,
    scan_cache_dir,
)
from huggingface_hub.errors import (
    EntryNotFoundError,
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from golfswing import home
from golfswing.sharing.card_header import card_for_hub, split_card
from golfswing.sharing.publishable import require_publishable
from golfswing.store.layout import CARD
from golfswing.store.release import Release, read_manifest
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Manifest

# The Hub times out on commits of many files.
_FILES_PER_COMMIT = 100
_Change = CommitOperationAdd | CommitOperationDelete


def open_from_hub(repo_id: str, version: str | None) -> Release:
    """Only the manifest is downloaded now. Each other file comes when it is first read."""
    with _explained(repo_id):
        if version is None:
            if not (versions := _versions(repo_id)):
                raise GolfSwingError(
                    f"{repo_id} on the Hub has no version tag, so it is no golfswing release."
                )
            version = versions[-1]
        folder = _download(repo_id, version, MANIFEST_FILE).parent
    manifest = read_manifest(folder)
    if manifest.version != version:
        raise GolfSwingError(f"The tag {version} of {repo_id} on the Hub holds version {manifest.version}.")
    # The folder is named after its commit, which stays the same even if the tag is moved.
    return Release(folder, manifest, partial(_fetch, repo_id, folder.name))


def publish(release: Release, repo_id: str, *, public: bool = False, unmasked_faces: bool = False) -> bool:
    """Upload a release and tag it with its version. False if it is there already.

    A `public` upload of pictures that may show real subjects' faces needs `unmasked_faces`.
    """
    manifest = release.manifest
    require_publishable(release, repo_id, public=public, unmasked_faces=unmasked_faces)
    # The manifest goes last, and only what it lists is sent.
    files: dict[str, Path | bytes] = {name: release.file(name) for name in manifest.files}
    files[MANIFEST_FILE] = release.folder / MANIFEST_FILE

    api = HfApi()
    with _explained(repo_id, uploading=True):
        api.create_repo(repo_id, repo_type="dataset", private=not public, exist_ok=True)
        repo = api.dataset_info(repo_id)
        if repo.private == public:
            raise GolfSwingError(
                f"{repo_id} exists and is private. Leave out --public, or make it public on the Hub."
                if public
                else f"{repo_id} exists and is public. Add --public, or name another repository."
            )
        if manifest.version in _versions(repo_id):
            if open_from_hub(repo_id, manifest.version).manifest != manifest:
                raise GolfSwingError(
                    f"{repo_id} has another {manifest.version}, and a version never changes."
                )
            return False

        present = {file.rfilename for file in repo.siblings or ()} - {".gitattributes"}
        on_hub = _download(repo_id, str(repo.sha), CARD).read_text("utf-8") if CARD in present else ""
        earlier = _earlier_release(repo_id, str(repo.sha), present, on_hub, manifest)
        if manifest.access and not repo.gated:  # Before any file is there.
            api.update_repo_settings(repo_id, gated=manifest.access.approval, repo_type="dataset")

        card = release.file(CARD).read_text("utf-8")
        files[CARD] = (shown := card_for_hub(card, manifest, on_hub, earlier)).encode()
        stale = sorted(present & earlier.files.keys() - files.keys()) if earlier else []
        changes: list[_Change] = [CommitOperationDelete(name) for name in stale]
        changes += [CommitOperationAdd(name, content) for name, content in files.items()]
        commit = _commit(repo_id, "main", str(repo.sha), changes, manifest)
        # The Hub reads the terms from main, which must never be without them. The tag needs the very card
        # that the manifest lists, so that one is committed aside.
        branch = f"tagging-{secrets.token_hex(4)}"
        if shown != card:
            api.create_branch(repo_id, branch=branch, revision=commit, repo_type="dataset")
            commit = _commit(repo_id, branch, commit, [CommitOperationAdd(CARD, card.encode())], manifest)
        api.create_tag(repo_id, tag=manifest.version, revision=commit, repo_type="dataset")
        if shown != card:
            api.delete_branch(repo_id, branch=branch, repo_type="dataset")
    return True


def remove_download(release: Release) -> None:
    """Delete what was downloaded of a release. The Hub's own copy stays."""
    scan_cache_dir(release.folder.parents[2]).delete_revisions(release.folder.name).execute()


def _commit(repo_id: str, branch: str, parent: str, changes: list[_Change], manifest: Manifest) -> str:
    for start in range(0, len(changes), _FILES_PER_COMMIT):
        commit = HfApi().create_commit(
            repo_id,
            changes[start : start + _FILES_PER_COMMIT],
            commit_message=manifest.identity,
            repo_type="dataset",
            revision=branch,
            parent_commit=parent,
        )
        parent = commit.oid
    return parent


def _earlier_release(
    repo_id: str, commit: str, present: set[str], card: str, manifest: Manifest
) -> Manifest | None:
    """The version that the repository holds now. Anything else there is not ours to replace."""
    if MANIFEST_FILE in present:
        there = read_manifest(_download(repo_id, commit, MANIFEST_FILE).parent)
        if there.name != manifest.name:
            raise GolfSwingError(f"{repo_id} holds another dataset, {there.name}. Name another repository.")
        return there
    if not split_card(card)[1].strip():  # A new repository may have a card that is only a header.
        present = present - {CARD}
    # An upload that was cut short has left the first of our own files, and can be taken up again.
    commits = HfApi().list_repo_commits(repo_id, repo_type="dataset") if present else []
    if commits and commits[0].title != manifest.identity:
        raise GolfSwingError(
            f"{repo_id} holds something else, such as {min(present)}. Name a new repository."
        )
    return None


def _versions(repo_id: str) -> list[str]:
    tags = HfApi().list_repo_refs(repo_id, repo_type="dataset").tags
    return home.versions_among(tag.name for tag in tags)


def _download(repo_id: str, revision: str, name: str) -> Path:
    return Path(hf_hub_download(repo_id, name, repo_type="dataset", revision=revision))


def _fetch(repo_id: str, commit: str, name: str) -> None:
    with _explained(repo_id), suppress(RemoteEntryNotFoundError):  # The release then finds it missing.
        _download(repo_id, commit, name)


@contextmanager
def _explained(repo_id: str, uploading: bool = False) -> Iterator[None]:
    try:
        yield
    except GatedRepoError:
        raise GolfSwingError(
            f"{repo_id} is gated. Request access at {constants.ENDPOINT}/datasets/{repo_id}, and try again "
            "with that account's token once it is granted."
        ) from None
    except RepositoryNotFoundError:
        if uploading:
            raise _may_not_write(repo_id) from None
        raise GolfSwingError(
            f"{repo_id} is neither a folder here nor a dataset on the Hub that you may use. "
            "For a private one, run `hf auth login`."
        ) from None
    except RevisionNotFoundError:
        raise GolfSwingError(
            f"{repo_id} has no such version. It has {', '.join(_versions(repo_id))}."
        ) from None
    except (LocalEntryNotFoundError, OfflineModeIsEnabled, httpx.TransportError) as error:
        if uploading:
            raise GolfSwingError(
                f"The Hub cannot be reached ({error}), so the upload to {repo_id} is not finished. Run the "
                "command again when you are online. --dry-run needs no network."
            ) from None
        raise GolfSwingError(
            f"{repo_id} is no folder here, and the Hub cannot be reached ({error}). "
            "What was downloaded before opens offline if you name its version."
        ) from None
    except (EntryNotFoundError, HfHubHTTPError, HFValidationError) as error:
        if uploading and isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403):
            reason = error.server_message or error.response.status_code
            raise _may_not_write(repo_id, f" ({reason})") from None
        raise GolfSwingError(f"{repo_id} on the Hub: {' '.join(str(error).split())}") from None


def _may_not_write(repo_id: str, reason: str = "") -> GolfSwingError:
    return GolfSwingError(
        f"The Hub does not let you write to {repo_id}{reason}. Run `hf auth login` with a token that may "
        "write there."
    )
