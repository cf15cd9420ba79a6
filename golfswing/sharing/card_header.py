"""The terms in the YAML header of a dataset card, where the Hugging Face Hub reads them."""

import re
from typing import Any

import yaml

from golfswing_schemas.manifest import About

# The Hub refuses a card whose `license` is not on its list. These are the ones in use for data.
_HUB_LICENSES = {
    "apache-2.0", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "cc-by-2.0", "cc-by-3.0", "cc-by-4.0",
    "cc-by-sa-3.0", "cc-by-sa-4.0", "cc-by-nd-4.0", "cc-by-nc-2.0", "cc-by-nc-3.0", "cc-by-nc-4.0",
    "cc-by-nc-nd-3.0", "cc-by-nc-nd-4.0", "cc-by-nc-sa-2.0", "cc-by-nc-sa-3.0", "cc-by-nc-sa-4.0",
    "cdla-permissive-1.0", "cdla-permissive-2.0", "cdla-sharing-1.0", "gpl-2.0", "gpl-3.0", "mit",
    "odbl", "odc-by", "pddl", "unlicense",
}  # fmt: skip


def terms_header(about: About) -> dict[str, Any]:
    """The header's keys for a release's licence and access terms."""
    header: dict[str, Any] = {}
    if about.license:
        name = re.sub(r"[^a-z0-9.]+", "-", about.license.lower())[:60].strip("-.")
        if name in _HUB_LICENSES:
            header["license"] = name
        else:
            header |= {"license": "other", "license_name": name or "custom"}
    if about.access:
        header["extra_gated_prompt"] = about.access.terms
        if about.access.questions:
            header["extra_gated_fields"] = dict(about.access.questions)
    return header


def split_card(card: str) -> tuple[dict[str, Any], str]:
    """A card's header and the text below it."""
    found = re.match(r"\s*---\r?\n(.*?)^---[ \t]*\r?$\n?", card, re.DOTALL | re.MULTILINE)
    header = yaml.safe_load(found[1]) if found else None
    return (header, card[found.end() :]) if found and isinstance(header, dict) else ({}, card)


def card_for_hub(card: str, about: About, on_hub: str, earlier: About | None) -> str:
    """A release's card, with what the owner added to the header of the card `on_hub`.

    `earlier` is the release that `on_hub` came with. Access terms are never dropped, and the owner's own
    go before a recipe's.
    """
    (header, text), there = split_card(card), split_card(on_hub)[0]
    ours, before = header | terms_header(about), terms_header(earlier) if earlier else {}
    merged = dict(ours)
    for key, value in there.items():
        gated, edited = str(key).startswith("extra_gated"), before.get(key) != value
        if str(key).startswith("license") and "license" in ours:
            continue
        if (gated and edited) or (key not in ours and (gated or edited)):
            merged[key] = value
    return card if merged == header else f"---\n{yaml.safe_dump(merged, sort_keys=False)}---\n{text}"
