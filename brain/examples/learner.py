"""Q-learning, as in the textbooks."""

# This is a learner: how one step changes the table. It works on any task, and Tandem does the exploring.
# Try it:  tandem run --learner THIS_FILE.py --view

ALPHA = 0.1  # how far one step moves a value
GAMMA = 0.9  # what a reward one step later is worth now
INITIAL_Q = 10  # every value starts out hopeful, so every action gets tried; from 0, the robot often ends up circling
EPSILON_START = 0.1  # the chance of a random move, which fades


def learn(q, state, action, reward, next_state):
    """`q` has a row for each state, and in it a value for each action. States and actions are numbers here."""
    target = reward + GAMMA * max(q[next_state])
    q[state][action] += ALPHA * (target - q[state][action])
