"""Writes docs/reference/api.md from the docstrings. Run: python docs/make_api.py (needs the dev extra)."""

import inspect
import re
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parent / "reference" / "api.md"
PACKAGES = (
    "golfswing", "golfswing.torch", "golfswing.swing", "golfswing.posefiles", "golfswing_builders",
    "golfswing_eval", "golfswing_baselines",
)  # fmt: skip
#: What users call on a `Release`. Its other methods serve our own readers.
OF_A_RELEASE = (
    "arrays", "objects", "dataframe", "coco", "table", "image", "clips", "camera", "has", "with_protocol",
    "folds",
)  # fmt: skip
INTRODUCTION = """\
# Python API

<!-- Written by docs/make_api.py. Change the docstrings, and run it again. -->

`help(name)` gives all arguments and shapes. Bad input raises `golfswing.GolfSwingError`.
"""


def entry(name, thing):
    """A function's required or first arguments, and the first sentence of its docstring or a class's."""
    if inspect.isfunction(thing):
        given = [one for one in inspect.signature(thing).parameters.values() if one.name != "self"]
        required = [one.name for one in given if one.default is one.empty and one.kind < one.KEYWORD_ONLY]
        required = required or [one.name for one in given[:1]]
        name += f"({', '.join(required + ['...'] * (len(required) < len(given)))})"
    if not thing.__doc__:
        raise ValueError(f"{name} is public, and needs a docstring")
    paragraph = " ".join(inspect.cleandoc(thing.__doc__).split("\n\n")[0].split())
    return f"- `{name}`: " + re.split(r"(?<=[^.]\.) ", paragraph)[0]


def section(package):
    module = import_module(package)
    things = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    described = {name: one for name, one in things.items() if inspect.isclass(one) or inspect.isfunction(one)}
    lines = [entry(*item) for item in described.items()]
    if package == "golfswing":
        lines += [entry(f"Release.{name}", getattr(module.Release, name)) for name in OF_A_RELEASE]
    if values := [f"`{name}`" for name in things if name not in described]:
        lines.append(f"- Constants and types: {', '.join(values)}.")
    return "\n".join([f"## `{package}`", "", *lines, ""])


def page():
    return "\n".join([INTRODUCTION, *map(section, PACKAGES)])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
