"""The rules of an episode: plan some moves, learn from what the scale saw, and keep the data set's records."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from brain.advice.coach import Coach, episode_alpha, record_episode, success_rate
from brain.learners.agent import NO_ACTION, Agent, next_action
from brain.shake.moves import CENTRE, Moves
from sim.rules import Ints, Variables, rule

REWARD_PER_OBJECT = 20.0  # divided by the seconds until it fell
EARLY_EPISODES = 50


class EpisodeParams(NamedTuple):
    leads_to: Ints  # by action
    max_moves: int
    moves_per_plan: int
    objects: int
    epsilon_start: float
    epsilon_end: float
    epsilon_episodes: int
    learning: bool


class EpisodeState(Variables):
    moves_done = 0
    moves_planned = 0
    state = CENTRE
    objects_left = 0
    reward = 0.0
    seconds = 0.0
    squared_fall_times = 0.0


class Totals(Variables):
    """Over the episodes that have ended."""

    reward = 0.0
    seconds = 0.0
    successes = 0.0
    moves = 0
    early_seconds = 0.0


class Episode(NamedTuple):
    now: EpisodeState
    plan: Ints  # the action of each move
    totals: Totals


def make_params(moves: Moves) -> EpisodeParams:
    config = moves.config
    most, learning = config.max_steps_per_episode, not config.table.frozen
    return EpisodeParams(
        leads_to=moves.leads_to,
        max_moves=most,
        moves_per_plan=config.moves_per_plan or most,
        objects=config.arm.num_objects,
        epsilon_start=config.agent.epsilon_start if learning else 0.0,
        epsilon_end=config.agent.epsilon_end if learning else 0.0,
        epsilon_episodes=config.epsilon_end_after_episode,
        learning=learning,
    )


def make_episode(params: EpisodeParams) -> Episode:
    return Episode(EpisodeState(), [0] * params.max_moves, Totals())


@rule
def reward_of(fallen: int, seconds: float) -> float:
    return REWARD_PER_OBJECT * fallen / seconds if fallen else 0.0


@rule
def begin_episode(params: EpisodeParams, agent: Agent, coach: Coach, episode: Episode) -> None:
    episode.now.moves_done = episode.now.moves_planned = 0
    episode.now.state, episode.now.objects_left = CENTRE, params.objects
    episode.now.reward = episode.now.seconds = episode.now.squared_fall_times = 0.0
    agent.choice.action = NO_ACTION
    agent.rates.alpha, agent.rates.epsilon = episode_alpha(coach), params.epsilon_end
    if coach.counts.episodes + 1 < params.epsilon_episodes:
        progress = coach.counts.episodes / (params.epsilon_episodes - 1)
        agent.rates.epsilon = params.epsilon_start + (params.epsilon_end - params.epsilon_start) * progress


@rule
def plan_moves(choose: Callable[[Agent, int], int], params: EpisodeParams, agent: Agent, episode: Episode) -> None:
    """Moves are certain, so the states along a plan are known before it runs."""
    first, state = episode.now.moves_done, episode.now.state
    episode.now.moves_planned = min(first + params.moves_per_plan, params.max_moves)
    for move in range(first, episode.now.moves_planned):
        action = episode.plan[move] = next_action(choose, agent, state)
        agent.choice.action = NO_ACTION
        state = params.leads_to[action]


@rule
def learn_move(
    learn: Callable[..., None], params: EpisodeParams, agent: Agent, episode: Episode, fallen: int, seconds: float
) -> float:
    """Takes in the next planned move, which ended `seconds` into the episode. Returns its reward."""
    now = episode.now
    state, action, reward = now.state, episode.plan[now.moves_done], reward_of(fallen, seconds)
    now.moves_done += 1
    now.state = params.leads_to[action]
    now.objects_left -= fallen
    now.reward += reward
    now.seconds = seconds
    now.squared_fall_times += fallen * seconds * seconds
    agent.choice.action = episode.plan[now.moves_done] if now.moves_done < now.moves_planned else NO_ACTION
    learn(agent, state, action, reward, now.state)
    agent.tries[state * agent.actions + action] += params.learning
    return reward


@rule
def is_over(params: EpisodeParams, episode: Episode) -> bool:
    return episode.now.objects_left <= 0 or episode.now.moves_done >= params.max_moves


@rule
def step_row(
    agent: Agent, coach: Coach, episode: Episode, state: int, reward: float, fallen: int, knot: float, tangle: float
) -> tuple[float, ...]:
    """The move just learned from, which began in `state`, as `records.step_columns` lists it."""
    done, left = episode.now.moves_done, episode.now.objects_left
    when = coach.counts.episodes + 1.0, float(done), float(coach.counts.advised_now), agent.rates.epsilon
    what = float(state), float(episode.plan[done - 1]), float(episode.now.state)
    return when + what + (reward, float(fallen), float(left), episode.now.seconds, knot, tangle)


@rule
def end_episode(params: EpisodeParams, agent: Agent, coach: Coach, episode: Episode) -> tuple[float, ...]:
    """Adds the episode to the totals, and returns its row of `records.EPISODE_COLUMNS`."""
    reward, seconds, moves = episode.now.reward, episode.now.seconds, episode.now.moves_done
    totals = episode.totals
    success, advised = 1.0 if reward > coach.success_reward else 0.0, float(coach.counts.advised_now)
    totals.reward += reward
    totals.seconds += seconds
    totals.successes += success
    totals.moves += moves
    totals.early_seconds += seconds if coach.counts.episodes < EARLY_EPISODES else 0.0
    trigger = success_rate(coach), coach.wanted_rate, float(len(coach.recent_rewards))
    result = float(moves), seconds, reward, totals.reward, float(params.objects - episode.now.objects_left)
    record_episode(coach, reward)
    head = (float(coach.counts.episodes), advised) + trigger + (agent.rates.epsilon,)
    return head + result + (success, advised, float(coach.counts.advised))


def scores_of(coach: Coach, episode: Episode) -> dict[str, float]:
    episodes, totals = max(1, int(coach.counts.episodes)), episode.totals
    return {
        "total_reward": float(totals.reward),
        "mean_reward": float(totals.reward) / episodes,
        "mean_time_s": float(totals.seconds) / episodes,
        "mean_time_first_50_s": float(totals.early_seconds) / min(episodes, EARLY_EPISODES),
        "success_rate": float(totals.successes) / episodes,
        "interventions": int(coach.counts.advised),
    }
