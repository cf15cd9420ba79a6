"""Releases on the Hugging Face Hub: one dataset repository, with a tag for each version."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, hf_hub_download
from huggingface_hub.errors import (
    EntryNotFoundError,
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
from golfswing.store.release import Release, read_manifest
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Manifest

# The Hub times out on commits of many files.
_FILES_PER_COMMIT = 100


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
    # The folder is named after its commit, which holds still even if the tag is moved.
    return Release(folder, manifest, partial(_fetch, repo_id, folder.name))


def publish(release: Release, repo_id: str, *, public: bool = False) -> bool:
    """Upload a release and tag it with its version. False if it is there already."""
    manifest = release.manifest
    if not manifest.redistributable:
        raise GolfSwingError(
            f"{manifest.identity} may not be redistributed, so it is not uploaded, even privately. If it is "
            "your own and its subjects agree, build a new version with `redistributable = true`."
        )
    if manifest.draft:
        raise GolfSwingError(f"{manifest.identity} is a draft. Build it without --draft first.")
    if repo_id.count("/") != 1:
        raise GolfSwingError(f"'{repo_id}' is not a repository's name. Write it as org/name.")
    # The manifest goes last, and only what it lists is sent.
    paths = {name: release.file(name) for name in manifest.files}
    paths[MANIFEST_FILE] = release.folder / MANIFEST_FILE

    api = HfApi()
    with _explained(repo_id):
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
        earlier = _earlier_files(repo_id, str(repo.sha), present, manifest)
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            CommitOperationDelete(name) for name in sorted(earlier - paths.keys())
        ]
        operations += [CommitOperationAdd(name, path) for name, path in paths.items()]
        parent = repo.sha
        for start in range(0, len(operations), _FILES_PER_COMMIT):
            parent = api.create_commit(
                repo_id,
                operations[start : start + _FILES_PER_COMMIT],
                commit_message=manifest.identity,
                repo_type="dataset",
                parent_commit=parent,
            ).oid
        api.create_tag(repo_id, tag=manifest.version, revision=parent, repo_type="dataset")
    return True


def _earlier_files(repo_id: str, commit: str, present: set[str], manifest: Manifest) -> set[str]:
    """The files of the version that the repository holds now. Anything else there is not ours to replace."""
    if MANIFEST_FILE in present:
        there = read_manifest(_download(repo_id, commit, MANIFEST_FILE).parent)
        if there.name != manifest.name:
            raise GolfSwingError(f"{repo_id} holds another dataset, {there.name}. Name another repository.")
        return present & there.files.keys()
    # An upload that was cut short has left the first of our own files, and can be taken up again.
    commits = HfApi().list_repo_commits(repo_id, repo_type="dataset") if present else []
    if commits and commits[0].title != manifest.identity:
        raise GolfSwingError(
            f"{repo_id} holds something else, such as {min(present)}. Name a new repository."
        )
    return set()


def _versions(repo_id: str) -> list[str]:
    tags = HfApi().list_repo_refs(repo_id, repo_type="dataset").tags
    return home.versions_among(tag.name for tag in tags)


def _download(repo_id: str, revision: str, name: str) -> Path:
    return Path(hf_hub_download(repo_id, name, repo_type="dataset", revision=revision))


def _fetch(repo_id: str, commit: str, name: str) -> None:
    with _explained(repo_id), suppress(RemoteEntryNotFoundError):  # The release then finds it missing.
        _download(repo_id, commit, name)


@contextmanager
def _explained(repo_id: str) -> Iterator[None]:
    try:
        yield
    except RepositoryNotFoundError:
        raise GolfSwingError(
            f"{repo_id} is neither a folder here nor a dataset on the Hub that you may use. "
            "For a private one, run `hf auth login`."
        ) from None
    except RevisionNotFoundError:
        raise GolfSwingError(
            f"{repo_id} has no such version. It has {', '.join(_versions(repo_id))}."
        ) from None
    except (LocalEntryNotFoundError, OfflineModeIsEnabled, httpx.TransportError) as error:
        raise GolfSwingError(
            f"{repo_id} is no folder here, and the Hub cannot be reached ({error}). "
            "What was downloaded before opens offline if you name its version."
        ) from None
    except (EntryNotFoundError, HfHubHTTPError, HFValidationError) as error:
        raise GolfSwingError(f"{repo_id} on the Hub: {' '.join(str(error).split())}") from None
