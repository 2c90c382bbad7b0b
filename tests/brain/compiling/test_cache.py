"""A damaged or unusable cache of machine code costs only time."""

import shutil
from pathlib import Path

import pytest

from brain.jit.compiler import compile_rule

DAMAGES = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "garbage": lambda data: bytes(reversed(data)),
    "a hole": lambda data: data[: len(data) // 5] + bytes(64) + data[len(data) // 5 + 64 :],
}


def real_part(number):
    return number.real


def doubled(number):
    return 2 * number


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def is_loaded():
    compiled = compile_rule(doubled)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_compiled_again_and_mended(cache, pattern, damage):
    is_loaded()
    (path,) = cache.rglob(pattern)
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]


def test_code_for_other_types_is_not_taken(cache):
    is_loaded()
    compile_rule(doubled)(0.5)
    for_ints, for_floats = sorted(cache.rglob("*.nbc"))
    shutil.copy(for_ints, for_floats)
    assert compile_rule(doubled)(0.25) == 0.5


def test_a_folder_that_cannot_be_made_is_done_without(cache):
    cache.write_text("a file", encoding="utf-8")
    assert [is_loaded(), is_loaded()] == [False, False]
    assert not list(Path(__file__).parent.rglob("*.nbi"))


@pytest.mark.parametrize("replaced", [False, True])
def test_a_folder_may_go_while_a_program_runs(cache, replaced):
    compiled = compile_rule(doubled)
    shutil.rmtree(cache)
    if replaced:
        cache.write_text("a file", encoding="utf-8")
    assert compiled(21) == 42


def test_a_damaged_file_that_cannot_be_replaced_is_passed_over(cache):
    is_loaded()
    (index,) = cache.rglob("*.nbi")
    index.unlink()
    index.mkdir()  # unlike permissions, this stops root too
    assert not is_loaded()


def test_an_attribute_that_is_called_like_a_global_does_not_change_the_key(monkeypatch):
    def hits():
        compiled = compile_rule(real_part)
        assert compiled(2j + 1) == 1
        return compiled.stats.cache_hits

    hits()
    monkeypatch.setitem(globals(), "real", object())
    assert hits()
