"""One run of a `Task`, step by step, on any robot with its body."""

from __future__ import annotations

from typing import Any

from brain.advice import WORDS, Answer, Question, coach
from brain.core import step as rules
from brain.core.bodies import Sensed
from brain.core.step import NO_STATE, judge, learn_step, never_ends, perceive
from brain.core.travel import Odometer, follow, reckon
from brain.core.trial import Rows, Trial
from brain.engine.setup import Engine
from brain.files.programs import is_json
from brain.learners.agent import NO_ACTION, next_action
from brain.store import q_table
from hw.support.cli import text_table
from hw.support.errors import UserError
from hw.support.tables import csv_text
from robot.client import Command, Step

PUT_BACK = ("put_back",)
PUT_BACK_CHORE = "Put the robot back at its start."
CONFINED_ADVICE = (
    "It ended up circling or shuffling in one place, whatever its reward says. "
    "Try the default learner, more steps, or a table from tandem pretrain."
)
_PRINTED = (
    ("steps", "Steps", "d"),
    ("total_reward", "Points", ".7g"),
    ("mean_reward_last_100", "Points a step, at the end", ".3g"),
    ("collisions", "Bumps", "d"),
    ("endings", "Fresh starts", "d"),
    ("calls_for_help", "Calls for help", "d"),
    ("made_good_m", "Metres travelled", ".2f"),
    ("floor_covered", "Floor covered", ".0%"),
)
# What a reading says of the motion before it, and not of where the robot is.
_OF_THE_MOTION = ("bumped", "left_mm", "right_mm", "battery_v", "button", "time_s", "warning", "li_ion")


class TaskTrial(Trial):
    unit = "step"

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.settings)
        settings, task = engine.settings, engine.task
        self.engine, self.total = engine, settings["steps"]
        self.run = engine.new_run(settings["seed"])
        self.commands = [task.body.command(values, settings) for values in task.motor_values]
        self._moves = [task.body.command(values, settings) for values in task.moves] if task.recover else []
        self._sensed = task.body.senser(task.senses, settings)
        self._odometer, self._track_mm = Odometer(), settings.get("track_mm")
        self._last_reading: Any = None
        self._perceived: Step | None = None
        self._last_sensed: Sensed = ()
        # What each step needs, close at hand.
        self._terms, self._cells = engine.terms, task.body.cells
        self._state_of, self._reward_of = task.state, task.reward
        self._choose, self._learn = engine.learner.choose, engine.learner.learn
        self._advised, self._may_end = engine.learner.takes_advice, bool(task.ended)
        self._judges_first = self._may_end or settings["frozen"]
        self._states, self._actions = task.states, task.actions
        names = [*task.states, *task.actions]
        self.plain_logs = ["steps.csv"] if csv_text([names]) == ",".join(names) + "\n" else []
        self.changing = {**self.run._asdict(), "odometer": self._odometer, "memory": None}  # `snapshot` adds that whole
        self.columns = {"steps.csv": engine.step_columns}
        if engine.learner.takes_advice:
            self.columns["advice.csv"] = ("step", "advisor", "seconds", "outcome", *engine.topics)

    @property
    def done(self) -> int:
        return self.run.totals.steps

    def begin(self) -> None:
        if self.settings["policy"]:
            self.engine.start_from(self.run, q_table.read_table(self.settings["policy"]))

    def observe(self, reading: Any) -> None:
        engine, run, sensed = self.engine, self.run, self._sensed(reading)
        if run.now.state == NO_STATE:
            self._begin_episode(reading)
        elif not run.now.ended and _surroundings(reading) != _surroundings(self._last_reading):
            import copy

            # No step was made, so what the task notes down now is dropped.
            looked = rules.task_step(engine.terms, run.now, sensed, run.now.last_state, copy.deepcopy(run.memory))
            state = engine.task.state(looked)
            if state != run.now.state:
                run.now.state, run.agent.choice.action = state, NO_ACTION
        self._last_reading = reading

    def question(self) -> Question | None:
        if not coach.wants_advice(self.run.coach):
            return None
        from brain.core.evidence import by_place_and_action

        evidence = by_place_and_action(self.run.agent, self.run.crashes, self.engine.task.advice)
        stretches = f"stretches of {self.settings['stretch_steps']} steps"
        return coach.question_of(self.run.coach, self.engine.topics, evidence, stretches)

    def advise(self, answer: Any) -> Rows:
        answer, words = Answer(*answer), [""] * len(self.engine.topics)
        outcome = coach.hear(self.run.coach, answer)
        if outcome == "advised":
            rules.take_advice(self.engine.terms, self.run)
            words = [WORDS[word] for word in self.run.coach.words]
        return {"advice.csv": [[self.done + 1, answer.advisor, round(answer.seconds, 2), outcome, *words]]}

    def plan(self) -> Command:
        if self.run.now.ended:
            move = self.run.recovery.progress.next_move if self._moves else -1
            return self._moves[move] if move >= 0 else PUT_BACK
        return self.commands[next_action(self.engine.learner.choose, self.run.agent, self.run.now.state)]

    def chore(self, command: Command) -> str:
        return PUT_BACK_CHORE if command == PUT_BACK else ""

    def react(self, step: Step) -> Command | None:
        # A robot is moving blind while this runs, so whatever the next action does not depend on waits for `learn`.
        command, reading, _ = step
        run, terms, commands = self.run, self._terms, self.commands
        now, agent = run.now, run.agent
        if now.ended or command == PUT_BACK:
            return None
        sensed, action = self._sensed(reading), agent.choice.action
        if action == NO_ACTION or commands[action] != command:
            action = commands.index(command)
        perceive(self._state_of, terms, run, action, sensed)
        self._perceived, self._last_sensed = step, sensed
        if self._judges_first:
            judge(self._reward_of, self.engine.has_ended, terms, run, sensed)
            if not terms.learning:
                rules.escape_loops(run, sensed)
        if not terms.flowing or now.ended:
            return None
        following = commands[next_action(self._choose, agent, now.state)]
        number = run.totals.steps + 1
        may_ask = self._advised and number % terms.stretch_steps == 0
        return None if number >= self.total or may_ask else following

    def learn(self, step: Step, by: str) -> Rows:
        command, reading, truth = step
        run, terms = self.run, self._terms
        now = run.now
        if step is not self._perceived:
            if command == PUT_BACK:
                self._begin_episode(reading)
                return {}
            if now.ended:
                return self._recover(reading, truth)
            self.react(step)
        if not self._judges_first:
            judge(self._reward_of, never_ends, terms, run, self._last_sensed)
        self._perceived, self._last_reading = None, reading
        epsilon = run.agent.rates.epsilon
        epsilon = epsilon and round(epsilon, 4)
        learn_step(self._learn, terms, run)
        if self._advised:
            rules.follow_stretch(terms, run)
        number, states = run.totals.steps, self._states
        if truth:
            follow(run.travel, truth[0], truth[1], number)
        else:
            self._follow_the_wheels(reading, number)
        row: tuple[Any, ...] = (number, states[now.last_state], self._actions[now.action], by, epsilon)
        explored = 1 if now.explored and by == "learner" else 0
        row += (now.reward, states[now.state], *self._cells(reading, truth), explored)
        if self._may_end:
            row += (int(now.ended),)
            if self._moves:
                self._note_for_recovery(reading)
        return {"steps.csv": [row]}

    def table(self) -> q_table.QTable:
        return self.engine.table_of(self.run)

    def scores(self) -> dict[str, Any]:
        advice = {"interventions": self.run.coach.counts.advised} if self.engine.learner.takes_advice else {}
        return {"steps": self.done, **self.engine.scores_of(self.run), **advice}

    def describe(self) -> str:
        scores = self.scores()
        known = [(name, title, form) for name, title, form in _PRINTED if scores.get(name) is not None]
        lines = [[title, format(scores[name], form)] for name, title, form in known]
        parts = [
            "What the robot learned: the higher the number, the better it thinks the action is.",
            q_table.as_text(self.table()),
            text_table(lines),
        ]
        return "\n\n".join([*parts, CONFINED_ADVICE] if scores["confined"] else parts)

    def save(self, folder: str) -> None:
        q_table.write_table(folder, self.table())

    def snapshot(self) -> dict[str, Any]:
        if not is_json(self.run.memory):
            raise UserError(f"{self.engine.task.file}: step.memory can only keep numbers, words and lists of those.")
        saved = super().snapshot()
        saved["memory"], saved["variables"] = self.run.memory, self.engine.programs.variables()
        saved["surroundings"] = _surroundings(self._last_reading)
        return saved

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self.run.memory.update(snapshot.get("memory", {}))
        self.engine.programs.restore(snapshot.get("variables", {}))
        self._last_reading = snapshot.get("surroundings")

    def _begin_episode(self, reading: Any) -> None:
        sensed, self._last_reading = self._sensed(reading), reading
        rules.begin_episode(self._state_of, self.engine.learner.begin_episode, self._terms, self.run, sensed)

    def _note_for_recovery(self, reading: Any) -> None:
        from brain.core.recovery import note_step

        note_step(self.run.recovery, self.run.now.number, self.run.now.action)
        if self.run.now.ended:
            self._recover(reading, ())

    def _recover(self, reading: Any, truth: tuple[float, ...]) -> Rows:
        """Asks the task for its next move, unless it is waiting for a person, who may have driven it meanwhile."""
        from brain.core.recovery import NO_MOVE, follow_answer

        run, recover, sensed = self.run, self.engine.task.recover, self._sensed(reading)
        if recover and (run.recovery.progress.next_move != NO_MOVE or not run.recovery.progress.moves):
            if not truth and run.recovery.progress.moves and self._track_mm:
                reckon(self._odometer, reading.left_mm, reading.right_mm, self._track_mm)
            answer = recover(rules.recovery_step(self._terms, run, sensed))
            if follow_answer(run.recovery, answer, run.now.number, run.agent.actions):
                self._begin_episode(reading)
        return {}

    def _follow_the_wheels(self, reading: Any, number: int) -> None:
        odometer, track_mm = self._odometer, self._track_mm
        if track_mm:
            reckon(odometer, reading.left_mm, reading.right_mm, track_mm)
            follow(self.run.travel, odometer.x, odometer.y, number)
        else:
            self.run.travel.leg.whole = False  # only the rover's wheels say where it went


def _surroundings(reading: Any) -> Any:
    if not isinstance(reading, tuple):
        return reading
    return {name: value for name, value in zip(reading._fields, reading) if name not in _OF_THE_MOTION}  # type: ignore[attr-defined]
