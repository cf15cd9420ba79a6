"""The report's page, drawn from the release alone."""

from typing import Any

from golfswing.store.release import Release
from golfswing.view.pages import render_page
from golfswing_builders.report.rigs import rig_sections
from golfswing_builders.report.summary import count_labels, example_pictures, verdict


def render_report(release: Release) -> str:
    """The whole of a release's `report.html`. Its pictures are the release's own, so masks carry over."""
    counts = count_labels(release)
    mocap: dict[str, Any] = {}
    if release.quality.trials or (release.manifest.labelled_by == "markers" and release.manifest.up):
        # This part takes a second to import, which is much of the time of importing a set.
        from golfswing_builders.report.mocap import mocap_section

        mocap = mocap_section(release)
    return render_page(
        "golfswing_builders",
        "report.html",
        manifest=release.manifest,
        verdict=verdict(release, counts),
        examples=example_pictures(release),
        counts=counts,
        mocap=mocap,
        rigs=rig_sections(release),
    )
