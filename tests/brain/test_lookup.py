"""tandem settings finds every setting."""

import pytest

from brain.lookup import look_up, topics
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import command, summary_of

KNOWN = topics()


def found(*words):
    return {name: {each.name: each.default for each in own} for name, (_, own) in look_up(words, KNOWN).items()}


@pytest.mark.parametrize("task", ["avoid", "shake", "dock", "gymnasium:FrozenLake-v1"])
def test_every_setting_of_a_run_is_in_a_topic(task):
    listed = {each.name for topic in KNOWN.values() for each in topic.settings}
    assert set(run_settings({"task": task})) - listed == set()


def test_a_name_is_found_with_each_default_that_it_has():
    gammas = {name: own["gamma"] for name, own in found("Gamma").items() if "gamma" in own}
    assert gammas == {"common": run_settings({})["gamma"], "shake": run_settings({"task": "shake"})["gamma"]}


def test_a_topic_is_shown_whole_and_further_words_narrow_it():
    assert len(found("common")["common"]) == 20
    assert found("arm", "pyserial") == {"arm": {"controller_port": "", "scale_port": ""}}


@pytest.mark.parametrize(("words", "hint"), [(["alhpa"], "Did you mean 'alpha'"), (["plan", "gamma"], "Give fewer")])
def test_words_that_find_nothing_get_a_hint(words, hint):
    with pytest.raises(UserError, match=hint):
        look_up(words, KNOWN)


def test_the_command_gives_default_meaning_and_range():
    assert summary_of("tandem", "settings", "rechargeable")["rover"]["min_li_ion_v"]["allowed"] == "0 to 9"
    assert "track_mm = 120.0\n      Distance between" in command("tandem", "settings", "track mm").stdout
