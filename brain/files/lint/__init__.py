"""Finds the mistakes that would otherwise show only in a rare step, or never: a misspelt name is simply not equal.

What cannot be right is refused. What is only likely to be wrong gets a remark, and the run goes on.
"""

from __future__ import annotations

from brain.files.lint import answers, conditions, fields, learn, unused
from brain.files.lint.syntax import Finding, Function, step_functions
from brain.files.program import Program


def review(program: Program, task: Program | None, settings: set[str]) -> list[str]:
    """Raises the first mistake, or else returns the remarks.

    `task` is the run's task file, if it has one. `settings` are Tandem's, in upper case.
    """
    script = program.script
    findings: list[Finding] = list(unused.names(program, settings))
    is_rule = script.holds_rule and not script.holds_learner
    given_step = step_functions(program) if program is task else ["policy"] if is_rule else []
    for node in script.functions.values():
        function = Function(program, task or program, node, node.name in given_step)
        findings += [*unused.lines(function), *conditions.always_true(function)]
        if node.name == "learn":
            findings += learn.check(function)
        elif given_step:
            findings += [*fields.check(function), *conditions.never_true(function), *answers.check(function)]
    findings = sorted(set(findings))
    for finding in findings:
        if finding.certain:
            raise script.mistake(finding.line, finding.text)
    return [str(script.mistake(finding.line, finding.text)) for finding in findings]
