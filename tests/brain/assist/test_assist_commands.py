import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from brain.assist.__main__ import main
from brain.assist.settings import TrainingConfig, idle_settings, resolve_for_world
from brain.assist.store import load_assistant
from brain.assist.training import Training, next_multiplier
from hw.support.errors import UserError
from tests.helpers import command, refusal_of

QUICK = "--seed 1 --set ppo_worlds=64 --set ppo_minibatch=256"


@pytest.fixture
def assist(monkeypatch, capsys):
    def run(words):
        monkeypatch.setattr(sys, "argv", ["assist", *words.split(), "--json"])
        main()
        printed, run.said = capsys.readouterr()
        return json.loads(printed)

    return run


def test_the_multiplier_follows_the_cost_within_its_bounds():
    config = TrainingConfig(multiplier_rate=0.5, max_multiplier=20)
    after = [next_multiplier(10, cost, 2, config) for cost in (1, 2, 3, 1000)]
    assert after == pytest.approx([7.788, 10, 12.840, 16.487], abs=1e-3)
    assert next_multiplier(19, 1000, 2, config) == 20


@pytest.mark.slow
def test_record_clone_train_and_score(assist):
    assert assist("record --world reach --pilot clean --episodes 30 --seed 1 --out me")["outcomes"]["success"] == 30
    cloned = assist("clone me --seed 1 --out twin")
    assert cloned["error"] < cloned["spread"] / 10
    assert assist(f"train --pilot twin --training-steps 100000 {QUICK} --out helper")["finished"]
    scores = assist("eval --assistant helper --pilot twin --episodes 20 --seed 2 --out scores")
    assert scores["world"] == "reach" and scores["alone"]["success"] >= 0.9
    assert scores["assisted"]["median_steps"] < scores["alone"]["median_steps"] / 2
    assert scores["random_residual"]["median_steps"] > scores["alone"]["median_steps"] * 0.9
    assert scores["amplified"]["gain"] > 1
    for folder, words in (
        ("me", "success 30"),
        ("twin", "cloning.png"),
        ("helper", "training.png"),
        ("scores", "amplified"),
    ):
        assert words in Path(folder, "report.html").read_text(encoding="utf-8")
    further = Training(resolve_for_world({"world": "reach", "seed": 1, "ppo_worlds": 4, "assistant": "helper"}))
    assert np.array_equal(further.trainer.policy.layers[0][0], load_assistant("reach", "helper").layers[0][0])
    with pytest.raises(UserError, match="trained for the world reach"):
        assist("eval --world rover --assistant helper")
    with pytest.raises(UserError, match="cloned in another world"):
        assist("eval --world lander --pilot twin")
    with pytest.raises(UserError, match="holds no assistant"):
        assist("eval --assistant me")
    with pytest.raises(UserError, match="not a training"):
        assist("train --resume me")


def test_a_resumed_training_ends_as_an_unbroken_one(assist, monkeypatch):
    train = f"train --world reach --training-steps 12000 {QUICK} --set report=false --set hidden_layers=8"
    whole, run_round = assist(f"{train} --out whole"), Training.run_round

    def interrupted(training):
        if training.rounds:
            raise KeyboardInterrupt
        return run_round(training)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Training, "run_round", interrupted)
        assist(f"{train} --out broken")
    assert not json.loads(Path("broken/summary.json").read_text(encoding="utf-8"))["finished"]
    assert assist("train --resume broken") == {**whole, "folder": "broken"}
    for name in ("assistant.npz", "training.csv"):
        assert Path("broken", name).read_bytes() == Path("whole", name).read_bytes()


def test_a_training_of_the_first_release_helps_and_goes_on_with_its_own_scales(assist):
    shutil.copytree(Path(__file__).with_name("format-1") / "training", "old")
    stored = load_assistant("rover", "old")
    assert assist("eval --assistant old --episodes 5 --seed 1")["unshielded"]["intervention"] > 0
    record = json.loads(Path("old/settings.json").read_text(encoding="utf-8"))
    Path("old/settings.json").write_text(json.dumps({**record, "training_steps": 6000}), encoding="utf-8")
    assert assist("train --resume old")["steps"] == 10240
    assert "goes on in today's simulator" in assist.said
    resumed = load_assistant("rover", "old")
    assert np.array_equal(resumed.scale, stored.scale) and not np.array_equal(resumed.log_std, stored.log_std)


def test_another_worlds_or_commands_setting_is_pointed_out():
    idle = "--set=arena=rooms", "--set=ppo_clip=0.5", "--set=report=false"
    done = command("brain.assist", "record", "--world=reach", "--pilot=clean", "--episodes=1", *idle)
    assert "reach has no use for arena, ppo_clip." in done.stderr
    settings = resolve_for_world({"shield": False, "ppo_clip": 0.5, "hidden_layers": [8], "braking_cost": 1})
    assert idle_settings(settings, "train") == ["braking_cost"]


def test_cloning_points_out_the_settings_of_worlds_and_pilots():
    settings = resolve_for_world({"seed": 1, "episodes": 5, "pilot": "noisy", "clone_epochs": 2, "hidden_layers": [8]})
    assert idle_settings(settings, "clone") == ["episodes", "pilot"]


def test_only_the_lander_needs_box2d(assist, monkeypatch):
    monkeypatch.setitem(sys.modules, "Box2D", None)
    assert assist("record --world rover --pilot clean --episodes 1 --set report=false")["episodes"] == 1
    with pytest.raises(UserError, match="'lander' extra"):
        assist("eval --world lander")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("trian", "Did you mean 'train'"),
        ("eval --world raech", "Did you mean 'reach'"),
        ("eval --pilot pid", "Unknown pilot 'pid'"),
        ("eval --world reach --pilot held --set held_stick=1,1", "a number for each axis"),
        ("eval --pilot no/such", "holds no cloned pilot"),
        ("record --world reach --pilot lagy", "Did you mean 'laggy'"),
        ("train --world reach --pilot lagy", "Did you mean 'laggy'"),
        ("train --set training_pilots=[]", "at least one"),
        ("train --set hidden_layers=1,1,1,1,1,1,1,1,1", "at most 8"),
        ("train --resume x --seed 2", "keeps its folder and settings"),
        ("clone", "takes recordings"),
        ("play --world reach --set reach_goal_mm=[0.6,0,0.2]", "450 to 750"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(assist, words, complaint):
    with pytest.raises(UserError, match=complaint):
        assist(words)
    assert not Path("runs").exists()


def test_a_refusal_is_one_line():
    assert "not a run folder" in refusal_of("brain.assist", "eval", "--assistant", "nowhere")


def test_playing_needs_no_jax():
    pytest.importorskip("Box2D")
    Path("jax.py").write_text("raise ImportError('not installed')", encoding="utf-8")
    done = command("brain.assist", "play", "--pilot", "noisy", "--episodes", 1, "--seed", 1, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["intervention"] > 0
