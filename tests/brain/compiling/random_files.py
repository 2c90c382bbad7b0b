"""Random task and learner files, full of what Python and numba do differently."""

import random
import re

HEAD = """import math
STATES = ["near", "far"]
ACTIONS = [("forward", 300, 300), ("turn left", -150, 150)]
MEMORY = {"count": 0, "level": 0.5, "hit": False}
SMALL, HALF, BIG, YES = -3, 0.5, 2**52 + 1, True
WHOLES, MIXED, GRID = [2, 0, -1], (1, 2.5, -3), [[1, 2], [3, 4.5]]
"""
_WHOLES = ["0", "1", "2", "-1", "7", "True", "SMALL", "YES", "BIG", "3037000500"]
_FRACTIONS = ["0.0", "0.1", "2.5", "-1.5", "HALF", "1e200", "math.pi", "math.inf", "math.nan"]
_SIGNS = ["+", "-", "*", "//", "%"]
_MATHS = ["sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "tanh", "radians"]
# W is a whole number, N any number, T a test and A a name.
_FORMS = {
    "W": [
        *[f"(W {sign} W)" for sign in [*_SIGNS, "&", "|"]],
        *[f"{name}(N)" for name in ("int", "round", "bool", "math.floor", "math.ceil", "math.isnan")],
        *["(-W)", "abs(W)", "T", "(T + T)", "(W and W)", "max(W, W)", "WHOLES[W]", "sum(WHOLES)", "len(MIXED)"],
        *["STATES.index(A)", "(W if T else W)"],
    ],
    "N": [
        *[f"(N {sign} N)" for sign in [*_SIGNS, "/"] * 2],
        *[f"math.{name}(N)" for name in _MATHS],
        *["W"] * 8,
        *["(N ** (W % 9 - 2))", "(N ** 2)", "(N ** 0.5)", "(2 ** -(W % 5))", "(-N)", "abs(N)", "float(N)"],
        *["min(N, N)", "max(N, N, N)", "max([N, N])", "sum((N, N, N))", "min(MIXED)"],
        *["(N or N)", "(N and N)", "(N if T else N)", "MIXED[W]", "GRID[W % 2][W]", "[N, N][W]", "math.degrees(N)"],
    ],
    "T": [
        *["(N < N)", "(N >= N)", "(N == N)", "(N != N)", "(N < N <= N)", "(not N)", "(T or T)", "(T and N > 0)"],
        *["(A == A)", "(A != A)", "(A in STATES)", "(A not in [A, A])", "(N in (N, N))", "(N in MIXED)"],
    ],
    "A": ["STATES[W]", "(A if T else A)"],
}
_DOUBTFUL = ["len(A)", "(N is True)", "round(N, 2)", "(A < A)", "(A == W)", "MIXED[N]", "(W << 62)", "(~T)", "(not A)"]
_STATEMENTS = [
    *["x = N", "n = W", "x += N", "n *= W", "x, n = n, W"],
    *["PLACE = N", "PLACE += N", "PLACE = x = N"],
    *["if T:\n    S", "if N:\n    S\nelif T:\n    S\nelse:\n    S", "if T:\n    RETURN", "assert T or T or T"],
    *["for n in range(W % 4):\n    S", "for n, x in enumerate(MIXED):\n    if T:\n        break\n    S"],
    *["for x in MIXED:\n    if T:\n        continue\n    S", "while 0 < n < 50:\n    n *= 3"],
    "if T:\n    late = N\nx = late",
]


class _Writer:
    def __init__(self, seed, leaves, places, answer):
        self._random, self._places, self._answer = random.Random(seed), places, answer
        self._leaves = {
            "W": _WHOLES + leaves["W"] * 4,
            "N": _WHOLES + _FRACTIONS + (leaves["W"] + leaves["N"]) * 3,
            "T": leaves["T"],
            "A": ["'near'", "'far'", "'forward'", *leaves["A"]],
        }

    def body(self, statements):
        lines = [line for _ in range(statements) for line in self._statement(2)]
        return "".join(f"    {line}\n" for line in lines)

    def filled(self, form, depth=2):
        pieces = re.split(r"\b([WNTA])\b", form)
        return "".join(self._expression(piece, depth) if piece in _FORMS else piece for piece in pieces)

    def _expression(self, kind, depth):
        if depth == 0 or self._random.random() < 0.3:
            return self._random.choice(self._leaves[kind])
        doubtful = kind == "N" and self._random.random() < 0.02
        return self.filled(self._random.choice(_DOUBTFUL if doubtful else _FORMS[kind]), depth - 1)

    def _statement(self, depth):
        form = self._random.choice([each for each in _STATEMENTS if depth or "\n" not in each])
        for line in form.replace("RETURN", self._answer).splitlines():
            if line.strip() == "S":
                yield from (line[:-1] + inner for inner in self._statement(depth - 1))
            else:
                yield self.filled(line.replace("PLACE", self._random.choice(self._places)))


def random_task(seed):
    leaves = {
        "W": ["n", "step.number", "step.gyro_deg", "step.bumped", "step.memory['count']"],
        "N": ["x", "step.left_mm", "step.memory['level']", "step.memory['hit']"],
        "T": ["step.bumped", "(step.number > 3)"],
        "A": ["step.action", "step.state", "step.colour"],
    }
    writer = _Writer(seed, leaves, ["step.memory['level']", "step.memory['hit']"], "return N")
    return (
        f"{HEAD}def state(step):\n    return 0\n"
        f"def helper(step, x, n):\n{writer.body(1)}    step.memory['count'] += 1\n"
        + writer.filled("    return N\n")
        + f"def reward(step):\n    x, n = step.left_mm, step.number\n{writer.body(2)}"
        + writer.filled("    return step.memory['count'] + helper(step, N, 3) % 1000\n")
    )


def random_learner(seed):
    leaves = {
        "W": ["n", "state", "action", "len(q)"],
        "N": ["x", "reward", "q[state][action]", "max(q[next_state])", "sum(row)", "row[n % 2]"],
        "T": ["(reward > 0)", "(state == next_state)"],
        "A": [],
    }
    writer = _Writer(seed, leaves, ["q[state][action]", "row[W]", "q[W][0]"], "return")
    return (
        f"{HEAD}def learn(q, state, action, reward, next_state):\n"
        f"    x, n, row = reward, action, q[state]\n{writer.body(2)}" + writer.filled("    row[action] += N\n")
    )
