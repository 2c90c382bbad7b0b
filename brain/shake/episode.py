"""The rules of an episode: plan some moves, learn from what the scale saw, and keep the data set's records."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from brain.advice.coach import ADVISED, ADVISED_NOW, EPISODES, Coach, episode_alpha, record_episode, success_rate
from brain.learners.agent import ALPHA, EPSILON, Agent
from brain.shake.moves import CENTRE, Moves
from hw.support.settings import Settings
from sim.rules import Floats, Ints, rule

REWARD_PER_OBJECT = 20.0  # divided by the seconds until it fell
MOVES_DONE, MOVES_PLANNED, STATE, OBJECTS_LEFT = range(4)
REWARD, SECONDS, SQUARED_FALL_TIMES = range(3)
ALL_REWARD, ALL_SECONDS, ALL_SUCCESSES, ALL_MOVES, EARLY_SECONDS = range(5)
EARLY_EPISODES = 50


class Task(NamedTuple):
    leads_to: Ints  # by action
    max_moves: int
    moves_per_plan: int
    objects: int
    epsilon_start: float
    epsilon_end: float
    epsilon_episodes: int
    learning: bool


class Episode(NamedTuple):
    counts: Ints  # MOVES_DONE, MOVES_PLANNED, STATE, OBJECTS_LEFT
    sums: Floats  # REWARD, SECONDS, SQUARED_FALL_TIMES
    plan: Ints  # the action of each move
    totals: Floats  # over the episodes that have ended: ALL_REWARD and so on


def make_task(settings: Settings, moves: Moves) -> Task:
    most, learning = settings["max_steps_per_episode"], not settings["frozen"]
    return Task(
        leads_to=moves.leads_to,
        max_moves=most,
        moves_per_plan=settings["moves_per_plan"] or most,
        objects=settings["num_objects"],
        epsilon_start=settings["epsilon_start"] * learning,
        epsilon_end=settings["epsilon_end"] * learning,
        epsilon_episodes=settings["epsilon_end_after_episode"],
        learning=learning,
    )


def make_episode(task: Task) -> Episode:
    return Episode([0, 0, CENTRE, 0], [0.0] * 3, [0] * task.max_moves, [0.0] * 5)


@rule
def reward_of(fallen: int, seconds: float) -> float:
    return REWARD_PER_OBJECT * fallen / seconds if fallen else 0.0


@rule
def begin_episode(task: Task, agent: Agent, coach: Coach, episode: Episode) -> None:
    episode.counts[MOVES_DONE] = episode.counts[MOVES_PLANNED] = 0
    episode.counts[STATE], episode.counts[OBJECTS_LEFT] = CENTRE, task.objects
    episode.sums[REWARD] = episode.sums[SECONDS] = episode.sums[SQUARED_FALL_TIMES] = 0.0
    agent.rates[ALPHA], agent.rates[EPSILON] = episode_alpha(coach), task.epsilon_end
    if coach.counts[EPISODES] + 1 < task.epsilon_episodes:
        progress = coach.counts[EPISODES] / (task.epsilon_episodes - 1)
        agent.rates[EPSILON] = task.epsilon_start + (task.epsilon_end - task.epsilon_start) * progress


@rule
def plan_moves(choose: Callable[[Agent, int], int], task: Task, agent: Agent, episode: Episode) -> None:
    """Moves are certain, so the states along a plan are known before it runs."""
    first, state = episode.counts[MOVES_DONE], episode.counts[STATE]
    episode.counts[MOVES_PLANNED] = min(first + task.moves_per_plan, task.max_moves)
    for move in range(first, episode.counts[MOVES_PLANNED]):
        action = episode.plan[move] = choose(agent, state)
        state = task.leads_to[action]


@rule
def learn_move(
    learn: Callable[..., None], task: Task, agent: Agent, episode: Episode, fallen: int, seconds: float
) -> float:
    """Takes in the next planned move, which ended `seconds` into the episode. Returns its reward."""
    state, action = episode.counts[STATE], episode.plan[episode.counts[MOVES_DONE]]
    reward = reward_of(fallen, seconds)
    learn(agent, state, action, reward, task.leads_to[action])
    agent.tries[state * agent.actions + action] += task.learning
    episode.counts[MOVES_DONE] += 1
    episode.counts[STATE] = task.leads_to[action]
    episode.counts[OBJECTS_LEFT] -= fallen
    episode.sums[REWARD] += reward
    episode.sums[SECONDS] = seconds
    episode.sums[SQUARED_FALL_TIMES] += fallen * seconds * seconds
    return reward


@rule
def is_over(task: Task, episode: Episode) -> bool:
    return episode.counts[OBJECTS_LEFT] <= 0 or episode.counts[MOVES_DONE] >= task.max_moves


@rule
def step_row(
    agent: Agent, coach: Coach, episode: Episode, state: int, reward: float, fallen: int, knot: float, tangle: float
) -> tuple[float, ...]:
    """The move just learned from, which began in `state`, as `records.step_columns` lists it."""
    done, left = episode.counts[MOVES_DONE], episode.counts[OBJECTS_LEFT]
    when = coach.counts[EPISODES] + 1.0, float(done), float(coach.counts[ADVISED_NOW]), agent.rates[EPSILON]
    what = float(state), float(episode.plan[done - 1]), float(episode.counts[STATE])
    return when + what + (reward, float(fallen), float(left), episode.sums[SECONDS], knot, tangle)


@rule
def end_episode(task: Task, agent: Agent, coach: Coach, episode: Episode) -> tuple[float, ...]:
    """Adds the episode to the totals, and returns its row of `records.EPISODE_COLUMNS`."""
    reward, seconds, moves, totals = (
        episode.sums[REWARD],
        episode.sums[SECONDS],
        episode.counts[MOVES_DONE],
        episode.totals,
    )
    success, advised = 1.0 if reward > coach.success_reward else 0.0, float(coach.counts[ADVISED_NOW])
    totals[ALL_REWARD] += reward
    totals[ALL_SECONDS] += seconds
    totals[ALL_SUCCESSES] += success
    totals[ALL_MOVES] += moves
    totals[EARLY_SECONDS] += seconds if coach.counts[EPISODES] < EARLY_EPISODES else 0.0
    trigger = success_rate(coach), coach.wanted_rate, float(len(coach.recent_rewards))
    result = float(moves), seconds, reward, totals[ALL_REWARD], float(task.objects - episode.counts[OBJECTS_LEFT])
    record_episode(coach, reward)
    head = (float(coach.counts[EPISODES]), advised) + trigger + (agent.rates[EPSILON],)
    return head + result + (success, advised, float(coach.counts[ADVISED]))


def scores_of(coach: Coach, episode: Episode) -> dict[str, float]:
    episodes, totals = max(1, int(coach.counts[EPISODES])), [float(total) for total in episode.totals]
    return {
        "total_reward": totals[ALL_REWARD],
        "mean_reward": totals[ALL_REWARD] / episodes,
        "mean_time_s": totals[ALL_SECONDS] / episodes,
        "mean_time_first_50_s": totals[EARLY_SECONDS] / min(episodes, EARLY_EPISODES),
        "success_rate": totals[ALL_SUCCESSES] / episodes,
        "interventions": int(coach.counts[ADVISED]),
    }
