"""What a release of format 1 lacks, worked out from what it has."""

import pyarrow as pa

from golfswing_schemas.manifest import Manifest


def with_check_column(rows: pa.Table, manifest: Manifest) -> pa.Table:
    """Rows of any table, with `check`. Format 1 judged whole clips, so each row gets its clip's verdict."""
    if "id" not in rows.column_names:
        return rows
    words = {"passed": "confirmed", "accepted": "accepted"}
    verdicts = {(c.subject, c.trial, c.camera): words.get(c.check or "", "unchecked") for c in manifest.clips}
    keys = zip(*(rows[name].to_pylist() for name in ("subject", "trial", "camera")), strict=True)
    checks = [verdicts.get(key, "unchecked") for key in keys]
    if pa.types.is_list(rows["id"].type):
        lists = [[check] * len(ids) for check, ids in zip(checks, rows["id"], strict=True)]
        return rows.append_column("check", pa.array(lists, pa.list_(pa.string())))
    return rows.add_column(rows.column_names.index("source_id") + 1, "check", pa.array(checks, pa.string()))
