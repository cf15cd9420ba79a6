"""Result files. They are made again and again, so each may replace an earlier result, and nothing else."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import msgspec

from golfswing.files.atomic import replacing
from golfswing.files.textfiles import read_json, write_text
from golfswing_eval.scores import FORMAT, Comparison, Scores
from golfswing_schemas.errors import GolfSwingError

#: What `Scores.to_dict` gives and `--json` writes.
Result = Mapping[str, Any]

# How each kind of result begins.
_SIGNATURES = {
    "--json": re.compile(rb'\s*\{\s*"format":\s*"%s"' % FORMAT.encode()),
    "--html": re.compile(rb'<!DOCTYPE html>.*<main id="%s">' % FORMAT.encode(), re.DOTALL),
}


class _Dataset(TypedDict):
    name: str
    identity: str
    fingerprint: str
    origin: str
    split: str | None
    protocol: NotRequired[str | None]
    labelled_by: NotRequired[str | None]


class _Stored(TypedDict):
    """What a table reads of a result file."""

    task: str
    dataset: _Dataset
    settings: dict[str, Any]
    counts: dict[str, int | None]
    metrics: dict[str, float | None]
    intervals: dict[str, tuple[float, float] | None]
    groups: dict[str, dict[str, dict[str, float | None]]]
    given: NotRequired[list[str]]
    trained_on: NotRequired[str]
    learnt_labels: NotRequired[bool]
    main_metric: NotRequired[str]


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


def name_runs(arguments: Sequence[str]) -> dict[str, list[Path]]:
    """The files of each model. An argument is NAME=FILE, or a file, named by its stem without any `seed3`."""
    pairs = [
        ("", text) if "=" not in text or Path(text).exists() else text.split("=", 1) for text in arguments
    ]
    paths = [Path(file) for _, file in pairs]
    if len({path.resolve() for path in paths}) < len(paths):
        raise GolfSwingError("A file is named twice. Give each once.")
    stems = [path.with_suffix("") if path.is_file() else path for path in paths]
    in_folders = len({stem.name for stem in stems}) < len(stems)
    models: dict[str, list[Path]] = {}
    for (name, _), path, stem in zip(pairs, paths, stems, strict=True):
        own = stem.as_posix() if in_folders else stem.name
        models.setdefault(name or re.sub(r"(?i)[-_./ ]*seed[-_= ]?\d+", "", own) or "model", []).append(path)
    return models


def read_result(path: Path) -> Result | None:
    """What `--json` wrote to this file, or None for a file of another kind."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if json.dumps(FORMAT).encode() not in file.read(100):
            return None
    try:
        return msgspec.convert(read_json(path), _Stored)
    except msgspec.ValidationError as error:
        raise GolfSwingError(
            f"{path}: this result is damaged ({error}). Write it again with --json."
        ) from None
