"""The poster's results. Its figures, curves and verdicts are the reports', which it can therefore never contradict."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Sequence
from html import escape

from brain.report.charts import MAX_LARGE_CURVES, large_curves_figure
from brain.report.page import COLOURS, Chart, Facts, Page, Picture, html_image, png_of

_MAX_VERDICTS = 3
_MAX_VERDICT_LINES = 6
_LEAD_IN, _SHARED_IN, _SMALL_IN = (
    (5.4, 3.7),
    (7.0, 3.4),
    (4.6, 2.6),
)  # a chart's size before it is enlarged to its place
_LEGIBLE_IN = (11, 5.5)  # the largest figure of a report that can be read at half the sheet's width


def results_html(pages: Sequence[Page], with_close_ups: bool) -> str:
    """A row for each page, with its headline and that score's curve; then one of smaller charts."""
    rows = [
        _headline_row(page, _colours(page, pages[0]), _LEAD_IN if len(pages) == 1 else _SHARED_IN) for page in pages
    ]
    if with_close_ups and (figures := _close_ups(pages[0])):
        rows.append(f'<div class="row close-ups">{"".join(figures)}</div>')
    return "".join(rows)


def _headline_row(page: Page, colours: dict[str, str], chart_in: tuple[float, float]) -> str:
    facts = page.facts
    chart = _chart(facts.charts[0], chart_in, colours) if facts.charts else ""
    return f'<div class="row headline"><aside>{_standings(facts, colours)}{_verdicts(page)}</aside>{chart}</div>'


def _colours(page: Page, first: Page) -> dict[str, str]:
    """Of the page's best conditions. Each has one colour all over the sheet, so its bar is the key to its curves."""
    names, names_of_first = (list(each.facts.standings[0].values)[:MAX_LARGE_CURVES] for each in (page, first))
    colours = dict(zip(dict.fromkeys([*names_of_first, *names]), COLOURS))
    return {name: colours[name] for name in names}


def _standings(facts: Facts, colours: dict[str, str]) -> str:
    """Beside the headline stands the next score, since a robot that never moves never falls."""
    (score, values, problem), *others = facts.standings
    fair = [other for other in others if not other.problem]
    means = {name: statistics.fmean(values[name] or [0.0]) for name in colours}
    low, high = min(0.0, *means.values()), max(0.0, *means.values())
    parts = [
        f"<h3>{escape(score.title)} <small>{'not comparable' if problem else score.direction}</small></h3>",
        f'<p class="where">On {escape(facts.robots)}: {escape(facts.runs)}</p>',
    ]
    for name, mean in means.items():
        left, width = (100 * length / (high - low or 1) for length in (min(mean, 0.0) - low, abs(mean)))
        bar = f'<i style="margin-left: {left:.1f}%; width: {width:.1f}%"></i>' * (len(values) > 1 and not problem)
        figure, _, doubt = score.shown(values[name]).partition("\u00a0")
        beside = "".join(f"{each.score.title}: {each.score.shown(each.values[name])}" for each in fair[:1])
        parts.append(
            f'<div class="standing" style="--colour: {colours[name]}">'
            f"<p>{escape(name)} <small>{escape(beside)}</small></p>"
            f"<div>{bar}</div><b>{escape(figure)} <small>{escape(doubt)}</small></b></div>"
        )
    if len(values) > len(colours):
        parts.append(f"<p><i>The first {len(colours)} of {len(values):,}.</i></p>")
    return f'<div class="standings{" many" * (len(colours) > 2)}">{"".join(parts)}</div>'


def _verdicts(page: Page) -> str:
    """As many whole verdicts as there is room for, taking turns between the settings."""
    turns = itertools.zip_longest(*page.facts.verdicts.values())
    verdicts = [verdict for turn in turns for verdict in turn if verdict]
    headline, lines = page.facts.standings[0].score.title, 0
    parts: list[str] = []
    for question, score, verdict in verdicts[:_MAX_VERDICTS]:
        lines += 2 + verdict.count("\n")
        if parts and lines > _MAX_VERDICT_LINES:
            break
        asked = f"<b>{escape(question)}</b> " if len(verdicts) > 1 else ""
        about = f"<i>{escape(score)}:</i> " if score != headline else ""
        parts.append(f"<p>{asked}{about}{escape(verdict)}</p>")
    if len(parts) < len(verdicts):
        parts.append(f"<p><i>My report compares {len(verdicts) - len(parts)} more.</i></p>")
    return f'<div class="verdicts{" long" * (lines > 2)}">{"".join(parts)}</div>' if parts else ""


def _close_ups(page: Page) -> list[str]:
    """The length of the episodes, and one run's map, table or path."""
    facts = page.facts
    others = [chart for chart in facts.charts[1:] if chart.x_label == "Episode" and chart.alike]
    figures = [_chart(chart, _SMALL_IN, _colours(page, page)) for chart in others[:1]]
    caption = f"One run: {facts.example}" if facts.example else "One run" * (not facts.runs.startswith("1 run"))
    for name in ("map", "q_table", "paths"):
        if name in page.pictures and _is_legible(page.pictures[name]) and len(figures) < 2:
            figures.append(_figure(png_of(page.pictures[name].figure), page.pictures[name].caption, caption))
    return figures


def _chart(chart: Chart, size_in: tuple[float, float], colours: dict[str, str]) -> str:
    caption = "Finished episodes only" * (chart.x_label == "Episode")
    return _figure(png_of(large_curves_figure(chart, size_in, colours)), f"{chart.title} {chart.y_label}", caption)


def _figure(png: bytes, description: str, caption: str = "") -> str:
    return f"<figure>{html_image(png, description)}<figcaption>{escape(caption)}</figcaption></figure>"


def _is_legible(picture: Picture) -> bool:
    return all(picture.figure.get_size_inches() <= _LEGIBLE_IN)
