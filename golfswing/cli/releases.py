"""The commands that find and check releases."""

from pathlib import Path

from golfswing import home
from golfswing.cli.console import AsJson, ReleaseName, print_splits, print_table, tell
from golfswing_schemas.errors import GolfSwingError

_CAMERAS_SHOWN = 40


def list_releases() -> None:
    """List the releases in the data home, and the public sets that can be imported."""
    from golfswing.known_sets import KNOWN_SETS
    from golfswing.store.names import misuses_name
    from golfswing.store.release import read_manifest

    rows: list[list[object]] = []
    installed = home.installed()
    for name, versions in installed.items():
        for version in versions:
            try:
                manifest = read_manifest(home.release_folder(name, version))
            except GolfSwingError as error:
                tell(f"Cannot be read: {error}")
                continue
            origin = [manifest.origin, *manifest.marks]
            if misuses_name(manifest):
                origin.append("not the data of that name")
            frames = sum(clip.rows for clip in manifest.clips)
            rows.append([name, version, ", ".join(origin), frames, manifest.fingerprint[:12]])
    for name, version in home.BUILT_IN.items():
        if version not in installed.get(name, ()):
            rows.append([name, version, "simulated", "", "built on first use"])
    print_table(["name", "version", "origin", "frames", "labels"], rows)
    if absent := {name: known for name, known in KNOWN_SETS.items() if name not in installed}:
        print("\nNot imported yet. `golfswing info NAME` gives the terms, and what to run.")
        print_table(["name", "has", "from"], [[n, k.contents, k.credit.url] for n, k in absent.items()])
    print(f"\nData home: {home.data_home()}\n'{home.ALIAS}' stands for {home.alias_target()}.")


def info(release: ReleaseName = home.ALIAS, as_json: AsJson = False) -> None:
    """Describe a release: its splits, cameras and notes. With --json, print its manifest."""
    from rich.filesize import decimal

    from golfswing import open_release
    from golfswing.labels import describe_checks
    from golfswing.sharing.statements import about_contents, about_faces, about_terms, who_labelled

    opened = open_release(release)
    manifest = opened.manifest
    if as_json:
        print(manifest.model_dump_json(indent=1))
        return
    print(manifest.identity)
    print(f"Folder: {opened.folder} ({decimal(sum(file.bytes for file in manifest.files.values()))})")
    print("\n".join([*about_terms(manifest), who_labelled(manifest)]))
    skeleton = opened.skeleton
    parts = f"; parts {', '.join(skeleton.parts)}" if skeleton.parts else ""
    print(f"Skeleton: {skeleton.name}, {len(skeleton.keypoints)} keypoints{parts}")
    print(f"It has {about_contents(opened)}.")
    if manifest.labelled_by == "markers":
        print(describe_checks(opened.arrays(columns=["check"])["check"]))
    if left_out := sum(clip.left_out for clip in manifest.clips):
        print(f"Frames that failed the checks, and have no picture: {left_out:,}")
    if faces := about_faces(opened):
        print(faces)
    if manifest.pictures_on_demand:
        print("Pictures are drawn when they are first wanted.")
    print_splits(opened)
    cameras = []
    for session, rig in opened.cameras.items():
        for name, camera in rig.items():
            how = "solved from the motion" if name in manifest.solved_cameras.get(session, ()) else "given"
            size, lens = "{} x {}".format(*camera.size_px), camera.lens
            cameras.append([session, name, size, lens.model, f"{lens.focal_px[0]:.1f}", how])
    if cameras:
        header = ["session", "camera", "size", "lens", "focal (px)", "calibration"]
        print_table(header, cameras[:_CAMERAS_SHOWN])
    if len(cameras) > _CAMERAS_SHOWN:
        print(f"… and {len(cameras) - _CAMERAS_SHOWN:,} more cameras.")
    for note in manifest.notes:
        print(f"Note: {note}")


def verify(release: ReleaseName = home.ALIAS) -> None:
    """Check every file of a release against its manifest, and the manifest against the labels."""
    from golfswing import open_release
    from golfswing.maintenance import verification

    opened = open_release(release)
    findings = verification.verify(opened)
    for name in findings.unlisted:
        tell(f"No part of the release: {name}")
    if not findings.whole:
        lines = sorted(f"{fault}: {name}" for name, fault in findings.faults.items())
        raise GolfSwingError("\n  ".join([f"{opened.folder} is damaged. {opened.remedy}", *lines]))
    print(f"{opened.manifest.identity}: all {len(opened.manifest.files)} files are whole.")


def diff(old: ReleaseName, new: ReleaseName) -> None:
    """Tell how two releases differ: subjects, clips, cameras, labels and images."""
    from golfswing import open_release
    from golfswing.maintenance.comparison import differences

    a, b = open_release(old), open_release(new)
    print(f"--- {a.manifest.identity}\n+++ {b.manifest.identity}")
    print("\n".join(differences(a, b)) or "They hold the same data.")


def use(release: ReleaseName) -> None:
    """Make the name 'golfswing' stand for a release. Without @VERSION, for its highest version."""
    from golfswing import open_release
    from golfswing.store.resolve import split_protocol

    release, protocol = split_protocol(release)
    if release.partition("@")[0] == home.ALIAS:
        raise GolfSwingError(f"'{home.ALIAS}' cannot stand for itself. Its default is {home.SIMULATED}.")
    if release == home.SIMULATED and not protocol:  # No need to build it now.
        described = f"{release} (simulated data)"
    else:
        opened = open_release(release, protocol=protocol)
        described = opened.manifest.identity
        name, _, version = release.rpartition("@")
        if home.is_release(Path(release).expanduser()):
            release = str(opened.folder)
        elif name and home.is_release(Path(name).expanduser()):
            release = f"{opened.folder}@{version}"
    home.set_alias_target(f"{release}#{protocol}" if protocol else release)
    print(f"'{home.ALIAS}' now stands for {described}.")
