"""Text files as people save them."""

import json
import tomllib
from pathlib import Path
from typing import Any

from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError


def require_file(path: Path, limit: limits.Limit | None = None) -> None:
    """Refuse a path that is no file, or a file that is larger than `limit`."""
    if not path.is_file():
        raise GolfSwingError(f"{path}: {'a folder, not a file' if path.is_dir() else 'no such file'}.")
    if limit:
        limit.check(path.stat().st_size, path)


def read_text(path: Path, limit: limits.Limit = limits.SETTINGS_BYTES) -> str:
    """UTF-8, with or without a byte order mark, and with any line ending."""
    require_file(path, limit)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise GolfSwingError(f"{path}: not UTF-8 text (at byte {error.start}). Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's content, or an error that names the usual mistakes."""
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise GolfSwingError(
            f"{path}: not valid TOML: {error}. Text needs straight quotes, numbers a decimal point, lists "
            "commas, and paths / between folders."
        ) from None


def read_json(path: Path) -> Any:
    """A JSON file's content, or an error that names the file."""
    try:
        return json.loads(read_text(path, limits.JSON_BYTES))
    except (ValueError, RecursionError) as error:
        raise GolfSwingError(f"{path}: not valid JSON: {error}.") from None


def write_text(path: Path, text: str) -> None:
    """The same bytes on every platform."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")
