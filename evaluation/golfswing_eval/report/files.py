"""Result files. They are made again and again, so each may replace an earlier result, and nothing else."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from golfswing.files.atomic import replacing
from golfswing.files.textfiles import write_text
from golfswing_eval.scores import FORMAT, Comparison, Scores
from golfswing_schemas.errors import GolfSwingError

# How each kind of result begins.
_SIGNATURES = {
    "--json": re.compile(rb'\s*\{\s*"format":\s*"%s"' % FORMAT.encode()),
    "--html": re.compile(rb'<!DOCTYPE html>.*<main id="%s">' % FORMAT.encode(), re.DOTALL),
}


def check_targets(targets: dict[str, Path | None]) -> None:
    """Before any work is done. `targets` holds the file of each option."""
    given = {option: path for option, path in targets.items() if path is not None}
    if len({path.resolve() for path in given.values()}) < len(given):
        raise GolfSwingError("--json and --html name the same file. Give each its own.")
    for option, path in given.items():
        if path.exists() and not _is_replaceable(path, option):
            raise GolfSwingError(
                f"{path} exists, and is no earlier result of {option}, so it stays. Choose another name."
            )


def _is_replaceable(path: Path, option: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(8192)
    # An empty file is what a script makes to reserve a temporary name.
    return not start or bool(_SIGNATURES[option].match(start))


def write_result(option: str, path: Path, text: str) -> None:
    check_targets({option: path})
    with replacing(path.resolve()) as staged:
        write_text(staged, text)


def to_json(scores: Scores, comparisons: Mapping[str, Comparison]) -> str:
    """With `comparison` for one other file, and `comparisons` by file for several."""
    content = scores.to_dict()
    others = {
        other: {name: asdict(one) for name, one in found.items()} for other, found in comparisons.items()
    }
    if others:
        content |= {"comparisons": others} if len(others) > 1 else {"comparison": others.popitem()[1]}
    return json.dumps(content, indent=2, allow_nan=False) + "\n"
