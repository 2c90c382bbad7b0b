"""The poster's layout. Its charts and verdicts are those of the reports, which it can therefore never contradict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from brain.analysis.words import listed
from brain.report.page import Page, Picture, html_document, html_image, png_of
from hw.support.errors import UserError

_MAX_ROWS, _MAX_BAR_CHARTS = 3, 2
_MAX_VERDICTS = 3
_MAX_VERDICT_LINES = 5
_MAX_VALUES = 6
_MAX_PANELS = 4
_TALLEST = 0.85  # a chart's height over its width
_CURVES = ("learning_curve", "time_per_episode_q_vs_cq")


def poster_html(pages: Sequence[Page], words: Mapping[str, str], paper_mm: tuple[float, float]) -> str:
    """`pages` are the report of the simulator's runs, that of a robot's, or both."""
    if not all(page.facts.robots for page in pages):
        raise UserError("A poster shows runs of a robot that learns. Give a folder from tandem sweep or tandem run.")
    title = words.get("title") or words.get("question") or pages[0].title
    guess = f"<h2>My guess</h2>{_own(words, 'guess')}" if "guess" in words else ""
    body = f"""<main>
<header><h1 class="{"long" if len(title) > 45 else ""}">{escape(title)}</h1>
<p>{escape(words.get("name", ""))}</p></header>
<div class="pair">
<section><h2>My question</h2>{_own(words, "question")}{guess}</section>
<section><h2>What I did</h2>{_own(words, "method")}{"".join(map(_method, pages))}</section>
</div>
<section class="results"><h2>What happened</h2>{_own(words, "results")}{_charts(pages)}</section>
<section><h2>What I found out</h2>{_own(words, "conclusion")}</section>
<footer>{escape(_small_print(pages))}</footer>
</main>"""
    width, height = paper_mm
    style = f"@page {{ size: {width}mm {height}mm; margin: 0; }}\n"
    style += f":root {{ --width: {width}mm; --shape: {width} / {height - 1}; }}\n"
    return html_document(title, style + Path(__file__).with_name("poster.css").read_text(encoding="utf-8"), body)


def _own(words: Mapping[str, str], part: str) -> str:
    """Lines to write on by hand stand for a part that is missing."""
    if part not in words:
        return '<div class="lines"><hr><hr></div>'
    return f'<p class="{"long" if len(words[part]) > 200 else ""}">{escape(words[part])}</p>'


def _method(page: Page) -> str:
    def values(tried: list[str]) -> str:
        return " / ".join(tried) if len(tried) <= _MAX_VALUES and len("".join(tried)) < 80 else f"{len(tried)} values"

    changed = listed([f"the {setting} ({values(tried)})" for setting, tried in page.facts.changed.items()])
    text = f"On {page.facts.robots}: {page.facts.runs}" + (f", changing {changed}." if changed else ".")
    return f'<p class="fact">{escape(text)}</p>'


def _charts(pages: Sequence[Page]) -> str:
    """Bar charts with their verdicts, then the curves, then one run close up."""
    first = pages[0]
    rows = []
    for page in pages:
        # A robot's runs are shown for the same setting as the simulator's, if they can be.
        names = sorted(page.facts.verdicts, key=lambda name: not all(name in each.pictures for each in pages))
        for name in names[: _MAX_BAR_CHARTS // len(pages)]:
            pictures = [(page, page.pictures[name])] if name in page.pictures else []
            rows.append(_row(pictures, len(pages) > 1, _verdicts(page, name)))
    curves = [(page, page.pictures[name]) for page in pages for name in _CURVES if name in page.pictures]
    close_ups = [
        (first, first.pictures[name]) for name in ("q_table", "paths", "exploration") if name in first.pictures
    ]
    rest = [(page, picture) for page, picture in [*curves, *close_ups] if _is_legible(picture)]
    rest = rest[: 2 * (_MAX_ROWS - len(rows))]
    rows += [_row(rest[place : place + 2], len(pages) > 1) for place in range(0, len(rest), 2)]
    return "".join(rows)


def _row(pictures: Sequence[tuple[Page, Picture]], tell_robot: bool, beside: str = "") -> str:
    figures = []
    for page, picture in pictures:
        label = f"On {page.facts.robots}" if tell_robot else ""
        if picture.name in ("q_table", "paths", "exploration") and page.facts.changed:
            label = f"One run on {page.facts.robots}: {page.facts.example}"
        image = html_image(png_of(picture.figure), picture.caption)
        figures.append(f"<figure><figcaption>{escape(label)}</figcaption>{image}</figure>")
    width = 70 if beside else 100 / len(pictures)
    height = width * max([_shape(picture) for _, picture in pictures], default=0.0)
    return f'<div class="row" style="flex-grow: {min(max(height, 20), 40):.0f}">{"".join(figures)}{beside}</div>'


def _is_legible(picture: Picture) -> bool:
    """At half the sheet's width."""
    return _shape(picture) <= _TALLEST and len(picture.figure.axes) <= _MAX_PANELS


def _shape(picture: Picture) -> float:
    return picture.figure.get_figheight() / picture.figure.get_figwidth()


def _verdicts(page: Page, chart: str) -> str:
    """As many whole verdicts as there is room for."""
    verdicts, lines = page.facts.verdicts[chart], 0
    parts: list[str] = []
    for question, score, verdict in verdicts[:_MAX_VERDICTS]:
        lines += 1 + verdict.count("\n")
        if parts and lines > _MAX_VERDICT_LINES:
            break
        parts.append(f"<p><b>{escape(question)}</b><br><i>{escape(score)}:</i> {escape(verdict)}</p>")
    if len(parts) < len(verdicts):
        parts.append(f"<p><i>My report compares {len(verdicts) - len(parts)} more.</i></p>")
    return f'<aside class="{"long" if lines > 2 else ""}">{"".join(parts)}</aside>'


def _small_print(pages: Sequence[Page]) -> str:
    cautions = [caution for page in pages for caution in page.facts.warnings]
    statistics = (
        "Bars and lines are averages; whiskers and bands show how sure those are (95%). “Larger than chance” means "
        "that luck alone would give such a gap less than 1 time in 20."
    )
    compared = any(page.facts.verdicts for page in pages)
    return " ".join([*dict.fromkeys(cautions), statistics if compared else "", "Made with Tandem."])
