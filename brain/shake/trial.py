"""One run of `shake` on any arm: plan some moves, let the arm run them, learn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from brain.advice import Answer, Question
from brain.advice.coach import hear, question_of, wants_advice
from brain.core.settings import RunSettings
from brain.core.trial import Rows, Trial
from brain.files.programs import Programs
from brain.shake import CONDITIONS, agents, records
from brain.shake import episode as rules
from brain.shake.history import History
from brain.shake.moves import CENTRE, TOPICS, Moves
from brain.store import q_table
from brain.store.columns import decode
from hw.arm import Arm, ArmReading
from hw.support.cli import text_table
from robot.client import Command, Step
from sim.rules import Variables

REFILL_INSTRUCTION = "Refill the bag, clear the scale, and step out of the arm's reach."
REFILL = ("refill",)


class Stage(Variables):
    begun = False
    filled = False


class ShakeTrial(Trial):
    unit = "episode"

    def __init__(self, settings: RunSettings) -> None:
        super().__init__(settings)
        self.moves = Moves(settings)
        config = self.moves.config
        self.total = config.episodes
        self.states, self.actions = self.moves.state_names, self.moves.action_names
        self._programs = Programs(settings)
        learner = agents.learner_of(config, self._programs)
        self._programs.seed(config.run.seed)
        self.params, self._rules = rules.make_params(self.moves), agents.rules_of(config, learner)
        self.agent = agents.agent_for(settings, config.run.seed, self.moves, learner)
        self.coach = agents.coach_for(config, config.run.seed, learner)
        self.episode, self._stage = rules.make_episode(self.params), Stage()
        self._factors = agents.advice_factors(self.moves, learner)
        self._step_rows: list[Sequence[float]] = []  # logged when the episode ends, since one cut short is left out
        self._history = History(self.moves)
        self.last_move: tuple[int, int, float] | None = None  # state, action and reward, for a live view
        self.changing = {
            "agent": self.agent,
            "coach": self.coach,
            "episode": self.episode,
            "stage": self._stage,
            "step_rows": self._step_rows,
            "history": self._history.changing,
        }
        self._files = records.data_set_files(self.moves)
        self._first_cells = [CONDITIONS.get(config.run.learner, config.run.learner), 1]
        self.columns = {name: (*records.FIRST_COLUMNS, *columns) for name, columns in self._files.items()}
        self.columns["advice.csv"] = ("episode_id", "advisor", "seconds", "outcome")
        self.columns["cut_short.csv"] = ("episode_id", "moves_run", "objects_left", "cause")

    @property
    def done(self) -> int:
        return self.coach.counts.episodes

    def begin(self) -> None:
        if self.params.learning:  # sooner or later it tries every move, and a refused one would end the run for good
            self.moves.require_within_limits()
        self.load_policy()

    def load_policy(self) -> None:
        agents.start_from_policy(self.agent, self.settings, self.moves)

    def observe(self, reading: ArmReading) -> None:
        # After a pause someone may be in the arm's reach, so the operator's word is needed anew.
        if self.episode.now.moves_done == 0:
            self._stage.filled = False

    def question(self) -> Question | None:
        if not self._stage.begun and wants_advice(self.coach) and self._rules.advice_is_useful(self.agent):
            question = question_of(self.coach, TOPICS, self._history.evidence(), "episodes")
            return question._replace(latest=self._history.latest())
        return None

    def advise(self, answer: Sequence[Any]) -> Rows:
        answer = Answer(*answer)
        outcome = hear(self.coach, answer)
        rows = {"advice.csv": [[self.done + 1, answer.advisor, round(answer.seconds, 2), outcome]]}
        if outcome == "advised":
            self._rules.take_advice(self.agent, self.coach.words, self._factors)
            return {**rows, **self._rows("interventions.csv", [records.intervention_row(self.coach)])}
        return rows

    def plan(self) -> Command:
        return self.moves.shake_command(self._planned()) if self._stage.filled else REFILL

    def preview(self, robot: Arm) -> str:
        self._begin_episode()
        return robot.preview([self.moves.arm_moves[action] for action in self._planned()])

    def instruction(self, command: Command) -> str:
        return REFILL_INSTRUCTION if command == REFILL else ""

    def learn(self, step: Step, by: str) -> Rows:
        reading, now = step.reading, self.episode.now
        if step.command == REFILL:
            self._stage.filled = True
            if not self._stage.begun:
                self._begin_episode()
            return {}
        if reading.trouble or not reading.falls:
            self.leave_episode()
            cause = reading.trouble or "No move ran."
            return {"cut_short.csv": [[self.done + 1, len(reading.falls), reading.objects_left, cause]]}
        self._plan_if_due()
        for move, (fallen, seconds) in enumerate(zip(reading.falls, reading.times_s)):
            state, hidden = now.state, step.truth[2 * move : 2 * move + 2] or (math.nan, math.nan)
            reward = rules.learn_move(self._rules.learn, self.params, self.agent, self.episode, fallen, seconds)
            self.last_move = state, self.episode.plan[now.moves_done - 1], reward
            self._step_rows.append(rules.step_row(self.agent, self.coach, self.episode, state, reward, fallen, *hidden))
        now.moves_planned = now.moves_done
        return self._end_episode() if rules.is_over(self.params, self.episode) or not reading.objects_left else {}

    def follow_plan(self, actions: Sequence[int]) -> None:
        """The next moves are these, instead of the learner's."""
        now = self.episode.now
        now.moves_planned = now.moves_done + len(actions)
        self.episode.plan[now.moves_done : now.moves_planned] = actions

    def leave_episode(self) -> None:
        self._stage.begun = self._stage.filled = False
        self._step_rows.clear()

    def table(self) -> q_table.QTable:
        return q_table.table_of(self.agent, self.states, self.actions)

    def scores(self) -> dict[str, float]:
        return {"episodes": self.done, **rules.scores_of(self.coach, self.episode)}

    def describe(self) -> str:
        lines = [[name, f"{value:.6g}"] for name, value in self.scores().items()]
        return f"Its best moves, from the centre: {' '.join(self._best_moves()) or 'none yet'}\n\n{text_table(lines)}"

    def save(self, folder: str) -> None:
        q_table.write_table(folder, self.table())

    def snapshot(self) -> dict[str, Any]:
        return {**super().snapshot(), "variables": self._programs.snapshot({})}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self._programs.restore(snapshot.get("variables", {}), {})

    def _begin_episode(self) -> None:
        rules.begin_episode(self.params, self.agent, self.coach, self.episode)
        self._rules.begin(self.agent)
        self._stage.begun = True

    def _plan_if_due(self) -> None:
        if self.episode.now.moves_planned == self.episode.now.moves_done:
            rules.plan_moves(self._rules.choose, self.params, self.agent, self.episode)

    def _planned(self) -> list[int]:
        self._plan_if_due()
        return self.episode.plan[self.episode.now.moves_done : self.episode.now.moves_planned]

    def _end_episode(self) -> Rows:
        self._rules.finish(self.params, self.agent, self.episode)
        ended = rules.end_episode(self.params, self.agent, self.coach, self.episode)
        self._history.add(self.done, self.episode, self.params.objects)
        rows = {**self._rows("steps.csv", self._step_rows), **self._rows("episodes.csv", [ended])}
        self.leave_episode()
        return rows

    def _rows(self, file: str, numbers: list[Sequence[float]]) -> Rows:
        return {file: decode(self._first_cells, self._files[file], numbers)}

    def _best_moves(self) -> list[str]:
        table, state = self.table(), CENTRE
        names: list[str] = []
        while len(names) < 4 and table.favourites(state):
            action = table.favourites(state)[0]
            names.append(self.actions[action])
            state = self.moves.leads_to[action]
        return names
