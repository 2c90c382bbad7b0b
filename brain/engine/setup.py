"""A task and a learner, put together for one set of settings."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

from brain.advice import KEEP, WORDS
from brain.advice.coach import make_coach, word_factors
from brain.core.escape import make_escape
from brain.core.step import RECENT_STEPS, Now, Run, Terms, Totals, never_ends
from brain.core.task import Task
from brain.core.travel import make_travel, travel_scores
from brain.files.programs import Programs
from brain.learners.agent import Shape, make_agent
from brain.store import q_table
from hw.support.settings import Settings
from robot.backends import is_real
from sim.rules import as_list

CHOICE_COLUMNS = ("step", "state", "action", "by", "epsilon", "reward", "next_state")


class Engine:
    def __init__(self, settings: Settings, make_task: Callable[[Settings, Programs], Task]) -> None:
        self.settings, self._make_task = settings, make_task
        self.programs = Programs(settings)
        self.task = task = make_task(settings, self.programs)
        self.learner = self.programs.learner()
        self.has_ended = task.ended or never_ends
        self.topics = [f"{action} {place}" for place in task.advice.places for action in task.actions]
        self.step_columns = (*CHOICE_COLUMNS, *task.body.columns, "explored", *(["ended"] if task.ended else []))
        rows = len(task.states) + bool(task.ended)
        everything = range(len(task.actions))
        self._shape = Shape(len(everything), [everything] * rows, task.stands_for, task.undoes, bool(task.ended))
        self.terms = Terms(
            state_labels=list(task.states if task.file else range(len(task.states))),
            action_labels=list(task.actions if task.file else everything),
            constants=task.constants,
            advice_factors=self._advice_factors() if self.learner.takes_advice else [1.0],
            final_state=rows - 1,
            learning=not settings["frozen"],
            flowing=settings["flow"],
            epsilon_start=settings["epsilon_start"],
            epsilon_end=settings["epsilon_end"],
            epsilon_decay=settings["epsilon_decay"],
            epsilon_half_steps=settings["epsilon_half_steps"],
            stretch_steps=settings["stretch_steps"],
        )

    def afresh(self, **changes: Any) -> Engine:
        """Runs the user's files anew, since they may keep variables of their own."""
        return Engine({**self.settings, **changes}, self._make_task)

    def new_run(self, seed: int) -> Run:
        settings, shape = self.settings, self._shape
        agent = make_agent(settings, seed, shape, self.learner.make_memory(settings, shape))
        expert_words = self.task.advice.expert_words or [WORDS[KEEP]] * len(self.topics)
        return Run(
            agent=agent,
            coach=make_coach(settings, seed, expert_words, self.learner.takes_advice),
            now=Now(),
            totals=Totals(),
            recent_rewards=[0.0] * RECENT_STEPS,
            crashes=[0] * len(agent.q),
            travel=make_travel(settings, "arena" in settings and not is_real(settings)),
            escape=make_escape(settings, self.task.motor_values),
            memory=json.loads(json.dumps(self.task.memory)),
            recovery=self._new_recovery(),
        )

    def start_from(self, run: Run, table: q_table.QTable) -> None:
        table = q_table.arranged(table, self.task.states, self.task.actions, self.settings["policy"])
        q_table.load_policy(run.agent, table, self.settings["frozen"])
        for state, action in table.crashing:
            cell = state * run.agent.actions + action
            run.crashes[cell] = run.agent.tries[cell]

    def table_of(self, run: Run) -> q_table.QTable:
        tries = run.agent.tries
        crashing = {
            divmod(cell, run.agent.actions) for cell, count in enumerate(run.crashes) if 0 < tries[cell] <= count
        }
        return q_table.table_of(run.agent, self.task.states, self.task.actions)._replace(crashing=crashing)

    def scores_of(self, run: Run) -> dict[str, Any]:
        steps, collisions = int(run.totals.steps), int(run.totals.collisions)
        return {
            "total_reward": float(run.totals.reward),
            "mean_reward_last_100": math.fsum(as_list(run.recent_rewards)) / max(1, min(steps, RECENT_STEPS)),
            "collisions": collisions,
            **travel_scores(run.travel, steps, collisions),
            **({"endings": int(run.totals.endings)} if self.task.ended else {}),
            **({"calls_for_help": int(run.recovery.progress.calls_for_help)} if self.task.recover else {}),
        }

    def _new_recovery(self) -> Any:
        if not self.task.recover:
            return 0
        from brain.core.recovery import make_recovery

        return make_recovery(len(self.task.moves), len(self.task.actions), self.settings["step_s"])

    def _advice_factors(self) -> list[float]:
        actions, place_of = self._shape.actions, [*self.task.advice.place_of, -1]

        def factor(topic: int, word: int, cell: int) -> float:
            state, action = divmod(cell, actions)
            return self.settings["ui_multipliers"][WORDS[word]] if topic == place_of[state] * actions + action else 1.0

        return word_factors(len(self.topics), len(self._shape.open_actions) * actions, factor)
