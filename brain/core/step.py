"""The one step. Runs, sweeps, environments, `rank` and replays all make it by the rules of `make_step`.

move = PUT_BACK
while the run goes on:
    reading = the robot's answer to move
    if before_command(run, params, move, reading):    # the next move can go out now, and the wheels turn
        after_command(run, params, x_mm, y_mm)
    move = next_move(run, params)
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from brain.advice.coach import Coach, episode_alpha, record_episode, scale_table
from brain.core.detours import Detours, watch_for_loops
from brain.core.recovery import PUT_BACK, Recovery, follow_answer, note_step
from brain.core.senses import SENSOR
from brain.core.settings import STEPS
from brain.core.travel import Travel, follow, lift
from brain.learners.agent import NO_ACTION, Agent, next_action
from brain.teaching import ANSWERED, NO_SIGNAL
from brain.teaching.lessons import SURE, Lessons, hear, note_cell
from brain.teaching.scripted import ANSWER_S, Scripted, consider_move, judge_step
from brain.teaching.trust import Trust, count_towards_stretch, follow_lessons, note_outcome, note_question
from hw.rover import MAX_DRIVE_S
from hw.support.config import config, setting, shared
from sim.rules import Floats, Ints, Variables, as_named, rule

if TYPE_CHECKING:
    from brain.core.senses import TaskStep

RECENT_STEPS = 100
NO_STATE = -1


@config
class StepConfig(NamedTuple):
    steps: int = shared(STEPS)
    sensor: str = shared(SENSOR)
    step_s: float = setting(0.25, "How long one action lasts.", 0.02, MAX_DRIVE_S)
    flow: bool = setting(
        True, "The motors keep turning between steps: it chooses an action, then learns from the last."
    )
    episode_steps: int = setting(
        0, "Above 0, a time limit: the robot then starts again, but it is no ending.", 0, 10**8
    )
    detours: bool = setting(False, "A frozen rover that gets nowhere turns and drives on, whatever its table says.")


@config
class DecayConfig(NamedTuple):
    epsilon_decay: float = setting(0.9976, "Each step multiplies the chance of a random action by this.", 0, 1)
    epsilon_half_steps: float = setting(
        0.0, "Above 0, this k replaces epsilon_decay: at step t the chance is epsilon_start * k / (k + t).", 0, 1e9
    )


@config
class StretchConfig(NamedTuple):
    stretch_steps: int = setting(50, "cq-lambda judges how it is doing by stretches of this many steps.", 1, 100_000)


class Now(Variables):
    """The last step."""

    last_state = NO_STATE
    action = 0
    explored = False
    reward = 0.0
    bumped = False
    state = NO_STATE
    ended = False
    cut_off = False  # by the time limit
    number = 0  # in its episode
    ruled_action = NO_ACTION  # what the hand-written rule, or the scripted teacher, would do next
    signal = NO_SIGNAL  # if the teacher made it
    as_taught = False  # the robot made it by itself, and was sure that the teacher wants it


class Totals(Variables):
    steps = 0
    collisions = 0
    endings = 0
    time_outs = 0
    as_taught = 0
    reward = 0.0
    stretch_reward = 0.0


class Run(NamedTuple):
    """All that changes in a run, but for the world. A checkpoint saves it by these names."""

    agent: Agent
    coach: Coach
    lessons: Lessons
    trust: Trust
    teacher: Scripted
    now: Now
    totals: Totals
    recent_rewards: Floats  # a ring
    step_scores: Floats  # these two by the task's own scores
    total_scores: Floats
    crashes: Ints  # by cell
    travel: Travel
    detours: Detours
    recovery: Recovery
    memory: Any  # the task's


LEARNED = ("agent", "crashes", "lessons", "trust")  # of a `Run`


class Labels(NamedTuple):
    """What some rules call each state and each action, and the constants that they are handed."""

    states: Any
    actions: Any
    constants: Any


class Params(NamedTuple):
    """The numbers that stay the same through a run. Runs that differ only in these share their machine code."""

    labels: Labels  # of the task
    rule_labels: Labels
    episode_steps: int
    advice_factors: Floats
    final_state: int
    ultrasonic: bool
    learning: bool  # from rewards
    teachable: bool
    flowing: bool  # the next action is chosen before anything is learned
    epsilon_start: float
    epsilon_end: float
    decay: DecayConfig
    stretch_steps: int


class Parts(NamedTuple):
    """The code that a step is made of: a body's rules, a task's, a learner's, and what else a run has."""

    step_type: type
    sense: Callable[[Any, bool], tuple[Any, ...]]
    bumped: Callable[[Any], bool]
    state: Callable[[TaskStep], int]
    reward: Callable[[TaskStep], float]
    ended: Callable[[TaskStep], bool]
    cut_off: Callable[[TaskStep], bool]
    score: Callable[[TaskStep, Floats], None] | None
    recover: Callable[[TaskStep], int] | None
    rule: Callable[[TaskStep], int] | None  # which acts in the learner's place, unless it is a teacher's
    choose: Callable[[Agent, int], int]
    learn: Callable[[Agent, int, int, float, int], None]
    forget: Callable[[Agent], None]
    advised: bool
    scripted: bool  # the rule is a teacher's
    makes_detours: bool


class StepRules(NamedTuple):
    before_command: Callable[[Run, Params, int, Any], bool]
    after_command: Callable[[Run, Params, float, float], None]
    next_move: Callable[[Run, Params], int]


def make_step(parts: Parts) -> StepRules:
    """A move is an index into `Task.moves`, or PUT_BACK. What hangs on a part that a run lacks is not compiled."""
    # numba takes functions and constants from a closure, but not from a tuple.
    step_type, sense, bumped = parts.step_type, parts.sense, parts.bumped
    state_of, reward_of, has_ended, is_cut_off = parts.state, parts.reward, parts.ended, parts.cut_off
    choose, learn, forget = parts.choose, parts.learn, parts.forget
    advised, scripted, makes_detours = parts.advised, parts.scripted, parts.makes_detours
    optional: Any = parts.score, parts.recover, parts.rule
    score, recover, by_rule = optional
    scored, recovers, has_rule = map(bool, optional)
    ruled = has_rule and not scripted

    def before_command(run: Run, params: Params, move: int, reading: Any) -> bool:
        """Works out all that the next move depends on. Says whether `move` was a step, which is to be learned from."""
        now, agent, memory, labels = run.now, run.agent, run.memory, params.labels
        sensed = sense(reading, params.ultrasonic)
        is_step, begins = move != PUT_BACK and not is_over(now), move == PUT_BACK
        if is_step:
            _note_action(run, params, move)
            now.state = state_of(task_step(step_type, labels, sensed, now, now.last_state, now.number, memory))
            step = task_step(step_type, labels, sensed, now, now.state, now.number, memory)
            now.reward, now.ended, now.bumped = reward_of(step), has_ended(step), bumped(reading)
            now.cut_off = not now.ended and (now.number == params.episode_steps or is_cut_off(step))
            if run.lessons.attention.has_lessons and params.teachable:
                note_outcome(
                    run.trust, now.last_state, now.as_taught, now.reward, now.bumped, now.ended, params.learning
                )
                if params.learning and now.signal == NO_SIGNAL:
                    count_towards_stretch(run.lessons, run.trust, now.reward)
            if scripted:
                if now.signal == ANSWERED:
                    note_question(run.lessons, run.trust, now.last_state, ANSWER_S)
                judge_step(run.teacher, run.lessons)
            if scored:
                score(step, run.step_scores)
            if makes_detours:
                watch_for_loops(run.detours, agent, now.state, _crashed(now), reading.left_mm, reading.right_mm)
        if recovers:
            progress = run.recovery.progress
            if is_step:
                note_step(run.recovery, now.number, move)
            # Once a person is called, the task is not asked again, even if that person drives the robot.
            if is_over(now) and not begins and (is_step or progress.next_move != PUT_BACK):
                answer = recover(task_step(step_type, labels, sensed, now, now.state, progress.moves, memory))
                begins = follow_answer(run.recovery, answer, now.number, agent.actions)
        if begins:
            _begin_episode(run)
            now.state = state_of(task_step(step_type, labels, sensed, now, NO_STATE, 0, memory))
            forget(agent)
        if has_rule:  # noqa: SIM102 (numba drops what hangs on a constant alone)
            if not is_over(now):
                labelled = task_step(step_type, params.rule_labels, sensed, now, now.state, now.number, memory)
                now.ruled_action = by_rule(labelled)
        if is_step and params.flowing:
            next_move(run, params)
        return is_step

    def after_command(run: Run, params: Params, x_mm: float, y_mm: float) -> None:
        """Learns from the step, which ended at that place, and keeps the scores."""
        now = run.now
        learn(run.agent, now.last_state, now.action, now.reward, params.final_state if now.ended else now.state)
        _count_step(run)
        if params.learning:
            count_try(run, now.last_state, now.action, _crashed(now))
            if run.agent.rates.epsilon != params.epsilon_end:
                _decay_epsilon(run, params)
        if advised:
            _follow_stretch(run, params)
        if run.travel.leg.whole:
            follow(run.travel, x_mm, y_mm, run.totals.steps)

    def next_move(run: Run, params: Params) -> int:
        """Asking again gives the same one."""
        now, choice = run.now, run.agent.choice
        if is_over(now):
            return run.recovery.progress.next_move
        if ruled:
            return now.ruled_action
        next_action(choose, run.agent, now.state)
        if not choice.is_settled:
            choice.is_settled = True
            if run.lessons.taught[now.state]:
                follow_lessons(run.lessons, run.trust, run.agent, now.state, params.learning)
            if scripted:
                consider_move(run.teacher, run.lessons, run.trust, choice, now.state, now.number, now.ruled_action)
        return choice.action

    return StepRules(before_command, after_command, next_move)


@rule
def task_step(
    step_type: Any, labels: Labels, sensed: tuple[Any, ...], now: Now, state: int, number: int, memory: Any
) -> TaskStep:
    names = labels.actions[now.action], labels.states[now.last_state], labels.states[state]
    return as_named(step_type, sensed + names + (number, memory, labels.constants))


@rule
def is_over(now: Now) -> bool:
    return now.ended or now.cut_off


@rule
def count_try(run: Run, state: int, action: int, crashed: bool) -> None:
    cell = state * run.agent.actions + action
    run.agent.tries[cell] += 1
    run.crashes[cell] += crashed


@rule
def take_advice(run: Run, params: Params) -> None:
    scale_table(run.agent, run.coach.words, params.advice_factors)
    run.agent.rates.alpha = episode_alpha(run.coach)


@rule
def no_points(step: TaskStep) -> float:
    return 0.0


@rule
def never(step: TaskStep) -> bool:
    return False


@rule
def _note_action(run: Run, params: Params, action: int) -> None:
    now, choice, lessons = run.now, run.agent.choice, run.lessons
    now.last_state, now.action, now.number = now.state, action, now.number + 1
    now.signal, lessons.attention.next_move = lessons.attention.next_move, NO_SIGNAL
    cell, choice.by_teacher = now.state * lessons.actions + action, now.signal != NO_SIGNAL
    now.explored = choice.explored and choice.action == action and not choice.by_teacher
    now.as_taught = lessons.beliefs[cell] >= SURE and not choice.by_teacher
    choice.action = NO_ACTION
    note_cell(lessons, cell)
    if choice.by_teacher and params.teachable:
        hear(lessons, now.signal, False)


@rule
def _begin_episode(run: Run) -> None:
    now = run.now
    now.last_state, now.action, now.number, now.ended, now.cut_off = NO_STATE, 0, 0, False, False
    run.agent.choice.action = NO_ACTION
    lift(run.travel)


@rule
def _count_step(run: Run) -> None:
    now, totals = run.now, run.totals
    run.recent_rewards[totals.steps % RECENT_STEPS] = now.reward
    totals.steps += 1
    totals.reward += now.reward
    totals.collisions += now.bumped
    totals.endings += now.ended
    totals.time_outs += now.cut_off
    totals.as_taught += now.as_taught
    for index in range(len(run.step_scores)):
        run.total_scores[index] += run.step_scores[index]


@rule
def _decay_epsilon(run: Run, params: Params) -> None:
    half_steps, rates = params.decay.epsilon_half_steps, run.agent.rates
    if half_steps > 0.0:
        epsilon = params.epsilon_start * half_steps / (half_steps + run.totals.steps)
    else:
        epsilon = rates.epsilon * params.decay.epsilon_decay
    rates.epsilon = max(params.epsilon_end, epsilon)


@rule
def _follow_stretch(run: Run, params: Params) -> None:
    """For a learner that takes advice, a stretch of steps is an episode."""
    run.totals.stretch_reward += run.now.reward
    if run.totals.steps >= (run.coach.counts.episodes + 1) * params.stretch_steps:
        record_episode(run.coach, run.totals.stretch_reward)
        run.totals.stretch_reward = 0.0
        run.agent.rates.alpha = episode_alpha(run.coach)


@rule
def _crashed(now: Now) -> bool:
    return now.bumped and now.reward < 0.0
