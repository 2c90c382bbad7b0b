"""What the poster's author has to say, in a plain text file with a heading before each part."""

from __future__ import annotations

import re
from typing import NamedTuple

from hw.support.errors import UserError
from hw.support.files import FilePath, read_text

FILE = "poster.txt"
NEEDED = ("question", "method", "results", "conclusion")


class Part(NamedTuple):
    max_letters: int
    hint: str = ""
    also_called: tuple[str, ...] = ()
    is_list: bool = False  # each of its lines is an item


PARTS = {
    "title": Part(90),
    "name": Part(90, also_called=("author",)),
    "question": Part(300, "What did you want to find out?"),
    "guess": Part(300, "What did you think would happen, and why?", ("hypothesis", "prediction")),
    "photo": Part(1000, "The name of a picture in this folder, like robot.jpg. Or glue one on.", ("picture",)),
    "materials": Part(300, "What did you use? Put each thing on its own line.", ("equipment",), is_list=True),
    "method": Part(600, "What did you do?", ("procedure", "what i did")),
    "changed": Part(200, "Tandem fills in these four, unless you do.", ("independent variable",)),
    "measured": Part(200, also_called=("dependent variable",)),
    "kept the same": Part(200, also_called=("controlled variable",)),
    "rewards": Part(300, is_list=True),
    "results": Part(600, "What do the charts show?", ("what happened",)),
    "conclusion": Part(600, "Was your guess right? What would you try next?", ("what i found out",)),
    "sources": Part(400, "Books, web pages and people that helped you, each on its own line.", ("references",), True),
}
TEMPLATE = "# Write after each heading, and save this file. A line that starts with # is left out.\n" + "".join(
    "\n" + f"# {part.hint}\n" * bool(part.hint) + f"{name.capitalize()}:\n" for name, part in PARTS.items()
)
_BY_HEADING = {heading.removesuffix("s"): name for name, part in PARTS.items() for heading in (name, *part.also_called)}
# Up to four words: alone on their line, or before a colon or an equals sign.
_HEADING = re.compile(
    r"(?P<marks>[#*\s]{0,9})(?:my |our )?(?P<words>[^\W\d_]+(?:[ '’][^\W\d_]+){0,3})[*\s]{0,9}"
    r"(?:(?P<colon>[:=])(?!//|\\)[*\s]*(?P<text>.*))?",
    re.I,
)
_BULLET = re.compile(r"[-*•–]\s+")


def read(path: FilePath) -> dict[str, str]:
    """The parts that are not empty. The items of a list have a line each."""
    lines: dict[str, list[str]] = {}
    name, style, after_gap = "", ("", ":"), False
    for number, line in enumerate(read_text(path, 100_000).splitlines(), 1):
        line = " ".join(line.split())
        heading = _HEADING.fullmatch(line)
        if heading and (known := _BY_HEADING.get(heading["words"].lower().removesuffix("s"))):
            if known in lines:
                raise UserError(f"{path}, line {number}: there is a second {known.capitalize()}. Keep one.")
            name, style = known, _style_of(heading)
            lines[name] = [heading["text"]] if heading["text"] else []
        elif heading and _is_heading(heading, style, after_gap and bool(lines.get(name))):
            raise UserError(
                f"{path}, line {number}: the poster has no part called “{heading['words']}”. Its parts are "
                f"{', '.join(map(str.capitalize, PARTS))}. If the line is no heading, start it with a dash."
            )
        elif line and not line.startswith("#"):
            if not name:
                raise UserError(f"{path}, line {number}: this needs a heading before it, like Question: or Method:.")
            lines[name].append(line[bullet.end() :] if (bullet := _BULLET.match(line)) else line)
        after_gap = not line
    parts = {name: _unquoted(("\n" if PARTS[name].is_list else " ").join(texts)) for name, texts in lines.items()}
    for name, text in parts.items():
        if len(text) > PARTS[name].max_letters:
            room = f"the poster has room for {PARTS[name].max_letters} letters of {name}"
            raise UserError(f"{path}: {room}, not {len(text)}. Shorten it.")
    return {name: text for name, text in parts.items() if text}


def _style_of(heading: re.Match[str]) -> tuple[str, str]:
    return heading["marks"].strip(), heading["colon"] or ""


def _is_heading(line: re.Match[str], style: tuple[str, str], follows_a_paragraph: bool) -> bool:
    """Whether a line of a few words is meant as one. `style` is that of the last heading."""
    marks, colon = _style_of(line)
    if (marks, colon) == style:
        return bool(marks or colon or follows_a_paragraph)
    return marks.startswith(("##", "**")) and not colon or colon == ":" and marks not in ("#", "*")


def _unquoted(text: str) -> str:
    """Someone used to experiment files writes question = "Why?"."""
    return text[1:-1].strip() if re.fullmatch('"[^"]*"', text) else text
