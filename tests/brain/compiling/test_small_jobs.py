"""A job that would be over before its compile is interpreted, unless its machine code is there already."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from brain.engine.simulator import simulator_for
from brain.files import acceleration
from brain.jit.compiler import compile_rule, is_ready
from brain.new import examples
from brain.plan import model as plan_model
from brain.plan.controller import Controller
from brain.pretrain.session import pretrain
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from hw.support import cli
from sim.rng import generator, uniform
from tests.brain.plan.helpers import episodes_of, model_of


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def own_task(points):
    """With `points` of its own, no other test has compiled it."""
    text = examples()["task"].read_text(encoding="utf-8").replace("return CRASH", f"return CRASH - {points}")
    with open("mine.py", "w", encoding="utf-8") as file:
        file.write(text)
    return {"task": "mine.py", "learner": "q", "steps": 100, "seed": 1}


def test_a_small_sweep_compiles_nothing_and_does_not_call_itself_slow(empty_cache, capsys):
    assert run_sweep(Experiment({**own_task(0.125), "runs": 3, "report": False}), "sweep")["runs"] == 3
    assert not list(empty_cache.rglob("*.nbc"))
    assert "not compiled" not in capsys.readouterr().err


@pytest.mark.slow
def test_a_small_pretraining_compiles_nothing_and_finds_what_a_compiled_one_finds(empty_cache, monkeypatch):
    settings = run_settings(own_task(0.25))
    interpreted = pretrain(settings, 40, "interpreted", cores=2)[1]
    assert not list(empty_cache.rglob("*.nbc"))
    monkeypatch.setattr(acceleration, "COMPILE_STEPS", 0)
    assert pretrain(settings, 40, "compiled", cores=2)[1] == interpreted
    assert list(empty_cache.rglob("*.nbc"))


@pytest.mark.slow
def test_small_jobs_add_up_and_then_use_the_machine_code_that_is_there(monkeypatch):
    settings = run_settings(own_task(0.5))
    monkeypatch.setattr(acceleration, "COMPILE_STEPS", 150)
    jobs = []
    for _ in range(3):
        simulator = simulator_for(settings, job_steps=100)
        jobs.append((simulator.compiled, simulator.run(1).rewards.tolist()))
    assert [compiled for compiled, _ in jobs] == [False, False, True]
    assert jobs[0][1] == jobs[2][1]
    monkeypatch.setattr(acceleration, "COMPILE_STEPS", float("inf"))
    assert simulator_for(settings, job_steps=100).compiled


@pytest.mark.parametrize("domain", ["tiger", "light-dark"])
def test_a_small_plan_that_does_not_search_compiles_nothing_and_earns_the_same(domain, monkeypatch):
    def returns():
        return [each.discounted_return for each in episodes_of(model_of(domain), 3, planner="qmdp")]

    with monkeypatch.context() as patch:
        patch.setattr(plan_model, "_steps_asked", Counter())
        patch.setattr(plan_model, "compiled", pytest.fail)
        interpreted, controller = returns(), Controller("tiger", planner="qmdp")
        controller.choose()
        assert controller.observe(0.5)
    monkeypatch.setattr(plan_model, "_INTERPRETED_STEPS", 0)
    assert returns() == interpreted


def test_a_compile_is_shown_on_a_terminal_and_the_cache_is_then_known_to_hold_it(empty_cache, monkeypatch):
    shown, rng = [], np.array(generator(1, "test"))
    monkeypatch.setattr("brain.jit.status.show_status", shown.append)
    assert not is_ready(compile_rule(uniform))
    compile_rule(uniform)(rng)
    assert shown[0].startswith("Compiling")
    assert shown[-1] == ""
    shown.clear()
    assert is_ready(compile_rule(uniform))
    compile_rule(uniform)(rng)
    assert shown == []
    for index in empty_cache.rglob("*.nbi"):
        index.write_bytes(b"damaged")
    assert not is_ready(compile_rule(uniform))


def test_a_forecast_leaves_out_the_compile_before_the_first_result(monkeypatch):
    shown, clock = [], SimpleNamespace(monotonic=lambda: 100)
    monkeypatch.setattr(cli, "show_status", shown.append)
    monkeypatch.setattr(cli, "time", clock)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    progress = cli.Progress("run", 12)
    clock.monotonic = lambda: 130
    progress.update(1)
    clock.monotonic = lambda: 131
    progress.update(2)
    assert [line.strip() for line in shown] == ["run 1/12", "run 2/12, about 10 s left"]
