import pytest

from brain.plan.controller import Controller
from brain.plan.domain import Domain, Outcome
from brain.plan.summary import summary_rows
from hw.support.errors import UserError

COIN = Domain(
    states=["heads", "tails"],
    actions=["peek", "heads", "tails"],
    start={"heads": 1, "tails": 1},
    step=lambda side, action: [
        Outcome(1, side, -1) if action == "peek" else Outcome(1, None, 50 if action == side else -50)
    ],
    sense=lambda side, action: {"shiny": 0.9, "dull": 0.1} if side == "heads" else {"shiny": 0.1, "dull": 0.9},
    observations=["shiny", "dull"],
)


def test_a_controller_looks_until_it_is_sure_and_then_acts():
    controller = Controller(COIN, planner="qmdp")
    assert controller.choose() == "peek"
    controller.observe("dull")
    assert controller.belief == pytest.approx({"heads": 0.1, "tails": 0.9})
    while (action := controller.choose()) == "peek":
        controller.observe("dull")
    assert action == "tails"


def test_its_misuse_is_named():
    with pytest.raises(UserError, match="Did you mean 'planner'"):
        Controller("tiger", planer="qmdp")
    controller = Controller("tiger", planner="qmdp")
    with pytest.raises(UserError, match="choose before"):
        controller.observe(1.0)
    controller.choose()
    with pytest.raises(UserError, match="1 signals"):
        controller.observe(1.0, 2.0)
    with pytest.raises(UserError, match="1 signals"):
        controller.observe("loud")


def test_a_plan_that_never_ends_cannot_drive_a_robot_past_its_horizon():
    controller = Controller("tiger", planner="qmdp", horizon=3)
    for _ in range(3):
        controller.choose()
        controller.observe(0.0)
    with pytest.raises(UserError, match="has had its 3 steps"):
        controller.choose()
    controller.reset()
    assert controller.choose() == "listen"


def test_a_setting_that_its_planner_does_not_read_is_named(capsys):
    Controller(COIN, planner="qmdp", simulations=5)
    assert "no effect: simulations" in capsys.readouterr().err


@pytest.mark.parametrize(("mean", "explained"), [(4.0, False), (5.5, True)])
def test_a_mean_above_a_bound_is_explained(mean, explained):
    summary = {"mean_return": mean, "standard_error": 0.4, "bounds": {"optimum": 5.0, "random": -3.0}, "episodes": 9}
    rows = summary_rows({**summary, "mean_steps": 2, "simulations_per_step": 0, "failed_belief_updates": 0})
    assert ("1.2 standard errors" in " ".join(rows.values())) == explained
