import numpy as np
from pygame import Surface

from brain.console.scenes import open_scene
from brain.console.window import draw_panels
from brain.plan.belief import set_chances
from brain.plan.dock.model import DECLARE
from brain.plan.dock.trial import DockTrial
from brain.tasks import run_settings
from robot.client import Step
from sim.rover import SimRover


def test_the_belief_is_drawn_where_it_lies_even_with_no_true_pose():
    settings = run_settings({"task": "dock", "learner": "qmdp", "seed": 1})
    trial, screen = DockTrial(settings), Surface((1200, 680))
    scene, locator = open_scene(trial), trial.locator
    poses = np.arange(len(locator.model.start))
    set_chances(locator.belief, 1.0 * (poses == locator.floor.pose_at(*np.array([325.0, 175.0, 0.0]))))
    step = Step(trial.commands[DECLARE], SimRover(settings).read(), ())
    trial.learn(step, "learner")
    scene.note(step, 0.0)
    draw_panels(screen, scene.panels())

    def green_at(x_mm, y_mm):
        return screen.subsurface(scene.panels()[0][0]).get_at([round(v) for v in scene.world.to_screen(x_mm, y_mm)]).g

    assert green_at(310, 160) < 120 < 200 < min(green_at(890, 160), green_at(310, 360))
    assert (scene.world.belief.verdict, scene.world.belief.chance_docked) == ("declared", 0)
