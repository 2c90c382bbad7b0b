import numpy as np
import pytest

from brain.engine.simulator import CompiledStep, simulator_for
from brain.store import q_table
from brain.tasks import avoid, run_settings


def rewards(runs, **given):
    simulator = simulator_for(run_settings(given))
    return np.array([simulator.run(seed).rewards for seed in range(1000, 1000 + runs)])


@pytest.mark.parametrize("sensor", ["ir", "ultrasonic"])
def test_q_clearly_beats_random_by_step_1000(sensor):
    q, random = (rewards(30, learner=name, sensor=sensor, steps=1000)[:, 900:].mean(axis=1) for name in ("q", "random"))
    assert q.mean() > 0 and q.mean() - random.mean() > 5 * np.hypot(q.std(), random.std()) / 30**0.5


@pytest.mark.parametrize("sensor", ["ir", "ultrasonic"])
def test_dyna_q_earns_twice_as_much_and_needs_a_fifth_of_the_steps(sensor):
    dyna, q = (rewards(100, learner=name, sensor=sensor, arena="rooms") for name in ("dyna-q", "q"))
    assert dyna.sum() > 2 * abs(q.sum())
    assert dyna[:, 100:200].mean() > q[:, 900:1000].mean()


@pytest.mark.parametrize(
    ("memory", "distance_cm", "name"),
    [
        ("none", 13.9, "bump 0-14 cm"),
        ("none", 255, "bump 56+ cm"),
        ("action", 14, "bump 14-28 cm after spin_left"),
        ("reading", 50, "bump 42-56 cm after 28-42 cm"),
        ("echo", 255, "bump 28-42 cm then no echo"),
        ("echo", 100, "bump 56+ cm"),
    ],
)
def test_a_state_has_the_name_of_what_was_sensed(memory, distance_cm, name):
    task = avoid.make_task(run_settings({"memory": memory}))
    blank = CompiledStep(*[0] * len(CompiledStep._fields))
    step = blank._replace(touching=True, distance_cm=distance_cm, last_state=2, action=3, constants=task.constants)
    assert task.states[task.state(step)] == name


@pytest.mark.slow
def test_the_scripted_expert_s_advice_helps():
    assert rewards(60, learner="cq-lambda").sum() > 1.3 * rewards(60, learner="q-lambda").sum() > 0


@pytest.mark.slow
def test_a_frozen_table_that_only_spins_is_got_out_of_its_loop_in_a_compiled_run():
    task = avoid.make_task(run_settings({}))
    q_table.write_table(".", q_table.QTable(task.states, task.actions, [[0, 0, 0, 1, 0, 0]] * len(task.states)))
    simulator = simulator_for(run_settings({"policy": "q_table.csv", "frozen": True}))
    assert simulator.engine.scores_of(simulator.run(1).run)["floor_covered"] > 0.15
