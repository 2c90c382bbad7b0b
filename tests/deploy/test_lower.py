import ast

import pytest

from deploy.lower import lower

MODERN = '''
from __future__ import annotations
from typing import NamedTuple, TypeAlias
Pair: TypeAlias = tuple[int, int]

class Point(NamedTuple):
    """Dropped."""
    x: float
    y: float = 2.0
    def both(self) -> Pair:
        return self.x, self.y

class Empty:
    size: int

def show(point: Point, *, width: int = 6) -> str:
    text: str = f"{{{point.x:{width}.2f}}} {'é'!r:>5} {f'{point.y}'} {1_000:,}"
    return text

result = show(Point(1.0)), Point(1, 3).both(), Point(0)._replace(y=5).both()
'''


def test_lowered_code_gives_the_same_result_without_the_new_syntax():
    lowered, before, after = lower(MODERN), {"__name__": __name__}, {}
    exec(MODERN, before)
    exec(lowered, after)
    assert after["result"] == before["result"] == ("{  1.00}   'é' 2.0 1,000", (1, 3), (0, 5))
    assert not any(isinstance(node, ast.JoinedStr | ast.AnnAssign) for node in ast.walk(ast.parse(lowered)))
    assert "typing" not in lowered and "1_000" not in lowered


def test_syntax_that_cannot_be_lowered_is_refused():
    with pytest.raises(SyntaxError, match="line 1"):
        lower("print(x := 1)")
