"""One wrong byte at a time: the file must be refused, or be read as before but for that byte's own value."""

import numpy as np

_STRAY_TEXT = b'",;\t\n\0 _x'


def damaged_copies(content, step=1):
    """(what was done, the result) for every `step`th byte."""
    is_text = content.isascii() and b"\0" not in content
    for at in range(0, len(content), step):
        before, byte, after = content[:at], content[at], content[at + 1 :]
        for new in _STRAY_TEXT if is_text else {0, 0x7F, 0xFF, byte ^ 1, byte ^ 2, byte ^ 0x80} - {byte}:
            yield f"byte {at} set to {new}", before + bytes([new]) + after
        if is_text:
            yield f"byte {at} lost", before + after
            for new in _STRAY_TEXT:
                yield f"{new} put before byte {at}", before + bytes([new, byte]) + after


def misreading(sound, read):
    """How `read` is wrong beyond one value, or "". A value may become a gap, and a marker may go unfound."""
    if read is None or sound is None:
        return ""
    if len(read) != len(sound):
        return f"{len(read)} rows for {len(sound)}"
    # A damaged unit, "mm" as "m", is a sound file of its own.
    wrong = min(_strangers(sound, read / scale) for scale in (1, 1000))
    return f"{wrong} values are wrong" if wrong > 1 else ""


def _strangers(sound, read):
    """How many items (rows, items, axes) are neither gaps nor among those of their row."""
    if read.shape[2] != sound.shape[2]:
        return read.size
    known = np.isclose(read[:, :, None], sound[:, None]).all(axis=-1).any(axis=-1)
    return int((~known & ~np.isnan(read).all(axis=-1)).sum())


def misreadings(target, folder, step=1):
    for number, seed in enumerate(list(target.seeds(folder / f"seed{target.suffix}"))):
        sound = target.attempt(seed, folder)
        for what, content in damaged_copies(seed, step):
            try:
                wrong = misreading(sound, target.attempt(content, folder))
            except Exception as error:
                wrong = repr(error)
            if wrong:
                yield f"seed {number}, {what}: {wrong}"
