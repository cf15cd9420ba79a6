"""What a release of format 1 lacks, worked out from what it has."""

import html
import re

import pyarrow as pa

from golfswing.labels import clip_keys
from golfswing_schemas.manifest import Manifest

_REPORT_ROW = re.compile(
    r'<a href="#trial-\d+">(.*?)</a></td><td class="text">.*?</td>\n(.*?)</td>', re.DOTALL
)


def with_check_column(rows: pa.Table, manifest: Manifest) -> pa.Table:
    """Rows of any table, with `check`. Format 1 judged whole clips, so each row gets its clip's verdict."""
    if "id" not in rows.column_names or "check" in rows.column_names:
        return rows
    words = {"passed": "confirmed", "accepted": "accepted"}
    verdicts = {tuple(clip.key): words.get(clip.check or "", "unchecked") for clip in manifest.clips}
    keys, of_row = clip_keys(rows, ("subject", "trial", "camera"))
    checks = pa.array([verdicts.get(key, "unchecked") for key in keys], pa.string()).take(of_row)
    if pa.types.is_list(rows["id"].type):
        lists = [[check] * len(ids) for check, ids in zip(checks.to_pylist(), rows["id"], strict=True)]
        return rows.append_column("check", pa.array(lists, pa.list_(pa.string())))
    return rows.add_column(rows.column_names.index("source_id") + 1, "check", checks)


def edited_fields(manifest: Manifest, card: str, report: str) -> list[str]:
    """Format 1 has no seal. These are the manifest's fields that its card and report contradict."""
    lines = {_plain(line) for line in card.splitlines()}
    agrees = {
        "name or version": _plain(f"# {manifest.name} {manifest.version}") in lines,
        "origin": f"- Origin: {manifest.origin}" in lines,
        "license": _plain(f"- Licence: {manifest.license or 'none stated'}") in lines,
        "redistributable": f"- May be redistributed: {'yes' if manifest.redistributable else 'no'}" in lines,
        "draft": any(line.startswith("- Draft: yes") for line in lines) == manifest.draft,
        "verdicts": _verdicts(manifest) == _reported_verdicts(report),
    }
    return [field for field, agreed in agrees.items() if not agreed]


def _plain(markdown: str) -> str:
    return " ".join(markdown.replace("\\", "").split())


def _verdicts(manifest: Manifest) -> list[tuple[str, str]]:
    words = {None: "no check", "accepted": "failed, but accepted"}
    return sorted((f"{c.subject}/{c.trial}", words.get(c.check, str(c.check))) for c in manifest.clips)


def _reported_verdicts(report: str) -> list[tuple[str, str]]:
    return sorted(
        (html.unescape(trial), verdict)
        for trial, cell in _REPORT_ROW.findall(report)
        for verdict in re.findall(r"<span[^>]*>(.*?)</span>", cell)
    )
