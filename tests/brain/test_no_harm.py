"""Defaults that give no silently wrong result, and overwrite nothing."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from brain.console.recordings import open_recording
from brain.session import resume_run, start_run
from brain.store import folder, q_table
from brain.sweep import store, workers
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment, read_experiment
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import command, refusal_of
from tests.rigs import rows_of

HEAD = """STATES = ["near", "far"]
ACTIONS = [("forward", 300, 300), ("spin", -150, 150)]
def state(step):
    return "near" if step.distance_cm < 25 else "far"
"""
PLAIN = HEAD + "def reward(step):\n    return 1\n"
AVOID = "brain.gym:Tandem/Avoid-v0"


def write(text, name="mine.py"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def run(out="run", **given):
    return start_run(run_settings({"seed": 1, "steps": 60, **given}), out)


@pytest.mark.parametrize(("asks", "actions"), [("", {"spin"}), ("DETOURS = True\n", {"spin", "forward"})])
def test_a_frozen_table_does_what_it_says_unless_its_task_asks_for_detours(asks, actions):
    q_table.write_table(".", q_table.QTable(["near", "far"], ["forward", "spin"], [[0, 1], [0, 1]]))
    run(task=write(PLAIN + asks), policy="q_table.csv", frozen=True, steps=200)
    assert {row["action"] for row in rows_of("run/steps.csv")} == actions


def test_a_sense_that_only_a_neighbour_reads_is_an_error_until_it_is_listed(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write("def brightness(step):\n    return step.light_percent\n", "eye_of_mine.py")
    task = HEAD + 'ARENA = "oval"\nimport eye_of_mine\ndef reward(step):\n    return eye_of_mine.brightness(step)\n'
    with pytest.raises(UserError, match='line 8: step.light_percent is not read.*add "light"'):
        run(task=write(task))
    run("listed", task=write(task + 'SENSES = ["range", "light"]\n'))
    assert all(float(row["reward"]) == int(row["light_percent"]) > 0 for row in rows_of("listed/steps.csv"))


def test_a_body_with_its_own_motors_has_no_wheels_that_read_0():
    text = 'MOTORS = [("A", "joint", 90), ("B", "joint", 90)]\nMODEL = "crawler"\n'
    text += 'STATES = ["a"]\nACTIONS = [("a", 0, 0)]\n'
    with pytest.raises(UserError, match="step.left_mm is for the rover"):
        run(task=write(text + "def state(step): return 0\ndef reward(step): return step.left_mm\n"))


def test_names_from_a_set_keep_their_rows_and_columns_when_resumed():
    write(
        'STATES = list({"near", "mid", "far"})\n'
        'ACTIONS = list({("go", 300, 300), ("spin", -150, 150), ("back", -99, -99)})\n'
        'def state(step): return STATES.index(["near", "mid", "far"][min(2, int(step.distance_cm / 20))])\n'
        'def reward(step): return -5 if step.bumped else step.action == "go"\n'
    )

    def tandem_run(hash_seed, *words):
        done = command("brain.run", *words, env={**os.environ, "PYTHONHASHSEED": str(hash_seed)})
        assert done.returncode == 0, done.stderr

    for out, steps in (("whole", 200), ("halves", 100)):
        tandem_run(1, "--task", "mine.py", "--seed", 1, "--set", "report=false", "--steps", steps, "--out", out)
    tandem_run(3, "--resume", "halves", "--steps", 200)
    assert rows_of("halves/q_table.csv") == rows_of("whole/q_table.csv")


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("SEEN = {}", "SEEN[step.action] = SEEN.get(step.action, 0) + 1; return SEEN[step.action]"),
        ("a, b = [0] * 2", "global a; a += 1; return a"),
        ("if True:\n    count = 0", "global count; count += 1; return count"),
        ("class C:\n    n = 0\nc = C()", "c.n += 1; return c.n"),
        ("class C:\n    n = 0", "C.n += 1; return C.n"),
        ("", "reward.n = getattr(reward, 'n', 0) + 1; return reward.n"),
        ("grid = [[0]]\nrow = grid[0]", "row[0] += 1; return grid[0][0]"),
        ("import collections\nseen = collections.defaultdict(set)", "seen[0].add(step.number); return len(seen[0])"),
        ("import random\nrng = random.Random(3)", "return rng.random()"),
        ("import numpy as np\nnp.random.seed(1)", "return np.random.rand()"),
        ("MEMORY = {'pair': [0, 0]}", "was, step.memory['pair'] = step.memory['pair'], (1, 2); return was == (1, 2)"),
    ],
)
def test_whatever_a_task_keeps_goes_on_after_a_resume(top, body):
    task = write(f"{HEAD}{top}\ndef reward(step):\n    {body}\n")
    run("whole", task=task)
    run("halves", task=task, steps=30)
    resume_run("halves", {"steps": 60})
    assert rows_of("halves/steps.csv") == rows_of("whole/steps.csv")


def test_what_a_function_keeps_in_a_default_is_named_on_resuming(capsys):
    run(task=write(HEAD + "def reward(step, seen=[]):\n    seen.append(1)\n    return len(seen)\n"))
    resume_run("run", {"steps": 61})
    assert "what reward keeps inside cannot be saved" in capsys.readouterr().err


def test_a_checkpoint_cannot_call_anything():
    import base64
    import pickle

    class Call:
        def __reduce__(self):
            return os.mkdir, ("called",)

    run(task="line")
    snapshot = json.loads(Path("run/checkpoint.jsonl").read_bytes())
    snapshot["trial"]["variables"]["line.py"]["pickle"] = base64.b64encode(pickle.dumps(Call())).decode()
    write(json.dumps(snapshot) + "\n", "run/checkpoint.jsonl")
    with pytest.raises(UserError, match="is damaged"):
        resume_run("run", {})
    assert not Path("called").exists()


@pytest.mark.parametrize("late", ["1 / (step.number - 50)", "None if step.number >= 50 else 1"])
def test_a_late_mistake_leaves_all_that_was_learned(late):
    with pytest.raises(UserError, match="mine.py, line 6"):
        run(task=write(f"{HEAD}def reward(step):\n    return {late}\n"))
    before = run("before", task="mine.py", steps=49)
    assert rows_of("run/q_table.csv") == rows_of("before/q_table.csv")
    assert json.loads(Path("run/summary.json").read_bytes()) == {**before.summary, "finished": False}


def test_a_file_is_executed_once_for_a_whole_command():
    write(PLAIN + "ALPHA = 0.2\ndef learn(q, s, a, r, n): q[s][a] += ALPHA * r\nprint('executed')\n")
    done = command("brain.run", "--task", "mine.py", "--steps", 20, "--set", "report=false")
    assert done.stdout.count("executed") == 1


def test_a_resumed_sweep_starts_from_the_table_that_it_began_with(monkeypatch):
    run("table", steps=5)
    given = {"policy": "table", "frozen": True, "runs": 4, "steps": 200, "seed": 1, "report": False}
    run_sweep(Experiment(given), "whole", cores=1)
    add = store.Store.add

    def add_and_stop(self, *batch):
        add(self, *batch)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workers, "_BATCH_S", 0)
        patch.setattr(store.Store, "add", add_and_stop)
        run_sweep(Experiment(given), "halves", cores=1)
    resume_run("table", {"steps": 1000})
    workers._simulators.clear()  # as in a new process
    run_sweep(Experiment(read_experiment("halves")), "halves", cores=1)
    assert rows_of("halves/results.csv") == rows_of("whole/results.csv")


def test_of_two_runs_that_both_find_a_folder_unused_one_gets_it(monkeypatch):
    monkeypatch.setattr(folder, "require_unused", lambda out: None)  # both looked before either wrote

    def create(seed):
        try:
            return folder.create_folder("one", "run", {"seed": seed}) and seed
        except UserError:
            return None

    with ThreadPoolExecutor(2) as pool:
        (winner,) = filter(None, pool.map(create, (1, 2)))
    assert folder.read_record("one")["seed"] == winner


@pytest.mark.parametrize("words", ["--task a --task b", "--set alpha=0.1 --set Alpha=0.2", "--out a --out b"])
def test_a_repeated_option_is_not_dropped(words):
    assert "twice" in refusal_of("brain.run", *words.split())


def test_an_action_whose_name_looks_like_a_formula_is_replayed():
    outcome = run(task=write(PLAIN.replace('"forward"', '"+10"').replace('"spin"', '"-10"')))
    recording = open_recording("run")
    assert len(list(recording.steps())) == 60
    assert recording.trial.table() == outcome.trial.table()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("300, 300", "10**400, 0"), "needs two speeds"),
        (PLAIN.replace('["near", "far"]', "range(10**9)"), "more than 20,000"),
        (PLAIN + 'MOTORS = [("A", "joint", 90)]\nJOINT_DEG_S = 1500\n', "30 to 300"),
        (PLAIN + 'MOTORS = [("A", "joint", 90)]\nJOINT_DEG_S = max(1500, 1)\n', "30 to 300"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_a_line(text, message):
    with pytest.raises(UserError, match=message):
        run_settings({"task": write(text)})


@pytest.mark.parametrize("seed", [[1, 2], [1, 2, 3, 4], [1, -2, 3], [1, 2.5, 3], "123", -1, 1.5])
def test_a_vector_environment_refuses_seeds_that_do_not_fit(seed):
    with pytest.raises(UserError, match="seed must be"):
        gymnasium.make_vec(AVOID, 3).reset(seed=seed)


def test_a_vector_environment_keeps_the_rest_of_gymnasium_s_contract():
    envs, forward = gymnasium.make_vec(AVOID, 2, max_episode_steps=5), np.zeros(2, int)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(forward)

    def second_episode(seed):
        envs.reset(seed=seed)
        envs.reset()
        return [envs.step(forward)[0].tolist() for _ in range(30)]

    assert second_episode(np.int64(3)) == second_episode(3) == second_episode([3, 4]) != second_episode([4, None])
    envs.reset()
    for _ in range(3):
        states = envs.step(forward)[0]
    assert envs.reset(options={"reset_mask": np.array([True, False])})[0][1] == states[1]
    assert [envs.step(forward)[3].tolist() for _ in range(2)] == [[False, False], [False, True]]
