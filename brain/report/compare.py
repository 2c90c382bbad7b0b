"""A set of results on a page: which runs it has, their means, and which differences beat chance."""

from __future__ import annotations

from collections.abc import Sequence

from brain.analysis import words
from brain.analysis.conditions import Condition, ResultSet
from brain.analysis.factors import Factor, in_order, robot_in_words
from brain.analysis.scores import Score
from brain.report import inference
from brain.report.bars import add_bar_charts, chart_name
from brain.report.incidents import add_incidents
from brain.report.inference import Answer, Question, Test
from brain.report.page import Page, Standings
from hw.support.cli import counted
from hw.support.tables import csv_text

_MAX_ROWS = 60
_MAX_FACTOR_COLUMNS = 3
_MAX_TESTS_ONE_BY_ONE = 3
_ARTICLES = {"simulator": "the", "emulated": "an", "real": "a", "Gymnasium": "a"}
_METHOD = (
    "Two groups of runs are compared only if they differ in one setting, and only on a score that means the same in "
    "both. Runs that were cut short are left out. Where a setting was tried beside several values of another, with the "
    "same seeds, its effect is averaged over them, unless a test shows that it depends on them.",
    "The tests are t-tests: paired where the seeds are the same, and otherwise the more cautious of Student's "
    "and Welch's. Holm's correction covers all the tests of this page together, so that fewer than 1 report in 20 "
    "claims any difference that is not there. “No clear difference” does not show that there is none: more runs may "
    "find one.",
    "± and the whiskers and bands in the charts are 95% confidence intervals of a mean.",
)


def add_overview(page: Page, data: ResultSet) -> None:
    """Says plainly which results come from a real robot, and which runs do not count."""
    robots = sorted({robot_in_words(source.settings) for source in data.sources})
    page.facts.robots = words.listed([f"{_ARTICLES[name.split()[0]]} {name}" for name in robots])
    page.text(f"{counted(data.runs, 'run')} on {page.facts.robots}.")
    if warning := _stopped_early(data):
        page.warning(warning, "To finish a run, give its folder to tandem run --resume.")
    add_incidents(page, data.sources)
    if data.copies:
        page.warning(
            f"Left out: {counted(data.copies, 'run')} that only repeated another, with the same settings, seed "
            "and scores.",
            "Give each run its own seed.",
        )


def _stopped_early(data: ResultSet) -> str:
    stops = [
        (result.source.name, f"at {data.unit} {at:,} of {data.settings[condition][data.unit + 's']:,}")
        for condition, results in data.results.items()
        for result in results
        if (at := condition.stopped_at) is not None
    ]
    if not stops:
        return ""
    if data.runs == 1:
        return f"This run was stopped {stops[0][1]}."
    named = [f"{name} ({when})" for name, when in stops[:5]] + [f"{len(stops) - 5} more"] * (len(stops) > 5)
    return (
        f"Stopped before the end: {words.listed(named)}. Such runs are not compared with any other. "
        "If they were stopped for doing badly, the rest look too good."
    )


def add_means(
    page: Page,
    data: ResultSet,
    scores: Sequence[Score],
    ranking: Sequence[Condition],
    order: str,
    leading: Sequence[Score] = (),
) -> None:
    """`order` says how the conditions are ranked. A poster shows the `leading` scores, or else all."""
    scores, shown = data.known(scores), ranking[:_MAX_ROWS]
    in_columns = len(data.factors) <= _MAX_FACTOR_COLUMNS and (
        len(data.finished) == len(data.results) or data.runs == 1
    )

    def row(condition: Condition) -> list[object]:
        tried = map(Factor.value_in_words, data.factors, condition.levels) if in_columns else [data.name_of(condition)]
        runs = [len(data.results[condition])] if data.runs > 1 else []
        return [*tried, *runs, *[score.shown(data.values(condition, score)) for score in scores]]

    header = [_capital(factor.title) for factor in data.factors] if in_columns else ["What was tried"]
    page.table([*header, *(["Runs"] if data.runs > 1 else []), *[score.title for score in scores]], map(row, shown))
    sentences = [order] if len(data.finished) > 1 else []
    if data.runs > len(data.results):
        sentences.append("Each figure is an average. With many more runs it would very likely stay within its ±.")
    sentences += [f"“{short}” means {full}." for factor in data.factors for full, short in factor.short_names]
    if len(shown) < len(ranking):
        sentences.append(f"Only the first {len(shown)} of {len(ranking):,} are listed.")
    if sentences:
        page.text(" ".join(sentences))
    if len(data.sources) > 1:
        _add_runs(page, data, scores, ranking)
    _note_facts(page, data, leading or scores, ranking)


def add_comparisons(page: Page, data: ResultSet, scores: Sequence[Score], ranking: Sequence[Condition]) -> None:
    scores = data.known(scores)
    questions = inference.ask_all(data, scores, ranking)
    page.summary.update(inference.as_json(questions))
    if not questions:
        return
    page.heading("Which differences are real?")
    page.text("Two runs can differ by luck alone. A difference counts only if luck would rarely make one so large.")
    for factor in dict.fromkeys(question.factor for question in questions):
        if len(factor.names) > 1:
            names = words.listed(list(map(words.setting_in_words, factor.names)))
            page.warning(f"These were always changed together, so nobody can tell which of them matters: {names}.")
    useless = [score for score in scores if not any(question.answers[score].tests for question in questions)]
    if len(useless) < len(scores):
        problems = {score: questions[0].answers[score].problem for score in useless}
        for problem in dict.fromkeys(problems.values()):
            titles = [f"“{score.title}”" for score in useless if problems[score] == problem]
            page.text(f"{words.listed(titles)} cannot be compared here, because {problem}.")
        scores = [score for score in scores if score not in useless]
    rows = [[_asked(question), *[_verdict(question, score) for score in scores]] for question in questions]
    page.table(["Question", *[score.title for score in scores]], rows)
    leading = page.facts.standings[0].score
    for question in questions:
        page.facts.verdicts.setdefault(chart_name(question.factor), []).append(
            (_asked(question), *_headline(question, leading))
        )
    page.folded("How this was worked out", _METHOD)
    add_bar_charts(page, data, scores)


def _add_runs(page: Page, data: ResultSet, scores: Sequence[Score], ranking: Sequence[Condition]) -> None:
    """Each run by its folder's name, on the page and in results.csv."""
    runs = [(condition, result) for condition in ranking for result in data.results[condition]]
    rows = [
        [result.source.name, data.name_of(condition)]
        + [score.text(result.scores[score.name]) if score.name in result.scores else "" for score in scores]
        for condition, result in runs
        if not result.source.is_sweep
    ]
    if rows:
        header = ["Folder", "What was tried", *[score.title for score in scores]]
        page.table(header, rows, folded_as="Each run" if data.runs > len(data.results) else "")
    lines = [
        [
            *(result.source.name, *map(Factor.label, data.factors, condition.levels)),
            *(result.seed, condition.stopped_at, *[result.scores.get(score.name) for score in scores]),
        ]
        for condition, result in runs
    ]
    header = [
        "folder",
        *[factor.name for factor in data.factors],
        "seed",
        "stopped_at",
        *[each.name for each in scores],
    ]
    if not (page.folder / "settings.json").exists():  # a sweep has a results.csv of its own
        page.files["results.csv"] = csv_text([header, *lines])


def _note_facts(page: Page, data: ResultSet, scores: Sequence[Score], ranking: Sequence[Condition]) -> None:
    conditions = [condition for condition in ranking if condition.stopped_at is None] or list(ranking)
    for score in scores:
        by_name = {data.name_of(condition): data.values(condition, score) for condition in conditions}
        page.facts.standings.append(Standings(score, by_name, data.problem(score, conditions)))
    for index, factor in enumerate(data.factors):
        values = in_order(condition.levels[index] for condition in conditions)
        page.facts.changed[factor.title] = list(map(factor.value_in_words, values))
    lengths = {condition.stopped_at or data.settings[condition][data.unit + "s"] for condition in conditions}
    page.facts.runs = counted(sum(len(data.results[condition]) for condition in conditions), "run")
    if len(lengths) == 1:
        page.facts.runs += f" of {counted(lengths.pop(), data.unit)}"


def _asked(question: Question) -> str:
    factor, a, b, _ = question
    return f"{_capital(factor.title)}: {factor.value_in_words(a)} or {factor.value_in_words(b)}?"


def _headline(question: Question, leading: Score) -> tuple[str, str]:
    """The `leading` score, or else the first that can be compared; and its verdict."""
    scores = sorted(question.answers, key=lambda score: score != leading)
    score = next((score for score in scores if question.answers[score].tests), scores[0])
    return score.title, _verdict(question, score)


def _verdict(question: Question, score: Score) -> str:
    answer: Answer = question.answers[score]
    if not answer.tests:
        return f"Cannot be compared: {answer.problem}."
    lines = []
    if answer.depends_on:
        lines.append(f"It depends on the {words.listed([factor.title for factor in answer.depends_on])}.")
    if len(answer.tests) <= _MAX_TESTS_ONE_BY_ONE:
        lines += [_outcome(question, score, test, bool(answer.averaged_over)) for test in answer.tests]
    else:
        lines += _outcomes_in_brief(question, score, answer.tests)
    if answer.problem:
        lines.append(f"Some cases cannot be compared: {answer.problem}.")
    return "\n".join(lines)


def _outcomes_in_brief(question: Question, score: Score, tests: Sequence[Test]) -> list[str]:
    by_winner: dict[str, list[Test]] = {}
    for test in sorted(tests, key=lambda test: not test.significant):
        by_winner.setdefault(_better(question, score, test) if test.significant else "", []).append(test)
    lines = []
    for winner, own in by_winner.items():
        cases = f"In {'all' if len(own) == len(tests) else f'{len(own)} of'} {len(tests)} cases"
        if len(own) <= 2:
            cases = "With " + ", or with ".join(map(_when, own))
        sizes = sorted(abs(test.difference) for test in own)
        size = " to ".join(dict.fromkeys(map(score.gap_text, (sizes[0], sizes[-1]))))
        outcome = f"{winner} is better by {size}: larger than chance." if winner else "no clear difference."
        lines.append(f"{cases}, {outcome}")
    return lines


def _better(question: Question, score: Score, test: Test) -> str:
    return question.factor.choice_in_words(
        question.a if (test.difference > 0) == score.higher_is_better else question.b
    )


def _when(test: Test) -> str:
    return words.listed(list(filter(None, map(Factor.choice_in_words, test.when, test.when.values()))))


def _outcome(question: Question, score: Score, test: Test, averaged: bool) -> str:
    size, when = score.gap_text(abs(test.difference)), _when(test)
    if test.significant:
        outcome = f"{_better(question, score, test)} is better by {size}: larger than chance."
    elif test.p_value is None:
        outcome = f"they differ by {size}, but one run cannot tell that from luck."
    else:
        outcome = (
            f"no clear difference: a gap of {size} could be chance." if test.difference else "no clear difference."
        )
    lead = f"With {when}, " if when else "On average, " if averaged and test.significant else ""
    return lead + outcome if lead or test.significant else _capital(outcome)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
