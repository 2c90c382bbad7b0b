"""The poster's layout."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from brain.analysis.words import listed
from brain.poster.results import results_html
from brain.report.page import Facts, Page, html_document, html_image
from hw.support.errors import UserError

_MAX_VALUES = 6
_MAX_KEPT = 6
_MAX_CODE_LETTERS = 260
_MAX_ITEMS = 6  # more are run together, to save room
_MANY_LETTERS = 1500  # of the author's. Beyond this the small charts give way
_SHRINK_TO_FIT = """<script>
const results = document.querySelector(".results");
for (let zoom = 1; zoom > 0.5 && results.scrollHeight > results.clientHeight + 1; zoom -= 0.02)
  document.documentElement.style.setProperty("--zoom", zoom);
</script>"""


def poster_html(
    pages: Sequence[Page], words: Mapping[str, str], photo: bytes | None, paper_mm: tuple[float, float]
) -> str:
    """`pages` are the report of the simulator's runs, that of a robot's, or both."""
    if not all(page.facts.standings for page in pages):
        raise UserError("A poster shows runs of a robot that learns. Give a folder from tandem sweep or tandem run.")
    title = words.get("title") or words.get("question") or pages[0].title
    wordy = sum(map(len, words.values())) > _MANY_LETTERS
    guess = f"<section><h2>My guess</h2>{_own(words, 'guess')}</section>" if "guess" in words else ""
    picture = html_image(photo, "My photo", "jpeg") if photo else "<span>Your photo goes here</span>"
    materials = _items(words["materials"].splitlines()) if "materials" in words else _own(words, "materials")
    body = f"""<main class="{"shared" * (len(pages) > 1)}">
<header><h1 class="{"long" * (len(title) > 36)}">{escape(title)}</h1>
<p>{escape(words.get("name", ""))}</p></header>
<div class="columns"><section><h2>My question</h2>{_own(words, "question")}</section>{guess}</div>
<section class="results"><h2>What happened</h2>{results_html(pages, len(pages) == 1 and not wordy)}
{_own(words, "results")}</section>
<div class="columns method">
<section><h2>What I did</h2>{_own(words, "method")}<h2>Materials</h2>{materials}</section>
<section><h2>Variables</h2>{_variables(pages, words)}{_rewards(pages[0].facts, words)}</section>
<div class="photo{" empty" * (not photo)}">{picture}</div>
</div>
<section><h2>What I found out</h2>{_own(words, "conclusion")}</section>
<footer><p><b>Sources:</b> {escape(" · ".join([*words.get("sources", "").splitlines(), "Made with Tandem."]))}</p>
<p>{escape(_small_print(pages))}</p></footer>
</main>{_SHRINK_TO_FIT}"""
    width, height = paper_mm
    style = f"@page {{ size: {width}mm {height}mm; margin: 0; }}\n"
    style += f":root {{ --width: {width}mm; --shape: {width} / {height - 1}; }}\n"
    return html_document(title, style + Path(__file__).with_name("poster.css").read_text(encoding="utf-8"), body)


def _own(words: Mapping[str, str], part: str) -> str:
    """Lines to write on by hand stand for a part that is missing."""
    return f"<p>{escape(words[part])}</p>" if part in words else '<div class="lines"><hr><hr></div>'


def _items(items: Sequence[str]) -> str:
    if len(items) > _MAX_ITEMS:
        return f"<p>{escape(' · '.join(items))}</p>"
    return "<ul>" + "".join(f"<li>{escape(item)}</li>" for item in items) + "</ul>"


def _variables(pages: Sequence[Page], words: Mapping[str, str]) -> str:
    """In the author's words, or else from the runs."""

    def values(tried: list[str]) -> str:
        return " / ".join(tried) if len(tried) <= _MAX_VALUES and len("".join(tried)) < 80 else f"{len(tried)} values"

    every = [page.facts for page in pages]
    changed = {setting: tried for facts in reversed(every) for setting, tried in facts.changed.items()}
    kept = [each for each in every[0].kept if all(each in facts.kept for facts in every)]
    measured = [each.score.title.lower() for facts in every for each in facts.standings]
    found = {
        "changed": listed([f"the {setting} ({values(tried)})" for setting, tried in changed.items()]) or "nothing",
        "measured": "; ".join(dict.fromkeys(measured)),
        "kept the same": listed([*kept[:_MAX_KEPT], "the other settings"]) if kept else "the other settings",
    }
    return "".join(
        f"<p><b>{name.capitalize()}:</b> {escape(words.get(name, text))}</p>" for name, text in found.items()
    )


def _rewards(facts: Facts, words: Mapping[str, str]) -> str:
    """In the author's words, or else the task's table of them, or its function if that is short."""
    items, code = words.get("rewards", "").splitlines() or facts.rewards, "\n".join(facts.reward_code)
    if items:
        return f"<h2>Rewards</h2>{_items(items)}"
    is_short = 0 < len(code) <= _MAX_CODE_LETTERS and len(facts.reward_code) <= _MAX_ITEMS
    return "<h2>Rewards</h2>" + (f"<pre>{escape(code)}</pre>" if is_short else _own(words, "rewards"))


def _small_print(pages: Sequence[Page]) -> str:
    cautions = [caution for page in pages for caution in page.facts.warnings]
    statistics = (
        "Figures and lines are averages; ± and the bands show how sure those are (95%). “Larger than chance” means "
        "that luck alone would give such a gap less than 1 time in 20."
    )
    compared = any(page.facts.verdicts for page in pages)
    return " ".join([*dict.fromkeys(cautions), statistics if compared else ""])
