import numpy as np

from brain.plan.domains import load
from brain.plan.episodes import play
from brain.plan.planners import make_planner
from brain.plan.settings import SETTINGS, EvaluationConfig
from hw.support.config import fill
from hw.support.settings import resolve
from sim.rng import generator

TIGER_FILE = """discount: 0.95
values: reward
states: left right
actions: listen open-left open-right
observations: heard-left heard-right
T: * uniform
T: listen identity
O: * uniform
O: listen
0.85 0.15
0.15 0.85
R: listen : * : * : * -1
R: open-left : * : * : * 10
R: open-right : * : * : * 10
R: open-left : left : * : * -100
R: open-right : right : * : * -100
"""


def config_with(**given):
    return fill(EvaluationConfig, resolve(SETTINGS, given))


def model_of(domain, **given):
    return load(config_with(domain=domain, **given).domain)[1]


def planner_for(model, **given):
    return make_planner(model, given)


def episodes_of(model, count, **given):
    planner = planner_for(model, **given)
    return [play(model, planner, 1, number, keep_beliefs=True) for number in range(count)]


def new_rng():
    return np.array(generator(1, "test"))
