"""A table of text as Markdown, or as LaTeX for the package booktabs. Whatever a cell holds stays text."""

import re
from dataclasses import dataclass
from itertools import groupby

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
_LATEX |= {mark: f"{{{mark}}}" for mark in "[]*"} | {mark: "\\" + mark for mark in "&%$#_{}"}


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    #: Follows the text, and is never bold.
    spread: str = ""


@dataclass(frozen=True)
class Sheet:
    #: For each column: a heading that it may share with its neighbours, or "", and its own.
    headings: list[tuple[str, str]]
    #: So many of the first columns hold words, and the rest figures.
    text_columns: int
    rows: list[list[Cell]]
    caption: str


def markdown(sheet: Sheet) -> str:
    def text(words: str) -> str:
        # An underscore inside a word is no emphasis.
        return re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(words.split()))

    def cell(one: Cell) -> str:
        shown = f"**{text(one.text)}**" if one.bold else text(one.text)
        return f"{shown} {text(one.spread)}".strip()

    # Markdown has no heading across columns, so a shared one stands in the first of them.
    header = [
        text(f"{shared}: {own}" if shared and not place else own)
        for shared, columns in groupby(sheet.headings, key=lambda heading: heading[0])
        for place, (_, own) in enumerate(columns)
    ]
    first, *rest = (
        "| " + " | ".join(line) + " |" for line in (header, *([*map(cell, r)] for r in sheet.rows))
    )
    rule = "|" + "---|" * sheet.text_columns + "--:|" * (len(header) - sheet.text_columns)
    return "\n".join([first, rule, *rest, "", text(sheet.caption), ""])


def latex(sheet: Sheet) -> str:
    def text(words: str) -> str:
        return " ".join(words.split()).translate(str.maketrans(_LATEX))

    def cell(one: Cell) -> str:
        shown = rf"\textbf{{{text(one.text)}}}" if one.bold else text(one.text)
        return f"{shown} {text(one.spread)}".strip()

    spans, rules, start = [], [], 1
    for shared, columns in groupby(shared for shared, _ in sheet.headings):
        count = len(list(columns))
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{text(shared)}}}")
        if shared:
            rules.append(rf"\cmidrule(lr){{{start}-{start + count - 1}}}")
        start += count
    alignment = "l" * sheet.text_columns + "r" * (len(sheet.headings) - sheet.text_columns)
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{text(sheet.caption)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *([" & ".join(spans) + r" \\", " ".join(rules)] if rules else []),
        " & ".join(text(own) for _, own in sheet.headings) + r" \\",
        r"\midrule",
        *(" & ".join(map(cell, row)) + r" \\" for row in sheet.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
