"""One run of `avoid`, step by step, on any rover."""

from __future__ import annotations

import math
from typing import Any

from brain import q_table
from brain.advice import WORDS, Answer, Question, coach
from brain.avoid import advised, rules
from brain.learners import learner_of
from brain.learners.agent import EPSILON
from brain.trial import Rows, Trial
from hw.rover import IR_CM_PER_PERCENT, Reading
from hw.support.errors import Fault
from hw.support.settings import Settings
from robot.client import Command, Step

READING_COLUMNS = (
    *("bumped", "touching", "ir_percent", "ultrasonic_cm", "left_mm", "right_mm", "battery_v"),
    *("x_mm", "y_mm", "heading_deg"),
)
STEP_COLUMNS = ("step", "state", "action", "by", "epsilon", "reward", "next_state", *READING_COLUMNS)
STATE, LAST_STATE, LAST_ACTION, PLANNED = range(4)
NOTHING = -1


def distance_cm(ultrasonic: bool, reading: Reading) -> float:
    value = reading.ultrasonic_cm if ultrasonic else reading.ir_percent
    if value is None:
        name, other = ("ultrasonic", "ir") if ultrasonic else ("IR", "ultrasonic")
        raise Fault(f"The {name} sensor is not connected. Check its cable, or start with --set sensor={other}.")
    return value if ultrasonic else value * IR_CM_PER_PERCENT


def state_from(task: rules.Task, reading: Reading, last_state: int, last_action: int) -> int:
    touch = reading.bumped or reading.touching
    return rules.state_of(task, touch, distance_cm(task.ultrasonic, reading), last_state, last_action)


def reading_cells(reading: Reading, truth: tuple[float, ...]) -> list[Any]:
    """The READING_COLUMNS. A real robot's pose is unknown, and left empty."""
    pose = [round(truth[0], 1), round(truth[1], 1), round(math.degrees(truth[2]), 1)] if truth else [None] * 3
    wheels = round(reading.left_mm, 1), round(reading.right_mm, 1)
    ranges = reading.ir_percent, reading.ultrasonic_cm
    return [int(reading.bumped), int(reading.touching), *ranges, *wheels, round(reading.battery_v, 2), *pose]


class AvoidTrial(Trial):
    unit = "step"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.total = settings["steps"]
        self.task, self.score = rules.make_task(settings), rules.make_score()
        self.learner, self.agent = (
            learner_of(settings),
            rules.agent_for(settings, settings["seed"], rules.shape_of(settings)),
        )
        self.states, self.actions = rules.state_names(settings), settings["actions"]
        self.commands = [
            ("drive", *wheels, self.task.step_s) for wheels in zip(self.task.left_mm_s, self.task.right_mm_s)
        ]
        self.now = [NOTHING, NOTHING, 0, NOTHING]
        self.coach, self._factors = advised.coach_for(settings, settings["seed"]), advised.advice_factors(settings)
        self.lists = (self.agent, self.score, self.now, self.coach)
        advice = {"advice.csv": ("step", "advisor", "seconds", "outcome", *advised.topics_of(settings))}
        self.columns = {"steps.csv": STEP_COLUMNS, **(advice if self.learner.takes_advice else {})}

    @property
    def done(self) -> int:
        return self.score.counts[rules.STEPS]

    def begin(self) -> None:
        if self.settings["policy"]:
            q_table.load_policy(
                self.agent, q_table.read_table(self.settings["policy"]), self.states, self.actions, self.settings
            )

    def observe(self, reading: Reading) -> None:
        state = state_from(self.task, reading, self.now[LAST_STATE], self.now[LAST_ACTION])
        if state != self.now[STATE]:
            self.now[STATE], self.now[PLANNED] = state, NOTHING

    def question(self) -> Question | None:
        if not coach.wants_advice(self.coach):
            return None
        stretches = f"stretches of {self.task.stretch_steps} steps"
        return coach.question_of(self.coach, advised.topics_of(self.settings), stretches)

    def advise(self, answer: Any) -> Rows:
        answer, words = Answer(*answer), [""] * len(self.coach.words)
        outcome = coach.hear(self.coach, answer)
        if outcome == "advised":
            advised.take_advice(self.agent, self.coach, self._factors)
            words = [WORDS[word] for word in self.coach.words]
        return {"advice.csv": [[self.done + 1, answer.advisor, round(answer.seconds, 2), outcome, *words]]}

    def plan(self) -> Command:
        if self.now[PLANNED] == NOTHING:
            self.now[PLANNED] = self.learner.choose(self.agent, self.now[STATE])
        return self.commands[self.now[PLANNED]]

    def learn(self, step: Step, by: str) -> Rows:
        state, action, reading = self.now[STATE], self.commands.index(step.command), step.reading
        next_state = state_from(self.task, reading, state, action)
        reward, epsilon = rules.reward_of(self.task, action, reading.bumped), self.agent.rates[EPSILON]
        self.learner.learn(self.agent, state, action, reward, next_state)
        rules.tally(self.task, self.agent, self.score, state * len(self.actions) + action, reward, reading.bumped)
        advised.follow_stretch(self.task, self.agent, self.score, self.coach)
        self.now[:] = next_state, state, action, NOTHING
        row = [
            self.done,
            self.states[state],
            self.actions[action],
            by,
            round(epsilon, 4),
            reward,
            self.states[next_state],
        ]
        return {"steps.csv": [row + reading_cells(reading, step.truth)]}

    def table(self) -> q_table.QTable:
        return q_table.table_of(self.agent, self.states, self.actions)

    def scores(self) -> dict[str, Any]:
        advice = {"interventions": self.coach.counts[coach.ADVISED]} if self.learner.takes_advice else {}
        return {"steps": self.done, **rules.scores_of(self.score), **advice}

    def describe(self) -> str:
        scores = self.scores()
        return (
            "What the robot learned: the higher the number, the better it thinks the action is.\n\n"
            f"{q_table.as_text(self.table())}\n\n"
            f"steps                 {self.done}\n"
            f"total_reward          {scores['total_reward']:.10g}\n"
            f"mean_reward_last_100  {scores['mean_reward_last_100']:.3f}\n"
            f"collisions            {scores['collisions']}"
        )

    def save(self, folder: str) -> None:
        q_table.write_table(folder, self.table())
