"""The order in which people expect numbered files."""

import os
import re

_DIGITS = re.compile(r"[0-9]+")


def natural_key(path: str | os.PathLike[str]) -> tuple[str, str]:
    """A key that sorts 2.jpg before 10.jpg, whatever the letter case, and alike on every system."""
    name = os.fspath(path).replace("\\", "/")
    return _DIGITS.sub(lambda number: number[0].zfill(20), name.casefold()), name
