import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.assist.control import open_control
from brain.assist.evaluation import Evaluation, no_residual
from brain.assist.settings import TrainingConfig, resolve_for_world
from brain.assist.training import TrainingEnv
from brain.assist.worlds import lander, lander_body, lander_model, panda, world_class, world_maker
from brain.assist.worlds.base import CRASH, MISSED, RUNNING, SUCCESS
from brain.assist.worlds.rover_controls import blend, wheels_of
from hw.support.config import fill
from sim import rover_world


def world_of(name, count=1, training=False, **given):
    if name == "lander" and not training:
        pytest.importorskip("Box2D")
    settings = resolve_for_world({"world": name, "seed": 1, **given})
    world = world_class(name, training)(settings, count, np.random.default_rng(1))
    world.reset(np.arange(count))
    return world


@pytest.mark.parametrize(("name", "goal"), [("lander", "pad_x"), ("reach", "goal"), ("reach2", "goal")])
def test_with_the_same_sticks_nothing_the_learner_gets_depends_on_the_goal(name, goal):
    def experience(moved, deaf):
        settings = resolve_for_world({"world": name, "ppo_worlds": 16})
        worlds = TrainingEnv(world_maker(settings, training=True), fill(TrainingConfig, settings), 1, shielded=True)
        control, seen = worlds.control, []
        if deaf:
            tape = np.random.default_rng(2)
            control.pilot.sticks = lambda: tape.uniform(-1, 0.2, control.sticks.shape)
        for _ in range(300 if name == "lander" else 40):
            if moved:
                getattr(control.world, goal)[:] = (
                    control.world.observations[:, 0] if name == "lander" else control.world.observations
                )
            seen.append(np.column_stack([*worlds.step(np.zeros_like(control.sticks)), worlds.observe()]))
        return np.array(seen)

    usual = experience(moved=False, deaf=True)
    assert usual[..., 1:3].any(), "no episode ended"
    assert np.array_equal(usual, experience(moved=True, deaf=True))
    assert not np.array_equal(experience(moved=False, deaf=False), experience(moved=True, deaf=False))


def test_the_landers_senses_do_not_shift_with_the_pad_or_the_hills():
    world = world_of("lander", 40)
    assert set(np.round(world.pad_x, 1)) == {-0.8, -0.6, -0.4, -0.2, 0, 0.2, 0.4, 0.6, 0.8}
    assert abs(world.observations[:, :2] - [0, 1.41]).max() < 0.02


def test_the_clean_lander_pilot_is_gymnasiums_aimed_at_the_pad():
    world = world_of("lander", 200)
    from gymnasium.envs.box2d.lunar_lander import heuristic

    world.observations[:] = np.random.default_rng(0).normal(0, 0.1, (200, 8))
    world.observations[:, 6:] = world.observations[:, 6:] > 0.1
    aimed = world.observations - np.outer(world.pad_x, np.eye(8)[0])
    assert np.allclose(lander.Heuristic(world, None).sticks(), [heuristic(world.games[0], row) for row in aimed])


@pytest.mark.parametrize(
    ("off_pad_m", "speed_m_s", "engine_on", "outcome"),
    [(0, 1, False, SUCCESS), (0, 2.5, False, CRASH), (0, 0.5, True, SUCCESS), (2.3, 0.5, False, MISSED)],
)
def test_how_a_drop_ends_in_box2d(off_pad_m, speed_m_s, engine_on, outcome):
    world = world_of("lander")
    game, level_m = world.games[0], np.linspace(0, 20, 11)[world.ground_m[0] == world.ground_m[0][5]].mean()
    assert world.pad_x[0] == pytest.approx(0) and level_m == 10
    world.pad_x[0] = off_pad_m / 10
    for body in (game.lander, *game.legs):
        body.linearVelocity, body.angularVelocity = (0, 0), 0
    for _ in range(10):  # lets the legs unfold
        world.step(np.zeros((1, 2)), None)
    drop = game.lander.position - (10, lander_body.ZERO_HEIGHT_M + 0.02)
    for body in (game.lander, *game.legs):
        body.position, body.linearVelocity = body.position - drop, (0, -speed_m_s)
    for steps in range(1, 300):
        # A puttering side engine keeps the body awake, so that only the 50 steps can end the episode.
        if (ended := world.step(np.array([[0, 0.51 * engine_on * (-1) ** steps]]), None)[1][0]) != RUNNING:
            break
    assert ended == outcome
    assert steps == 50 or not engine_on


class Scatter:
    """Stands in for a random generator, with the same draw every time."""

    def __init__(self, share):
        self.share = share

    def uniform(self, low, high, shape=()):
        return np.full(shape, self.share * high)


def test_our_step_of_the_box2d_lander_is_gymnasiums_own():
    ours, theirs = world_of("lander", 6), world_of("lander", 6)
    ours.rng, rng = Scatter(0.7), np.random.default_rng(0)
    for game in theirs.games:
        game.np_random = Scatter(0.7)
    for _ in range(40):
        actions = rng.uniform(-1, 1, (6, 2))
        ours.step(actions, actions)
        expected = [game.step(action)[0] for game, action in zip(theirs.games, actions)]
        assert np.allclose(ours.observations, expected, atol=1e-3)


def test_the_model_flies_and_touches_down_like_box2d():
    real, model = world_of("lander", 12), world_of("lander", 12, training=True)
    pilot, errors = lander.Heuristic(real, None), []
    model.ground_m = real.ground_m
    model.rng = real.rng = Scatter(0)
    for _ in range(8):
        real.step(np.zeros((12, 2)), None)
    for _ in range(16):
        for game, body in zip(real.games, model.bodies):
            body[: lander_model.SPIN + 1] = (
                *game.lander.worldCenter,
                *game.lander.linearVelocity,
                game.lander.angle,
                game.lander.angularVelocity,
            )
        for _ in range(20):
            sticks = pilot.sticks()
            running = real.step(sticks, sticks)[1] == RUNNING
            model.step(sticks, sticks)
        errors += [
            (abs(a - b)[:6].max(), a[6:].any()) for a, b in zip(real.observations[running], model.observations[running])
        ]
    in_flight, on_ground = ([error for error, down in errors if down == wanted] for wanted in (False, True))
    assert np.median(in_flight) < 0.005
    assert len(on_ground) > 10 and np.median(on_ground) < 0.06


def test_the_pandas_hand_is_where_its_urdf_puts_it():
    arms = panda.Arms(np.array([panda.NEUTRAL_RAD, np.zeros(7)]))
    assert np.allclose(arms.tool, [[0.638440, 0, 0.197400], [0.088, 0, 0.821]], atol=1e-6)


def test_the_arm_keeps_its_limits_and_its_hand_down_however_it_is_pushed():
    world, rng = world_of("reach", 64), np.random.default_rng(0)
    for _ in range(6):
        push = rng.choice([-1.0, 0, 1], (64, 3))
        for _ in range(30):
            before = world.arms.angles
            world.step(push, push)
            assert (abs(world.arms.angles - before) <= panda.TOP_RAD_S * world.step_s + 1e-9).all()
            assert ((world.arms.angles >= panda.LOWEST_RAD) & (world.arms.angles <= panda.HIGHEST_RAD)).all()
            assert world.observations[:, 2].min() > -0.005 and world.arms.axes[:, -1, 2].max() < -0.9


@pytest.mark.parametrize("goal_mm", [[750, 150, 300], [450, -150, 0], [640, 0, 200]])
def test_a_users_goal_is_reached_even_in_a_corner(goal_mm):
    settings = resolve_for_world({"world": "reach2", "seed": 1, "reach_goal_mm": goal_mm})
    control = open_control(world_maker(settings), ["clean"], 1, [1], shielded=False)
    while control.running[0]:
        outcome = control.act(0 * control.observe()[:, :3]).outcomes[0]
    assert outcome == SUCCESS and np.linalg.norm(1000 * control.world.observations[0] - goal_mm) <= 50


def test_going_to_the_other_goal_is_a_crash_and_flying_through_is_no_success():
    settings = resolve_for_world({"world": "reach2", "seed": 1, "episodes": 30, "chosen_goal": "red"})
    astray = Evaluation(settings).roll_out(
        lambda control, _: 5 * (control.world.other_goal - control.world.observations) - control.sticks
    )
    assert astray["red"].all() and (astray["outcome"] == CRASH).all()
    assert (Evaluation(settings).roll_out(no_residual)["outcome"] == SUCCESS).all()
    world, back = world_of("reach", reach_goal_mm=[500, 0, 197]), np.array([[-1.0, 0, 0]])
    assert {world.step(back, back)[1][0] for _ in range(30)} == {RUNNING}


def test_a_centred_stick_stops_the_arm():
    assert not world_class("reach").blend(np.zeros((1, 3)), np.ones((1, 3))).any()


def test_the_rover_moves_by_the_arenas_own_rules():
    world = world_of("rover", 3, wheel_slip=0)
    plain = [rover_world.make_world(world.settings, 0) for _ in range(3)]
    for copy, own in enumerate(plain):
        rover_world.put(own, *world.pose(copy))
    sticks, hit = np.array([[0.9, 0.1], [0.5, -0.1], [-0.3, 0.5]]), np.zeros(3, bool)
    for _ in range(100):
        world.step(sticks, sticks)
        hit |= [rover_world.run_step(own, *wheels, 0.1, True)[0] for own, wheels in zip(plain, wheels_of(sticks))]
    assert np.allclose(world.bodies[:, :3], [own.body[:3] for own in plain])
    assert hit.any() and world.measures()["hits"].tolist() == hit.tolist()


@given(*[st.floats(-1, 1)] * 2, *[st.floats(-1e6, 1e6)] * 2)
def test_no_residual_speeds_up_reverses_or_starts_the_rover(forward, left, push, steer):
    ((done_forward, done_left),) = blend(np.array([[forward, left]]), np.array([[push, steer]]))
    if forward <= 0:
        assert (done_forward, done_left) == (forward, left)
    else:
        assert 0 <= done_forward <= forward and abs(done_left - left) <= 2 * forward + 1e-9
