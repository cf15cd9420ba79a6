"""A skeleton from a set's categories. What they leave out comes from a known skeleton with the same names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from golfswing_builders.importing.picture_sets.model import Category
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import COCO_17, HALPE_26, SKELETONS, Skeleton

#: For a keypoint of which nothing is known. COCO's sigmas are from 0.025 to 0.107.
ASSUMED_SIGMA = 0.05
_DEFAULT_NAMES = re.compile(r"(new-point-|[0-9])+")
_OTHER_SIDE = {"left": "right", "l": "r"}


@dataclass(frozen=True)
class Layout:
    skeleton: Skeleton
    #: For each category, its part, and the positions of its keypoints in the skeleton.
    parts: list[str]
    points: list[list[int]]
    assumed_sigmas: bool


def make_layout(name: str, categories: Sequence[Category], given: Skeleton | None) -> Layout:
    """The skeleton, called `name` unless it is a known one. `given` is the user's, or our export's."""
    own = given.parts if given else ()
    parts = _distinct(c.name if c.name in own else _part_name(c.name, n) for n, c in enumerate(categories, 1))
    lists = [_point_names(category, given) for category in categories]
    for known in [given] if given else SKELETONS.values():
        if _is_layout_of(known, categories, parts, lists, whole=not (known is given and len(parts) > 1)):
            return Layout(known, parts, [known.part_indices(part) for part in parts], False)

    # Classes with the very same keypoints share them. Any other name that occurs twice is two keypoints,
    # and so is a name that CVAT or Roboflow gives by default in every skeleton.
    owners = [
        part if _DEFAULT_NAMES.fullmatch("".join(category.keypoints)) else parts[lists.index(names)]
        for category, part, names in zip(categories, parts, lists, strict=True)
    ]
    owned = {(owner, point) for owner, names in zip(owners, lists, strict=True) for point in names}
    if len({point for _, point in owned}) < len(owned):
        lists = [tuple(f"{o}_{point}" for point in names) for o, names in zip(owners, lists, strict=True)]
    points = list(dict.fromkeys(point for names in lists for point in names))
    templates = [*([given] if given else []), *SKELETONS.values()]
    template = next((known for known in templates if set(known.keypoints) == set(points)), None)
    template = template or (given if given and set(points) <= set(given.keypoints) else None)
    pairs = list(zip(categories, lists, strict=True))
    sigmas = dict(zip(template.keypoints, template.sigmas, strict=True)) if template else {}
    sigmas |= {point: sigma for c, names in pairs for point, sigma in zip(names, c.sigmas, strict=False)}
    assumed = not set(points) <= sigmas.keys()
    sigmas = dict(zip(HALPE_26.keypoints, HALPE_26.sigmas, strict=True)) | sigmas

    def within(groups: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(group for group in groups if set(group) <= set(points)))

    links = [(names[a], names[b]) for category, names in pairs for a, b in category.links]
    roots = [*([template.root] if template else []), COCO_17.root, tuple(points[:1])]
    flips = within(template.flip_pairs) if template else _pairs_by_name(points) or _pairs_by_order(pairs)
    implement = template.implement if template else None
    fields = {
        "name": f"{name}-points" if name in SKELETONS else name,
        "keypoints": points,
        "links": within(links) or within((template or COCO_17).links),
        "flip_pairs": flips,
        "sigmas": [sigmas.get(point, ASSUMED_SIGMA) for point in points],
        "root": within(roots)[0],
        "parts": _parts(dict(zip(parts, lists, strict=True)), len(points)),
        "implement": implement if implement and within([implement]) else None,
    }
    skeleton = validate(Skeleton, fields, "the set's categories")
    return Layout(skeleton, parts, [[*map(points.index, names)] for names in lists], assumed)


def _is_layout_of(
    known: Skeleton,
    categories: Sequence[Category],
    parts: list[str],
    lists: list[tuple[str, ...]],
    whole: bool,
) -> bool:
    """Whether each category is a part of `known` and, with `whole`, each of its classes is there."""
    if not set(parts) <= set(known.parts) or (whole and not set(known.classes) <= set(parts)):
        return False
    return all(
        list(names) == known.names(part)
        and category.sigmas in ((), tuple(known.sigmas[k] for k in known.part_indices(part)))
        for category, part, names in zip(categories, parts, lists, strict=True)
    )


def _snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFC", name))
    return "_".join(re.findall(r"[^\W_]+", spaced)).lower()


def _part_name(name: str, number: int) -> str:
    """It becomes part of column and file names."""
    plain = re.sub(r"[^a-z0-9_]", "", unicodedata.normalize("NFKD", _snake_case(name))).strip("_")[:30]
    return plain if plain[:1].isalpha() and plain != "detection" else f"class_{plain or number}"


def _distinct(names: Iterable[str]) -> list[str]:
    found: dict[str, None] = {}
    for name in names:
        choices = (name if number == 1 else f"{name}_{number}" for number in range(1, len(found) + 2))
        found[next(choice for choice in choices if choice not in found)] = None
    return list(found)


def _point_names(category: Category, given: Skeleton | None) -> tuple[str, ...]:
    listed = category.keypoints
    if not listed or (given and set(listed) <= set(given.keypoints)):
        return listed
    names = [_snake_case(name)[:50] or str(number) for number, name in enumerate(listed, start=1)]
    if given and not set(names) <= set(given.keypoints):
        fitting = [part for part in given.parts if len(given.names(part)) == len(listed)]
        if not fitting or (category.name in given.parts and category.name not in fitting):
            raise GolfSwingError(
                f"{category.name} has {len(listed)} keypoints, which does not fit the skeleton {given.name}."
            )
        return tuple(given.names(category.name if category.name in fitting else fitting[0]))
    if not any(listed) and list(category.flip_order) == COCO_17.flip_order():  # Ultralytics's COCO sets.
        return COCO_17.keypoints
    return tuple(_distinct(f"point_{name}" if name.isdecimal() else name for name in names))


def _pairs_by_name(points: Sequence[str]) -> list[tuple[str, ...]]:
    def other_side(name: str) -> str:
        return "_".join(_OTHER_SIDE.get(word, word) for word in name.split("_"))

    return [(name, other) for name in points if (other := other_side(name)) != name and other in points]


def _pairs_by_order(categories: Sequence[tuple[Category, tuple[str, ...]]]) -> list[tuple[str, ...]]:
    """From YOLO's `flip_idx`: the points that change places with each other."""
    pairs = (
        (names[a], names[b])
        for category, names in categories
        for a, b in enumerate(category.flip_order)
        if a < b < len(category.flip_order) and category.flip_order[b] == a
    )
    return list(dict.fromkeys(pairs))


def _parts(classes: dict[str, tuple[str, ...]], points: int) -> dict[str, Any]:
    """The classes, and the union of those with keypoints if they are several."""
    parts: dict[str, Any] = {part: {"keypoints": names} for part, names in classes.items()}
    members = [part for part, names in classes.items() if names]
    if len(members) < 2:
        return parts
    # The first part that has every keypoint is the one that is scored.
    if len(classes[members[0]]) == points:
        return {_distinct([*parts, "any"])[-1]: {"union": members}} | parts
    return parts | {_distinct([*parts, "_with_".join(members)[:36]])[-1]: {"union": members}}
