"""A task and a learner, put together for one set of settings."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable
from typing import Any

from brain.advice import KEEP, WORDS
from brain.advice.coach import make_coach, word_factors
from brain.core.bodies import RoverBody
from brain.core.detours import make_detours
from brain.core.recovery import make_recovery
from brain.core.scores import OF_TEACHING
from brain.core.senses import step_type
from brain.core.settings import RunSettings
from brain.core.step import RECENT_STEPS, Labels, Now, Params, Parts, Run, Totals, count_try, never, no_points
from brain.core.task import Task
from brain.core.travel import make_travel, travel_scores
from brain.engine.taught import lessons_of, load_lessons, teaching_scores
from brain.files.programs import Programs
from brain.learners import IMITATION, Learner
from brain.learners.agent import NO_ACTION, AgentConfig, Shape, make_agent
from brain.store import q_table, taught
from brain.tasks.catalogue import rule_of, task_of, teacher_of
from brain.tasks.stepwise import StepwiseConfig
from brain.teaching.lessons import make_lessons
from brain.teaching.scripted import make_scripted
from brain.teaching.trust import make_trust
from hw.rover import WheelConfig
from hw.senses import Reading
from hw.support.config import fill
from robot.backends import is_real
from sim.rng import generator
from sim.rover_world import WorldConfig
from sim.rules import as_list

CHOICE_COLUMNS = ("step", "state", "action", "by", "epsilon", "reward", "next_state")


class Engine:
    def __init__(self, settings: RunSettings, task: Task | None = None, learner: Learner | None = None) -> None:
        """A `task` or a `learner` that is given stands in for the one that the settings name."""
        self.settings, self._stand_ins = settings, (task, learner)
        self.config, self.seed = fill(StepwiseConfig, settings), settings.run.seed
        self.agent_config = fill(AgentConfig, settings)
        self.programs = Programs(settings)
        task = task or task_of(settings, self.programs)
        self.learner = learner or self.programs.learner()
        self.rule = None if learner else rule_of(settings, self.programs, task)
        self.teacher = None if learner else teacher_of(settings, self.programs, task)
        self.any_rule = rule = self.rule or self.teacher
        self.task = task = task._replace(memory={**task.memory, **rule.memory}) if rule else task
        self.imitates = settings.run.learner == IMITATION and not self.config.table.frozen
        # Any run can be taught, but these are there for it: they ask, and are judged by it too.
        teaching = self.config.teaching
        self.is_pupil = bool(teaching.teacher) or teaching.needs_a_person or self.imitates or not task.reward
        self.programs.seed(self.seed)
        self.step_s = task.longest_move_s(self.config.step.step_s, settings)
        self.track_mm = fill(WheelConfig, settings).track_mm if isinstance(task.body, RoverBody) else None
        self.topics = [f"{action} {place}" for place in task.advice.places for action in task.actions]
        self.times_out = bool(self.config.step.episode_steps or task.cut_off)
        self.marks = ["explored", *["ended"] * bool(task.ended), *["cut_off"] * self.times_out]  # fields of `Now`
        self.marks += ["as_taught"] * self.is_pupil
        self.step_columns = (*CHOICE_COLUMNS, *task.body.columns, *self.marks, *task.own_scores)
        rows, everything = len(task.states) + bool(task.ended), range(len(task.actions))
        self._shape = Shape(len(everything), [everything] * rows, task.stands_for, task.undoes, bool(task.ended))
        self.parts, self.params = self.parts_with(task, self.learner, rule and rule.choose), self._params()

    def afresh(self, **changes: Any) -> Engine:
        """For another run, since the user's files may keep variables of their own."""
        return Engine(self.settings | changes, *self._stand_ins)

    def parts_with(self, task: Task, learner: Learner, rule: Callable[[Any], int] | None) -> Parts:
        return Parts(
            step_type=step_type(task.body.sensed_names, task.body.fields),
            sense=task.body.sense,
            bumped=task.body.bumped,
            state=task.state,
            reward=task.reward or no_points,
            ended=task.ended or never,
            cut_off=task.cut_off or never,
            score=task.score,
            recover=task.recover,
            rule=rule,
            choose=learner.choose,
            learn=learner.learn,
            forget=learner.begin_episode,
            advised=learner.takes_advice,
            scripted=bool(self.teacher),
            makes_detours=self.config.table.frozen and self.config.step.detours,
        )

    def new_run(self, seed: int) -> Run:
        task, learner, config = self.task, self.learner, self.config
        memory = learner.make_memory(self.settings, self._shape)
        step_s = self.step_s
        agent = make_agent(self.agent_config, config.table.frozen, seed, self._shape, memory)
        expert_words = task.advice.expert_words or [WORDS[KEEP]] * len(self.topics)
        roams = self.track_mm is not None
        travel = make_travel(
            step_s, roams, fill(WorldConfig, self.settings).arena if roams and not is_real(self.settings) else None
        )
        travel.leg.whole = task.body.reading_type is Reading  # without a robot there is no travel
        return Run(
            agent=agent,
            coach=make_coach(config.coach, self.agent_config.alpha, seed, expert_words, learner.takes_advice),
            lessons=make_lessons(len(task.states), len(task.actions), step_s),
            trust=make_trust(len(task.states)),
            teacher=make_scripted(config.teaching, config.scripted, seed),
            now=Now(),
            totals=Totals(),
            recent_rewards=[0.0] * RECENT_STEPS,
            step_scores=[0.0] * len(task.own_scores),
            total_scores=[0.0] * len(task.own_scores),
            crashes=[0] * len(agent.q),
            travel=travel,
            detours=make_detours(task.motor_values, step_s, self.track_mm or 1.0),
            recovery=make_recovery(len(task.moves), len(task.actions), step_s),
            memory=self.first_memory(),
        )

    def first_memory(self) -> dict[str, Any]:
        return json.loads(json.dumps(self.task.memory))

    def begin(self, run: Run) -> None:
        """Gives a new run what `policy` names: a table, or all that the learner makes of earlier runs' steps."""
        earlier = self._earlier_runs()
        if earlier and not self.config.table.frozen:
            self._learn_from(earlier, run)
            return
        table = self.starting_table()
        if table:
            self.start_from(run, table)

    def starting_table(self) -> q_table.QTable | None:
        if not self._earlier_runs():
            return q_table.starting_table(self.settings, self.task.states, self.task.actions)
        learning = Engine(self.settings | {"frozen": False})
        run = learning.new_run(0)
        learning.begin(run)
        return learning.table_of(run)

    def start_from(self, run: Run, table: q_table.QTable) -> None:
        table = q_table.arranged(table, self.task.states, self.task.actions, str(self.config.table.policy))
        q_table.load_policy(run.agent, table, self.config.table.frozen)
        load_lessons(run, table.lessons)
        for state, action in table.crashing:
            cell = state * run.agent.actions + action
            run.crashes[cell] = run.agent.tries[cell]

    def table_of(self, run: Run) -> q_table.QTable:
        tries = run.agent.tries
        crashing = {
            divmod(cell, run.agent.actions) for cell, count in enumerate(run.crashes) if 0 < tries[cell] <= count
        }
        table = q_table.table_of(run.agent, self.task.states, self.task.actions)
        return table._replace(crashing=crashing, lessons=lessons_of(run))

    def scores_of(self, run: Run) -> dict[str, Any]:
        steps, collisions = int(run.totals.steps), int(run.totals.collisions)
        return {
            "total_reward": float(run.totals.reward),
            "mean_reward_last_100": math.fsum(as_list(run.recent_rewards)) / max(1, min(steps, RECENT_STEPS)),
            "collisions": collisions,
            **travel_scores(run.travel, steps, collisions),
            **({"endings": int(run.totals.endings)} if self.task.ended else {}),
            **({"time_outs": int(run.totals.time_outs)} if self.times_out else {}),
            **({"calls_for_help": int(run.recovery.progress.calls_for_help)} if self.task.recover else {}),
            **(teaching_scores(run, self.config.teaching, self.step_s) if self._was_taught(run) else {}),
            **{name: _plain(total) for name, total in zip(self.task.own_scores, as_list(run.total_scores))},
        }

    def scores_shown(self) -> list[str]:
        """The task's, and then those that are true of any task. `scores_of` has more, which may say nothing of it."""
        always = ["total_reward", "mean_reward_last_100"] * bool(self.task.reward) + ["endings"] * bool(self.task.ended)
        always += [*["time_outs"] * self.times_out, *["calls_for_help"] * bool(self.task.recover)]
        always += OF_TEACHING if self.is_pupil else ()
        listed = [name for name, _ in self.task.scores]
        return listed + [name for name in always if name not in listed]

    def _was_taught(self, run: Run) -> bool:
        return self.is_pupil or any(run.lessons.signals) or any(name in OF_TEACHING for name, _ in self.task.scores)

    def _earlier_runs(self) -> list[str]:
        if not self.config.table.policy:
            return []
        from brain.store.experience import runs_to_learn_from
        from brain.tasks.stored import is_lesson_of

        paths = self.settings.files.policy_paths(self.config.table.policy)
        is_lesson = len(paths) == 1 and not self.config.table.frozen and is_lesson_of(paths[0], self.settings)
        return paths if is_lesson else runs_to_learn_from(paths)

    def _learn_from(self, folders: list[str], run: Run) -> None:
        from brain.store.experience import transitions_in
        from brain.tasks.stored import require_same_task

        task, agent, own_stream = self.task, run.agent, list(run.agent.rng)
        agent.rng[:] = generator(0, "earlier runs")  # so that all runs of a sweep can share what comes of it
        for folder in folders:
            require_same_task(folder, self.settings)
            for step in transitions_in(folder, task.states, task.actions, bool(task.ended)):
                if step.begins:
                    self.learner.begin_episode(agent)
                next_state = self.params.final_state if step.ended else step.next_state
                agent.choice.by_teacher = step.by_teacher
                self.learner.learn(agent, step.state, step.action, step.reward, next_state)
                agent.choice.action = NO_ACTION
                if not self.imitates:
                    count_try(run, step.state, step.action, step.bumped and step.reward < 0.0)
            if os.path.exists(os.path.join(folder, taught.FILE)):
                table = q_table.arranged(q_table.read_table(folder), task.states, task.actions, folder)
                load_lessons(run, table.lessons)
        agent.rng[:] = own_stream

    def _params(self) -> Params:
        task, config = self.task, self.config
        by_name = Labels(list(task.states), list(task.actions), 0)
        by_index = Labels(list(range(len(task.states))), list(range(len(task.actions))), task.constants)
        return Params(
            labels=by_name if task.file else by_index,
            rule_labels=by_name,
            episode_steps=config.step.episode_steps,
            advice_factors=self._advice_factors() if self.learner.takes_advice else [1.0],
            final_state=len(self._shape.open_actions) - 1,
            ultrasonic=config.step.sensor == "ultrasonic",
            learning=not (config.table.frozen or self.imitates),
            teachable=not (config.table.frozen or self.rule),
            flowing=config.step.flow,
            epsilon_start=self.agent_config.epsilon_start,
            epsilon_end=self.agent_config.epsilon_end,
            decay=config.decay,
            stretch_steps=config.stretch.stretch_steps,
        )

    def _advice_factors(self) -> list[float]:
        actions, place_of = self._shape.actions, [*self.task.advice.place_of, -1]

        def factor(topic: int, word: int, cell: int) -> float:
            state, action = divmod(cell, actions)
            return self.config.coach.ui_multipliers[WORDS[word]] if topic == place_of[state] * actions + action else 1.0

        return word_factors(len(self.topics), len(self._shape.open_actions) * actions, factor)


def _plain(total: float) -> float:
    """A count is a whole number."""
    return int(total) if total % 1 == 0 else total
